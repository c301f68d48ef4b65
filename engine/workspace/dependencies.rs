//! Letting a private copy use the dependencies that are installed in the user's checkout.

use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::Result;

use crate::git::Repo;
use crate::paths;

const FOLDERS: [&str; 3] = ["node_modules", ".venv", "venv"];
/// Tools write here, and what they learn from other code must not reach the user.
const CACHES: [&str; 2] = [".cache", ".tmp"];

pub fn borrow(repo: &Repo, copy: &Path) -> Result<()> {
    let ignored =
        repo.git().args(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]).fields()?;
    for folder in ignored.iter().map(|it| it.trim_end_matches('/')).filter(|it| FOLDERS.contains(&paths::file_name(it)))
    {
        let to = copy.join(folder);
        if to.parent().is_some_and(|parent| parent.canonicalize().is_ok_and(|real| real == parent)) {
            let _ = std::fs::remove_dir_all(&to);
            mirror(&repo.checkout()?.join(folder), &to)?;
        }
    }
    Ok(())
}

/// A link is copied as written, so that one to a workspace's package leads to the copy's code.
fn mirror(from: &Path, to: &Path) -> Result<()> {
    std::fs::create_dir(to)?;
    for entry in std::fs::read_dir(from)? {
        let name = entry?.file_name();
        let (from, to) = (from.join(&name), to.join(&name));
        match from.read_link() {
            _ if CACHES.iter().any(|cache| name == *cache) => {}
            Ok(target) => symlink(target, to)?,
            Err(_) if name.as_encoded_bytes().starts_with(b"@") => mirror(&from, &to)?,
            Err(_) => symlink(from, to)?,
        }
    }
    Ok(())
}
