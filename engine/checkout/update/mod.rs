//! Changing the user's checkout, whole or not at all.
//!
//! New files are first written to a folder of ours on the same disk, so a full disk fails before anything has changed.
//! A journal then lists what is left to do: the index, `HEAD`, and one rename for each file. If tidegate dies
//! half way, its watchdog or the next update finishes the journal.

mod journal;
mod merge;

use std::collections::BTreeSet;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::files::{Stamp, put_file};
use crate::git::Repo;
use crate::model::error::{Context, Result, ensure};
use crate::process::orphans::OnDeath;
use crate::util::paths;
use journal::{FileChange, Journal};
pub use merge::{HeadMove, bring_in};

/// An update that is being prepared. Dropping it changes nothing.
pub struct Update<'a> {
    repo: &'a Repo,
    journal: Journal,
    lock: File,
}

impl<'a> Update<'a> {
    /// Waits for any other update, and first finishes one that was cut short.
    pub fn begin(repo: &'a Repo) -> Result<Self> {
        let lock = File::create(repo.git_dir.join("tidegate-update.lock"))?;
        lock.lock()?;
        if let Some(unfinished) = Journal::read(repo)? {
            unfinished.finish(repo, &lock).context("cannot finish an earlier update of your checkout")?;
        }
        let new_files = folder_for_new_files(repo)?;
        if new_files.exists() {
            std::fs::remove_dir_all(&new_files)?;
        }
        Ok(Self { repo, journal: Journal::new(new_files), lock })
    }

    /// Has a file get this content, or be deleted.
    pub fn put(&mut self, path: &str, content: Option<&[u8]>) -> Result<()> {
        let target = self.repo.checkout()?.join(path);
        self.add(path, journal::file_stamp(&target), content.is_none());
        put_file(&self.journal.new_files, path, content)?;
        if content.is_some()
            && let Ok(old) = target.metadata()
        {
            std::fs::set_permissions(self.journal.new_files.join(path), old.permissions())?;
        }
        Ok(())
    }

    fn add(&mut self, path: &str, found: Option<Stamp>, is_deleted: bool) {
        self.journal.files.push(FileChange { path: path.into(), found, is_deleted });
    }

    pub fn commit(self) -> Result<()> {
        let checkout = self.repo.checkout()?;
        let deleted = self.journal.files.iter().filter(|file| file.is_deleted);
        let deleted: BTreeSet<PathBuf> = deleted.map(|file| checkout.join(&file.path)).collect();
        for file in &self.journal.files {
            paths::check_relative(&file.path)?;
            ensure!(file.is_as_found(checkout), "{} was changed just now", file.path);
            check_way_is_clear(checkout, file, &deleted)?;
        }
        let _if_killed = OnDeath::run_tidegate(checkout, "hook finish-update");
        self.journal.write(self.repo)?;
        self.journal.finish(self.repo, &self.lock)
    }
}

impl Drop for Update<'_> {
    fn drop(&mut self) {
        // A journal that could not be finished still needs its files.
        if !Journal::file(self.repo).exists() {
            let _ = std::fs::remove_dir_all(&self.journal.new_files);
        }
        // Not left to closing it, since a daemon that git started may have it open too.
        let _ = self.lock.unlock();
    }
}

/// Finishes an update that was cut short, if there is one.
pub fn finish_interrupted(repo: &Repo) -> Result<()> {
    if Journal::file(repo).exists() {
        Update::begin(repo)?;
    }
    Ok(())
}

/// A rename cannot cross disks, and a linked worktree may be on another disk than its git directory.
fn folder_for_new_files(repo: &Repo) -> Result<PathBuf> {
    let checkout = repo.checkout()?;
    if repo.git_dir.metadata()?.dev() == checkout.metadata()?.dev() {
        Ok(repo.git_dir.join("tidegate-update"))
    } else {
        Ok(checkout.join(".tidegate-update"))
    }
}

/// Refuses a file whose place is taken by something of the user's, ignored or not, or cannot be written.
fn check_way_is_clear(checkout: &Path, file: &FileChange, deleted: &BTreeSet<PathBuf>) -> Result<()> {
    let target = checkout.join(&file.path);
    for above in target.ancestors().skip(1).take_while(|above| above.starts_with(checkout)) {
        if let Ok(found) = above.symlink_metadata() {
            ensure!(found.is_dir() || deleted.contains(above), "{} is in the way of {}", above.display(), file.path);
        }
    }
    if let Some(folder) = target.ancestors().skip(1).find(|above| above.is_dir()) {
        nix::unistd::access(folder, nix::unistd::AccessFlags::W_OK)
            .with_context(|| format!("cannot write in {}", folder.display()))?;
    }
    if !file.is_deleted && target.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        for entry in walkdir::WalkDir::new(&target) {
            let entry = entry?;
            let stays = !entry.file_type().is_dir() && !deleted.contains(entry.path());
            ensure!(!stays, "{} is in the way of {}", entry.path().display(), file.path);
        }
    }
    Ok(())
}
