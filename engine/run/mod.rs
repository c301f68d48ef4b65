//! One run of a pipeline: from a plan to its last event.
//!
//! `Run` only puts the parts together. `schedule` runs a pipeline's steps once. On a branch of its own, `rounds`
//! repeats that, and `next_move` decides what happens in between.

mod agent_calls;
mod agent_edits;
pub mod answers;
pub mod blockers;
mod branch;
mod budget;
mod checkpoint;
mod commands;
mod confinement;
mod deliver;
mod environment;
pub mod journal;
pub mod later_commits;
mod next_move;
mod params;
pub mod plan;
pub mod reading_ahead;
pub mod records;
mod repair;
mod reuse;
mod rounds;
mod schedule;
mod services;
pub mod step;
pub mod tasks;
pub mod trust;
mod waivers;

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::host::Host;
use crate::host::languages::Languages;
use crate::model::error::{Context, Result};
use crate::model::events::{Ending, Event};
use crate::model::state::RunState;
use crate::process::{self, INTERRUPTED, STOP_SIGNALS};
use crate::util::THREAD_STACK_BYTES;
use crate::util::sync::Memo;
use branch::OwnBranch;
use budget::Budget;
use confinement::Confinement;
pub use deliver::TRAILER;
pub use environment::Environment;
use journal::Journal;
use later_commits::BranchNow;
use plan::Plan;
use records::Records;

const HEARTBEAT: Duration = Duration::from_millis(500);

pub struct Run {
    pub id: String,
    pub plan: Arc<Plan>,
    pub host: Arc<Host>,
    pub journal: Arc<Journal>,
    pub environment: Arc<Environment>,
    pub cancel: CancellationToken,
    confinement: Confinement,
    records: Records,
    branch: OwnBranch,
    budget: Budget,
    /// It is one task of a file's run, which handles signals for it.
    is_nested: bool,
    branch_now: Memo<Option<Arc<BranchNow>>>,
}

impl Run {
    pub fn new(plan: Plan, host: Arc<Host>, journal: Journal) -> Arc<Self> {
        Self::nested_in(None, plan, host, journal)
    }

    fn languages(&self) -> Languages {
        Languages { host: self.host.clone(), installed: self.plan.languages.clone() }
    }

    fn nested_in(parent: Option<&Run>, plan: Plan, host: Arc<Host>, journal: Journal) -> Arc<Self> {
        let plan = Arc::new(plan);
        let journal = Arc::new(journal);
        let environment = Arc::new(Environment::new(plan.clone(), &journal.id));
        let cancel = parent.map_or(&*INTERRUPTED, |parent| &parent.cancel).child_token();
        Arc::new(Self {
            id: journal.id.clone(),
            confinement: Confinement::new(plan.clone(), journal.clone(), environment.clone()),
            records: Records::new(plan.clone(), journal.clone(), environment.clone()),
            branch: OwnBranch::new(plan.clone(), cancel.clone()),
            budget: Budget::new(plan.clone(), journal.clone(), parent.map(|parent| &parent.budget)),
            is_nested: parent.is_some(),
            branch_now: Memo::default(),
            plan,
            host,
            journal,
            environment,
            cancel,
        })
    }

    /// Runs what has not yet passed, until it ends or parks, or until a signal stops it.
    pub fn execute(self: &Arc<Self>) -> Result<RunState> {
        std::thread::scope(|scope| {
            // On a run's own branch the change is yet to be made, and a push's secrets are yet to be supplied.
            if self.plan.runs_commands() && !self.plan.is_on_branch() {
                self.environment.prepare_for_commands(scope);
            }
            self.run_to_its_end()
        })
    }

    fn run_to_its_end(self: &Arc<Self>) -> Result<RunState> {
        let runtime = runtime()?;
        // With nothing to record, a signal may as well end the process. A handler could never be taken out again.
        if !self.is_nested && self.journal.store().is_ok() {
            runtime.block_on(self.listen_for_signals())?;
        }
        let ending = runtime.block_on(async {
            let planned = self.plan.planned()?;
            let finished = self.journal.state().reusable_outcomes();
            self.journal.emit(Event::Planned(planned));
            let ending = self.work(finished).await;
            Result::<_>::Ok(self.final_ending(ending))
        })?;
        self.branch.release_merge_lock();
        self.journal.emit(Event::Ended(ending));
        // A step that is stuck in the host has been given up on.
        runtime.shutdown_background();
        Ok(self.journal.state())
    }

    /// `finished` are the steps that passed before the run was resumed.
    async fn work(self: &Arc<Self>, finished: crate::model::outcome::Finished) -> Result<Ending> {
        if self.plan.task_file.is_some() {
            let nest = |plan, journal| Self::nested_in(Some(self), plan, self.host.clone(), journal);
            return tasks::schedule::run(&self.plan, &self.journal, &self.budget, &self.cancel, nest).await;
        }
        if self.plan.is_on_branch() {
            self.restore_branch()?;
            self.environment.prepare_for_push(&self.cancel).await?;
            return rounds::run(self, reuse::still_valid(self, finished)?).await;
        }
        let outcomes = schedule::run_steps(self, finished).await;
        if !self.cancel.is_cancelled() && !self.plan.only_records_session_start {
            deliver::to_user(self, &outcomes).context("cannot deliver")?;
        }
        Ok(Ending::Finished)
    }

    /// A stop, an error or a store that lost an event outranks how the work itself ended.
    fn final_ending(&self, of_work: Result<Ending>) -> Ending {
        if self.cancel.is_cancelled() {
            return Ending::Aborted(self.journal.stop_reason().unwrap_or_else(|| "it was interrupted".into()));
        }
        let ending = match of_work {
            Ok(ending) => ending,
            Err(error) => return Ending::Failed(self.environment.mask(&error.to_string()).unwrap_or_default()),
        };
        match self.journal.check_recorded() {
            Ok(()) => ending,
            Err(error) => Ending::Failed(error.to_string()),
        }
    }

    /// Puts the run's own branch where the journal last had it, and gives its base.
    pub fn restore_branch(&self) -> Result<String> {
        if let Some(position) = self.journal.state().positions.pop() {
            self.branch.move_to(position)?;
        }
        Ok(self.branch.position()?.base)
    }

    /// Has a signal stop the run, and keeps `status` told that its children are busy.
    async fn listen_for_signals(&self) -> Result<()> {
        for stop in STOP_SIGNALS {
            let mut signal = signal(SignalKind::from_raw(stop as i32))?;
            tokio::spawn(async move {
                if signal.recv().await.is_some() {
                    INTERRUPTED.cancel();
                }
            });
        }
        let journal = Arc::downgrade(&self.journal);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                if process::take_sign_of_life()
                    && let Some(journal) = journal.upgrade()
                {
                    journal.show_sign_of_life();
                }
            }
        });
        Ok(())
    }
}

pub fn runtime() -> Result<Runtime> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().thread_stack_size(THREAD_STACK_BYTES).build()?)
}
