//! Removing a worktree, but only when all in it is safe on a ref.

use std::path::Path;

use anyhow::Result;

use crate::git::Repo;
use crate::git::cli::Git;
use crate::paths;

/// Ignored folders that an install or a build fills again.
const REPLACEABLE: [&str; 8] =
    ["node_modules", ".venv", "venv", "target", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"];

/// Gives the reason if it is kept. `is_artifact` says which untracked paths are the run's own.
pub fn remove_if_safe(repo: &Repo, worktree: &Path, is_artifact: impl Fn(&str) -> bool) -> Result<Option<String>> {
    if !worktree.exists() {
        // Deleted by hand: only git's note of it is left, if that.
        let _ = repo.git().args(["worktree", "remove"]).arg(worktree).run();
        return Ok(None);
    }
    let reason = match why_keep(repo, worktree, is_artifact) {
        Ok(None) => {
            repo.git().args(["worktree", "remove", "--force"]).arg(worktree).run().err().map(|error| error.to_string())
        }
        Ok(reason) => reason,
        Err(error) => Some(error.to_string()),
    };
    Ok(reason)
}

fn why_keep(repo: &Repo, worktree: &Path, is_artifact: impl Fn(&str) -> bool) -> Result<Option<String>> {
    if repo.checkout.as_deref() == Some(worktree) {
        return Ok(Some("you are in it".into()));
    }
    let git = || Git::at(worktree);
    let status = git()
        .args([
            "status",
            "--porcelain",
            "-z",
            "--untracked-files=all",
            "--ignored=matching",
            "--ignore-submodules=none",
        ])
        .fields()?;
    let is_content = |entry: &&String| match entry.strip_prefix("!! ") {
        Some(ignored) => {
            !is_artifact(ignored) && !REPLACEABLE.contains(&paths::file_name(ignored.trim_end_matches('/')))
        }
        None => true,
    };
    if let Some(entry) = status.iter().find(is_content) {
        return Ok(Some(format!("{} is not committed", entry.get(3..).unwrap_or(entry))));
    }
    if git()
        .args(["for-each-ref", "--count=1", "--contains=HEAD", "refs/heads", "refs/tags", "refs/remotes"])
        .text()?
        .is_empty()
    {
        return Ok(Some("its commit is on no branch".into()));
    }
    // A submodule's own commits are stored with the worktree, and would go with it.
    let has_submodules = Path::new(&git().args(["rev-parse", "--absolute-git-dir"]).text()?).join("modules").exists();
    Ok(has_submodules.then(|| "it has submodules, which may hold commits of their own".into()))
}

/// Whether a branch has nothing that `HEAD` lacks, under the same ids or others.
pub fn is_merged(repo: &Repo, branch: &str) -> bool {
    let compared = repo.git().args(["cherry", "HEAD", &format!("refs/heads/{branch}")]).text();
    compared.is_ok_and(|lines| lines.lines().all(|line| line.starts_with('-')))
}
