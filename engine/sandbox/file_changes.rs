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
const OLDER_CHMOD: Option<c_long> = Some(libc::SYS_chmod);
#[cfg(target_arch = "x86_64")]
const OLDER_UNLINK: Option<c_long> = Some(libc::SYS_unlink);
#[cfg(not(target_arch = "x86_64"))]
const OLDER_CHMOD: Option<c_long> = None;
#[cfg(not(target_arch = "x86_64"))]
const OLDER_UNLINK: Option<c_long> = None;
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
        calls.extend(OLDER_CHMOD);
        // Deleting is common, and each stopped call costs time.
        if !self.others_memory.is_empty() {
            calls.push(libc::SYS_unlinkat);
            calls.extend(OLDER_UNLINK);
        }
        calls
    }

    /// The call is one of [`Self::calls`].
    pub fn judge(&self, call: &Call) -> Result<(), Errno> {
        let [first, second, ..] = call.arguments;
        match call.number {
            libc::SYS_fchmod => self.check_change(&call.open_file(first)),
            libc::SYS_fchmodat | FCHMODAT2 => self.check_change(&call.path_at(first, second)?),
            libc::SYS_unlinkat => self.check_deletion(&call.path_at(first, second)?),
            number if Some(number) == OLDER_UNLINK => self.check_deletion(&call.path_at(WORKING_FOLDER, first)?),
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
