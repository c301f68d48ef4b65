//! Starting a push, and keeping to one run for each branch.

pub mod watch;

use std::sync::Arc;

use git2::Oid;
use nix::unistd::Pid;

use super::background;
use super::execute::{Verbosity, execute_with_progress};
use crate::gates::plugin::installed;
use crate::git::{Repo, commit, remote, stacked};
use crate::model::agent::AgentName;
use crate::model::error::{Context, Hint, Result, bail, ensure, failure};
use crate::model::request::{Gate, Push, Request};
use crate::model::state::RunState;
use crate::process::{RUN_VARIABLE, orphans};
use crate::run::journal::Journal;
use crate::run::plan::{self, Plan};
use crate::store::{Liveness, Store};

const PIPELINE: &str = "push";

#[derive(Clone, Default)]
pub struct Asked {
    /// What the branch is for.
    pub intent: Option<String>,
    pub skip: Vec<String>,
    pub approves_all: bool,
    pub agents: Option<Vec<AgentName>>,
}

/// Takes the current branch through the gate, in the foreground.
pub fn run(repo: &Arc<Repo>, asked: Asked, verbosity: Verbosity) -> Result<RunState> {
    let store = Store::open(repo)?;
    let branch = repo.branch().context("HEAD is on no branch").hint("make one with `git switch --create NAME`")?;
    let plan = plan(repo, &store, &branch, repo.commit_id("HEAD")?, asked)?;
    let push = plan.request.push().cloned();
    execute_with_progress(plan, verbosity, || {
        let journal = Journal::create(&store)?;
        if let Some(push) = &push {
            supersede(&store, push, &journal.id)?;
        }
        Ok(journal)
    })
}

/// Fetches, and plans by the default branch's rules.
pub fn plan(repo: &Arc<Repo>, store: &Store, branch: &str, commit: Oid, asked: Asked) -> Result<Plan> {
    refuse_our_agents(store, "start a push")?;
    commit::check_identity(repo)?;
    let skip = asked.skip.iter().map(|id| id.trim().to_string()).filter(|id| !id.is_empty()).collect();
    let push = Box::new(remote::plan_push(repo, branch, commit, asked.intent)?);
    refuse_a_stacked_branch(repo, &push)?;
    let gate = Gate::Push { push, approves_all: asked.approves_all };
    installed::plan_after_fetching(repo, Request { skip, agents: asked.agents, ..plan::request(repo, PIPELINE, gate) })
}

/// The gate would put the other branch's commits on the default branch too, and open the pull request against that.
fn refuse_a_stacked_branch(repo: &Repo, push: &Push) -> Result<()> {
    let Some(other) = stacked::other_base(repo, push)? else { return Ok(()) };
    let Push { remote, base_branch, .. } = push;
    let branch = push.local_branch();
    let error = failure!(
        "{branch} was started from {remote}/{other}, and the gate serves only pull requests into {base_branch}"
    );
    Err(error.hint(format!(
        "move its own commits with `git rebase --onto {remote}/{base_branch} {remote}/{other}`, or check them with \
         `tidegate prove {remote}/{other}..HEAD` and push with git"
    )))
}

/// Decisions are for people, and for the agents that people drive.
pub fn refuse_our_agents(store: &Store, action: &str) -> Result<()> {
    let running = store.running()?;
    let is_ancestor = |run: &str| match Liveness::of(store, run).holder() {
        Some(process) => orphans::descendants(process).contains(&Pid::this()),
        None => false,
    };
    // A child can unset the variable, so the tree of processes is asked too.
    let is_ours = std::env::var_os(RUN_VARIABLE).is_some() || running.iter().any(|row| is_ancestor(&row.id));
    ensure!(!is_ours, "an agent or a command that the gate started cannot {action}");
    Ok(())
}

fn newest_key(push: &Push) -> String {
    format!("newest/{}", push.memory_scope())
}

/// Makes a run its branch's newest, and ends the one that was.
pub fn supersede(store: &Arc<Store>, push: &Push, run: &str) -> Result<()> {
    if let Some(older) = store.swap(&newest_key(push), run)? {
        background::end(store, &older, &format!("it was superseded by run {run}"))?;
    }
    Ok(())
}

pub fn check_newest(store: &Store, push: &Push, run: &str) -> Result<()> {
    if let Some(newest) = store.recall(&newest_key(push))?
        && newest != run
    {
        bail!("run {run} was superseded by run {newest}");
    }
    Ok(())
}
