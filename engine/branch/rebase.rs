//! Bringing a branch up to date with the remote: with its own copy there, and with the default branch.

use std::collections::HashSet;

use anyhow::{Context, Result};
use git2::Oid;

use super::remote::Push;
use super::replay::{self, Replay, commits};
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

    let mut merged = Ok(head);
    if let Some(theirs) = push.remote_tip.as_ref().filter(|_| tip.incorporated.is_none()) {
        let Join { onto, commits, replaced } = join(repo, store, push, [head, repo.oid(theirs)?, onto])?;
        if !replaced.is_empty() && commits.iter().any(|id| repo.commit_id(&format!("{id}^2")).is_ok()) {
            let reason = "you rewrote this branch, and someone merged into the remote's copy; join the two with git";
            return Ok(Err(Obstacle::Refused(reason.into())));
        }
        replaced
            .iter()
            .for_each(|id| run.log(step, &format!("the remote's {id:.7} is left out, since you replaced it")));
        merged = replay.onto(onto, &commits)?;
    }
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

/// How to join `head` with the remote's copy.
struct Join {
    onto: Oid,
    commits: Vec<Oid>,
    /// The remote's commits that the user wrote, had on this branch, and has since replaced.
    replaced: Vec<Oid>,
}

fn join(repo: &Repo, store: &Store, push: &Push, [head, theirs, base]: [Oid; 3]) -> Result<Join> {
    let only_theirs = commits(repo, &[theirs], &[head, base])?;
    if only_theirs.is_empty() {
        return Ok(Join { onto: head, commits: Vec::new(), replaced: Vec::new() });
    }
    let lineages = only_theirs.iter().map(|commit| lineage(repo, store, *commit)).collect::<Result<Vec<_>>>()?;
    let all = lineages.concat();
    let outside = |known: &[Oid]| commits(repo, &all, known).map(HashSet::<Oid>::from_iter);
    let (not_kept, never_had) =
        (outside(&[head, base])?, outside(&[&[head, base], &past_tips(repo, push)?[..]].concat())?);
    let user = format!(
        "<{}>",
        repo.git().args(["var", "GIT_AUTHOR_IDENT"]).text()?.split(['<', '>']).nth(1).unwrap_or_default()
    );
    let is_the_users = |id: Oid| {
        let author =
            repo.with(|git| Ok(String::from_utf8_lossy(git.find_commit(id)?.author().email_bytes()).into_owned()));
        author.is_ok_and(|author| user.eq_ignore_ascii_case(&format!("<{author}>")))
    };
    let missing = lineages.iter().filter(|lineage| lineage.iter().all(|it| not_kept.contains(it)));
    let (replaced, mut unseen): (Vec<_>, Vec<_>) =
        missing.partition(|lineage| is_the_users(lineage[0]) && !lineage.iter().all(|it| never_had.contains(it)));

    if replaced.is_empty() {
        // Nothing was rewritten, so the push can be a fast-forward.
        let mut ours = commits(repo, &[head], &[theirs, base])?;
        ours.retain(|commit| !all.contains(commit));
        return Ok(Join { onto: theirs, commits: ours, replaced: Vec::new() });
    }
    // The rebase does again what a merge of the default branch did.
    let merges_base =
        |id: Oid| repo.commit_id(&format!("{id}^2")).is_ok_and(|it| repo.is_ancestor(it, base).unwrap_or(false));
    unseen.retain(|lineage| !merges_base(lineage[0]));
    let [commits, replaced] = [unseen, replaced].map(|lineages| lineages.iter().map(|it| it[0]).collect());
    Ok(Join { onto: head, commits, replaced })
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
    let name = format!("refs/heads/{}", push.local_branch());
    let listed = repo.git().args(["rev-list", "--walk-reflogs", &name, "--"]).text().unwrap_or_default();
    listed.lines().skip_while(|id| *id != push.commit).map(|id| repo.oid(id)).collect()
}
