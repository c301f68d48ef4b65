//! `run`: any pipeline, as the checkout has it.

use std::sync::Arc;

use super::execute::{Verbosity, execute_with_progress};
use crate::git::Repo;
use crate::host::Host;
use crate::model::agent::AgentName;
use crate::model::change::Target;
use crate::model::error::{Result, failure};
use crate::model::request::{Gate, Request};
use crate::model::state::RunState;
use crate::run::journal::Journal;
use crate::run::plan::{self, Plan};
use crate::store::Store;

pub struct Asked {
    /// A name or a path.
    pub pipeline: String,
    pub target: Option<Target>,
    pub only_step: Option<String>,
    pub agents: Option<Vec<AgentName>>,
}

pub fn run(repo: &Arc<Repo>, asked: Asked, verbosity: Verbosity) -> Result<RunState> {
    let plan = plan(repo, asked)?;
    if plan.is_on_branch() {
        let error = failure!("`{}` works on a branch of its own", plan.pipeline.name);
        return Err(error.hint("start it with `tidegate task` or `tidegate push`"));
    }
    execute_with_progress(plan, verbosity, || Journal::create(&Store::open(repo)?))
}

/// The plan, checked as it would be for a run.
pub fn dry_run(repo: &Arc<Repo>, asked: Asked) -> Result<Plan> {
    let plan = plan(repo, asked)?;
    let host = Host::silent(repo)?;
    plan.check_steps(&host)?;
    Ok(plan)
}

fn plan(repo: &Arc<Repo>, asked: Asked) -> Result<Plan> {
    let Asked { pipeline, target, only_step, agents } = asked;
    Plan::new(repo, Request { target, only_step, agents, ..plan::request(repo, &pipeline, Gate::Run) })
}
