//! What is kept about one agent session in one checkout.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::files::replace_file;
use crate::git::Repo;
use crate::git::snapshot::Snapshot;
use crate::git::subject::write_uncommitted;
use crate::rules::{CONFIG_FILE, RULES_FOLDER};

const RECORD: &str = "session.json";
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

/// The working tree as a session found it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Start {
    pub commit: Option<String>,
    pub tree: String,
    /// Holds what of the tree is in no commit.
    objects: PathBuf,
}

impl Start {
    pub fn files(&self, repo: &Arc<Repo>) -> Result<Snapshot> {
        repo.add_objects(&self.objects)?;
        Ok(Snapshot::of_tree(repo, Some(repo.oid(&self.tree)?)))
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub start: Option<Start>,
    /// The last tree in which the checkers found nothing.
    pub clean_tree: Option<String>,
    /// In a row.
    pub blocks: u32,
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Session {
    pub fn open(repo: &Repo, id: &str) -> Result<Self> {
        let key = xxhash_rust::xxh3::xxh3_128(format!("{}\0{id}", repo.git_dir.display()).as_bytes());
        let folder = repo.state_dir().join(format!("sessions/{key:032x}"));
        std::fs::create_dir_all(folder.join("objects"))?;
        let record = std::fs::read(folder.join(RECORD)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Ok(Self { folder, ..record.unwrap_or_default() })
    }

    pub fn save(&self) -> Result<()> {
        replace_file(&self.folder.join(RECORD), &serde_json::to_vec(self)?)
    }

    /// Hosts announce a session again when it is resumed or compacted, and the first record stands.
    pub fn begin(&mut self, repo: &Repo) -> Result<Start> {
        self.folder.parent().into_iter().for_each(forget_old_sessions);
        if let Some(start) = &self.start {
            return Ok(start.clone());
        }
        let commit = repo.commit_id("HEAD").ok().map(|id| id.to_string());
        let start = Start { commit, tree: self.tree_now(repo)?, objects: self.folder.join("objects") };
        self.start = Some(start.clone());
        self.save().map(|()| start)
    }

    /// With the rules, even where git ignores them.
    pub fn tree_now(&self, repo: &Repo) -> Result<String> {
        Ok(write_uncommitted(repo, &self.folder.join("objects"), true, &[CONFIG_FILE, RULES_FOLDER])?.to_string())
    }
}

fn forget_old_sessions(sessions: &Path) {
    for entry in std::fs::read_dir(sessions).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
}
