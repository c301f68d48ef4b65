//! One run of a pipeline.

pub mod answers;
pub mod checkpoint;
mod children;
mod command_log;
pub mod events;
mod fix;
pub mod holds;
pub mod journal;
mod mend;
mod notify;
pub mod outcome;
mod params;
pub mod plan;
pub mod records;
mod reuse;
mod rounds;
mod schedule;
mod stage;
pub mod step;
mod surroundings;
pub mod tip;

use std::fs::File;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::agent::budget::Spent;
use crate::cache::prune;
use crate::process::{self, INTERRUPTED, STOP_SIGNALS};
use crate::report::Report;
use crate::sandbox::Sandbox;
use crate::store::Store;
use crate::sync::Memo;
use crate::tasks;
use crate::workspace::bench::Bench;
use crate::workspace::secrets::Secrets;
use crate::workspace::untracked::Untracked;
use crate::workspace::{clean, copies, deliver};
use events::{Ending, Event};
use journal::Journal;
use outcome::{Delivery, StepOutcome};
use plan::Plan;
use schedule::Done;
pub use stage::Stage;

/// Set for every command and agent, so that their commits set off no hook of ours.
pub const RUN_VARIABLE: &str = "TIDEGATE_RUN";
const HEARTBEAT: Duration = Duration::from_millis(500);

pub struct Run {
    pub id: String,
    pub plan: Plan,
    pub cancel: CancellationToken,
    pub spent: Mutex<Spent>,
    /// The run of the task file that this task belongs to.
    pub parent: Option<Arc<Run>>,
    pub sandbox: Arc<Sandbox>,
    journal: Journal,
    secrets: Memo<Arc<Secrets>>,
    open_at_tip: Memo<Option<Arc<tip::AtTip>>>,
    /// None until the run's own branch has moved.
    position: Mutex<Option<stage::Position>>,
    /// Held from a task's first try at merging, so that no other gets in between.
    turn: Mutex<Option<File>>,
    rules_bench: OnceLock<Bench>,
    /// Steps take turns in it, so that the dependencies are copied once.
    pub older_bench: Mutex<Option<Bench>>,
    untracked: Memo<Arc<Untracked>>,
    surroundings: Memo<String>,
}

impl Run {
    pub fn new(plan: Plan, sandbox: Arc<Sandbox>, journal: Journal) -> Arc<Self> {
        Self::under(None, plan, sandbox, journal)
    }

    pub fn under(parent: Option<Arc<Run>>, plan: Plan, sandbox: Arc<Sandbox>, journal: Journal) -> Arc<Self> {
        let mut spent = Spent::of(&journal.report().agent_usage);
        spent.calls *= u32::from(plan.task_file.is_none());
        Arc::new(Self {
            id: journal.id.clone(),
            plan,
            cancel: parent.as_ref().map_or(&*INTERRUPTED, |parent| &parent.cancel).child_token(),
            spent: Mutex::new(spent),
            parent,
            sandbox,
            journal,
            secrets: Memo::default(),
            open_at_tip: Memo::default(),
            position: Mutex::default(),
            turn: Mutex::default(),
            rules_bench: OnceLock::new(),
            older_bench: Mutex::default(),
            untracked: Memo::default(),
            surroundings: Memo::default(),
        })
    }

    /// Runs what has not yet passed, until it ends or parks, or until a signal stops it.
    pub fn execute(self: &Arc<Self>) -> Result<Report> {
        let finished = self.report().reusable_outcomes();
        let runtime = runtime()?;
        // With nothing to record, a signal may as well end the process. A handler could never be taken out again.
        if self.parent.is_none() && self.journal.store.is_some() {
            runtime.block_on(self.listen())?;
        }
        self.emit(Event::Planned(self.plan.planned()?));
        let ending = runtime.block_on(self.work(finished));
        self.give_up_turn();
        let ending = match (ending, self.check_recorded()) {
            _ if self.cancel.is_cancelled() => Ending::Aborted(self.stop_reason()),
            (Err(error), _) => Ending::Failed(self.mask(&format!("{error:#}")).unwrap_or_default()),
            (_, Err(failure)) => Ending::Failed(failure.to_string()),
            (Ok(ending), Ok(())) => ending,
        };
        self.emit(Event::Ended(ending));
        let report = self.report();
        runtime.block_on(notify::send(self, &report));
        if self.parent.is_none() && !self.cancel.is_cancelled() {
            self.keep_house();
        }
        // A step that is stuck in the host has been given up on.
        runtime.shutdown_background();
        Ok(report)
    }

    fn keep_house(&self) {
        let plan = &self.plan;
        let is_leisurely = plan.analysis_only.is_none()
            && plan.pipeline.steps.iter().any(|step| step.grant.writes() || step.grant.agent);
        if let Some(root) = plan.repo.cache.root() {
            prune::facts_when_due(root, &plan.config.cache);
        }
        if !is_leisurely {
            return;
        }
        if let Some(folder) = copies::folder(&plan.repo) {
            prune::benches_when_due(&folder, &plan.config.cache);
        }
        if let Ok(store) = self.store() {
            // What cannot be tidied now is named by `clean`.
            let _ = clean::tidy_unwanted(&plan.repo, store);
        }
    }

    async fn listen(self: &Arc<Self>) -> Result<()> {
        for stop in STOP_SIGNALS {
            let mut signal = signal(SignalKind::from_raw(stop as i32))?;
            tokio::spawn(async move { signal.recv().await.map(|()| INTERRUPTED.cancel()) });
        }
        let run = Arc::downgrade(self);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                run.upgrade().filter(|_| process::take_sign_of_life()).inspect(|run| run.journal.touch());
            }
        });
        Ok(())
    }

    async fn work(self: &Arc<Self>, finished: Done) -> Result<Ending> {
        if self.plan.task_file.is_some() {
            return tasks::set::run(self).await;
        }
        if self.plan.is_on_branch() {
            self.go_to_tip()?;
            self.prepare_children().await?;
            return rounds::run(self, reuse::still_valid(self, finished)?).await;
        }
        let outcomes = schedule::run_steps(self, finished).await;
        if !self.cancel.is_cancelled() && !self.plan.records_start {
            self.deliveries(&outcomes).and_then(|all| deliver::deliver(self, &all)).context("cannot deliver")?;
        }
        Ok(Ending::Finished)
    }

    fn stop_reason(&self) -> String {
        let given = self.store().ok().and_then(|store| store.stop_reason(&self.id).ok().flatten());
        given.unwrap_or_else(|| "it was interrupted".into())
    }

    fn deliveries<'a>(&self, outcomes: &'a [Arc<StepOutcome>]) -> Result<Vec<&'a Delivery>> {
        let all: Vec<_> =
            outcomes.iter().flat_map(|it| it.gathered.deliveries.iter().map(|delivery| (&it.id, delivery))).collect();
        for (at, (step, delivery)) in all.iter().enumerate() {
            let upstream = self.plan.pipeline.upstream(self.plan.pipeline.step(step)?);
            let unaware =
                all[..at].iter().filter(|(other, _)| other != step && upstream.iter().all(|it| it.id != **other));
            for (other, theirs) in unaware {
                if let Some((path, _)) =
                    delivery.files.iter().find(|(path, ours)| theirs.files.get(*path).is_some_and(|it| it != *ours))
                {
                    bail!("steps {other} and {step} both changed {path}\nhint: have one of them need the other");
                }
            }
        }
        Ok(all.into_iter().map(|it| it.1).collect())
    }

    pub fn emit(&self, event: Event) {
        let Some((parent, task)) = self.parent.as_ref().zip(self.plan.request.task.as_ref()) else {
            return self.journal.emit(event);
        };
        self.journal.emit(event.clone());
        tasks::live::pass_on(self, parent, task, event);
    }

    /// A run that the store has lost track of could be made to do the same again.
    pub fn check_recorded(&self) -> Result<()> {
        self.journal.check_recorded()
    }

    pub fn report(&self) -> Report {
        self.journal.report()
    }

    pub fn store(&self) -> Result<&Arc<Store>> {
        self.journal.store.as_ref().context("this run has no store, since the git directory cannot be written")
    }

    pub fn secrets(&self) -> Result<Arc<Secrets>> {
        self.secrets.get_or(|| Ok(Arc::new(Secrets::find(&self.plan.repo, &self.plan.config.env, &[])?)))
    }

    pub fn mask(&self, text: &str) -> Result<String> {
        // Analysis of a commit sees nothing but what is committed.
        let sees_no_secret = self.plan.analysis_only.is_some() && self.plan.stage.subject.head_id.is_some();
        Ok(if text.is_empty() || sees_no_secret { text.into() } else { self.secrets()?.mask(text) })
    }
}

pub fn runtime() -> Result<tokio::runtime::Runtime> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    Ok(builder.enable_all().thread_stack_size(crate::THREAD_STACK_BYTES).build()?)
}
