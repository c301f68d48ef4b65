//! Starting a push, and keeping to one run for each branch.

use std::sync::Arc;

use git2::Oid;
use nix::unistd::Pid;

use super::background;
use crate::git::{Repo, commit, remote};
use crate::model::agent::AgentName;
use crate::model::error::{Result, ensure};
use crate::model::request::{Gate, Push, Request};
use crate::process::{RUN_VARIABLE, orphans};
use crate::run::plan::{self, Plan};
use crate::store::{Liveness, Store};

pub const PIPELINE: &str = "push";

#[derive(Default)]
pub struct Asked {
    /// What the branch is for.
    pub intent: Option<String>,
    pub skip: Vec<String>,
    pub approves_all: bool,
    pub agents: Option<Vec<AgentName>>,
}

/// Fetches, and plans by the default branch's rules.
pub fn plan(repo: &Arc<Repo>, store: &Store, branch: &str, commit: Oid, asked: Asked) -> Result<Plan> {
    refuse_our_agents(store, "start a push")?;
    commit::check_identity(repo)?;
    let skip = asked.skip.iter().map(|id| id.trim().to_string()).filter(|id| !id.is_empty()).collect();
    let push = Box::new(remote::plan_push(repo, branch, commit, asked.intent)?);
    let gate = Gate::Push { push, approves_all: asked.approves_all };
    Plan::new(repo, Request { skip, agents: asked.agents, ..plan::request(repo, PIPELINE, gate) })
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
    format!("newest/{}", push.memory_scope())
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
