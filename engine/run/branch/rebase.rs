//! Bringing a branch up to date with the remote: with its own copy there, and with the default branch.

use std::collections::HashSet;

use git2::Oid;

use crate::git::replay::{self, Replay, commits};
use crate::git::{Repo, remote};
use crate::model::branch::{BranchOutcome, BranchPosition, Cause, Obstacle};
use crate::model::error::{Context, Result};
use crate::model::request::Push;
use crate::run::Run;
use crate::run::plan::Plan;
use crate::run::repair::conflict;
use crate::store::Store;

pub fn rebase(run: &Run, step: &str) -> Result<BranchOutcome> {
    let repo = &run.plan.repo;
    let store = run.journal.store()?;
    let push = run.plan.request.push().context("only a push has a remote to rebase onto")?;
    let position = run.branch.position()?;
    let default_branch = repo.oid(position.onto.as_ref().unwrap_or(&push.base))?;
    let resolve = |found: &_| conflict::resolve(run, step, found);
    let mut replay = Replay::new(repo, &resolve);
    let mut head = repo.oid(&position.head)?;

    if position.incorporated.is_none()
        && let Some(theirs) = &push.remote_tip
    {
        let join = plan_join(repo, store, push, head, repo.oid(theirs)?, default_branch)?;
        if !join.replaced.is_empty() && join.commits.iter().any(|commit| merged_parent(repo, *commit).is_some()) {
            let reason = "you rewrote this branch, and someone merged into the remote's copy; join the two with git";
            return Ok(BranchOutcome::refused(reason));
        }
        for commit in join.replaced {
            run.records.log(step, &format!("the remote's {commit:.7} is left out, since you replaced it"));
        }
        match replay.onto(join.onto, &join.commits)? {
            Ok(joined) => head = joined,
            Err(conflict) => return Ok(BranchOutcome::Obstructed(Obstacle::Conflict(conflict.paths))),
        }
    }
    if !repo.is_ancestor(default_branch, head)? {
        match replay.onto(default_branch, &commits(repo, &[head], &[default_branch])?)? {
            Ok(rebased) => head = rebased,
            Err(conflict) => return Ok(BranchOutcome::Obstructed(Obstacle::Conflict(conflict.paths))),
        }
    }
    if head == default_branch {
        return Ok(BranchOutcome::refused(format!("{} has all of this branch already", push.base_branch)));
    }
    for copied in &replay.copies {
        store.remember(&copy_key(copied.copy), &copied.original.to_string())?;
    }

    let moved = BranchPosition {
        base: default_branch.to_string(),
        head: head.to_string(),
        incorporated: position.incorporated.clone().or(push.remote_tip.clone()),
        ..position.clone()
    };
    if moved == position {
        return Ok(BranchOutcome::Done);
    }
    Ok(BranchOutcome::MovesTo(BranchPosition { cause: Cause::Rebase, ..moved }))
}

/// The position to rebase from again, if the default branch has since come to conflict with this one.
pub fn after_new_conflict(plan: &Plan, position: BranchPosition) -> Result<Option<BranchPosition>> {
    let repo = &plan.repo;
    let Some(push) = plan.request.push() else { return Ok(None) };
    let Ok(heads) = remote::heads(repo, &push.remote, &push.branch) else { return Ok(None) };
    let onto = Some(heads.base.to_string());
    if onto == position.onto || replay::merge_trees(repo, None, heads.base, repo.oid(&position.head)?)?.is_ok() {
        return Ok(None);
    }
    Ok(Some(BranchPosition { onto, cause: Cause::Rebase, ..position }))
}

/// How to join the branch with the remote's copy: `commits` are put on top of `onto`.
struct Join {
    onto: Oid,
    commits: Vec<Oid>,
    /// The remote's commits that the user wrote, had on this branch, and has since replaced.
    replaced: Vec<Oid>,
}

fn plan_join(repo: &Repo, store: &Store, push: &Push, head: Oid, theirs: Oid, default_branch: Oid) -> Result<Join> {
    let mut known = vec![head, default_branch];
    let only_theirs = commits(repo, &[theirs], &known)?;
    if only_theirs.is_empty() {
        return Ok(Join { onto: head, commits: Vec::new(), replaced: Vec::new() });
    }
    // An earlier push may have rebased a commit, so each counts under all the ids that it has had.
    let ids_of_each = only_theirs.iter().map(|commit| all_ids_of(repo, store, *commit)).collect::<Result<Vec<_>>>()?;
    let all_ids = ids_of_each.concat();
    let not_on_the_branch: HashSet<Oid> = commits(repo, &all_ids, &known)?.into_iter().collect();
    known.extend(past_heads(repo, push)?);
    let never_on_the_branch: HashSet<Oid> = commits(repo, &all_ids, &known)?.into_iter().collect();

    let own_email = own_email(repo)?;
    let mut replaced = Vec::new();
    let mut unseen = Vec::new();
    for (&commit, ids) in only_theirs.iter().zip(&ids_of_each) {
        if !ids.iter().all(|id| not_on_the_branch.contains(id)) {
            continue;
        }
        let was_on_the_branch = !ids.iter().all(|id| never_on_the_branch.contains(id));
        if was_on_the_branch && author_email(repo, commit)?.eq_ignore_ascii_case(&own_email) {
            replaced.push(commit);
        } else {
            unseen.push(commit);
        }
    }

    if replaced.is_empty() {
        // Nothing was rewritten, so the push can be a fast-forward.
        let mut ours = commits(repo, &[head], &[theirs, default_branch])?;
        ours.retain(|commit| !all_ids.contains(commit));
        return Ok(Join { onto: theirs, commits: ours, replaced });
    }
    // The rebase does again what a merge of the default branch did.
    unseen.retain(|commit| {
        !merged_parent(repo, *commit).is_some_and(|merged| repo.is_ancestor(merged, default_branch).unwrap_or(false))
    });
    Ok(Join { onto: head, commits: unseen, replaced })
}

/// None for a commit that is no merge.
fn merged_parent(repo: &Repo, commit: Oid) -> Option<Oid> {
    repo.commit_id(&format!("{commit}^2")).ok()
}

fn own_email(repo: &Repo) -> Result<String> {
    let identity = repo.git().args(["var", "GIT_AUTHOR_IDENT"]).text()?;
    Ok(identity.split(['<', '>']).nth(1).unwrap_or_default().into())
}

fn author_email(repo: &Repo, commit: Oid) -> Result<String> {
    repo.with(|git| Ok(String::from_utf8_lossy(git.find_commit(commit)?.author().email_bytes()).into()))
}

/// A commit, then the one that the gate copied it from, and so on.
fn all_ids_of(repo: &Repo, store: &Store, commit: Oid) -> Result<Vec<Oid>> {
    let mut ids = vec![commit];
    let mut last = commit;
    while let Some(original) = store.recall(&copy_key(last))? {
        last = repo.oid(&original)?;
        if ids.contains(&last) || !repo.missing([last])?.is_empty() {
            break;
        }
        ids.push(last);
    }
    Ok(ids)
}

fn copy_key(copy: Oid) -> String {
    format!("copy/{copy}")
}

/// Where the user's branch had been up to the commit that is pushed.
fn past_heads(repo: &Repo, push: &Push) -> Result<Vec<Oid>> {
    let name = format!("refs/heads/{}", push.local_branch());
    let listed = repo.git().args(["rev-list", "--walk-reflogs", &name, "--"]).text().unwrap_or_default();
    listed.lines().skip_while(|id| *id != push.commit).map(|id| repo.oid(id)).collect()
}
