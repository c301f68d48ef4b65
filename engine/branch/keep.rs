//! Committing on the run's branch, and keeping that on an ordinary branch of the user's repository.

use anyhow::Result;
use git2::Oid;

use super::commit::NewCommit;
use super::replay::Replay;
use super::{Cause, Tip};
use crate::git::snapshot::Snapshot;
use crate::run::Run;
use crate::run::events::{Event, Handover};
use crate::workspace::deliver::{self, TRAILER};

/// The tip with one more piece of work. A task stays one commit, so that it lands whole or not at all.
pub fn commit(run: &Run, tree: Oid, message: Option<&str>, cause: Cause) -> Result<Tip> {
    let (repo, tip) = (&run.plan.repo, run.tip()?);
    // git refuses a NUL, and an agent's reply may have one.
    let marked = |text: &str| format!("{}\n\n{TRAILER}: {}\n", text.replace('\0', "").trim(), run.id).into_bytes();
    let (parent, message) = match &run.plan.request.task {
        Some(_) if tip.head != tip.base => (tip.base(repo)?, super::commit::raw_message(repo, tip.head(repo)?)?),
        Some(task) => (tip.base(repo)?, marked(message.unwrap_or(&task.title))),
        None => (tip.head(repo)?, marked(message.unwrap_or("chore: apply the gate's edits"))),
    };
    let new = NewCommit { tree, parents: &[parent], message: &message, author_of: None };
    match new.create(repo) {
        Ok(head) => Ok(Tip { head: head.to_string(), cause, ..tip }),
        Err(error) => {
            keep(run, &Tip { head: new.create_unsigned(repo)?.to_string(), cause, ..tip })?;
            Err(error.context("cannot sign the commit, so the work is kept unsigned on its branch"))
        }
    }
}

/// Points the run's branch at a tip. Whatever the user has done to that branch meanwhile is left alone.
pub fn keep(run: &Run, tip: &Tip) -> Result<()> {
    let (repo, request) = (&run.plan.repo, &run.plan.request);
    let (mut start, mut head) = (tip.base(repo)?, tip.head(repo)?);
    let users_commit = request.push.as_ref().map(|push| repo.oid(&push.commit)).transpose()?;
    if head == users_commit.unwrap_or(start) {
        return Ok(());
    }
    // Such a task began on uncommitted work, which is the user's, and stays off the branch if it can.
    if request.task.as_ref().is_some_and(|task| !task.options.commit) {
        let committed = repo.commit_id(&format!("{start}^"))?;
        if let Ok(alone) = Replay::without_agent(repo).onto(committed, &[head])? {
            (start, head) = (committed, alone);
        }
    }
    let moved = untouched_branch(run)
        .filter(|name| repo.git().args(["branch", "--force", name, &head.to_string()]).run().is_ok());
    let branch = match moved {
        Some(name) => name,
        None => {
            let (name, _) = deliver::unused_names(run, &tip.head[..7])?;
            repo.git().args(["branch", &name, &head.to_string()]).run().map(|()| name)?
        }
    };
    let differences = Snapshot::of_commit(repo, Some(start))?.differences(&Snapshot::of_commit(repo, Some(head))?)?;
    run.emit(Event::HandedOver(Handover {
        files: differences.into_iter().map(|it| it.path).filter(|_| users_commit.is_none()).collect(),
        branch: Some(branch),
        range: Some([users_commit.unwrap_or(start), head].map(|id| id.to_string())),
        ..Handover::default()
    }));
    Ok(())
}

/// For work that has landed.
pub fn release(run: &Run) {
    let request = &run.plan.request;
    // A commit on a detached HEAD is on no other branch.
    let is_only_ref = request.branch.is_none() && request.task.as_ref().is_some_and(|task| task.options.commit);
    if !is_only_ref
        && let Some(name) = untouched_branch(run)
        && run.plan.repo.git().args(["branch", "-D", &name]).run().is_err()
    {
        return;
    }
    let files = run.report().handover.map(|handover| handover.files).unwrap_or_default();
    run.emit(Event::HandedOver(Handover { files, ..Handover::default() }));
}

fn untouched_branch(run: &Run) -> Option<String> {
    let Handover { branch, range, .. } = run.report().handover?;
    let now = run.plan.repo.commit_id(&format!("refs/heads/{}", branch.as_ref()?)).ok()?;
    branch.filter(|_| range.is_some_and(|[_, head]| now.to_string() == head))
}
