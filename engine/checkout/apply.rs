//! Bringing a run's commits onto the current branch. A conflict leaves the checkout as it was.

use std::sync::Arc;

use git2::Oid;

use super::update::{self, HeadMove};
use crate::git::Repo;
use crate::git::replay::{Replay, commits};
use crate::model::error::{Context, Result, failure};

const REFLOG_ENTRY: &str = "tidegate: apply";
const UNCHANGED: &str = "your checkout cannot take the commits as it stands, so nothing was changed";

/// Replays `from..to` onto `HEAD`, and gives how many commits that made.
pub fn replay_onto_head(repo: &Arc<Repo>, from: Oid, to: Oid) -> Result<usize> {
    update::finish_interrupted(repo)?;
    let head = repo.commit_id("HEAD")?;
    let to_replay = commits(repo, &[to], &[from, head])?;
    let new_head = replayed(repo, head, &to_replay, &format!("cherry-pick {from:.12}..{to:.12}"))?;
    update::bring_in(repo, head, new_head, HeadMove::Follow(REFLOG_ENTRY)).context(UNCHANGED)?;
    Ok(commits(repo, &[new_head], &[head])?.len())
}

/// Moves a branch that was at `pushed` to what the gate made of that, with what it has gained since on top.
pub fn take_over(repo: &Arc<Repo>, branch: &str, pushed: Oid, checked: Oid) -> Result<usize> {
    update::finish_interrupted(repo)?;
    if repo.branch().as_deref() != Some(branch) {
        return Err(failure!("the run is for {branch}").hint("switch to that branch first"));
    }
    let head = repo.commit_id("HEAD")?;
    if repo.is_ancestor(checked, head)? {
        return Ok(0);
    }
    if !repo.is_ancestor(pushed, head)? {
        return Err(failure!("{branch} was rewritten since this run").hint("`tidegate push` joins the two"));
    }
    let gained = commits(repo, &[head], &[pushed])?;
    let new_head = replayed(repo, checked, &gained, &format!("rebase --onto {checked:.12} {pushed:.12}"))?;
    update::bring_in(repo, head, new_head, HeadMove::Follow(REFLOG_ENTRY)).context(UNCHANGED)?;
    Ok(commits(repo, &[checked], &[head])?.len())
}

/// `by_hand` is the git command that does the same, for the user to resolve a conflict with.
fn replayed(repo: &Repo, onto: Oid, commits: &[Oid], by_hand: &str) -> Result<Oid> {
    match Replay::without_agent(repo).onto(onto, commits)? {
        Ok(new_head) => Ok(new_head),
        Err(conflict) => {
            let paths = conflict.paths.join(", ");
            let error =
                failure!("{:.7} conflicts with your branch in {paths}, so nothing was changed", conflict.commit);
            Err(error.hint(format!("resolve it with `git {by_hand}`")))
        }
    }
}
