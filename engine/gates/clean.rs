//! Removing a worktree, but only when all in it is safe on a ref.

use std::path::Path;
use std::time::Duration;

use crate::files::read_folder;
use crate::git::Repo;
use crate::git::cli::Git;
use crate::model::error::Result;
use crate::model::state::{RunState, Status};
use crate::store::{Flag, Store};
use crate::syntax::languages;
use crate::util::paths;

const KEPT_FOR: Duration = Duration::from_hours(14 * 24);

/// Removes a run's worktree if that loses nothing, and its branch too once that is merged.
pub fn tidy(repo: &Repo, store: &Store, report: &RunState) -> Result<Option<String>> {
    let Some(branch) = report.branch().filter(|_| report.status != Status::Parked) else { return Ok(None) };
    let worktree = report.delivered.as_ref().and_then(|it| it.worktree.as_ref());
    let artifacts = report.artifacts.as_deref().map(read_folder).transpose()?.unwrap_or_default();
    let is_artifact = |path: &str| {
        let inside = path.split_once('/').map_or("", |it| it.1);
        inside == ".gitignore"
            || artifacts.iter().any(|(name, _)| name == inside || inside.ends_with('/') && name.starts_with(inside))
    };
    let existing = worktree.filter(|worktree| worktree.exists());
    if let Some(worktree) = worktree
        && let Some(reason) = remove_if_safe(repo, worktree, is_artifact)?
    {
        return Ok(Some(format!("Kept {}: {reason}.", worktree.display())));
    }
    let merged = is_merged(repo, report) && repo.git().args(["branch", "-D", "--", branch]).run().is_ok();
    if repo.commit_id(&format!("refs/heads/{branch}")).is_err() {
        store.set_flag(&report.run, Flag::Delivered, false)?;
    }
    Ok(match (existing, merged) {
        (Some(worktree), true) => Some(format!("Removed {} and its merged branch.", worktree.display())),
        (Some(worktree), false) => Some(format!("Removed {}; its commits are on {branch}.", worktree.display())),
        (None, merged) => merged.then(|| format!("Removed the merged branch {branch}.")),
    })
}

/// Tidies up after the runs whose work is merged or old.
pub fn tidy_unwanted(repo: &Repo, store: &Store) -> Result<()> {
    for row in store.flagged(Flag::Delivered)?.into_iter().filter(|row| row.status != Status::Running) {
        let report = store.state(&row.id)?;
        let has_worktree = report.delivered.as_ref().and_then(|it| it.worktree.as_ref()).is_some_and(|it| it.exists());
        let is_old = u128::from(report.silent_ms) > KEPT_FOR.as_millis();
        if has_worktree && (is_old || report.status != Status::Aborted && is_merged(repo, &report)) {
            tidy(repo, store, &report)?;
        }
    }
    Ok(())
}

/// Gives the reason if it is kept. `is_artifact` says which untracked paths are the run's own.
fn remove_if_safe(repo: &Repo, worktree: &Path, is_artifact: impl Fn(&str) -> bool) -> Result<Option<String>> {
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
            !is_artifact(ignored) && !languages::is_replaceable_folder(paths::file_name(ignored.trim_end_matches('/')))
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

/// Whether the current branch, or the one that the run began on, has all that the run's branch has.
/// A detached `HEAD` does not count, since nothing holds its commits once it moves.
fn is_merged(repo: &Repo, report: &RunState) -> bool {
    let Some(branch) = report.branch() else { return false };
    let began_on = report.planned.as_ref().and_then(|planned| planned.request.branch.clone());
    for holder in [repo.branch(), began_on].into_iter().flatten() {
        if holder != branch && holds_all_of(repo, &holder, branch).unwrap_or(false) {
            return true;
        }
    }
    false
}

/// A commit counts under its own id or as a copy. A merge has no copies, so only its own id will do.
fn holds_all_of(repo: &Repo, holder: &str, branch: &str) -> Result<bool> {
    let range = format!("refs/heads/{holder}...refs/heads/{branch}");
    let lacking = repo.git().args(["rev-list", "--right-only", "--cherry-pick", &range, "--"]).text()?;
    Ok(lacking.is_empty())
}
