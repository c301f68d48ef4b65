//! A copy of the user's index, to change without touching theirs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use git2::Oid;
use tempfile::TempDir;

use super::Repo;
use super::change::copy_index;
use super::cli::Git;
use crate::model::error::{Context, Result};

pub struct IndexCopy<'a> {
    repo: &'a Repo,
    file: PathBuf,
    _folder: TempDir,
}

impl<'a> IndexCopy<'a> {
    pub fn of(repo: &'a Repo) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        Ok(Self { repo, file: copy_index(repo, folder.path())?, _folder: folder })
    }

    pub fn git(&self) -> Git {
        self.repo.git().with_index(&self.file)
    }

    /// Records these files as they are on disk.
    pub fn take_in<'p>(&self, paths: impl Iterator<Item = &'p str>) -> Result<()> {
        let checkout = self.repo.checkout()?;
        let files: BTreeSet<&str> =
            paths.filter(|path| !checkout.join(path).symlink_metadata().is_ok_and(|it| it.is_dir())).collect();
        stop_overlooking(checkout, || self.git(), |path| files.contains(path))?;
        let update =
            ["update-index", "--add", "--remove", "--replace", "--ignore-skip-worktree-entries", "-z", "--stdin"];
        self.git().args(update).stdin(files.iter().map(|path| format!("{path}\0")).collect::<String>()).run()
    }

    /// The commit is never shared, so it is unsigned and needs no identity of the user's.
    pub fn as_commit(&self, parent: Oid) -> Result<Oid> {
        let tree = self.git().args(["write-tree", "--missing-ok"]).text().context("is a merge unfinished?")?;
        let git = self.repo.git().config("user.name=tidegate").config("user.email=tidegate@example.invalid");
        let commit =
            git.args(["commit-tree", "--no-gpg-sign", "-m", "Uncommitted work", &tree, "-p", &parent.to_string()]);
        self.repo.oid(&commit.text()?)
    }
}

/// Has git look at the files that are marked `assume-unchanged` or `skip-worktree`, but not at those that a sparse
/// checkout leaves out. `git` must use a copy of the index.
pub fn stop_overlooking(checkout: &Path, git: impl Fn() -> Git, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
    let mut marked = String::new();
    for entry in git().args(["ls-files", "-z", "-v"]).fields()? {
        let Some((tag, path)) = entry.split_once(' ') else { continue };
        if ["h", "s", "S"].contains(&tag) && is_wanted(path) && checkout.join(path).symlink_metadata().is_ok() {
            marked += &format!("{path}\0");
        }
    }
    if !marked.is_empty() {
        for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
            git().args(["update-index", flag, "-z", "--stdin"]).stdin(marked.clone()).run()?;
        }
    }
    Ok(())
}
