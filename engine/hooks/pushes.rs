//! Starting a push, and keeping to one run for each branch.

use std::sync::Arc;

use anyhow::{Result, ensure};
use git2::Oid;
use nix::unistd::Pid;

use super::background;
use crate::branch::commit;
use crate::branch::remote::Push;
use crate::git::Repo;
use crate::process::orphans;
use crate::run::RUN_VARIABLE;
use crate::run::plan::{Plan, Request};
use crate::store::{Liveness, Store};

pub const PIPELINE: &str = "push";

/// Fetches, and plans by the default branch's rules.
pub fn plan(
    repo: &Arc<Repo>,
    store: &Store,
    branch: &str,
    commit: Oid,
    intent: Option<String>,
    mut asked: Request,
) -> Result<Plan> {
    refuse_our_agents(store, "start a push")?;
    commit::check_identity(repo)?;
    asked.skip = asked.skip.iter().map(|id| id.trim().to_string()).filter(|id| !id.is_empty()).collect();
    Plan::new(repo, Request { push: Some(Box::new(Push::fetch(repo, branch, commit, intent)?)), ..asked })
}

/// Decisions are for people, and for the agents that people drive.
pub fn refuse_our_agents(store: &Store, action: &str) -> Result<()> {
    let mut holders = store.running()?.into_iter().filter_map(|row| Liveness::of(store, &row.id).holder());
    let is_ours =
        std::env::var_os(RUN_VARIABLE).is_some() || holders.any(|it| orphans::descendants(it).contains(&Pid::this()));
    ensure!(!is_ours, "an agent or a command that the gate started cannot {action}");
    Ok(())
}

fn newest_key(push: &Push) -> String {
    format!("newest/{}", push.line_of_work())
}

/// Makes a run its branch's newest, and ends the one that was.
pub fn supersede(store: &Arc<Store>, push: Option<&Push>, run: &str) -> Result<()> {
    let Some(key) = push.map(newest_key) else { return Ok(()) };
    let older = store.swap(&key, run)?;
    older
        .iter()
        .try_for_each(|older| background::end(store, older, &format!("it was superseded by run {run}")).map(drop))
}

pub fn check_newest(store: &Store, push: &Push, run: &str) -> Result<()> {
    let newer = store.recall(&newest_key(push))?.filter(|newest| newest != run);
    ensure!(newer.is_none(), "run {run} was superseded by run {}", newer.unwrap_or_default());
    Ok(())
}
