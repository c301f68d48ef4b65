//! What happens after a round. These are pure functions of the pipeline and of what its steps gave.

use std::sync::Arc;

use super::blockers::{self, Blocker};
use super::checkpoint;
use crate::model::branch::{BranchPosition, Cause, Move};
use crate::model::events::Ending;
use crate::model::outcome::{StepOutcome, StepStatus};
use crate::pipeline::{Pipeline, Reuse};

/// Rebases and deliveries in a row. Repairs have limits of their own.
const MAX_UNSETTLED_MOVES: usize = 12;

pub enum NextMove {
    /// A step asked for the branch to move.
    MoveBranch {
        to: Move,
        /// That step failed, so its work is saved and the run then ends.
        is_last: bool,
    },
    /// Steps delivered files, which have to be committed and checked.
    CommitDeliveries,
    /// A step failed, or has findings that stop the run.
    Unblock(Blocker),
    End,
}

pub fn after_round(pipeline: &Pipeline, outcomes: &[Arc<StepOutcome>]) -> NextMove {
    for outcome in outcomes {
        if let Some(to) = &outcome.gathered.moved {
            return NextMove::MoveBranch { to: to.clone(), is_last: outcome.blocks };
        }
    }
    if outcomes.iter().any(|outcome| outcome.status == StepStatus::Error) {
        return NextMove::End;
    }
    if outcomes.iter().any(|outcome| !outcome.gathered.deliveries.is_empty()) {
        return NextMove::CommitDeliveries;
    }
    match blockers::first(pipeline, outcomes) {
        Some(blocker) => NextMove::Unblock(blocker),
        None => NextMove::End,
    }
}

/// The outcomes that still count once the branch has moved. All other steps run again.
pub fn standing(pipeline: &Pipeline, cause: &Cause, outcomes: &[Arc<StepOutcome>]) -> Vec<Arc<StepOutcome>> {
    let mut standing = Vec::new();
    for outcome in outcomes {
        let Ok(step) = pipeline.step(&outcome.id) else { continue };
        let runs_only_once = step.reuse == Some(Reuse::Run);
        let wrote_the_new_commit = *cause == Cause::Delivery && step.grant.writes() && !outcome.blocks;
        let failed_while_it_moved_the_branch = outcome.blocks && outcome.gathered.moved.is_some();
        if runs_only_once || wrote_the_new_commit || failed_while_it_moved_the_branch {
            standing.push(Arc::new(outcome.without_edits()));
        }
    }
    standing
}

/// Why the run gives up, if its branch only moves and never settles. `positions` is oldest first.
pub fn why_unsettled(positions: &[BranchPosition]) -> Option<String> {
    let is_unsettled = |position: &&BranchPosition| matches!(position.cause, Cause::Rebase | Cause::Delivery);
    let count = positions.iter().rev().take_while(is_unsettled).count();
    if count <= MAX_UNSETTLED_MOVES {
        return None;
    }
    Some(format!("the branch moved {count} times in a row without settling"))
}

/// How the run ends when a blocker was not repaired. `gave_up` says why, if a repair was wanted.
pub fn ending_at(pipeline: &Pipeline, blocker: &Blocker, gave_up: Option<String>) -> Ending {
    let can_be_answered = !blocker.has_failed || blocker.needs_a_person();
    if pipeline.parks && can_be_answered {
        return Ending::Parked { step: blocker.step.id.clone(), note: gave_up };
    }
    match gave_up {
        Some(reason) => Ending::GaveUp(reason),
        None => Ending::Finished,
    }
}

/// Why the steps that are still waiting when the run ends never ran.
pub fn why_never_ran(pipeline: &Pipeline, outcomes: &[Arc<StepOutcome>]) -> String {
    if let Some(Blocker { step, has_failed, .. }) = blockers::first(pipeline, outcomes) {
        return format!("step {} {}", step.id, if has_failed { "failed" } else { "has a blocking finding" });
    }
    if let Some(publisher) = pipeline.steps.iter().find(|step| step.grant.publishes())
        && let Err(refusal) = checkpoint::clear(pipeline, publisher, outcomes)
    {
        return refusal;
    }
    "the run ended before it".into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::finding::Priority::{High, Medium};
    use StepStatus::{Error, Failed, Passed, Unchecked};

    fn pipeline(keys: &str) -> Pipeline {
        let steps = r#"
            step = [
                { id = "work", run = "true", reuse = "run" },
                { id = "write", run = "true", part_of = "test", grant = { write = ["test/**"] } },
                { id = "test", run = "true" },
                { id = "lint", run = "true" },
            ]"#;
        Pipeline::example(&format!("on = 'branch'\n{keys}\n{steps}"))
    }

    fn step(id: &str, status: StepStatus) -> StepOutcome {
        StepOutcome::example(id, status)
    }

    #[test]
    fn a_move_comes_first_then_an_error_then_deliveries_then_the_first_blocker() {
        for (outcomes, expected) in [
            (vec![step("test", Passed), step("lint", Passed)], "end"),
            (vec![step("test", Unchecked).with_finding(Medium, false)], "end"),
            (vec![step("work", Passed).with_move(), step("lint", Error)], "move"),
            (vec![step("work", Failed).with_move()], "move and end"),
            (vec![step("write", Passed).with_delivery("test/a.js", ""), step("lint", Error)], "end"),
            (vec![step("write", Passed).with_delivery("test/a.js", ""), step("lint", Failed)], "commit"),
            (vec![step("test", Failed), step("lint", Failed)], "unblock test"),
            (vec![step("write", Failed), step("test", Passed)], "unblock test"),
            (vec![step("test", Passed), step("lint", Passed).with_finding(High, false)], "unblock lint"),
        ] {
            let next = match after_round(&pipeline(""), &StepOutcome::shared(outcomes)) {
                NextMove::MoveBranch { is_last: false, .. } => "move".into(),
                NextMove::MoveBranch { is_last: true, .. } => "move and end".into(),
                NextMove::CommitDeliveries => "commit".into(),
                NextMove::Unblock(blocker) => format!("unblock {}", blocker.step.id),
                NextMove::End => "end".to_string(),
            };
            assert_eq!(next, expected);
        }
    }

    #[test]
    fn checks_never_outlast_a_move() {
        let outcomes = StepOutcome::shared(["work", "write", "test", "lint"].map(|id| step(id, Passed)).into());
        for (cause, expected) in [(Cause::Rebase, vec!["work"]), (Cause::Delivery, vec!["work", "write"])] {
            let standing = standing(&pipeline(""), &cause, &outcomes);
            assert_eq!(standing.iter().map(|outcome| outcome.id.as_str()).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn a_run_parks_only_where_a_person_can_answer() {
        let parked = || Ending::Parked { step: "test".into(), note: None };
        for (keys, outcome, gave_up, expected) in [
            ("", step("test", Failed), None, Ending::Finished),
            ("", step("test", Failed), Some("no luck"), Ending::GaveUp("no luck".into())),
            ("", step("test", Passed).with_finding(High, false), None, Ending::Finished),
            ("park = true", step("test", Failed), None, Ending::Finished),
            ("park = true", step("test", Failed).with_finding(High, true), None, parked()),
            ("park = true", step("test", Passed).with_finding(High, false), None, parked()),
        ] {
            let pipeline = pipeline(keys);
            let blocker = blockers::first(&pipeline, &[Arc::new(outcome)]).unwrap();
            assert_eq!(ending_at(&pipeline, &blocker, gave_up.map(String::from)), expected);
        }
    }

    #[test]
    fn work_between_rebases_starts_the_count_again() {
        let at = |cause| BranchPosition { base: "a".into(), head: "b".into(), cause, onto: None, incorporated: None };
        let mut positions = vec![at(Cause::Rebase); MAX_UNSETTLED_MOVES + 1];
        assert!(why_unsettled(&positions).is_some());
        positions[0] = at(Cause::Work);
        assert_eq!(why_unsettled(&positions), None);
    }
}
