//! Bringing a task's work to where the task began, around whatever the user has lying there.

use std::fs::File;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use git2::Oid;

use super::replay::Replay;
use super::{Cause, Tip, conflict};
use crate::git::Repo;
use crate::git::index_copy::IndexCopy;
use crate::paths;
use crate::run::Run;
use crate::run::checkpoint::Cleared;
use crate::run::events::Event;
use crate::run::plan::Request;
use crate::tasks::Task;
use crate::wit::branch::Obstacle;
use crate::workspace::update::{self, HeadMove};

/// The commit that a task's work has to go on top of now. Without `commit`, that is the working tree.
pub fn ground(repo: &Repo, request: &Request, task: &Task) -> Result<Oid> {
    update::finish_interrupted(repo)?;
    let place = request.branch.as_ref().map_or("HEAD".into(), |branch| format!("refs/heads/{branch}"));
    let committed = repo.commit_id(&place).context("a task needs a commit to start from")?;
    if task.options.commit {
        return Ok(committed);
    }
    let copy = IndexCopy::of(repo)?;
    let listed = copy.git().args(["ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard"]).fields()?;
    let is_wanted = |(tag, path): &(&str, &str)| {
        let is_secret = *tag == "?" && paths::is_env_file(path) && !paths::is_env_template(path);
        !is_secret && !task.own_files.iter().any(|own| own == path)
    };
    copy.take_in(listed.iter().filter_map(|line| line.split_once(' ')).filter(is_wanted).map(|it| it.1))?;
    copy.as_commit(committed)
}

/// Lands the tip, or gives the tip that has to be checked first because the ground has moved.
pub fn land(run: &Run, step: &str, _: Cleared) -> Result<Result<Option<Tip>, Obstacle>> {
    let (repo, request, tip) = (&run.plan.repo, &run.plan.request, run.tip()?);
    let task = request.task.as_ref().context("only a task has a place to merge into")?;
    let turn = run.take_turn()?;
    let (base, head, now) = (tip.base(repo)?, tip.head(repo)?, ground(repo, request, task)?);
    let has_moved = if task.options.commit { now != base } else { repo.tree_of(now)? != repo.tree_of(base)? };
    if repo.is_ancestor(head, now)? {
        // A run that was killed just after it had merged.
    } else if repo.tree_of(head)? == repo.tree_of(base)? {
        return Ok(Err(Obstacle::Refused("the agent has undone all of its work".into())));
    } else if has_moved {
        match Replay::new(repo, &|found| conflict::resolve(run, step, found)).onto(now, &[head])? {
            Err(conflict) => return Ok(Err(Obstacle::Conflict(conflict.paths))),
            Ok(moved) if moved == now => run.log(step, "all of the work is there already"),
            Ok(moved) => {
                return Ok(Ok(Some(Tip {
                    base: now.to_string(),
                    head: moved.to_string(),
                    cause: Cause::Rebase,
                    ..tip
                })));
            }
        }
    } else {
        let landed = if task.options.commit {
            commit(repo, request, base, head, turn)
        } else {
            into_checkout(repo, request, base, head, HeadMove::None)
        };
        if let Err(error) = landed {
            return Ok(Err(Obstacle::Refused(format!("your checkout cannot take the work as it stands: {error:#}"))));
        }
    }
    run.emit(Event::Published { commit: tip.head });
    Ok(Ok(None))
}

fn commit(repo: &Arc<Repo>, request: &Request, base: Oid, head: Oid, turn: File) -> Result<()> {
    if let Some(branch) = request.branch.as_ref().filter(|_| repo.branch() != request.branch) {
        // git refuses this if it is no fast-forward, or if some worktree has the branch.
        let update = ["fetch", "--quiet", "--no-write-fetch-head", ".", &format!("{head}:refs/heads/{branch}")];
        return repo.git().args(update).uninterruptible(turn).run();
    }
    into_checkout(repo, request, base, head, HeadMove::Follow("tidegate: task"))
}

fn into_checkout(repo: &Arc<Repo>, request: &Request, base: Oid, head: Oid, head_move: HeadMove) -> Result<()> {
    ensure!(repo.branch() == request.branch, "it is on another branch now");
    update::bring_in(repo, base, head, head_move)
}
