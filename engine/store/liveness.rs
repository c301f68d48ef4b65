//! Whether a run's process is alive: it holds a file lock, which ends with it however it ends.

use std::fs::{File, TryLockError};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use nix::unistd::Pid;

use super::Store;
use crate::model::error::Result;

pub struct Liveness(PathBuf);

impl Liveness {
    pub fn of(store: &Store, run: &str) -> Self {
        Self(store.folder.join("live").join(run))
    }

    /// That of the process which watches a run's pull request after the run has ended.
    pub fn of_watcher(store: &Store, run: &str) -> Self {
        Self::of(store, &format!("{run}.watch"))
    }

    /// When the process last said that its children are busy, since the Unix epoch.
    pub fn last_sign_ms(&self) -> Option<u64> {
        let modified = self.0.metadata().ok()?.modified().ok()?;
        Some(modified.duration_since(UNIX_EPOCH).ok()?.as_millis() as u64)
    }

    /// The lock, unless a live process has it.
    pub fn claim(&self) -> Result<Option<File>> {
        std::fs::create_dir_all(self.0.parent().unwrap_or(&self.0))?;
        let file = File::options().create(true).truncate(false).read(true).write(true).open(&self.0)?;
        // Someone who only looks holds it for an instant.
        for _ in 0..10 {
            match file.try_lock() {
                Ok(()) => {
                    Self::announce(&file)?;
                    return Ok(Some(file));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(None)
    }

    /// Says that this process is the one to signal.
    pub fn announce(lock: &File) -> Result<()> {
        Self::name_holder(lock, std::process::id())
    }

    pub fn name_holder(lock: &File, pid: u32) -> Result<()> {
        Ok(lock.write_all_at(format!("{pid:<10}").as_bytes(), 0)?)
    }

    pub fn is_alive(&self) -> bool {
        File::open(&self.0).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    /// Returns once the run has ended, parked or died.
    pub fn wait(&self) -> Result<()> {
        if let Ok(file) = File::open(&self.0) {
            file.lock_shared()?;
        }
        Ok(())
    }

    pub fn holder(&self) -> Option<Pid> {
        let pid = std::fs::read_to_string(&self.0).ok()?.trim().parse().ok()?;
        if self.is_alive() { Some(Pid::from_raw(pid)) } else { None }
    }

    pub fn retire(&self) {
        let _ = std::fs::remove_file(&self.0);
    }
}
