//! What keeps a run on its own branch from going on.

use std::sync::Arc;

use super::outcome::{self, StepOutcome, StepStatus};
use super::{Run, checkpoint};
use crate::pipeline::Step;
use crate::wit::report::{RecordedFinding, State};

/// A step which, with its parts, has failed or has findings that need an answer.
pub struct Hold {
    pub step: Arc<Step>,
    pub has_failed: bool,
    pub findings: Vec<RecordedFinding>,
}

pub fn first(run: &Run, outcomes: &[Arc<StepOutcome>]) -> Option<Hold> {
    let (pipeline, findings) = (&run.plan.pipeline, outcome::findings(outcomes));
    let holds = |found: &&RecordedFinding| {
        outcome::blocks(found) || pipeline.parks && found.state == State::Open && found.finding.needs_person
    };
    let ended = |step: &&Arc<Step>| {
        step.part_of.is_none() && outcomes.iter().any(|it| it.id == step.id && it.status != StepStatus::Pending)
    };
    pipeline.steps.iter().filter(ended).find_map(|step| {
        let is_own = |id: &str| pipeline.owner_of(id) == step.id;
        let findings: Vec<_> = findings.iter().filter(holds).filter(|found| is_own(&found.step)).cloned().collect();
        let has_failed = outcomes.iter().any(|outcome| outcome.status == StepStatus::Failed && is_own(&outcome.id));
        (has_failed || !findings.is_empty()).then(|| Hold { step: step.clone(), has_failed, findings })
    })
}

/// Whether a step has to wait for the next round. `earlier` is all that it needs.
pub fn keeps_waiting(run: &Run, step: &Step, earlier: &[Arc<StepOutcome>]) -> bool {
    // A part may work on a draft. All else judges the branch, so drafts are committed first.
    let is_stale = |it: &Arc<StepOutcome>| {
        it.gathered.moved.is_some() || step.part_of.is_none() && !it.gathered.deliveries.is_empty()
    };
    if earlier.iter().any(is_stale) {
        return true;
    }
    if step.grant.publishes() {
        return checkpoint::clear(&run.plan.pipeline, step, earlier).is_err();
    }
    !step.always && first(run, earlier).is_some()
}
