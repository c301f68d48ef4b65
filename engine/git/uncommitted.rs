//! Storing uncommitted work as a tree, without changing the user's index or adding to their objects.

use std::path::Path;

use git2::Oid;

use super::Repo;
use super::cli::Git;
use super::index_copy::{copy_index, stop_overlooking};
use crate::model::error::{Context, Result};

/// Stores the index, or with `worktree` all uncommitted work, as a tree whose new objects go into `objects`.
/// The `forced` paths are taken even if git ignores them.
pub fn write_uncommitted(repo: &Repo, objects: &Path, worktree: bool, forced: &[&str]) -> Result<Oid> {
    let folder = tempfile::tempdir_in(objects)?;
    let index = copy_index(repo, folder.path())?;
    std::fs::create_dir_all(objects.join("info"))?;
    std::fs::write(objects.join("info/alternates"), repo.common_dir.join("objects").as_os_str().as_encoded_bytes())?;
    let git = || repo.git().with_index(&index).env("GIT_OBJECT_DIRECTORY", objects).config("core.compression=0");
    if worktree {
        stop_overlooking(repo.checkout()?, git, |_| true)?;
        if git().args(["add", "--all", "--sparse"]).run().is_err() {
            add_all_but_nested_repositories(git).context("cannot read the working tree")?;
        }
    }
    for path in forced {
        if exists_but_is_ignored(repo, path) {
            git().args(["add", "--force", "--", path]).run()?;
        }
    }
    let tree =
        git().args(["write-tree", "--missing-ok"]).text().context("cannot read the index; is a merge unfinished?")?;
    repo.add_objects(objects)?;
    repo.oid(&tree)
}

fn exists_but_is_ignored(repo: &Repo, path: &str) -> bool {
    let exists = repo.checkout.as_ref().is_some_and(|root| root.join(path).exists());
    exists && repo.with(|git| Ok(git.is_path_ignored(path)?)).unwrap_or(true)
}

/// `git add` gives up on a nested repository that has no commit yet.
fn add_all_but_nested_repositories(git: impl Fn() -> Git) -> Result<()> {
    git().args(["add", "--update", "--sparse"]).run()?;
    let mut new_files = git().args(["ls-files", "-z", "--others", "--exclude-standard"]).fields()?;
    new_files.retain(|path| !path.ends_with('/'));
    if !new_files.is_empty() {
        git().args(["add", "--sparse"]).paths(new_files).run()?;
    }
    Ok(())
}
