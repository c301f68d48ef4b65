//! Pushing the commit that was checked, and overwriting nothing that it does not hold.

use anyhow::{Context, Result};

use super::{outgoing, remote};
use crate::run::Run;
use crate::run::checkpoint::Cleared;
use crate::run::events::Event;
use crate::wit::branch::Obstacle;

const MAX_LISTED: &str = "--max-count=20";

pub fn push(run: &Run, _: Cleared) -> Result<Result<(), Obstacle>> {
    let (repo, tip) = (&run.plan.repo, run.tip()?);
    let push = run.plan.request.push.as_ref().context("only `tidegate push` has a remote to push to")?;
    let (head, live) = (tip.head(repo)?, push.heads(repo)?.branch);
    let expected = run.report().published.or(tip.incorporated.clone());

    let name = format!("refs/heads/{}", push.branch);
    let lease = match live {
        Some(live) if repo.is_ancestor(live, head)? => None,
        Some(live) if expected == Some(live.to_string()) => Some(format!("--force-with-lease={name}:{live}")),
        Some(live) => {
            let known = [tip.head].into_iter().chain(expected).map(|id| format!("^{id}"));
            let log = ["log", "--no-show-signature", MAX_LISTED, "--format=%h %an: %s", &live.to_string()];
            let listed = repo.git().args(log).args(known).arg("--").text()?;
            return Ok(Err(Obstacle::Overtaken(listed.lines().map(String::from).collect())));
        }
        None => None,
    };
    let leaks = outgoing::leaks(run, tip.base(repo)?, head, live)?;
    if !leaks.is_empty() {
        return Ok(Err(Obstacle::Secret(leaks)));
    }
    if live != Some(head) {
        // With the user's hooks, since Git LFS uploads from one.
        let git = remote::network(repo).with_hooks().env(crate::run::RUN_VARIABLE, &run.id);
        let git = git.args(["push", "--quiet", "--no-follow-tags"]).args(lease);
        git.args(["--", &push.remote, &format!("{head}:{name}")]).run()?;
    }
    run.emit(Event::Published { commit: head.to_string() });
    Ok(Ok(()))
}
