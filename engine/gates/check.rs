//! `check` and `affected`: analyses, which run no command or agent and write nothing.

use std::sync::Arc;

use nix::unistd::{AccessFlags, access};

use super::execute::{Verbosity, execute_with_progress};
use crate::git::Repo;
use crate::model::change::Target;
use crate::model::error::Result;
use crate::model::request::{Gate, Request};
use crate::model::state::RunState;
use crate::run::journal::Journal;
use crate::run::plan::{self, Plan};
use crate::store::Store;

pub const PIPELINE: &str = "check";
const AFFECTED_PIPELINE: &str = "affected";

pub fn run(repo: &Arc<Repo>, target: Target, verbosity: Verbosity) -> Result<RunState> {
    execute_with_progress(plan(repo, target)?, verbosity, || open_journal(repo))
}

/// The paths of the tests that a change can affect.
pub fn affected_tests(repo: &Arc<Repo>, target: Target) -> Result<Vec<String>> {
    let plan = plan_analysis(repo, AFFECTED_PIPELINE, target)?;
    let state = execute_with_progress(plan, Verbosity::Normal, || Ok(Journal::unrecorded()))?;
    state.required_output("paths")
}

pub(super) fn plan(repo: &Arc<Repo>, target: Target) -> Result<Plan> {
    plan_analysis(repo, PIPELINE, target)
}

fn plan_analysis(repo: &Arc<Repo>, pipeline: &str, target: Target) -> Result<Plan> {
    let reason = "it needs a grant, and `check` runs no command or agent and writes nothing".into();
    Plan::new(repo, Request { target: Some(target), ..plan::request(repo, pipeline, Gate::Check { reason }) })
}

fn open_journal(repo: &Repo) -> Result<Journal> {
    let journal = Store::open(repo).and_then(|store| Journal::create(&store));
    // Reading a repository that is not the user's to write is a fair use of `check`.
    if journal.is_err() && access(&repo.common_dir, AccessFlags::W_OK).is_err() {
        return Ok(Journal::unrecorded());
    }
    journal
}
