//! Private copies of the repository, for one step at a time to run commands or an agent in.
//!
//! A copy is a repository of its own that borrows the user's objects, so nothing done in it can
//! reach the user's refs, index or stash. Copies are reused, which keeps dependencies installed.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::time::SystemTime;

use git2::Oid;
use tempfile::TempDir;

use super::clone::{self, Cleaning};
use super::copies;
use crate::cache;
use crate::files::{put_file, temporary_folder};
use crate::git::Repo;
use crate::git::change::Change;
use crate::git::cli::Git;
use crate::git::snapshot::{Difference, Snapshot};
use crate::model::change::EntryKind;
use crate::model::error::{Context, Result};
use crate::process::orphans::OnDeath;
use crate::util::sync::Locked;

/// Lists the files put in by hand, which git may ignore and so not clean.
const PLACED: &str = ".git/tidegate-placed";
/// Says which files the last command ran on, and in which process.
const SHOWN: &str = ".git/tidegate-shown";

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
}

/// Files that are in a copy only until this is dropped, or the process dies.
pub struct TemporaryFiles(Vec<TemporaryFile>);

struct TemporaryFile {
    path: PathBuf,
    _if_killed: OnDeath,
}

impl Drop for TemporaryFiles {
    fn drop(&mut self) {
        for file in &self.0 {
            let _ = std::fs::remove_file(&file.path);
        }
    }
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
                Ok(()) => return Ok(Self { root, used_for, state: Mutex::default(), _lock: lock, _temporary: None }),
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
        let is_as_before = std::fs::read_to_string(self.root.join(SHOWN)).is_ok_and(|before| before == shown);
        let cleaning = match self.used_for {
            CopyUse::Agent => Cleaning { ignored_too: true, kept: Vec::new() },
            _ => Cleaning { ignored_too: !is_as_before, kept: self.kept_patterns() },
        };
        if self.reset(&change.repo, commit, &cleaning).is_err() {
            // A killed run or an agent may have left it in any state, so it is made anew.
            let _ = std::fs::remove_dir_all(&self.root);
            self.state.locked().has_borrowed = false;
            self.reset(&change.repo, commit, &cleaning).context("cannot make a private copy of the repository")?;
        }
        let differences = Snapshot::of_commit(&change.repo, commit)?.differences(files)?;
        self.write_differences(&change.repo, files, &differences)?;
        Ok(std::fs::write(self.root.join(SHOWN), shown)?)
    }

    /// Puts files in, where the copy has none of that name.
    pub fn add_temporarily<'a>(&self, files: impl Iterator<Item = (&'a str, &'a [u8])>) -> Result<TemporaryFiles> {
        let files: Vec<_> = files.filter(|(path, _)| self.root.join(path).symlink_metadata().is_err()).collect();
        self.note_placed(files.iter().map(|(path, _)| *path), true)?;
        // All removals are arranged before any file is written.
        let mut added = TemporaryFiles(Vec::new());
        for (path, _) in &files {
            let path = self.root.join(path);
            added.0.push(TemporaryFile { _if_killed: OnDeath::remove(&path), path });
        }
        for (path, content) in files {
            put_file(&self.root, path, Some(content))?;
        }
        Ok(added)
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
        self.note_placed(added.map(|difference| difference.path.as_str()), false)?;
        self.state.locked().edited = differences.iter().map(|difference| difference.path.clone()).collect();
        // Removals first: a file may have given way to a folder.
        for Difference { path, old, .. } in differences {
            if old.is_some_and(|old| old.kind() != EntryKind::Submodule) {
                std::fs::remove_file(self.root.join(path))?;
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

    fn note_placed<'a>(&self, paths: impl Iterator<Item = &'a str>, append: bool) -> Result<()> {
        let mut list =
            File::options().create(true).write(true).append(append).truncate(!append).open(self.root.join(PLACED))?;
        let lines: String = paths.map(|path| format!("{path}\0")).collect();
        Ok(list.write_all(lines.as_bytes())?)
    }

    pub(super) fn placed(&self) -> Vec<String> {
        let list = std::fs::read_to_string(self.root.join(PLACED)).unwrap_or_default();
        list.split_terminator('\0').map(String::from).collect()
    }

    pub(super) fn git(&self) -> Git {
        clone::git_in(&self.root)
    }
}
