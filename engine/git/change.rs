//! The change that a run judges.

use std::sync::Arc;

use git2::{Oid, Sort};
use tempfile::TempDir;

use super::history::History;
use super::snapshot::Snapshot;
use super::uncommitted::write_uncommitted;
use super::{Repo, compare};
use crate::files::temporary_folder;
use crate::model::change::{ChangedFile, Commit, Target};
use crate::model::error::{Context, Hint, Result, failure};
use crate::util::memory;
use crate::util::sync::Memo;

const LARGE_CHANGE_FILES: usize = 10_000;

/// Of a longer range, only the newest commits are listed.
const MAX_RANGE_COMMITS: usize = 5000;

pub struct Change {
    pub repo: Arc<Repo>,
    pub target: Target,
    pub base_id: Option<Oid>,
    /// None for uncommitted work.
    pub head_id: Option<Oid>,
    pub base: Snapshot,
    head: Memo<Head>,
    files: Memo<Arc<Vec<ChangedFile>>>,
    paths: Memo<Arc<Vec<ChangedPath>>>,
    commits: Memo<Vec<Commit>>,
    history: Memo<Arc<History>>,
}

/// A file that was moved has two.
pub struct ChangedPath {
    pub path: String,
    pub is_deleted: bool,
}

#[derive(Clone)]
struct Head {
    snapshot: Snapshot,
    /// The folder that holds the objects of uncommitted work, and is removed with the change.
    _objects: Option<Arc<TempDir>>,
}

impl Change {
    pub fn resolve(repo: &Arc<Repo>, target: &Target) -> Result<Self> {
        let Target::Revision(revision) = target else {
            repo.checkout()?;
            return Self::new(repo, target.clone(), repo.commit_id("HEAD").ok(), None);
        };
        let Some((from, to)) = ends(repo, revision)? else {
            let head = repo.commit_id(revision)?;
            return Self::between(repo, first_parent(repo, head)?, head);
        };
        let base = repo.with(|git| {
            let found = git.merge_base(from, to);
            if git.is_shallow() {
                let found = found.with_context(|| format!("this shallow clone lacks the start of {revision}"));
                return found.hint("run `git fetch --unshallow`");
            }
            found.with_context(|| format!("the two ends of {revision} have no commit in common"))
        })?;
        Self::between(repo, Some(base), to)
    }

    pub fn between(repo: &Arc<Repo>, base: Option<Oid>, head: Oid) -> Result<Self> {
        let pinned = match base {
            Some(base) => format!("{base}..{head}"),
            None => head.to_string(),
        };
        Self::new(repo, Target::Revision(pinned), base, Some(head))
    }

    fn new(repo: &Arc<Repo>, target: Target, base_id: Option<Oid>, head_id: Option<Oid>) -> Result<Self> {
        Ok(Self {
            repo: repo.clone(),
            target,
            base_id,
            head_id,
            base: Snapshot::of_commit(repo, base_id)?,
            head: Memo::default(),
            files: Memo::default(),
            paths: Memo::default(),
            commits: Memo::default(),
            history: Memo::default(),
        })
    }

    /// Uncommitted work is only read once something asks, so a pipeline of commands never pays for it.
    pub fn head(&self) -> Result<Snapshot> {
        Ok(self.head.get_or(|| self.read_head())?.snapshot)
    }

    fn read_head(&self) -> Result<Head> {
        if self.head_id.is_some() {
            return Ok(Head { snapshot: Snapshot::of_commit(&self.repo, self.head_id)?, _objects: None });
        }
        let objects = temporary_folder()?;
        let tree = write_uncommitted(&self.repo, objects.path(), self.target == Target::Worktree, &[])?;
        Ok(Head { snapshot: Snapshot::of_tree(&self.repo, Some(tree)), _objects: Some(Arc::new(objects)) })
    }

    /// Has `head` be these files, whatever the checkout holds by now.
    pub fn set_head(&self, snapshot: Snapshot) {
        self.head.set(Head { snapshot, _objects: None });
    }

    /// The change in a few words.
    pub fn title(&self) -> Result<String> {
        let Some(head) = self.head_id else {
            return Ok(if self.target == Target::Staged { "staged changes" } else { "uncommitted changes" }.into());
        };
        let parent = self.repo.parents_of(head)?.first().copied();
        Ok(match self.base_id {
            Some(base) if parent != Some(base) => format!("{base:.7}..{head:.7}"),
            _ => format!("{head:.7} {}", self.repo.summary_of(head)?),
        })
    }

    /// The same commits, as they look once everything up to `head` has been added.
    pub fn continued_to(&self, head: Oid) -> Result<Self> {
        let continued = Self::between(&self.repo, self.base_id, head)?;
        continued.commits.set(self.commits()?);
        Ok(continued)
    }

    pub fn files(&self) -> Result<Arc<Vec<ChangedFile>>> {
        self.files.get_or(|| {
            let files = compare::changed_files(&self.base, &self.head()?)?;
            if files.len() >= LARGE_CHANGE_FILES {
                memory::give_back_at_once();
            }
            Ok(Arc::new(files))
        })
    }

    /// Far quicker than `files`, since it compares no lines and stores no uncommitted work.
    pub fn paths(&self) -> Result<Arc<Vec<ChangedPath>>> {
        self.paths.get_or(|| {
            let committed = Snapshot::of_commit(&self.repo, self.repo.commit_id("HEAD").ok())?;
            if self.target == Target::Worktree && self.base.tree == committed.tree && self.head.get().is_none() {
                return Ok(Arc::new(self.uncommitted_paths()?));
            }
            let differences = self.base.differences(&self.head()?)?.into_iter();
            Ok(Arc::new(
                differences.map(|file| ChangedPath { is_deleted: file.new.is_none(), path: file.path }).collect(),
            ))
        })
    }

    fn uncommitted_paths(&self) -> Result<Vec<ChangedPath>> {
        let status = self.repo.git().args(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]);
        let mut paths = Vec::new();
        for entry in status.fields()? {
            // Two letters and a space come first.
            let path = entry.get(3..).unwrap_or_default();
            let is_deleted = self.repo.home().join(path).symlink_metadata().is_err();
            paths.push(ChangedPath { path: path.into(), is_deleted });
        }
        paths.sort_by(|one, other| one.path.cmp(&other.path));
        paths.dedup_by(|one, other| one.path == other.path);
        Ok(paths)
    }

    pub fn history(&self) -> Result<Arc<History>> {
        self.history.get_or(|| Ok(Arc::new(History::load(&self.repo, self.base_id)?)))
    }

    pub fn commits(&self) -> Result<Vec<Commit>> {
        self.commits.get_or(|| {
            let Some(head) = self.head_id else { return Ok(Vec::new()) };
            self.commit_ids(head)?.into_iter().rev().map(|id| self.describe(id)).collect()
        })
    }

    fn commit_ids(&self, head: Oid) -> Result<Vec<Oid>> {
        self.repo.with(|git| {
            // A walk would read far more history than one commit needs.
            if git.find_commit(head)?.parent_ids().eq(self.base_id) {
                return Ok(vec![head]);
            }
            let mut walk = git.revwalk()?;
            walk.set_sorting(Sort::TOPOLOGICAL)?;
            walk.push(head)?;
            if let Some(base) = self.base_id {
                walk.hide(base)?;
            }
            Ok(walk.take(MAX_RANGE_COMMITS).collect::<Result<_, _>>()?)
        })
    }

    fn describe(&self, id: Oid) -> Result<Commit> {
        let parents = self.repo.parents_of(id)?;
        let mut paths = Vec::new();
        let is_merge = parents.len() > 1;
        if !is_merge {
            let parent = Snapshot::of_commit(&self.repo, parents.first().copied())?;
            let differences = parent.differences(&Snapshot::of_commit(&self.repo, Some(id))?)?;
            paths.extend(differences.into_iter().map(|difference| difference.path));
        }
        Ok(Commit { id: id.to_string(), message: self.repo.message_of(id)?, paths })
    }
}

/// The two ends of a range. None if it is no range.
pub fn ends(repo: &Repo, revision: &str) -> Result<Option<(Oid, Oid)>> {
    let Some((from, to)) = revision.split_once("...").or_else(|| revision.split_once("..")) else { return Ok(None) };
    let commit_at = |end: &str| repo.commit_id(if end.is_empty() { "HEAD" } else { end });
    Ok(Some((commit_at(from)?, commit_at(to)?)))
}

fn first_parent(repo: &Repo, id: Oid) -> Result<Option<Oid>> {
    repo.with(|git| {
        let commit = git.find_commit(id)?;
        let parent = commit.parent_ids().next();
        // At the edge of a shallow clone, only the raw commit still names its parent.
        if parent.is_none() && commit.header_field_bytes("parent").is_ok() {
            let error = failure!("this shallow clone lacks the parent of {id:.7}, so what it changed is unknown");
            return Err(error.hint("run `git fetch --deepen=1`, or fetch with a depth of at least 2 in CI"));
        }
        Ok(parent)
    })
}
