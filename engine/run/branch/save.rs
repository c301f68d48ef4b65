//! Committing on the run's own branch, and saving that on an ordinary branch of the user's repository.

use git2::Oid;

use crate::git::commit;
use crate::git::replay::Replay;
use crate::git::snapshot::Snapshot;
use crate::model::branch::{BranchPosition, Cause};
use crate::model::error::Result;
use crate::model::events::{DeliveredWork, Event};
use crate::run::Run;
use crate::run::deliver::{self, GateCommit};
use crate::run::journal::Journal;
use crate::run::plan::Plan;

/// The position with one more piece of work. A task stays one commit, so that it is merged whole or not at all.
pub fn commit(run: &Run, tree: Oid, message: Option<&str>, cause: Cause) -> Result<BranchPosition> {
    let repo = &run.plan.repo;
    let position = run.branch.position()?;
    let (parent, message) = match run.plan.request.task() {
        Some(_) if position.head != position.base => {
            (&position.base, commit::raw_message(repo, repo.oid(&position.head)?)?)
        }
        Some(task) => (&position.base, deliver::with_trailer(message.unwrap_or(&task.title), &run.id)),
        None => (&position.head, deliver::with_trailer(message.unwrap_or("chore: apply the gate's edits"), &run.id)),
    };
    let GateCommit { id, failure } = deliver::commit_tree(repo, tree, repo.oid(parent)?, &message)?;
    let moved = BranchPosition { head: id.to_string(), cause, ..position };
    if let Some(error) = failure {
        to_ref(&run.plan, &run.journal, &moved)?;
        return Err(error.context("cannot sign the commit, so the work is kept unsigned on its branch"));
    }
    Ok(moved)
}

/// Points the run's git branch at a position. If the user has moved that branch meanwhile, it makes a new one.
pub fn to_ref(plan: &Plan, journal: &Journal, position: &BranchPosition) -> Result<()> {
    let Plan { repo, request, .. } = plan;
    let mut start = repo.oid(request.push().map_or(&position.base, |push| &push.commit))?;
    let mut head = repo.oid(&position.head)?;
    if head == start {
        return Ok(());
    }
    // Such a task began on uncommitted work, which is the user's, and stays off the branch if it can.
    if request.task().is_some_and(|task| !task.options.commit) {
        let committed = repo.commit_id(&format!("{start}^"))?;
        if let Ok(alone) = Replay::without_agent(repo).onto(committed, &[head])? {
            start = committed;
            head = alone;
        }
    }
    let branch = match untouched_branch(plan, journal) {
        Some(name) if repo.git().args(["branch", "--force", &name, &head.to_string()]).run().is_ok() => name,
        _ => {
            let name = deliver::unused_names(plan, &journal.id, &position.head)?.branch;
            repo.git().args(["branch", &name, &head.to_string()]).run()?;
            name
        }
    };
    // A push's range also holds what its rebase brought in, so its files are not listed.
    let mut files = Vec::new();
    if request.push().is_none() {
        let differences =
            Snapshot::of_commit(repo, Some(start))?.differences(&Snapshot::of_commit(repo, Some(head))?)?;
        files.extend(differences.into_iter().map(|difference| difference.path));
    }
    let range = Some([start.to_string(), head.to_string()]);
    journal.emit(Event::Delivered(DeliveredWork { files, branch: Some(branch), range, ..DeliveredWork::default() }));
    Ok(())
}

/// For a task whose work is now where the task began.
pub fn remove_merged_ref(plan: &Plan, journal: &Journal) {
    // A commit on a detached HEAD is on no other branch.
    let is_only_ref = plan.request.branch.is_none() && plan.request.task().is_some_and(|task| task.options.commit);
    if !is_only_ref
        && let Some(name) = untouched_branch(plan, journal)
        && plan.repo.git().args(["branch", "-D", &name]).run().is_err()
    {
        return;
    }
    let files = journal.state().delivered.map(|work| work.files).unwrap_or_default();
    journal.emit(Event::Delivered(DeliveredWork { files, ..DeliveredWork::default() }));
}

/// The run's git branch, if it is where the run left it.
fn untouched_branch(plan: &Plan, journal: &Journal) -> Option<String> {
    let work = journal.state().delivered?;
    let name = work.branch?;
    let [_, left_at] = work.range?;
    let now = plan.repo.commit_id(&format!("refs/heads/{name}")).ok()?;
    if now.to_string() == left_at { Some(name) } else { None }
}
