//! Where private copies are kept.

use std::fs::Permissions;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::git::Repo;

const VARIABLE: &str = "TIDEGATE_COPIES";
/// Unlike `/tmp`, it is on a disk and outlives a restart.
const SHARED_PLACE: &str = "/var/tmp";

/// The folder that holds the copies of all the user's repositories, if there is a fit one.
pub fn folder(repo: &Repo) -> Option<PathBuf> {
    // Inside the checkout, tools would find the checkout's dependencies by looking upwards.
    let is_outside = |folder: &Path| repo.checkout.as_ref().is_none_or(|checkout| !folder.starts_with(checkout));
    if let Some(chosen) = std::env::var_os(VARIABLE).and_then(|chosen| std::path::absolute(chosen).ok())
        && is_outside(&chosen)
    {
        return Some(chosen);
    }
    if let Some(cache) = repo.cache.root()
        && is_outside(cache)
        && !is_under_a_dot_folder(cache)
    {
        return Some(cache.join("copies"));
    }
    let user = nix::unistd::geteuid().as_raw();
    let own = Path::new(SHARED_PLACE).join(format!("tidegate-{user}"));
    let _ = std::fs::DirBuilder::new().mode(0o700).create(&own);
    // Anyone can make a folder or a link of that name first.
    let found = own.symlink_metadata().ok()?;
    let is_ours_alone = found.is_dir() && found.uid() == user && found.mode() & 0o022 == 0;
    if !is_ours_alone || !is_outside(&own) {
        return None;
    }
    std::fs::set_permissions(&own, Permissions::from_mode(0o700)).ok()?;
    Some(own)
}

/// File servers refuse such a path, and test runners skip it.
fn is_under_a_dot_folder(folder: &Path) -> bool {
    let real = folder.ancestors().find_map(|above| above.canonicalize().ok()).unwrap_or_default();
    folder.iter().chain(&real).any(|name| name.as_encoded_bytes().starts_with(b"."))
}
