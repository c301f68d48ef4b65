//! Running a plan, as every gate does.

use std::sync::Arc;

use super::push::watch;
use super::{clean, notify};
use crate::cache::disk_use::is_due_for_measuring;
use crate::cache::prune;
use crate::checkout::{self, copies};
use crate::host::Host;
use crate::model::error::Result;
use crate::model::state::RunState;
use crate::report::progress::Progress;
use crate::run::journal::Journal;
use crate::run::plan::Plan;
use crate::run::{Run, reading_ahead};

/// How much of a run's progress is shown.
#[derive(Clone, Copy, PartialEq)]
pub enum Verbosity {
    Quiet,
    Normal,
    Verbose,
}

/// Checks a plan's steps, and runs it in the user's sight.
/// The journal is opened only after that check, so that a plan that cannot start leaves no record.
pub fn execute_with_progress(
    plan: Plan,
    verbosity: Verbosity,
    open_journal: impl FnOnce() -> Result<Journal>,
) -> Result<RunState> {
    reading_ahead::start(&plan);
    let progress = match verbosity {
        Verbosity::Quiet => None,
        _ => Some(Progress::start(verbosity == Verbosity::Verbose)),
    };
    let progress_for_host = progress.clone();
    let host = Host::new(plan.repo.cache.clone(), move |_| {
        if let Some(progress) = &progress_for_host {
            progress.compiling();
        }
    })?;
    plan.check_steps(&host)?;
    let mut journal = open_journal()?;
    if let Some(progress) = progress {
        journal = journal.with_listener(move |event, _| progress.on(event));
    }
    execute(plan, Arc::new(host), journal)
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
    if let Ok(store) = journal.store()
        && is_due_for_measuring(&store.folder)
    {
        // What cannot be pruned now is tried again tomorrow.
        let _ = store.prune_folders(plan.config.cache.runs_max_mb);
    }
    // The rest is slow, so it is left to runs that take a while anyway.
    let takes_a_while = plan.pipeline.steps.iter().any(|step| step.grant.writes() || step.grant.agent);
    if plan.analysis_only.is_some() || !takes_a_while {
        return;
    }
    if let Some(folder) = copies::folder(&plan.repo)
        && is_due_for_measuring(&folder)
    {
        checkout::prune::copies(&folder, plan.config.cache.copies_max_mb);
    }
    if let Ok(store) = journal.store() {
        // What cannot be tidied now is named by `clean`.
        let _ = clean::tidy_unwanted(&plan.repo, store);
    }
}
