//! What is left to do of an update. Each part may be done twice, so a journal can be finished after any kill.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::{Stamp, put_file, replace_file};
use crate::git::Repo;
use crate::model::error::{Context, Result};

/// Another version of tidegate may have to finish it, so its JSON must not change.
#[derive(Serialize, Deserialize)]
pub struct Journal {
    /// Holds each new file, at its path, until it is moved into the checkout.
    pub new_files: PathBuf,
    pub files: Vec<FileChange>,
    pub commit: Option<CommitChange>,
    /// A commit that has the files as they were found.
    pub files_found: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    /// What was there when the new content was worked out.
    pub found: Option<Stamp>,
    pub is_deleted: bool,
}

/// A move of `HEAD`, with the index that goes with it. All are object ids.
#[derive(Serialize, Deserialize)]
pub struct CommitChange {
    pub old_head: String,
    pub new_head: String,
    pub old_index: String,
    pub new_index: String,
    /// For the reflog.
    pub reason: String,
}

impl Journal {
    pub fn new(new_files: PathBuf) -> Self {
        Self { new_files, files: Vec::new(), commit: None, files_found: None }
    }

    pub fn file(repo: &Repo) -> PathBuf {
        repo.git_dir.join("tidegate-update.json")
    }

    pub fn read(repo: &Repo) -> Result<Option<Self>> {
        match std::fs::read(Self::file(repo)) {
            Ok(json) => Ok(Some(serde_json::from_slice(&json)?)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub fn write(&self, repo: &Repo) -> Result<()> {
        replace_file(&Self::file(repo), &serde_json::to_vec(self)?)
    }

    /// The index and `HEAD` come first, since only they can be refused. No file has changed by then.
    pub fn finish(&self, repo: &Repo, lock: &File) -> Result<()> {
        if let Some(commit) = &self.commit {
            let moved = commit.make(repo, lock);
            if !matches!(moved, Ok(true)) {
                std::fs::remove_file(Self::file(repo))?;
                moved?;
                return Ok(());
            }
        }
        let checkout = repo.checkout()?;
        // Deletions first, since a file may give way to a folder.
        for file in self.files.iter().filter(|file| file.is_deleted && file.is_as_found(checkout)) {
            delete(checkout, &file.path).with_context(|| format!("cannot delete {}", file.path))?;
        }
        for file in self.files.iter().filter(|file| !file.is_deleted) {
            if file.is_as_found(checkout) || self.take_in_later_edit(repo, &file.path)? {
                self.move_in(checkout, &file.path).with_context(|| format!("cannot write {}", file.path))?;
            }
        }
        std::fs::remove_file(Self::file(repo))?;
        if self.commit.is_some() {
            // This only spares the next `git status` from reading the new files.
            let _ = repo.git().args(["update-index", "-q", "--refresh"]).uninterruptible(lock.try_clone()?).run();
        }
        Ok(())
    }

    /// Merges what the user has done to a file since a kill into its new version, with markers where the two conflict.
    /// False if the file is in place already, or cannot be merged.
    fn take_in_later_edit(&self, repo: &Repo, path: &str) -> Result<bool> {
        let users_file = repo.checkout()?.join(path);
        let new_file = self.new_files.join(path);
        let Some(commit) = &self.files_found else { return Ok(false) };
        let is_file = |file: &Path| file.symlink_metadata().is_ok_and(|found| found.is_file());
        if !is_file(&users_file) || !is_file(&new_file) {
            return Ok(false);
        }
        // A file that is new on both sides has no common version.
        let common =
            repo.git().args(["cat-file", "--filters", &format!("{commit}:{path}")]).bytes().unwrap_or_default();
        let versions = [common, std::fs::read(&users_file)?, std::fs::read(&new_file)?];
        if versions.iter().any(|content| content.contains(&0)) {
            return Ok(false);
        }
        let [common, users, new] = versions.each_ref().map(|content| {
            let mut input = git2::MergeFileInput::new();
            input.content(content);
            input
        });
        let merged = git2::merge_file(&common, &users, &new, None)?;
        put_file(&self.new_files, path, Some(merged.content()))?;
        Ok(true)
    }

    fn move_in(&self, checkout: &Path, path: &str) -> std::io::Result<()> {
        let target = checkout.join(path);
        if target.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            for entry in walkdir::WalkDir::new(&target).contents_first(true) {
                std::fs::remove_dir(entry?.path())?;
            }
        }
        std::fs::create_dir_all(target.parent().unwrap_or(checkout))?;
        std::fs::rename(self.new_files.join(path), target)
    }
}

impl FileChange {
    /// False once it has been replaced, whether by the update or by the user.
    pub fn is_as_found(&self, checkout: &Path) -> bool {
        file_stamp(&checkout.join(&self.path)) == self.found
    }
}

/// None for a folder, whose stamp changes with what is in it.
pub fn file_stamp(path: &Path) -> Option<Stamp> {
    match path.symlink_metadata() {
        Ok(found) if !found.is_dir() => Some(Stamp::of(&found)),
        _ => None,
    }
}

impl CommitChange {
    /// False if the user has moved `HEAD` elsewhere since, so that the update no longer applies.
    fn make(&self, repo: &Repo, lock: &File) -> Result<bool> {
        let git = |arguments: &[&str]| repo.git().args(arguments).uninterruptible(lock.try_clone()?).run();
        let head = repo.commit_id("HEAD")?.to_string();
        if head != self.old_head {
            return Ok(head == self.new_head);
        }
        let entries = repo.git().args(["ls-files", "-z", "-v"]).fields()?;
        git(&["read-tree", "-m", "-i", &self.old_index, &self.new_index])?;
        keep_assumed_unchanged(repo, &entries)?;
        if let Err(refusal) = git(&["update-ref", "-m", &self.reason, "HEAD", &self.new_head, &self.old_head]) {
            git(&["read-tree", "-m", "-i", &self.new_index, &self.old_index])?;
            return Err(refusal);
        }
        Ok(true)
    }
}

/// Also removes the folders that this leaves empty, as git does.
fn delete(checkout: &Path, path: &str) -> std::io::Result<()> {
    let file = checkout.join(path);
    if file_stamp(&file).is_some() {
        std::fs::remove_file(&file)?;
    }
    for folder in file.ancestors().skip(1).take_while(|folder| *folder != checkout) {
        if std::fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}

/// git drops this mark from an entry that it replaces, and the user's next `commit -a` would take in a private edit.
/// `entries` is what `ls-files -v` listed before.
fn keep_assumed_unchanged(repo: &Repo, entries: &[String]) -> Result<()> {
    let marked: BTreeSet<&str> = entries.iter().filter_map(|entry| entry.strip_prefix("h ")).collect();
    if marked.is_empty() {
        return Ok(());
    }
    let mut to_mark = String::new();
    for path in repo.git().args(["ls-files", "-z"]).fields()? {
        if marked.contains(path.as_str()) {
            to_mark += &format!("{path}\0");
        }
    }
    repo.git().args(["update-index", "--assume-unchanged", "-z", "--stdin"]).stdin(to_mark).run()
}
