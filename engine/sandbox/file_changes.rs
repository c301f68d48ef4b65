//! The changes to files that Landlock does not refuse. `seccomp.rs` stops each such call, and it is judged here.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::libc::{self, c_long};

use super::call::Call;
use super::policy::{Access, Policy};

/// It holds the semaphores and shared memory that runners and browsers use, so Landlock must let all of it be written.
pub const SHARED_MEMORY: &str = "/dev/shm";
/// Newer processors have only the calls that start at an open folder.
#[cfg(target_arch = "x86_64")]
mod older {
    use nix::libc::{self, c_long};

    pub const CHMOD: &[c_long] = &[libc::SYS_chmod];
    pub const DELETE: &[c_long] = &[libc::SYS_unlink, libc::SYS_rmdir];
    pub const RENAME: &[c_long] = &[libc::SYS_rename];
}
#[cfg(not(target_arch = "x86_64"))]
mod older {
    use nix::libc::c_long;

    pub const CHMOD: &[c_long] = &[];
    pub const DELETE: &[c_long] = &[];
    pub const RENAME: &[c_long] = &[];
}
/// It has this number on every processor.
const FCHMODAT2: c_long = 452;
const WORKING_FOLDER: u64 = libc::AT_FDCWD as u64;

pub struct FileChanges {
    policy: Policy,
    /// What was in [`SHARED_MEMORY`] when the command started.
    others_memory: HashSet<PathBuf>,
}

impl FileChanges {
    pub fn new(policy: &Policy) -> Self {
        let entries = Path::new(SHARED_MEMORY).canonicalize().and_then(std::fs::read_dir);
        let others_memory = entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        Self { policy: policy.clone(), others_memory }
    }

    pub fn calls(&self) -> Vec<c_long> {
        let mut calls = vec![libc::SYS_fchmod, libc::SYS_fchmodat, FCHMODAT2, libc::SYS_truncate];
        calls.extend(older::CHMOD);
        // Deleting is common, and each stopped call costs time.
        if !self.others_memory.is_empty() {
            calls.extend([libc::SYS_unlinkat, libc::SYS_renameat, libc::SYS_renameat2]);
            calls.extend([older::DELETE, older::RENAME].concat());
        }
        calls
    }

    /// The call is one of [`Self::calls`].
    pub fn judge(&self, call: &Call) -> Result<(), Errno> {
        let [first, second, third, fourth, ..] = call.arguments;
        match call.number {
            libc::SYS_fchmod => self.check_change(&call.open_file(first)),
            libc::SYS_fchmodat | FCHMODAT2 => {
                let path = call.path_at(first, second)?;
                // Programs that unpack links count on the kernel's own answer, which is that a link has no mode.
                let stays_at_links = call.number == FCHMODAT2 && fourth as i32 & libc::AT_SYMLINK_NOFOLLOW != 0;
                let is_an_open_file = path == call.open_file(first);
                if stays_at_links && path.is_symlink() && !is_an_open_file { Ok(()) } else { self.check_change(&path) }
            }
            libc::SYS_renameat | libc::SYS_renameat2 => {
                self.check_deletion(&call.path_at(first, second)?)?;
                self.check_deletion(&call.path_at(third, fourth)?)
            }
            number if older::RENAME.contains(&number) => {
                self.check_deletion(&call.path_at(WORKING_FOLDER, first)?)?;
                self.check_deletion(&call.path_at(WORKING_FOLDER, second)?)
            }
            libc::SYS_unlinkat => self.check_deletion(&call.path_at(first, second)?),
            number if older::DELETE.contains(&number) => self.check_deletion(&call.path_at(WORKING_FOLDER, first)?),
            _ => self.check_change(&call.path_at(WORKING_FOLDER, first)?),
        }
    }

    fn check_change(&self, path: &Path) -> Result<(), Errno> {
        // It is missing, or is a pipe or the like, and the kernel will say.
        let Ok(real) = path.canonicalize() else { return Ok(()) };
        let is_own_memory = real.parent().is_some_and(|folder| folder.starts_with(SHARED_MEMORY));
        if self.policy.access(&real) == Access::Write || (is_own_memory && !self.is_others_memory(&real)) {
            return Ok(());
        }
        Err(Errno::EACCES)
    }

    /// A link is itself deleted, and not what it leads to.
    fn check_deletion(&self, path: &Path) -> Result<(), Errno> {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Ok(()) };
        let Ok(real) = folder.canonicalize().map(|folder| folder.join(name)) else { return Ok(()) };
        if self.is_others_memory(&real) && self.policy.access(&real) != Access::Write {
            return Err(Errno::EACCES);
        }
        Ok(())
    }

    fn is_others_memory(&self, real: &Path) -> bool {
        real.ancestors().any(|above| self.others_memory.contains(above))
    }
}
