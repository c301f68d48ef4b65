//! Pushing the commit that was checked, and overwriting nothing that it does not hold.

use super::outgoing;
use crate::git::remote;
use crate::model::branch::{BranchOutcome, Obstacle};
use crate::model::error::{Context, Result};
use crate::model::events::Event;
use crate::process::RUN_VARIABLE;
use crate::run::Run;
use crate::run::checkpoint::Cleared;

const MAX_LISTED: &str = "--max-count=20";

pub fn push(run: &Run, _: Cleared) -> Result<BranchOutcome> {
    let repo = &run.plan.repo;
    let push = run.plan.request.push().context("only `tidegate push` has a remote to push to")?;
    let position = run.branch.position()?;
    let head = repo.oid(&position.head)?;
    let on_remote = remote::heads(repo, &push.remote, &push.branch)?.branch;
    let may_be_replaced = run.journal.state().published.or(position.incorporated);

    let name = format!("refs/heads/{}", push.branch);
    let mut lease = None;
    if let Some(theirs) = on_remote
        && !repo.is_ancestor(theirs, head)?
    {
        if may_be_replaced != Some(theirs.to_string()) {
            let known = [position.head].into_iter().chain(may_be_replaced).map(|id| format!("^{id}"));
            let log = ["log", "--no-show-signature", MAX_LISTED, "--format=%h %an: %s", &theirs.to_string()];
            let unknown = repo.git().args(log).args(known).arg("--").text()?;
            return Ok(BranchOutcome::Obstructed(Obstacle::Overtaken(unknown.lines().map(String::from).collect())));
        }
        lease = Some(format!("--force-with-lease={name}:{theirs}"));
    }
    let secrets = run.environment.secrets()?;
    let leaks = outgoing::leaks(repo, &secrets, &run.plan.config.waivers, repo.oid(&position.base)?, head, on_remote)?;
    if !leaks.is_empty() {
        return Ok(BranchOutcome::Obstructed(Obstacle::Secret(leaks)));
    }
    if on_remote != Some(head) {
        // With the user's hooks, since Git LFS uploads from one.
        let git = remote::network(repo).with_hooks().env(RUN_VARIABLE, &run.id);
        let git = git.args(["push", "--quiet", "--no-follow-tags"]).args(lease);
        git.args(["--", &push.remote, &format!("{head}:{name}")]).run()?;
    }
    run.journal.emit(Event::Published { commit: head.to_string() });
    remote::set_upstream_if_none(repo, push);
    Ok(BranchOutcome::Done)
}
