//! `resume`: taking a stored run up again.

use std::sync::Arc;

use super::execute::{Verbosity, execute_with_progress};
use super::{background, push};
use crate::git::Repo;
use crate::model::error::{Context, Result};
use crate::model::events::{Ending, Event};
use crate::model::state::{RunState, Status};
use crate::run::journal::Journal;
use crate::run::plan::Plan;
use crate::store::Store;

/// `is_detached` says that this process was started for the run, and has its lock as stdin.
pub fn run(repo: &Arc<Repo>, run: Option<&str>, is_detached: bool, verbosity: Verbosity) -> Result<RunState> {
    let store = Store::open(repo)?;
    let id = store.find(run)?;
    let state = store.state(&id)?;
    if has_nothing_left_to_do(&state) {
        return Ok(state);
    }
    if let Some(push) = state.request().and_then(|request| request.push()) {
        push::check_newest(&store, push, &id)?;
    }
    let lock = if is_detached { Some(background::inherited_lock()?) } else { None };
    let journal = Journal::reopen(&store, &id, lock)?;
    if is_detached {
        background::wait_for_earlier_runs(&store, &id, state.pipeline())?;
    } else {
        store.set_stop_reason(&id, None)?;
    }
    go_on(repo, &store, &state, journal, verbosity)
}

fn has_nothing_left_to_do(state: &RunState) -> bool {
    match state.status {
        Status::Clean | Status::NeedsAttention => true,
        // It ran to its end, and running it again would deliver the same work twice.
        Status::Error | Status::Incomplete => {
            state.delivered.is_some() && state.reason.is_none() && !state.works_on_a_branch()
        }
        Status::Aborted | Status::Parked | Status::Running => false,
    }
}

/// Runs what is left of a reopened run. If it cannot even start, the journal records why.
pub(super) fn go_on(
    repo: &Arc<Repo>,
    store: &Store,
    state: &RunState,
    journal: Journal,
    verbosity: Verbosity,
) -> Result<RunState> {
    let mut unused_journal = Some(journal);
    let result = plan_again(repo, store, state).and_then(|plan| {
        execute_with_progress(plan, verbosity, || unused_journal.take().context("the journal is in use"))
    });
    if let Err(error) = &result
        && let Some(journal) = unused_journal
    {
        journal.emit(Event::Ended(Ending::Failed(error.to_string())));
    }
    result
}

/// The plan of a stored run, in the worktree that it was started from.
pub(super) fn plan_again(repo: &Arc<Repo>, store: &Store, state: &RunState) -> Result<Plan> {
    let request = state.request().context("the run was never planned")?.clone();
    if let Some(push) = request.push() {
        push::check_newest(store, push, &state.run)?;
    }
    // If that worktree is gone, this one will do. But a task must never be merged into another checkout than its own.
    if let Some(checkout) = &request.checkout
        && request.checkout != repo.checkout
        && (checkout.exists() || request.task().is_some())
    {
        return Plan::new(&Repo::discover(checkout)?, request);
    }
    Plan::new(repo, request)
}
