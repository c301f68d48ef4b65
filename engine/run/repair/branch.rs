//! Repairing the run's own branch for a step that blocks it. Each repair is checked by the next round.

use super::{Loop, Repair, Tried, fingerprint};
use crate::agent::feedback;
use crate::host::services::BranchWork;
use crate::model::agent::Prompt;
use crate::model::branch::{BranchPosition, Cause};
use crate::model::error::Result;
use crate::model::events::{Event, FixOrder};
use crate::model::state::RunState;
use crate::model::task::Task;
use crate::run::blockers::Blocker;
use crate::run::branch::save;
use crate::run::{Run, agent_edits};

const MAX_SAME_FAILURES: usize = 3;

#[derive(Debug, PartialEq)]
enum Permission {
    /// A person asked for it, so no limit applies.
    Ordered,
    UpTo(u32),
    /// A person has to decide, and this pipeline cannot wait for one.
    NeedsAPerson,
    NotForTheAgent,
}

/// `order` is a person's answer that this blocker is to be repaired.
pub fn repair(
    run: &Run,
    state: &RunState,
    blocker: &Blocker,
    order: Option<&FixOrder>,
) -> Result<Repair<BranchPosition>> {
    let step = &blocker.step;
    let task = run.plan.request.task();
    let mut repairs = Loop { step: &step.id, earlier: state.repairs(), ..Loop::default() };
    match permission(blocker, task, run.plan.pipeline.parks, order.is_some()) {
        Permission::NotForTheAgent => return Ok(Repair::NotAttempted),
        Permission::NeedsAPerson => return Ok(Repair::GaveUp("a finding needs a person's decision".into())),
        Permission::Ordered => {}
        Permission::UpTo(limit) => {
            repairs.max_repairs = Some(limit);
            repairs.max_attempts = task.map(|task| task.options.max_iterations);
            repairs.max_same_failures = Some(MAX_SAME_FAILURES);
        }
    }

    let failed: Vec<_> =
        state.broken_steps().filter(|row| run.plan.pipeline.owner_of(&row.planned.id) == step.id).collect();
    let mut findings = blocker.findings.clone();
    if let Some(order) = order {
        findings.retain(|found| order.findings.contains(&found.id));
    }
    let failure = fingerprint::of(&failed, &findings);
    let ask = || {
        // Other tasks may merge while the agent works.
        run.branch.release_merge_lock();
        run.journal.emit(Event::Repairing { step: step.id.clone(), attempt: state.repairs().len() + 2 });
        let change = &run.branch.change().change;
        let mut diff_paths: Vec<String> = findings.iter().map(|found| found.finding.path.clone()).collect();
        diff_paths.extend(change.files()?.iter().map(|file| file.path.clone()));
        let values = serde_json::json!({
            "brief": state.brief(),
            "feedback": feedback::text(&failed, &findings),
            "instructions": order.and_then(|order| order.instructions.as_ref()),
        });
        let prompt = Prompt {
            role: "fix".into(),
            name: "redo".into(),
            template: include_str!("../prompts/redo.md").into(),
            values: values.to_string(),
            diff_paths,
            scope: Vec::new(),
        };
        let BranchWork { answer, tree } = agent_edits::edit_branch(run, &step.id, change, &prompt)?;
        Ok(Tried { answer, work: tree })
    };
    let tree = match repairs.attempt(&failure, ask)? {
        Repair::Repaired(tree) => run.plan.repo.oid(&tree)?,
        Repair::GaveUp(reason) => return Ok(Repair::GaveUp(reason)),
        Repair::NotAttempted => return Ok(Repair::NotAttempted),
    };

    // The gate asks a `fix` commit for a regression test. What a command found, that command would find again.
    let prefix = if step.grant.agent { "fix" } else { "chore" };
    let message = format!("{prefix}: mend what the {} step found", step.id);
    let cause = Cause::Fix { step: step.id.clone(), failure, before: run.branch.position()?.head };
    Ok(Repair::Repaired(save::commit(run, tree, Some(&message), cause)?))
}

fn permission(blocker: &Blocker, task: Option<&Task>, pipeline_parks: bool, is_ordered: bool) -> Permission {
    let step = &blocker.step;
    // A step that acts on the branch uses the agent itself, unless its `redo` key says otherwise.
    let asks_the_agent_itself = step.redo.is_none() && !step.grant.branch.is_empty();
    if asks_the_agent_itself {
        return Permission::NotForTheAgent;
    }
    if is_ordered {
        return Permission::Ordered;
    }
    let Some(limit) = step.redo.or(task.map(|task| task.repair_limit(&step.id))) else {
        return Permission::NotForTheAgent;
    };
    if blocker.needs_a_person() {
        return if pipeline_parks { Permission::NotForTheAgent } else { Permission::NeedsAPerson };
    }
    // The step's parts could not close these gaps with proof, so they are not to be closed without it.
    let has_only_its_parts_gaps = !blocker.has_failed && blocker.findings.iter().all(|found| found.step != step.id);
    if pipeline_parks && (limit == 0 || has_only_its_parts_gaps) {
        return Permission::NotForTheAgent;
    }
    Permission::UpTo(limit)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::finding::Priority::High;
    use crate::model::outcome::StepOutcome;
    use crate::model::outcome::StepStatus::{Failed, Passed};
    use crate::pipeline::Pipeline;
    use crate::run::blockers;

    #[test]
    fn who_is_to_repair_a_blocker() {
        let pipeline = Pipeline::example(
            r#"on = "branch"
            step = [
                { id = "gaps", run = "true", part_of = "test" },
                { id = "test", run = "true", redo = 2 },
                { id = "lint", run = "true" },
                { id = "rebase", uses = "branch", grant = { branch = ["rebase"] } },
            ]"#,
        );
        let step = StepOutcome::example;
        let gap_of_a_part = || vec![step("gaps", Passed).with_finding(High, false), step("test", Passed)];
        let question = || vec![step("test", Passed).with_finding(High, true)];
        for (outcomes, parks, is_ordered, expected) in [
            (vec![step("test", Failed)], true, false, Permission::UpTo(2)),
            (vec![step("lint", Failed)], true, false, Permission::NotForTheAgent),
            (vec![step("lint", Failed)], true, true, Permission::Ordered),
            (vec![step("rebase", Failed)], true, true, Permission::NotForTheAgent),
            (question(), true, false, Permission::NotForTheAgent),
            (question(), false, false, Permission::NeedsAPerson),
            (gap_of_a_part(), true, false, Permission::NotForTheAgent),
            (gap_of_a_part(), false, false, Permission::UpTo(2)),
        ] {
            let blocker = blockers::first(&pipeline, &StepOutcome::shared(outcomes)).unwrap();
            assert_eq!(permission(&blocker, None, parks, is_ordered), expected);
        }
    }
}
