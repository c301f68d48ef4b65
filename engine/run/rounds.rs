//! Running a pipeline on its own branch, again after each move of that branch, until all steps pass on one commit.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use tokio::task::spawn_blocking;

use super::events::{Ending, Event};
use super::holds::{self, Hold};
use super::outcome::{StepOutcome, StepStatus};
use super::schedule::{self, Done};
use super::{Run, answers, checkpoint, mend};
use crate::branch::{Cause, Move, Tip, commit, keep, rebase};
use crate::pipeline::Reuse;

/// Rebases and deliveries in a row. Fixes have limits of their own.
const MAX_OTHER_MOVES: usize = 12;

pub enum Next {
    /// With the outcomes that stand.
    Again(Done),
    End(Ending),
}

pub async fn run(run: &Arc<Run>, mut finished: Done) -> Result<Ending> {
    loop {
        let (outcomes, same) = (schedule::run_steps(run, finished).await, run.clone());
        if run.cancel.is_cancelled() {
            return Ok(Ending::Finished);
        }
        let deciding = spawn_blocking(move || next(&same, &outcomes));
        let next = tokio::select! {
            next = deciding => next??,
            () = schedule::given_up(run) => return Err(anyhow!("the run was stopped")),
        };
        match next {
            Next::Again(standing) => finished = standing,
            Next::End(ending @ Ending::Parked { .. }) => return Ok(ending),
            Next::End(ending) => return Ok(close(run, ending)),
        }
    }
}

fn next(run: &Run, outcomes: &[Arc<StepOutcome>]) -> Result<Next> {
    if let Some((mover, wanted)) = outcomes.iter().find_map(|it| Some((it, it.gathered.moved.as_ref()?))) {
        let tip = match wanted {
            Move::To(tip) => tip.clone(),
            Move::Commit { tree, message } => {
                keep::commit(run, run.plan.repo.oid(tree)?, message.as_deref(), Cause::Work)?
            }
        };
        let next = advance(run, tip, outcomes)?;
        return Ok(if mover.blocks { Next::End(Ending::Finished) } else { next });
    }
    if outcomes.iter().any(|outcome| outcome.status == StepStatus::Error) {
        return Ok(Next::End(Ending::Finished));
    }
    let deliveries = run.deliveries(outcomes)?;
    if !deliveries.is_empty() {
        for delivery in deliveries {
            let head = run.stage().subject.head()?;
            let tree = commit::tree_of(&head.edited(delivery.files.clone()))?;
            if Some(tree) != head.tree {
                run.set_tip(keep::commit(run, tree, Some(&delivery.message), Cause::Delivery)?)?;
            }
        }
        return advance(run, Tip { cause: Cause::Delivery, ..run.tip()? }, outcomes);
    }
    holds::first(run, outcomes).map_or(Ok(Next::End(Ending::Finished)), |hold| settle(run, &hold, outcomes))
}

/// What is to be done about a step that failed, or whose findings hold up the rest.
fn settle(run: &Run, hold: &Hold, outcomes: &[Arc<StepOutcome>]) -> Result<Next> {
    let report = run.report();
    let is_published = report.published == Some(run.tip()?.head);
    if let Some(tip) = is_published.then(|| rebase::after_new_conflict(run)).transpose()?.flatten() {
        return advance(run, tip, outcomes);
    }
    let order = report.ordered_fix.filter(|order| order.step == hold.step.id);
    let gave_up = match mend::mend(run, hold, order.as_ref())? {
        Ok(tip) => return advance(run, tip, outcomes),
        Err(reason) => reason,
    };
    if run.plan.request.yes && !hold.has_failed && order.is_none() {
        answers::waive(run, &hold.findings, &run.id, "Approved with --yes.")?;
        return Ok(Next::Again(run.report().reusable_outcomes()));
    }
    let can_be_answered = !hold.has_failed || hold.findings.iter().any(|found| found.finding.needs_person);
    Ok(Next::End(match gave_up {
        _ if run.plan.pipeline.parks && can_be_answered => Ending::Parked { step: hold.step.id.clone(), note: gave_up },
        Some(reason) => Ending::GaveUp(reason),
        None => Ending::Finished,
    }))
}

/// Moves the branch, and starts a new round.
fn advance(run: &Run, tip: Tip, outcomes: &[Arc<StepOutcome>]) -> Result<Next> {
    keep::keep(run, &tip)?;
    let stands = |outcome: &&Arc<StepOutcome>| {
        let Ok(step) = run.plan.pipeline.step(&outcome.id) else { return false };
        // What wrote the new commit is not asked to write it again.
        let wrote_it = tip.cause == Cause::Delivery && step.grant.writes() && !outcome.blocks;
        step.reuse == Some(Reuse::Run) || wrote_it || outcome.blocks && outcome.gathered.moved.is_some()
    };
    let standing = outcomes.iter().filter(stands).map(|outcome| Arc::new(outcome.without_edits())).collect();
    run.set_tip(tip.clone())?;
    run.emit(Event::Moved { tip, standing });
    let report = run.report();
    let others =
        report.tips.iter().rev().take_while(|tip| matches!(tip.cause, Cause::Rebase | Cause::Delivery)).count();
    Ok(match others > MAX_OTHER_MOVES {
        true => Next::End(Ending::GaveUp(format!("the branch moved {others} times in a row without settling"))),
        false => Next::Again(report.reusable_outcomes()),
    })
}

fn close(run: &Run, ending: Ending) -> Ending {
    let report = run.report();
    let reason = match holds::first(run, &report.outcomes()) {
        Some(hold) if hold.has_failed => format!("step {} failed", hold.step.id),
        Some(hold) if !hold.findings.is_empty() => format!("step {} has a blocking finding", hold.step.id),
        _ => {
            let pipeline = &run.plan.pipeline;
            let publisher = pipeline.steps.iter().find(|step| step.grant.publishes());
            let refusal = publisher.and_then(|step| checkpoint::clear(pipeline, step, &report.outcomes()).err());
            refusal.unwrap_or_else(|| "the run ended before it".into())
        }
    };
    for waiting in report.steps.iter().filter(|step| step.outcome.status == StepStatus::Pending) {
        let skipped = StepOutcome::new(&waiting.planned.id, StepStatus::Skipped, Some(reason.clone()));
        run.emit(Event::StepFinished(Arc::new(StepOutcome { blocks: true, ..skipped })));
    }
    if run.plan.request.task.is_some() && report.published.is_some() {
        keep::release(run);
    }
    ending
}
