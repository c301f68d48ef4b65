//! Reading and writing files on disk.

use std::fs::{File, Metadata, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::error::{Context, Result, bail, ensure};
use crate::util::paths::check_relative;

pub fn read_limited(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        bail!("it is larger than the limit of {} MiB", limit >> 20);
    }
    Ok(bytes)
}

/// Every file under a folder, by its path from there. A folder that cannot be listed has none.
pub fn read_folder(folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let Ok(entries) = std::fs::read_dir(folder) else { return Ok(Vec::new()) };
    let mut files = Vec::new();
    for entry in entries {
        let entry = entry?;
        let path = entry.path();
        let name = entry.file_name().to_string_lossy().into_owned();
        if path.is_dir() {
            for (inner_path, bytes) in read_folder(&path)? {
                files.push((format!("{name}/{inner_path}"), bytes));
            }
        } else {
            files.push((name, std::fs::read(&path)?));
        }
    }
    Ok(files)
}

/// Writes a file under `root` whole or not at all, or deletes it. It never goes through a link.
pub fn put_file(root: &Path, path: &str, content: Option<&[u8]>) -> Result<()> {
    check_relative(path)?;
    let linked = Path::new(path).ancestors().any(|part| !part.as_os_str().is_empty() && root.join(part).is_symlink());
    ensure!(!linked, "cannot write {path}: it is, or leads through, a symbolic link");
    let file = root.join(path);
    let done = match content {
        Some(content) => write_whole(&file, content),
        None => remove_if_present(&file),
    };
    done.with_context(|| format!("cannot write {}", file.display()))
}

fn remove_if_present(file: &Path) -> io::Result<()> {
    match std::fs::remove_file(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// Replaces one of tidegate's own files in one step, so that no reader sees half of it.
pub fn replace_file(file: &Path, content: &[u8]) -> Result<()> {
    let folder = file.parent().unwrap_or(file);
    std::fs::create_dir_all(folder)?;
    let partial = tempfile::NamedTempFile::new_in(folder)?;
    std::fs::write(&partial, content)?;
    partial.persist(file)?;
    Ok(())
}

/// Replaces one of the user's files, whole or not at all. If it is a link, what it leads to is replaced.
pub fn rewrite_file(file: &Path, text: &str) -> Result<()> {
    let real = file.canonicalize().unwrap_or_else(|_| file.into());
    if let Ok(metadata) = real.metadata() {
        ensure!(!metadata.permissions().readonly(), "it is read-only");
    }
    Ok(write_whole(&real, text.as_bytes())?)
}

/// Writes beside the file and then renames, so that a full disk or a kill leaves the old content.
fn write_whole(file: &Path, content: &[u8]) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    std::fs::create_dir_all(folder)?;
    // The umask narrows this, as for any new file.
    let mut partial = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    if let Ok(old) = file.metadata() {
        partial.as_file().set_permissions(old.permissions())?;
    }
    partial.write_all(content)?;
    partial.persist(file)?;
    Ok(())
}

/// What changes whenever a file is written or replaced, and is read without opening it.
#[derive(Clone, Copy, PartialEq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    inode: u64,
    size: u64,
    mode: u32,
    modified_ns: i64,
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        let modified_ns = file.mtime().wrapping_mul(1_000_000_000).wrapping_add(file.mtime_nsec());
        Self { inode: file.ino(), size: file.size(), mode: file.mode(), modified_ns }
    }
}

/// It is removed when it is dropped.
pub fn temporary_folder() -> Result<tempfile::TempDir> {
    Ok(tempfile::Builder::new().prefix("tidegate-").tempdir()?)
}
