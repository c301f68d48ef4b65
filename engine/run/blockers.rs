//! What keeps a run on its own branch from going on.

use std::sync::Arc;

use super::checkpoint;
use crate::model::finding::RecordedFinding;
use crate::model::outcome::{self, StepOutcome, StepStatus};
use crate::pipeline::{Pipeline, Step};

/// A step which, with its parts, has failed or has findings that stop the run.
pub struct Blocker {
    pub step: Arc<Step>,
    pub has_failed: bool,
    pub findings: Vec<RecordedFinding>,
}

impl Blocker {
    pub fn needs_a_person(&self) -> bool {
        self.findings.iter().any(|found| found.finding.needs_person)
    }
}

pub(super) fn stops_the_run(pipeline: &Pipeline, found: &RecordedFinding) -> bool {
    found.blocks() || pipeline.parks && found.is_open() && found.finding.needs_person
}

/// In running order.
pub fn first(pipeline: &Pipeline, outcomes: &[Arc<StepOutcome>]) -> Option<Blocker> {
    let mut stopping = outcome::findings(outcomes);
    stopping.retain(|found| stops_the_run(pipeline, found));
    for step in pipeline.steps.iter().filter(|step| step.part_of.is_none()) {
        let has_ended = outcomes.iter().any(|outcome| outcome.id == step.id && outcome.status != StepStatus::Pending);
        if !has_ended {
            continue;
        }
        let is_own = |id: &str| pipeline.owner_of(id) == step.id;
        let findings: Vec<_> = stopping.iter().filter(|found| is_own(&found.step)).cloned().collect();
        let has_failed = outcomes.iter().any(|outcome| outcome.status == StepStatus::Failed && is_own(&outcome.id));
        if has_failed || !findings.is_empty() {
            return Some(Blocker { step: step.clone(), has_failed, findings });
        }
    }
    None
}

/// Whether a step has to wait for the next round. `earlier` is all that it needs.
pub(super) fn must_wait(pipeline: &Pipeline, step: &Step, earlier: &[Arc<StepOutcome>]) -> bool {
    if earlier.iter().any(|outcome| outcome.gathered.moved.is_some()) {
        return true;
    }
    // A part may work on a draft. Any other step judges the branch, so delivered files are committed first.
    if step.part_of.is_none() && earlier.iter().any(|outcome| !outcome.gathered.deliveries.is_empty()) {
        return true;
    }
    if step.grant.publishes() {
        return checkpoint::clear(pipeline, step, earlier).is_err();
    }
    !step.always && first(pipeline, earlier).is_some()
}
