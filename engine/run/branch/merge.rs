//! Merging a task's work into where the task began, around whatever the user has lying there.

use std::fs::File;

use git2::Oid;

use crate::checkout::update::{self, HeadMove};
use crate::git::Repo;
use crate::git::index_copy::IndexCopy;
use crate::git::replay::Replay;
use crate::model::branch::{BranchOutcome, BranchPosition, Cause, Obstacle};
use crate::model::error::{Context, Result, ensure};
use crate::model::events::Event;
use crate::model::request::Request;
use crate::model::task::Task;
use crate::run::Run;
use crate::run::checkpoint::Cleared;
use crate::run::plan::Plan;
use crate::run::repair::conflict;
use crate::util::paths;

/// The commit that a task's work has to go on top of now. For a task that does not commit, it holds the working tree.
pub fn target_commit(repo: &Repo, request: &Request, task: &Task) -> Result<Oid> {
    update::finish_interrupted(repo)?;
    let revision = request.branch.as_ref().map_or("HEAD".into(), |branch| format!("refs/heads/{branch}"));
    let committed = repo.commit_id(&revision).context("a task needs a commit to start from")?;
    if task.options.commit {
        return Ok(committed);
    }
    let index = IndexCopy::of(repo)?;
    let listed = index.git().args(["ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard"]).fields()?;
    let mut uncommitted = Vec::new();
    for (tag, path) in listed.iter().filter_map(|line| line.split_once(' ')) {
        let is_secret = tag == "?" && paths::is_env_file(path) && !paths::is_env_template(path);
        if !is_secret && !task.own_files.iter().any(|own| own == path) {
            uncommitted.push(path);
        }
    }
    index.take_in(uncommitted.into_iter())?;
    index.as_commit(committed)
}

/// If the target has moved since the task began, the branch moves onto it instead, to be checked again.
pub fn merge(run: &Run, step: &str, _: Cleared) -> Result<BranchOutcome> {
    let Plan { repo, request, .. } = &*run.plan;
    let task = request.task().context("only a task has a place to merge into")?;
    let position = run.branch.position()?;
    let base = repo.oid(&position.base)?;
    let head = repo.oid(&position.head)?;
    let lock = run.branch.take_merge_lock()?;
    let target = target_commit(repo, request, task)?;
    let target_has_moved =
        if task.options.commit { target != base } else { repo.tree_of(target)? != repo.tree_of(base)? };

    if repo.is_ancestor(head, target)? {
        // This run was killed just after it had merged, so only the event is missing.
    } else if repo.tree_of(head)? == repo.tree_of(base)? {
        return Ok(BranchOutcome::refused("the agent has undone all of its work"));
    } else if target_has_moved {
        match Replay::new(repo, &|found| conflict::resolve(run, step, found)).onto(target, &[head])? {
            Err(conflict) => return Ok(BranchOutcome::Obstructed(Obstacle::Conflict(conflict.paths))),
            Ok(rebased) if rebased == target => run.records.log(step, "all of the work is there already"),
            Ok(rebased) => {
                let moved = BranchPosition {
                    base: target.to_string(),
                    head: rebased.to_string(),
                    cause: Cause::Rebase,
                    ..position
                };
                return Ok(BranchOutcome::MovesTo(moved));
            }
        }
    } else if let Err(error) = fast_forward(&run.plan, task, base, head, lock) {
        return Ok(BranchOutcome::refused(format!("your checkout cannot take the work as it stands: {error}")));
    }
    run.journal.emit(Event::Published { commit: position.head });
    Ok(BranchOutcome::Done)
}

fn fast_forward(Plan { repo, request, .. }: &Plan, task: &Task, base: Oid, head: Oid, lock: File) -> Result<()> {
    let is_checked_out = repo.branch() == request.branch;
    if task.options.commit
        && !is_checked_out
        && let Some(branch) = &request.branch
    {
        // git refuses this if it is no fast-forward, or if some worktree has the branch.
        let update = ["fetch", "--quiet", "--no-write-fetch-head", ".", &format!("{head}:refs/heads/{branch}")];
        return repo.git().args(update).uninterruptible(lock).run();
    }
    ensure!(is_checked_out, "it is on another branch now");
    let head_move = if task.options.commit { HeadMove::Follow("tidegate: task") } else { HeadMove::None };
    update::bring_in(repo, base, head, head_move)
}
