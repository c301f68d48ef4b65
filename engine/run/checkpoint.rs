//! The one place that lets a commit be merged or pushed.

use std::sync::Arc;

use super::blockers;
use crate::model::outcome::{self, StepOutcome, StepStatus};
use crate::pipeline::{Pipeline, Step};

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
    match outcome::findings(outcomes).iter().find(|found| blockers::stops_the_run(pipeline, found)) {
        Some(found) => Err(format!("step {} has a blocking finding", found.step)),
        None => Ok(Cleared(())),
    }
}

fn obstacle(outcome: &StepOutcome) -> Option<&'static str> {
    let has_new_work = outcome.gathered.moved.is_some() || !outcome.gathered.deliveries.is_empty();
    match outcome.status {
        StepStatus::Failed => Some("failed"),
        StepStatus::Error => Some("ended in an error"),
        StepStatus::Unchecked => Some("could not check"),
        StepStatus::Parked | StepStatus::Running | StepStatus::Pending => Some("has not ended"),
        StepStatus::Skipped if outcome.blocks => Some("could not run"),
        StepStatus::Passed | StepStatus::Skipped if has_new_work => Some("has work that is not yet on the branch"),
        StepStatus::Passed | StepStatus::Skipped => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::finding::Priority;
    use StepStatus::{Error, Failed, Passed, Running, Skipped, Unchecked};

    const STEPS: &str = r#"
        step = [
            { id = "test", run = "true" },
            { id = "push", uses = "branch", grant = { branch = ["push"] } },
            { id = "after", run = "true", needs = ["push"] },
        ]"#;

    fn refusal(keys: &str, outcomes: Vec<StepOutcome>) -> Option<String> {
        let pipeline = Pipeline::example(&format!("on = 'branch'\n{keys}\n{STEPS}"));
        clear(&pipeline, pipeline.step("push").unwrap(), &StepOutcome::shared(outcomes)).err()
    }

    #[test]
    fn only_a_pass_or_a_plain_skip_clears_it() {
        let test = |status| StepOutcome::example("test", status);
        for (outcome, expected) in [
            (test(Passed), None),
            (test(Skipped), None),
            (test(Passed).with_finding(Priority::Medium, false), None),
            (test(Failed), Some("step test failed")),
            (test(Error), Some("step test ended in an error")),
            (test(Unchecked), Some("step test could not check")),
            (test(Running), Some("step test has not ended")),
            (StepOutcome::held_back("test", String::new()), Some("step test could not run")),
            (test(Passed).with_finding(Priority::High, false), Some("step test has a blocking finding")),
            (test(Passed).with_delivery("a.js", ""), Some("step test has work that is not yet on the branch")),
            (test(Passed).with_move(), Some("step test has work that is not yet on the branch")),
        ] {
            assert_eq!(refusal("", vec![outcome]).as_deref(), expected);
        }
        assert_eq!(refusal("", Vec::new()).as_deref(), Some("step test has not run"));
    }

    #[test]
    fn a_question_for_a_person_stops_only_a_pipeline_that_parks() {
        let asks = || vec![StepOutcome::example("test", Passed).with_finding(Priority::Low, true)];
        assert_eq!(refusal("", asks()), None);
        assert_eq!(refusal("park = true", asks()).as_deref(), Some("step test has a blocking finding"));
    }
}
