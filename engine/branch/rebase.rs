//! Bringing a branch up to date with the remote: with its own copy there, and with the default branch.

use std::collections::HashSet;

use anyhow::{Context, Result};
use git2::Oid;

use super::remote::Push;
use super::replay::{self, Merged, Replay, commits};
use super::{Cause, Tip, conflict};
use crate::git::Repo;
use crate::run::Run;
use crate::store::Store;
use crate::wit::branch::Obstacle;

/// None if the tip is up to date.
pub fn rebase(run: &Run, step: &str) -> Result<Result<Option<Tip>, Obstacle>> {
    let (repo, store, tip) = (&run.plan.repo, run.store()?, run.tip()?);
    let push = run.plan.request.push.as_ref().context("only a push has a remote to rebase onto")?;
    let (head, onto) = (tip.head(repo)?, repo.oid(tip.onto.as_ref().unwrap_or(&push.base))?);
    let resolve = |found: &_| conflict::resolve(run, step, found);
    let mut replay = Replay::new(repo, &resolve);

    let mut merged = match push.remote_tip.as_ref().filter(|_| tip.incorporated.is_none()) {
        Some(theirs) => take_in(repo, store, push, [head, repo.oid(theirs)?, onto], &mut replay)?,
        None => Ok(head),
    };
    if let Ok(head) = merged
        && !repo.is_ancestor(onto, head)?
    {
        merged = replay.onto(onto, &commits(repo, &[head], &[onto])?)?;
    }
    let head = match merged {
        Ok(head) if head != onto => head,
        Ok(_) => return Ok(Err(Obstacle::Refused(format!("{} has all of this branch already", push.base_branch)))),
        Err(conflict) => return Ok(Err(Obstacle::Conflict(conflict.paths))),
    };
    replay.copies.iter().try_for_each(|(copy, original)| store.remember(&copy_key(*copy), &original.to_string()))?;
    let incorporated = tip.incorporated.clone().or(push.remote_tip.clone());
    let is_same = tip.head == head.to_string() && tip.base == onto.to_string() && tip.incorporated == incorporated;
    let moved = Tip { base: onto.to_string(), head: head.to_string(), cause: Cause::Rebase, incorporated, ..tip };
    Ok(Ok(Some(moved).filter(|_| !is_same)))
}

/// The tip to rebase from again, if the default branch has since come to conflict with it.
pub fn after_new_conflict(run: &Run) -> Result<Option<Tip>> {
    let (repo, tip) = (&run.plan.repo, run.tip()?);
    let Some(heads) = run.plan.request.push.as_ref().and_then(|push| push.heads(repo).ok()) else { return Ok(None) };
    let onto = Some(heads.base.to_string());
    let conflicts = onto != tip.onto && replay::merge_trees(repo, None, heads.base, tip.head(repo)?)?.is_err();
    Ok(conflicts.then_some(Tip { onto, cause: Cause::Rebase, ..tip }))
}

/// Joins `head` with the remote's copy, `theirs`. Only a commit that the user had and then replaced is left out.
fn take_in(
    repo: &Repo,
    store: &Store,
    push: &Push,
    [head, theirs, base]: [Oid; 3],
    replay: &mut Replay,
) -> Result<Merged> {
    let only_theirs = commits(repo, &[theirs], &[head, base])?;
    if only_theirs.is_empty() {
        return Ok(Ok(head));
    }
    let lineages = only_theirs.iter().map(|commit| lineage(repo, store, *commit)).collect::<Result<Vec<_>>>()?;
    let all = lineages.concat();
    let outside = |known: &[Oid]| commits(repo, &all, known).map(HashSet::<Oid>::from_iter);
    let (not_kept, never_had) =
        (outside(&[head, base])?, outside(&[&[head, base], &past_tips(repo, push)?[..]].concat())?);
    let is_unseen = |lineage: &Vec<Oid>| lineage.iter().all(|it| never_had.contains(it));
    let is_replaced = |lineage: &Vec<Oid>| !is_unseen(lineage) && lineage.iter().all(|it| not_kept.contains(it));

    if lineages.iter().any(is_replaced) {
        let unseen: Vec<Oid> = lineages.iter().filter(|it| is_unseen(it)).map(|it| it[0]).collect();
        return replay.onto(head, &unseen);
    }
    // Nothing was rewritten, so the push can be a fast-forward.
    let mut ours = commits(repo, &[head], &[theirs, base])?;
    ours.retain(|commit| !all.contains(commit));
    replay.onto(theirs, &ours)
}

/// A commit, then the one that the gate copied it from, and so on.
fn lineage(repo: &Repo, store: &Store, commit: Oid) -> Result<Vec<Oid>> {
    let (mut line, mut last) = (vec![commit], commit);
    while let Some(original) = store.recall(&copy_key(last))?.map(|id| repo.oid(&id)).transpose()? {
        if line.contains(&original) || !repo.missing([original])?.is_empty() {
            break;
        }
        line.push(original);
        last = original;
    }
    Ok(line)
}

fn copy_key(copy: Oid) -> String {
    format!("copy/{copy}")
}

/// Where the user's branch has been, if it is that branch which is pushed.
fn past_tips(repo: &Repo, push: &Push) -> Result<Vec<Oid>> {
    let name = format!("refs/heads/{}", push.branch);
    let listed = repo.git().args(["rev-list", "--walk-reflogs", &name, "--"]).text().unwrap_or_default();
    listed.lines().skip_while(|id| *id != push.commit).map(|id| repo.oid(id)).collect()
}
