//! Taking a stored run up again: `resume`, and the watcher of a pull request.

use std::sync::Arc;

use clap::Args;

use super::{Output, gate};
use crate::gates::{background, push, watch};
use crate::git::Repo;
use crate::host::Host;
use crate::model::error::{Context, Result};
use crate::model::events::{Ending, Event};
use crate::model::state::{RunState, Status};
use crate::run::Run;
use crate::run::journal::Journal;
use crate::run::plan::Plan;
use crate::store::{Flag, Liveness, Store};

#[derive(Args)]
pub struct Resume {
    /// A run's id, or the start of one [default: the newest]
    run: Option<String>,
    /// This process was started for the run, and has its lock as stdin
    #[arg(long, hide = true)]
    detached: bool,
    #[command(flatten)]
    output: Output,
}

impl Resume {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let store = Store::open(repo)?;
        let id = store.find(self.run.as_deref())?;
        let stored = store.state(&id)?;
        let has_delivered = stored.delivered.is_some() && stored.reason.is_none() && !stored.works_on_a_branch();
        if matches!(stored.status, Status::Clean | Status::NeedsAttention)
            || matches!(stored.status, Status::Error | Status::Incomplete) && has_delivered
        {
            return self.output.show(&stored);
        }
        if let Some(push) = stored.planned.as_ref().and_then(|planned| planned.request.push()) {
            push::check_newest(&store, push, &id)?;
        }
        let journal = Journal::reopen(&store, &id, self.detached.then(background::handed_lock).transpose()?)?;
        match self.detached {
            true => background::wait_for_turn(&store, &id, stored.pipeline())?,
            false => store.set_stop_reason(&id, None)?,
        }
        self.go_on(plan_again(repo, &store, &stored), journal)
    }

    /// Takes the run up again if its pull request stops being green.
    pub fn watch(self, repo: &Arc<Repo>) -> Result<u8> {
        let (store, lock) = (Store::open(repo)?, background::handed_lock()?);
        let stored = store.state(&store.find(self.run.as_deref())?)?;
        let (id, host) = (&stored.run, Host::silent(repo)?);
        let trouble = watch::until_trouble(&Run::new(
            plan_again(repo, &store, &stored)?,
            host,
            Journal::private_view(&store, id)?,
        ))?;
        let journal = trouble.as_ref().map(|_| Journal::reopen(&store, id, None)).transpose()?;
        Liveness::of_watcher(&store, id).retire();
        lock.unlock()?;
        let Some((journal, outcome)) = journal.zip(trouble) else { return Ok(0) };
        store.set_flag(id, Flag::Unseen, true)?;
        journal.emit(Event::StepFinished(Arc::new(outcome)));
        self.go_on(plan_again(repo, &store, &stored), journal)
    }

    fn go_on(&self, plan: Result<Plan>, journal: Journal) -> Result<u8> {
        let mut journal = Some(journal);
        let report =
            plan.and_then(|plan| gate::execute(plan, self.output, || journal.take().context("the journal is in use")));
        if let (Err(error), Some(journal)) = (&report, journal) {
            journal.emit(Event::Ended(Ending::Failed(format!("{error}"))));
        }
        self.output.show(&report?)
    }
}

/// The plan of a stored run, in the worktree that it was started from.
pub fn plan_again(repo: &Arc<Repo>, store: &Store, stored: &RunState) -> Result<Plan> {
    let request = stored.planned.clone().context("the run was never planned")?.request;
    request.push().iter().try_for_each(|push| push::check_newest(store, push, &stored.run))?;
    let home = request.checkout.as_deref().filter(|checkout| Some(*checkout) != repo.checkout.as_deref());
    // A task must never land in another checkout than its own.
    let home = home.filter(|checkout| checkout.exists() || request.task().is_some());
    Plan::new(&home.map_or_else(|| Ok(repo.clone()), Repo::discover)?, request)
}
