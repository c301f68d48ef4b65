//! One step's view of its run, and what the step has gathered so far.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::replay::Trace;
use crate::git::snapshot::{Edits, Snapshot};
use crate::pipeline::Step;
use crate::run::outcome::{Gathered, StepOutcome};
use crate::run::{Run, Stage};
use crate::wit::agent::Prompt;
use crate::wit::repo::Tree;
use crate::workspace::bench::Bench;

/// All that one step reports, writes and logs.
const MAX_REPORTED_BYTES: usize = 64 << 20;
/// What each call counts for on top of its text, so that a flood of empty ones ends too.
const BYTES_PER_CALL: usize = 1024;
/// After a command or an agent has used up the time, the step gets this long to say so.
const GRACE: Duration = Duration::from_secs(3);

pub struct Host {
    pub run: Arc<Run>,
    pub stage: Arc<Stage>,
    pub step: Arc<Step>,
    /// The outcomes of all that the step needs, in running order.
    pub earlier: Vec<Arc<StepOutcome>>,
    pub gathered: Gathered,
    pub fix_request: Option<Prompt>,
    pub last_log: Option<String>,
    pub command_timed_out: bool,
    /// In a standard fix loop, the step is shown the draft as `head`.
    pub judges_draft: bool,
    /// How often the step has been started, counting the rounds of its fix loop.
    pub(super) attempts: u32,
    /// None where the step cannot be cached.
    pub(super) trace: Option<Trace>,
    pub(super) trace_bytes: usize,
    pub(super) id_counts: BTreeMap<String, u32>,
    pub(super) bench: Option<Bench>,
    pub(super) scratch: Option<TempDir>,
    pub(super) support: Option<TempDir>,
    deadline: Instant,
    pub(super) waited_outside: bool,
    reported_bytes: usize,
}

impl Host {
    pub fn new(run: Arc<Run>, step: Arc<Step>, earlier: Vec<Arc<StepOutcome>>) -> Self {
        let deadline = Instant::now() + step.timeout.min(Duration::from_hours(24 * 365));
        Self {
            deadline: run.plan.deadline.map_or(deadline, |last| last.min(deadline)),
            command_timed_out: false,
            trace: step.grant.is_empty().then(Vec::new),
            trace_bytes: 0,
            attempts: 0,
            judges_draft: false,
            stage: run.stage_for(&step),
            run,
            step,
            earlier,
            gathered: Gathered::default(),
            fix_request: None,
            last_log: None,
            id_counts: BTreeMap::new(),
            bench: None,
            scratch: None,
            support: None,
            waited_outside: false,
            reported_bytes: 0,
        }
    }

    /// Drops what the step reported, and keeps its draft, for another round.
    pub fn start_over(&mut self) {
        self.gathered = Gathered { edits: std::mem::take(&mut self.gathered.edits), ..Gathered::default() };
        self.id_counts.clear();
        self.attempts += 1;
        self.fix_request = None;
    }

    pub fn check_time(&self) -> Result<()> {
        ensure!(!self.run.cancel.is_cancelled(), "the run was stopped");
        let grace = if self.waited_outside { GRACE } else { Duration::ZERO };
        ensure!(Instant::now() < self.deadline + grace, "{}", out_of_time(&self.step));
        Ok(())
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub(super) fn charge(&mut self, bytes: usize) -> Result<()> {
        self.reported_bytes += bytes + BYTES_PER_CALL;
        let limit = MAX_REPORTED_BYTES;
        ensure!(self.reported_bytes <= limit, "it reported more than the limit of {} MiB", limit >> 20);
        Ok(())
    }

    pub fn snapshot(&self, tree: Tree) -> Result<Snapshot> {
        match tree {
            Tree::Base => Ok(self.stage.subject.base.clone()),
            Tree::Head if !self.judges_draft => self.stage.subject.head(),
            Tree::Head | Tree::Draft => Ok(self.stage.subject.head()?.edited(self.draft_edits())),
        }
    }

    pub fn draft_edits(&self) -> Edits {
        let layers = self.earlier.iter().map(|outcome| &outcome.gathered.edits).chain([&self.gathered.edits]);
        layers.flat_map(Clone::clone).collect()
    }
}

pub fn out_of_time(step: &Step) -> String {
    format!("it ran past its timeout of {}", humantime::format_duration(step.timeout))
}
