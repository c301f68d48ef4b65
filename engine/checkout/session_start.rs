//! The working tree as an agent's session found it, and what commands gave on that tree.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use crate::files::replace_file;
use crate::git::Repo;
use crate::git::snapshot::Snapshot;
use crate::model::command::Finished;
use crate::model::error::Result;
use crate::model::request::SessionStart;

const LOCK: &str = "recording.lock";

pub fn files(repo: &Arc<Repo>, start: &SessionStart) -> Result<Snapshot> {
    repo.add_objects(&start.objects)?;
    Ok(Snapshot::of_tree(repo, Some(repo.oid(&start.tree)?)))
}

/// A file for each command, in the session's folder.
pub struct Results {
    folder: PathBuf,
}

impl Results {
    pub fn of(start: &SessionStart) -> Self {
        Self { folder: start.objects.with_file_name("") }
    }

    /// Takes the lock that is held while the checkers run on this tree, unless another process has it.
    pub fn claim_recording(&self) -> Option<File> {
        let lock = File::create(self.folder.join(LOCK)).ok()?;
        lock.try_lock().ok()?;
        Some(lock)
    }

    pub fn are_being_recorded(&self) -> bool {
        File::open(self.folder.join(LOCK)).is_ok_and(|lock| lock.try_lock_shared().is_err())
    }

    pub fn find(&self, command: &[u8]) -> Option<Finished> {
        serde_json::from_slice(&std::fs::read(self.file(command)).ok()?).ok()
    }

    pub fn keep(&self, command: &[u8], finished: &Finished) -> Result<()> {
        replace_file(&self.file(command), &serde_json::to_vec(finished)?)
    }

    fn file(&self, command: &[u8]) -> PathBuf {
        self.folder.join(format!("result-{:032x}.json", xxhash_rust::xxh3::xxh3_128(command)))
    }
}
