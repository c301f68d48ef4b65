//! Private copies of the repository, for one step at a time to run commands or an agent in.
//!
//! A copy is a repository of its own that borrows the user's objects, so nothing done in it can
//! reach the user's refs, index or stash. Copies are reused, which keeps dependencies installed.

use std::fs::{File, TryLockError};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::time::SystemTime;

use git2::Oid;
use tempfile::TempDir;

use super::clone::{self, Cleaning};
use super::{copies, in_use, mirror};
use crate::cache;
use crate::files::{put_file, temporary_folder};
use crate::git::Repo;
use crate::git::change::Change;
use crate::git::cli::Git;
use crate::git::snapshot::{Difference, Snapshot};
use crate::model::change::EntryKind;
use crate::model::error::{Context, Result};
use crate::util::sync::Locked;

/// Lists the files put in by hand, which git may ignore and so not clean.
const PLACED: &str = ".git/tidegate-placed";
/// Says which files the last step ran its commands on, and in which process. Empty if it ran them on several.
const SHOWN: &str = ".git/tidegate-shown";

/// These lie beside the copies.
pub(super) const CACHES: &str = "caches";
pub(super) const AGENT_CACHES: &str = "agent-caches";

static PROCESS_START: LazyLock<SystemTime> = LazyLock::new(SystemTime::now);

/// Agents and commands never share a copy, so an agent meets no secret and cannot tamper with a test's tools.
#[derive(Clone, Copy, PartialEq)]
pub enum CopyUse {
    Commands,
    Agent,
    /// The programs that a push's rules name, as the default branch has them.
    Rules,
    /// Commands on what the working tree was, with the checkout's dependencies.
    OlderState,
}

pub struct PrivateCopy {
    pub root: PathBuf,
    used_for: CopyUse,
    pub(super) state: Mutex<LeaseState>,
    _lock: File,
    _temporary: Option<TempDir>,
}

#[derive(Default)]
pub(super) struct LeaseState {
    /// The files that it was last shown with, and that differ from its commit.
    pub edited: Vec<String>,
    pub has_borrowed: bool,
    pub has_mirrored_submodules: bool,
    /// Which files it was last shown with.
    shown: Option<String>,
    has_shown_other_files: bool,
}

impl PrivateCopy {
    /// A copy that nobody else uses until it is dropped. Where none can be kept, it is in a temporary folder.
    pub fn lease(repo: &Repo, used_for: CopyUse) -> Result<Self> {
        if let Some(folder) = copies::folder(repo)
            && let Ok(copy) = Self::first_free(&folder.join(repo.cache_name()), used_for)
        {
            return Ok(copy);
        }
        let temporary = temporary_folder()?;
        let copy = Self::first_free(temporary.path(), used_for)?;
        Ok(Self { _temporary: Some(temporary), ..copy })
    }

    fn first_free(folder: &Path, used_for: CopyUse) -> Result<Self> {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let name = match used_for {
            CopyUse::Commands => "commands",
            CopyUse::Agent => "agent",
            CopyUse::Rules => "rules",
            CopyUse::OlderState => "older",
        };
        for number in 0.. {
            let root = folder.canonicalize()?.join(format!("{name}-{number}"));
            let lock = File::create(root.with_extension("lock"))?;
            match lock.try_lock() {
                Ok(()) => {
                    in_use::put_back(&root);
                    return Ok(Self { root, used_for, state: Mutex::default(), _lock: lock, _temporary: None });
                }
                Err(TryLockError::WouldBlock) => {}
                Err(error) => return Err(error.into()),
            }
        }
        unreachable!("some number is free")
    }

    /// Makes the copy's files those of a snapshot of the change.
    ///
    /// What commands built stays only while the same process shows the same files, so nothing stale can pass a test.
    pub fn show(&self, change: &Change, files: &Snapshot) -> Result<()> {
        let commit = if files.tree == change.base.tree {
            change.base_id.or(change.head_id)
        } else {
            change.head_id.or(change.base_id)
        };
        let content = xxhash_rust::xxh3::xxh3_64(&cache::encode(&*files.edits));
        let shown = format!("{:?} {:?} {content:x}", *PROCESS_START, files.tree);
        let is_as_before = self.note_shown(&shown);
        let submodules_too = !self.state.locked().has_mirrored_submodules;
        let cleaning = match self.used_for {
            CopyUse::Agent => Cleaning { ignored_too: true, kept: Vec::new(), submodules_too },
            _ => Cleaning { ignored_too: !is_as_before, kept: self.kept_patterns(), submodules_too },
        };
        if self.reset(&change.repo, commit, &cleaning).is_err() {
            // A killed run or an agent may have left it in any state, so it is made anew.
            let _ = std::fs::remove_dir_all(&self.root);
            self.state.locked().has_borrowed = false;
            self.reset(&change.repo, commit, &cleaning).context("cannot make a private copy of the repository")?;
        }
        let differences = Snapshot::of_commit(&change.repo, commit)?.differences(files)?;
        self.write_differences(&change.repo, files, &differences)?;
        // After a step that compared versions, what the next step found would depend on which of them came last.
        let for_next_step = if self.state.locked().has_shown_other_files { "" } else { &shown };
        Ok(std::fs::write(self.root.join(SHOWN), for_next_step)?)
    }

    /// Says whether the last command, of this step or the one before, ran on the same files.
    fn note_shown(&self, shown: &str) -> bool {
        let mut state = self.state.locked();
        match state.shown.replace(shown.into()) {
            Some(before) => {
                state.has_shown_other_files |= before != shown;
                before == shown
            }
            None => std::fs::read_to_string(self.root.join(SHOWN)).is_ok_and(|before| before == shown),
        }
    }

    /// Where package managers and compilers keep their caches, for all of this repository's copies of one kind.
    pub fn caches(&self) -> Result<PathBuf> {
        let folder = self.root.with_file_name(if self.used_for == CopyUse::Agent { AGENT_CACHES } else { CACHES });
        std::fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    fn reset(&self, repo: &Repo, commit: Option<Oid>, cleaning: &Cleaning) -> Result<()> {
        for path in self.placed() {
            put_file(&self.root, &path, None)?;
        }
        clone::check_out(repo, &self.root, commit, self.used_for, cleaning)
    }

    /// Writes what `files` has that the commit which is checked out does not.
    fn write_differences(&self, repo: &Repo, files: &Snapshot, differences: &[Difference]) -> Result<()> {
        let added = differences.iter().filter(|difference| difference.old.is_none());
        self.note_placed(added.map(|difference| difference.path.as_str()))?;
        self.state.locked().edited = differences.iter().map(|difference| difference.path.clone()).collect();
        self.write_files(repo, files, differences)
    }

    /// Removes a file or a folder at the root.
    pub fn remove(&self, name: &str) -> Result<()> {
        Ok(mirror::remove(&self.root.join(name))?)
    }

    /// Gives each of the paths the content that `files` has.
    pub fn write_files(&self, repo: &Repo, files: &Snapshot, differences: &[Difference]) -> Result<()> {
        // Removals first: a file may have given way to a folder.
        for Difference { path, old, .. } in differences {
            if old.is_some_and(|old| old.kind() != EntryKind::Submodule) {
                mirror::remove(&self.root.join(path))?;
            }
        }
        for Difference { path, new, .. } in differences {
            let Some(entry) = new else { continue };
            let file = self.root.join(path);
            let _ = std::fs::remove_dir(&file);
            if let Ok(bytes) = files.bytes(path, usize::MAX)? {
                put_file(&self.root, path, Some(&bytes))?;
                std::fs::set_permissions(&file, PermissionsExt::from_mode(entry.mode as u32 & 0o777))?;
            } else if entry.kind() == EntryKind::Symlink {
                let target = repo.blob(entry.id, usize::MAX)?.unwrap_or_default();
                // Writing a file there first makes the link's folder, with all of `put_file`'s checks.
                put_file(&self.root, path, Some(b""))?;
                put_file(&self.root, path, None)?;
                std::os::unix::fs::symlink(&*String::from_utf8_lossy(&target), &file)?;
            }
        }
        Ok(())
    }

    fn note_placed<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Result<()> {
        let lines: String = paths.map(|path| format!("{path}\0")).collect();
        Ok(std::fs::write(self.root.join(PLACED), lines)?)
    }

    pub(super) fn placed(&self) -> Vec<String> {
        let list = std::fs::read_to_string(self.root.join(PLACED)).unwrap_or_default();
        list.split_terminator('\0').map(String::from).collect()
    }

    pub(super) fn git(&self) -> Git {
        clone::git_in(&self.root)
    }
}
