//! What users start: each gate, the hooks that start them, and the tools for setting up and for writing steps.

pub mod background;
pub mod clean;
pub mod hooks;
mod notify;
pub mod plugin;
pub mod post_commit;
pub mod push;
pub mod setup;
pub mod stop;
mod tls;
pub mod watch;

use std::sync::Arc;

use crate::cache::prune;
use crate::checkout::{self, copies};
use crate::git::Repo;
use crate::host::Host;
use crate::model::change::Target;
use crate::model::error::Result;
use crate::model::request::{Gate, Request};
use crate::model::state::RunState;
use crate::run::Run;
use crate::run::journal::Journal;
use crate::run::plan::{self, Plan};

/// A plan that runs no command or agent and writes nothing.
pub fn analysis(repo: &Arc<Repo>, pipeline: &str, target: Target) -> Result<Plan> {
    let reason = "it needs a grant, and `check` runs no command or agent and writes nothing".into();
    Plan::new(repo, Request { target: Some(target), ..plan::request(repo, pipeline, Gate::Check { reason }) })
}

/// Runs a plan, and then does what follows any run: it notifies the user, tidies up, and may leave a watcher.
pub fn execute(plan: Plan, host: Arc<Host>, journal: Journal) -> Result<RunState> {
    let run = Run::new(plan, host, journal);
    let state = run.execute()?;
    if !run.cancel.is_cancelled() {
        notify::send(&run.plan, &run.environment, &state)?;
        tidy_up(&run.plan, &run.journal);
    }
    watch::start(&run.plan, &run.journal, &state)?;
    Ok(state)
}

fn tidy_up(plan: &Plan, journal: &Journal) {
    if let Some(root) = plan.repo.cache.root() {
        prune::facts_when_due(root, plan.config.cache.max_mb);
    }
    // The rest is slow, so it is left to runs that take a while anyway.
    let takes_a_while = plan.pipeline.steps.iter().any(|step| step.grant.writes() || step.grant.agent);
    if plan.analysis_only.is_some() || !takes_a_while {
        return;
    }
    if let Some(folder) = copies::folder(&plan.repo) {
        checkout::prune::copies_when_due(&folder, plan.config.cache.copies_max_mb);
    }
    if let Ok(store) = journal.store() {
        // What cannot be tidied now is named by `clean`.
        let _ = clean::tidy_unwanted(&plan.repo, store);
    }
}
