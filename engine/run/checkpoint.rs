//! The one place that lets a commit be merged or pushed.

use std::sync::Arc;

use super::outcome::{self, StepOutcome, StepStatus};
use crate::pipeline::{Pipeline, Step};
use crate::wit::report::State;

/// Shows that the checkpoint was passed. Merging and pushing each take one, and only `clear` makes one.
pub struct Cleared(());

/// Every step that does not wait for `publisher` must have passed or been skipped. An error says which has not.
pub fn clear(pipeline: &Pipeline, publisher: &Step, outcomes: &[Arc<StepOutcome>]) -> Result<Cleared, String> {
    for step in &pipeline.steps {
        if step.id == publisher.id || pipeline.upstream(step).iter().any(|needed| needed.id == publisher.id) {
            continue;
        }
        let Some(outcome) = outcomes.iter().find(|outcome| outcome.id == step.id) else {
            return Err(format!("step {} has not run", step.id));
        };
        if let Some(obstacle) = obstacle(outcome) {
            return Err(format!("step {} {obstacle}", step.id));
        }
    }
    for found in outcome::findings(outcomes) {
        let needs_an_answer = pipeline.parks && found.state == State::Open && found.finding.needs_person;
        if outcome::blocks(&found) || needs_an_answer {
            return Err(format!("step {} has a blocking finding", found.step));
        }
    }
    Ok(Cleared(()))
}

fn obstacle(outcome: &StepOutcome) -> Option<&'static str> {
    match outcome.status {
        StepStatus::Failed => Some("failed"),
        StepStatus::Error => Some("ended in an error"),
        StepStatus::Unchecked => Some("could not check"),
        StepStatus::Parked | StepStatus::Running | StepStatus::Pending => Some("has not ended"),
        StepStatus::Skipped if outcome.blocks => Some("could not run"),
        StepStatus::Passed | StepStatus::Skipped => {
            let has_new_work = outcome.gathered.moved.is_some() || !outcome.gathered.deliveries.is_empty();
            has_new_work.then_some("has work that is not yet on the branch")
        }
    }
}
