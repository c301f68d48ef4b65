//! A system call that `seccomp.rs` has stopped, and what its arguments point to in the caller.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;

use nix::errno::Errno;
use nix::libc;

pub struct Call {
    pub number: libc::c_long,
    pub arguments: [u64; 6],
    /// The calling thread's folder in `/proc`.
    caller: PathBuf,
}

impl Call {
    pub fn of(notice: &libc::seccomp_notif) -> Self {
        let caller = format!("/proc/{}", notice.pid).into();
        Self { number: notice.data.nr.into(), arguments: notice.data.args, caller }
    }

    pub fn read(&self, place: u64, bytes: &mut [u8]) -> Result<(), Errno> {
        self.memory()?.read_exact_at(bytes, place).map_err(|_| Errno::EFAULT)
    }

    /// The path that is written at a place. A relative one starts at the open folder `start`, or at `AT_FDCWD`.
    pub fn path_at(&self, start: u64, place: u64) -> Result<PathBuf, Errno> {
        let path = self.written_path(place)?;
        if let Ok(rest) = path.strip_prefix("/proc/self") {
            return Ok(self.caller.join(rest));
        }
        let start = self.link_to_start(start);
        Ok(if path.as_os_str().is_empty() { start } else { start.join(path) })
    }

    /// Like [`Self::path_at`], in a form that still means the same once the caller has ended.
    pub fn lasting_path_at(&self, start: u64, place: u64) -> Option<PathBuf> {
        let path = self.written_path(place).ok()?;
        if path.is_absolute() {
            return Some(path);
        }
        Some(self.link_to_start(start).read_link().ok()?.join(path))
    }

    fn written_path(&self, place: u64) -> Result<PathBuf, Errno> {
        let mut bytes = [0; libc::PATH_MAX as usize];
        // The read is cut short where the caller's memory ends.
        let length = self.memory()?.read_at(&mut bytes, place).map_err(|_| Errno::EFAULT)?;
        let text = CStr::from_bytes_until_nul(&bytes[..length]).map_err(|_| Errno::ENAMETOOLONG)?;
        Ok(OsStr::from_bytes(text.to_bytes()).into())
    }

    fn link_to_start(&self, start: u64) -> PathBuf {
        if start as i32 == libc::AT_FDCWD { self.folder() } else { self.open_file(start) }
    }

    /// A link to the caller's working folder.
    pub fn folder(&self) -> PathBuf {
        self.caller.join("cwd")
    }

    /// A link to what the caller has open under a descriptor.
    pub fn open_file(&self, descriptor: u64) -> PathBuf {
        self.caller.join(format!("fd/{}", descriptor as i32))
    }

    pub fn inode_of(&self, descriptor: u64) -> Option<u64> {
        Some(self.open_file(descriptor).metadata().ok()?.ino())
    }

    /// A call that cannot be read is refused.
    fn memory(&self) -> Result<File, Errno> {
        File::open(self.caller.join("mem")).map_err(|_| Errno::EACCES)
    }
}
