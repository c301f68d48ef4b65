//! A task's own run, as one step of its file's run.

use crate::model::finding::RecordedFinding;
use crate::model::outcome::{StepOutcome, StepStatus};
use crate::model::outputs;
use crate::model::state::{RunState, Status};
use crate::model::task::Reflection;
use crate::pipeline::task_file::Entry;

const MAX_REFLECTED_FILES: usize = 8;

/// `own` is the state of the task's run.
pub fn as_step(entry: &Entry, own: &RunState) -> StepOutcome {
    let status = match own.status {
        Status::Clean => StepStatus::Passed,
        Status::NeedsAttention | Status::Parked => StepStatus::Failed,
        Status::Incomplete => StepStatus::Unchecked,
        Status::Error => StepStatus::Error,
        Status::Aborted | Status::Running => StepStatus::Pending,
    };
    let unchecked: Vec<String> = own.steps.iter().flat_map(|step| step.outcome.gathered.unchecked.clone()).collect();
    let why_broken = own.broken_steps().next().and_then(|step| step.outcome.reason.as_ref());
    let reason = own.reason.as_ref().or(why_broken).or(unchecked.first()).cloned();

    let mut outcome = StepOutcome { ms: own.ms, ..StepOutcome::new(&entry.id, status, reason) };
    outcome.gathered.unchecked = unchecked;
    outcome.gathered.classified = own.changes.clone();
    for found in own.findings.iter().filter(|found| found.is_open()) {
        let id = format!("{}/{}", entry.id, found.id);
        outcome.gathered.findings.push(RecordedFinding { id, step: entry.id.clone(), ..found.clone() });
    }
    outcome
}

/// How the task's row says that it ended.
pub fn label(status: Status) -> &'static str {
    match status {
        Status::Clean => "done",
        Status::NeedsAttention | Status::Parked => "failed",
        Status::Incomplete => "unchecked",
        Status::Error => "error",
        Status::Aborted | Status::Running => "stopped",
    }
}

pub fn reflection(entry: &Entry, own: &RunState) -> Reflection {
    let said: Reflection = own.output(outputs::REFLECTION).unwrap_or_default();
    let files = own.changes.iter().take(MAX_REFLECTED_FILES).map(|file| file.path.clone()).collect();
    Reflection { title: entry.title.clone(), files, ..said }
}
