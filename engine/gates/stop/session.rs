//! What is kept about one agent session in one checkout.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::decision::Decision;
use super::moved_start;
use crate::checkout::untracked::Untracked;
use crate::files::replace_file;
use crate::git::uncommitted::write_uncommitted;
use crate::git::{Repo, others_commits};
use crate::model::error::Result;
use crate::model::request::SessionStart;
use crate::pipeline::config::Config;
use crate::pipeline::rules::{CONFIG_FILE, RULES_FOLDER, Rules};
use crate::util::sync::side_by_side;

const RECORD: &str = "session.json";
/// Lists what the refs pointed at when the session began.
const TIPS: &str = "tips";
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

/// What the agent was sent back for.
#[derive(Serialize, Deserialize)]
pub struct Block {
    pub tree: String,
    pub files_with_errors: Vec<String>,
}

pub struct WorkingState {
    pub tree: String,
    pub untracked: Untracked,
    /// Changes whenever anything does that a checker's result can rest on.
    pub fingerprint: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub start: Option<SessionStart>,
    /// The same on top of other people's commits, if HEAD was on any at the last stop.
    moved_start: Option<SessionStart>,
    /// The fingerprint of the tree and its surroundings, as the session found them.
    pub first_state: Option<String>,
    /// The same, when the checkers last found nothing.
    pub clean_state: Option<String>,
    /// How often in a row the agent has been sent back.
    pub blocks: u32,
    /// The first of those times.
    pub block: Option<Block>,
    /// The last stop was allowed only because the agent had had its tries.
    pub has_given_up: bool,
    #[serde(skip)]
    pub id: String,
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Session {
    pub fn open(repo: &Repo, id: &str) -> Result<Self> {
        let folder = folder_of(repo, &repo.git_dir, id);
        std::fs::create_dir_all(folder.join("objects"))?;
        Ok(Self { id: id.into(), ..Self::read(folder) })
    }

    fn read(folder: PathBuf) -> Self {
        // A record that is missing or damaged counts as a new session's.
        let bytes = std::fs::read(folder.join(RECORD)).unwrap_or_default();
        Self { folder, ..serde_json::from_slice(&bytes).unwrap_or_default() }
    }

    /// In a worktree that the agent went to later, it is judged by the commit that the main checkout began on.
    pub fn adopt_main_start(&mut self, repo: &Arc<Repo>) -> Result<()> {
        if self.start.is_some() {
            return Ok(());
        }
        let in_main_checkout = Self::read(folder_of(repo, &repo.common_dir, &self.id));
        let Some(SessionStart { commit: Some(commit), .. }) = in_main_checkout.start else { return Ok(()) };
        // A session that an older tidegate began has none.
        let _ = std::fs::copy(in_main_checkout.folder.join(TIPS), self.folder.join(TIPS));
        self.start = Some(SessionStart {
            tree: repo.tree_of(repo.oid(&commit)?)?.to_string(),
            commit: Some(commit),
            objects: self.folder.join("objects"),
            dependencies: Some(Untracked::of(repo)?.dependencies_digest()),
        });
        self.save()
    }

    /// What the working tree is compared with.
    pub fn compared_start(&self) -> Option<&SessionStart> {
        self.moved_start.as_ref().or(self.start.as_ref())
    }

    /// Saves a start that has moved, since the process that records a start's errors reads it.
    pub fn follow_head(&mut self, repo: &Arc<Repo>, tree_now: &str) -> Result<()> {
        let Some(first) = &self.start else { return Ok(()) };
        let tips = std::fs::read_to_string(self.folder.join(TIPS)).unwrap_or_default();
        let had_moved = self.moved_start.is_some();
        self.moved_start = moved_start::find(repo, first, &tips, repo.oid(tree_now)?)?;
        if had_moved || self.moved_start.is_some() { self.save() } else { Ok(()) }
    }

    /// Whether all is as the session found it, or as it was when the checkers last found nothing.
    pub fn needs_no_check(&self, fingerprint: &str) -> bool {
        self.first_state.as_deref() == Some(fingerprint) || self.clean_state.as_deref() == Some(fingerprint)
    }

    /// Keeps what the next stop's decision will rest on.
    pub(super) fn count(&mut self, decision: Decision) {
        self.has_given_up = decision == Decision::GiveUp;
        if decision == Decision::Block {
            self.blocks += 1;
        } else {
            self.blocks = 0;
            self.block = None;
        }
    }

    pub fn save(&self) -> Result<()> {
        replace_file(&self.folder.join(RECORD), &serde_json::to_vec(self)?)
    }

    /// An agent's program announces a session again when it is resumed or compacted. The first record is then kept.
    pub fn begin(&mut self, repo: &Arc<Repo>) -> Result<SessionStart> {
        if let Some(sessions) = self.folder.parent() {
            forget_old_sessions(sessions);
        }
        if let Some(start) = &self.start {
            return Ok(start.clone());
        }
        let commit = repo.commit_id("HEAD").ok().map(|id| id.to_string());
        replace_file(&self.folder.join(TIPS), others_commits::all_tips(repo)?.as_bytes())?;
        let WorkingState { tree, untracked, fingerprint } = self.state_now(repo)?;
        self.first_state = Some(fingerprint);
        let dependencies = Some(untracked.dependencies_digest());
        let start = SessionStart { commit, tree, objects: self.folder.join("objects"), dependencies };
        self.start = Some(start.clone());
        self.save()?;
        Ok(start)
    }

    /// Writes the working tree as a git tree. The rules are in it even where git ignores them.
    pub fn state_now(&self, repo: &Arc<Repo>) -> Result<WorkingState> {
        let write_tree = || write_uncommitted(repo, &self.folder.join("objects"), true, &[CONFIG_FILE, RULES_FOLDER]);
        let look_around = || -> Result<(Untracked, String)> {
            let untracked = Untracked::of(repo)?;
            // Rules that cannot be read are reported by the run.
            let config = Rules::local(repo).and_then(|rules| Config::load(&rules)).unwrap_or_default();
            let digest = untracked.surroundings_digest(&config.env);
            Ok((untracked, digest))
        };
        let (surroundings, tree) = side_by_side(look_around, write_tree);
        let tree = tree?.to_string();
        let (untracked, digest) = surroundings?;
        Ok(WorkingState { fingerprint: format!("{tree} {digest}"), tree, untracked })
    }
}

fn folder_of(repo: &Repo, git_dir: &Path, id: &str) -> PathBuf {
    let key = xxhash_rust::xxh3::xxh3_128(format!("{}\0{id}", git_dir.display()).as_bytes());
    repo.state_dir().join(format!("sessions/{key:032x}"))
}

fn forget_old_sessions(sessions: &Path) {
    let Ok(entries) = std::fs::read_dir(sessions) else { return };
    for entry in entries.flatten() {
        if let Ok(metadata) = entry.metadata()
            && let Ok(modified) = metadata.modified()
            && modified.elapsed().is_ok_and(|age| age > KEPT_FOR)
        {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
}
