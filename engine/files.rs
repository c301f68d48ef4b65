//! Reading and writing files on disk.

use std::io::{ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

pub fn read_limited(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        bail!("it is larger than the limit of {} MiB", limit >> 20);
    }
    Ok(bytes)
}

/// Every file under a folder, by its path from there.
pub fn read_folder(folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).into_iter().flatten() {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))?;
        match path.is_dir() {
            true => {
                files.extend(read_folder(&path)?.into_iter().map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)))
            }
            false => files.push((name, std::fs::read(&path)?)),
        }
    }
    Ok(files)
}

/// Writes or deletes a file under `root`, never through a link.
pub fn put_file(root: &Path, path: &str, content: Option<&[u8]>) -> Result<()> {
    crate::paths::check_relative(path)?;
    let linked = Path::new(path).ancestors().any(|part| !part.as_os_str().is_empty() && root.join(part).is_symlink());
    ensure!(!linked, "cannot write {path}: it is, or leads through, a symbolic link");
    let file = root.join(path);
    let done = match content {
        Some(content) => {
            std::fs::create_dir_all(file.parent().unwrap_or(root)).and_then(|()| std::fs::write(&file, content))
        }
        None => std::fs::remove_file(&file)
            .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) }),
    };
    done.with_context(|| format!("cannot write {}", file.display()))
}

/// Replaces one of tidegate's own files in one step, so that no reader sees half of it.
pub fn replace_file(file: &Path, content: &[u8]) -> Result<()> {
    let folder = file.parent().unwrap_or(file);
    std::fs::create_dir_all(folder)?;
    let partial = tempfile::NamedTempFile::new_in(folder)?;
    std::fs::write(&partial, content)?;
    Ok(partial.persist(file).map(drop)?)
}

/// Replaces one of the user's files, whole or not at all, and keeps its mode.
pub fn rewrite_file(file: &Path, text: &str) -> Result<()> {
    let folder = file.parent().unwrap_or(file);
    std::fs::create_dir_all(folder)?;
    let permissions = std::fs::File::options().create(true).append(true).open(file)?.metadata()?.permissions();
    ensure!(!permissions.readonly(), "it is read-only");
    let new = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
    std::fs::write(&new, text)?;
    Ok(new.persist(file).map(drop)?)
}
