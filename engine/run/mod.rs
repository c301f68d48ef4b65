//! One run of a pipeline.

pub mod events;
mod fix;
pub mod journal;
mod notify;
pub mod outcome;
pub mod plan;
pub mod records;
mod schedule;
mod step;
pub mod tip;

use std::ffi::OsStr;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::agent::budget::Spent;
use crate::git::snapshot::Snapshot;
use crate::git::subject::Subject;
use crate::index::Index;
use crate::report::Report;
use crate::sandbox::Sandbox;
use crate::store::Store;
use crate::sync::Memo;
use crate::workspace::deliver;
use crate::workspace::secrets::Secrets;
use events::{Ending, Event};
use journal::Journal;
use outcome::{Delivery, StepOutcome};
use plan::Plan;

/// Set for every command and agent, so that their commits set off no hook of ours.
pub const RUN_VARIABLE: &str = "TIDEGATE_RUN";

/// The change that steps see.
pub struct Stage {
    pub subject: Subject,
    pub index: Index,
}

impl Stage {
    pub fn new(subject: Subject) -> Result<Arc<Self>> {
        let committed = Snapshot::of_commit(&subject.repo, subject.head_id.or(subject.base_id))?;
        Ok(Arc::new(Self { subject, index: Index::new(committed) }))
    }
}

pub struct Run {
    pub id: String,
    pub plan: Plan,
    pub cancel: CancellationToken,
    pub spent: Mutex<Spent>,
    sandbox: Arc<Sandbox>,
    journal: Journal,
    secrets: Memo<Arc<Secrets>>,
    open_at_tip: Memo<Option<Arc<tip::AtTip>>>,
}

impl Run {
    pub fn new(plan: Plan, sandbox: Arc<Sandbox>, journal: Journal) -> Arc<Self> {
        Arc::new(Self {
            id: journal.id.clone(),
            plan,
            cancel: CancellationToken::new(),
            spent: Mutex::new(Spent::of(&journal.report().agent_usage)),
            sandbox,
            journal,
            secrets: Memo::default(),
            open_at_tip: Memo::default(),
        })
    }

    /// Runs what has not yet passed, until the end or until a signal stops it.
    pub fn execute(self: &Arc<Self>) -> Result<Report> {
        let finished = self.journal.report().reusable_outcomes();
        self.emit(Event::Planned(self.plan.planned()?));
        let runtime = runtime()?;
        let outcomes = runtime.block_on(async {
            for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
                let (mut signal, cancel) = (signal(kind)?, self.cancel.clone());
                tokio::spawn(async move { signal.recv().await.map(|()| cancel.cancel()) });
            }
            anyhow::Ok(schedule::run_steps(self, finished).await)
        })?;
        let ending = if self.cancel.is_cancelled() {
            Ending::Aborted(self.stop_reason())
        } else {
            let delivered = self.deliveries(&outcomes).and_then(|deliveries| deliver::deliver(self, &deliveries));
            let failure = delivered.err().map(|error| format!("cannot deliver: {error:#}"));
            failure.or_else(|| self.journal.failure()).map_or(Ending::Finished, Ending::Failed)
        };
        self.emit(Event::Ended(ending));
        let report = self.journal.report();
        runtime.block_on(notify::send(self, &report));
        // A step that is stuck in the host has been given up on.
        runtime.shutdown_background();
        Ok(report)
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
        self.journal.emit(event);
    }

    pub fn stage(&self) -> Arc<Stage> {
        self.plan.stage.clone()
    }

    pub fn store(&self) -> Result<&Store> {
        self.journal.store.as_deref().context("this run has no store, since the git directory cannot be written")
    }

    pub fn secrets(&self) -> Result<Arc<Secrets>> {
        self.secrets.get_or(|| Ok(Arc::new(Secrets::find(&self.plan.repo, &self.plan.config.env)?)))
    }

    pub fn mask(&self, text: &str) -> Result<String> {
        // Analysis of a commit sees nothing but what is committed.
        let sees_no_secret = self.plan.analysis_only.is_some() && self.plan.stage.subject.head_id.is_some();
        Ok(if text.is_empty() || sees_no_secret { text.into() } else { self.secrets()?.mask(text) })
    }

    /// A child process of this run.
    pub fn command(&self, program: impl AsRef<OsStr>) -> tokio::process::Command {
        let mut command = tokio::process::Command::new(program);
        command.env(RUN_VARIABLE, &self.id);
        let first = &self.plan.config.env.path;
        if !first.is_empty() {
            let root = self.plan.repo.checkout.clone().unwrap_or_default();
            let rest = std::env::var_os("PATH").unwrap_or_default();
            let folders = first.iter().map(|folder| root.join(folder)).chain(std::env::split_paths(&rest));
            command.env("PATH", std::env::join_paths(folders).unwrap_or(rest));
        }
        command
    }
}

fn runtime() -> Result<tokio::runtime::Runtime> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    Ok(builder.enable_all().thread_stack_size(crate::THREAD_STACK_BYTES).build()?)
}
