//! Repairing a step's draft, and running the step again on it.

use super::{Loop, Repair, Tried};
use crate::host::StepContext;
use crate::model::agent::{Answer, Prompt};
use crate::model::error::Result;
use crate::model::finding::{RecordedFinding, State};
use crate::model::outcome::{Delivery, Gathered, Returned, Settlement};
use crate::run::plan::Plan;
use crate::run::step::RunningStep;
use crate::util::globs::Globs;

/// Gives what the step returns in the end. `first` is what it returned before any repair.
pub fn repair(plan: &Plan, running: &mut RunningStep, first: Returned) -> Result<Returned> {
    if is_wanted_by_the_pipeline(plan, running.context(), &first) {
        return satisfy_the_step(running, first);
    }
    // Otherwise the step itself says what to tell the agent, and what to deliver.
    let granted = Globs::new(&running.context().step.grant.write)?;
    ask_until_done(running, first, &granted, |context, _| context.fix_request.take())
}

/// Whether the step has a `fix` key, and something to fix.
pub fn is_wanted_by_the_pipeline(plan: &Plan, context: &StepContext, returned: &Returned) -> bool {
    let is_allowed = !context.step.fix.is_empty() && plan.analysis_only.is_none();
    is_allowed
        && (matches!(returned, Returned::Failed(_)) || context.gathered.findings.iter().any(RecordedFinding::is_open))
}

/// `next_prompt` gives none once nothing is left to repair.
fn ask_until_done(
    running: &mut RunningStep,
    mut returned: Returned,
    granted: &Globs,
    next_prompt: fn(&mut StepContext, &Returned) -> Option<Prompt>,
) -> Result<Returned> {
    let step = running.context().step.clone();
    if step.fix_rounds == 0 {
        return Ok(returned);
    }
    let mut repairs = Loop { step: &step.id, max_repairs: Some(step.fix_rounds), ..Loop::default() };
    while let Some(prompt) = next_prompt(running.context(), &returned) {
        let ask = || {
            let answer = running.context().ask_agent(&prompt, granted)?;
            let has_edited = matches!(&answer, Answer::Replied(reply) if !reply.edited.is_empty());
            Ok(Tried { answer, work: if has_edited { Some(()) } else { None } })
        };
        if let Repair::GaveUp(reason) = repairs.attempt(&prompt.values, ask)? {
            running.context().services.log(&format!("the fix loop ended: {reason}"));
            break;
        }
        returned = running.run()?;
    }
    Ok(returned)
}

/// Applies the findings' own fixes, then asks the agent. The edits are delivered only if the step then passes.
fn satisfy_the_step(running: &mut RunningStep, first: Returned) -> Result<Returned> {
    let context = running.context();
    let step = context.step.clone();
    let granted = Globs::new(&step.fix)?;
    let before = context.gathered.clone();
    context.judges_draft = true;
    let mut has_applied_any = false;
    for found in before.findings.iter().filter(|found| found.is_open()) {
        has_applied_any |= context.apply_fixes(&granted, &found.finding.fixes)?;
    }
    let returned = if has_applied_any { running.run()? } else { first.clone() };
    let last = ask_until_done(running, returned, &granted, standard_prompt)?;

    let after = &mut running.context().gathered;
    let gone = findings_only_in(&before, after);
    // An edit that only stops the check from running has repaired nothing.
    let passes = last == Returned::Passed && after.unchecked.is_empty();
    let is_better = !gone.is_empty() || first != Returned::Passed;
    if !passes || !is_better || !findings_only_in(after, &before).is_empty() {
        *after = before;
        return Ok(first);
    }
    let evidence = vec![format!("Step {} ran again on the delivered edit, and no longer reports it.", step.id)];
    for found in gone {
        after.settlements.push(Settlement { id: found.id.clone(), state: State::Fixed, evidence: evidence.clone() });
        after.findings.push(found);
    }
    after
        .deliveries
        .push(Delivery { message: format!("fix: satisfy the {} check", step.id), files: after.edits.clone() });
    Ok(last)
}

fn findings_only_in(one: &Gathered, other: &Gathered) -> Vec<RecordedFinding> {
    let is_in_other = |found: &RecordedFinding| other.findings.iter().any(|theirs| theirs.id == found.id);
    one.findings.iter().filter(|found| !is_in_other(found)).cloned().collect()
}

/// None where nothing fails or blocks.
fn standard_prompt(context: &mut StepContext, returned: &Returned) -> Option<Prompt> {
    let failure = if let Returned::Failed(reason) = returned { Some(reason) } else { None };
    let blocking = context.gathered.findings.iter().filter(|found| found.blocks() && !found.finding.needs_person);
    let findings: Vec<_> = blocking.map(|found| &found.finding).collect();
    if failure.is_none() && findings.is_empty() {
        return None;
    }
    Some(Prompt {
        role: "fix".into(),
        name: "fix".into(),
        template: include_str!("../prompts/fix.md").into(),
        values: serde_json::json!({"step": context.step.id, "failure": failure, "findings": findings}).to_string(),
        diff_paths: findings.iter().map(|finding| finding.path.clone()).collect(),
        scope: Vec::new(),
    })
}
