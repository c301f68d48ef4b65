//! The main loop of a run on its own branch.
//!
//! A round runs the steps on one commit. Whatever then moves the branch (the agent's work, a repair, delivered files
//! or a rebase) starts another round, so that what is merged or pushed is a commit that every check has seen. Only the
//! steps that wrote it are not run again.
//!
//! `Ending::Finished` says that nothing is left to do, not that all passed: the steps' outcomes give the verdict.

use std::sync::Arc;

use tokio::task::spawn_blocking;

use super::blockers::Blocker;
use super::branch::{rebase, save};
use super::next_move::{self, NextMove};
use super::repair::{self, Repair};
use super::{Run, answers, deliver, schedule};
use crate::model::branch::{BranchPosition, Cause, Move};
use crate::model::error::{Error, Result};
use crate::model::events::{Ending, Event};
use crate::model::outcome::{Finished, StepOutcome, StepStatus};
use crate::model::request::Gate;

enum AfterRound {
    AnotherRound,
    End(Ending),
}

/// `finished` are the steps that need not run in the first round.
pub async fn run(run: &Arc<Run>, mut finished: Finished) -> Result<Ending> {
    loop {
        let outcomes = schedule::run_steps(run, finished).await;
        if run.cancel.is_cancelled() {
            // `Run::final_ending` records that it was stopped.
            return Ok(Ending::Finished);
        }
        // The move may wait for an agent or for git, so it gets a thread, and this one stays free for signals.
        let same_run = run.clone();
        let moving = spawn_blocking(move || make_next_move(&same_run, &outcomes));
        let after_round = tokio::select! {
            moved = moving => moved??,
            () = schedule::wound_down(&run.cancel) => return Err(Error::stopped()),
        };
        match after_round {
            AfterRound::AnotherRound => finished = run.journal.state().reusable_outcomes(),
            AfterRound::End(parked @ Ending::Parked { .. }) => return Ok(parked),
            AfterRound::End(ending) => {
                close(run);
                return Ok(ending);
            }
        }
    }
}

fn make_next_move(run: &Run, outcomes: &[Arc<StepOutcome>]) -> Result<AfterRound> {
    match next_move::after_round(&run.plan.pipeline, outcomes) {
        NextMove::MoveBranch { to, is_last } => {
            let position = match to {
                Move::To(position) => position,
                Move::Commit { tree, message } => {
                    save::commit(run, run.plan.repo.oid(&tree)?, message.as_deref(), Cause::Work)?
                }
            };
            let after_round = move_branch(run, position, outcomes)?;
            Ok(if is_last { AfterRound::End(Ending::Finished) } else { after_round })
        }
        NextMove::CommitDeliveries => move_branch(run, deliver::to_own_branch(run, outcomes)?, outcomes),
        NextMove::Unblock(blocker) => unblock(run, &blocker, outcomes),
        NextMove::End => Ok(AfterRound::End(Ending::Finished)),
    }
}

/// Tries, in order: a rebase, a repair by the agent, and the user's `--yes`.
fn unblock(run: &Run, blocker: &Blocker, outcomes: &[Arc<StepOutcome>]) -> Result<AfterRound> {
    let state = run.journal.state();
    let position = run.branch.position()?;
    // A pull request's checks fail when the default branch has come to conflict with it, and no repair would help.
    if state.published.as_ref() == Some(&position.head)
        && let Some(to_rebase) = rebase::after_new_conflict(&run.plan, position)?
    {
        return move_branch(run, to_rebase, outcomes);
    }

    let order = state.ordered_fix.as_ref().filter(|order| order.step == blocker.step.id);
    let gave_up = match repair::branch::repair(run, &state, blocker, order)? {
        Repair::Repaired(position) => return move_branch(run, position, outcomes),
        Repair::GaveUp(reason) => Some(reason),
        Repair::NotAttempted => None,
    };

    let approves_all = matches!(run.plan.request.gate, Gate::Push { approves_all: true, .. });
    if approves_all && !blocker.has_failed && order.is_none() {
        answers::approve(run.journal.store()?, &blocker.findings, &run.id, "Approved with --yes.")?;
        return Ok(AfterRound::AnotherRound);
    }
    Ok(AfterRound::End(next_move::ending_at(&run.plan.pipeline, blocker, gave_up)))
}

/// The work is on a ref before the move is recorded, so a kill in between loses nothing.
fn move_branch(run: &Run, to: BranchPosition, outcomes: &[Arc<StepOutcome>]) -> Result<AfterRound> {
    save::to_ref(&run.plan, &run.journal, &to)?;
    let standing = next_move::standing(&run.plan.pipeline, &to.cause, outcomes);
    run.branch.move_to(to.clone())?;
    run.journal.emit(Event::Moved { to, standing });
    Ok(match next_move::why_unsettled(&run.journal.state().positions) {
        Some(reason) => AfterRound::End(Ending::GaveUp(reason)),
        None => AfterRound::AnotherRound,
    })
}

/// Marks the steps that never ran, and removes the branch of a task that was merged.
fn close(run: &Run) {
    let state = run.journal.state();
    let reason = next_move::why_never_ran(&run.plan.pipeline, &state.outcomes());
    for step in state.steps.iter().filter(|step| step.outcome.status == StepStatus::Pending) {
        run.journal.emit(Event::StepFinished(Arc::new(StepOutcome::held_back(&step.planned.id, reason.clone()))));
    }
    if run.plan.request.task().is_some() && state.published.is_some() {
        save::remove_merged_ref(&run.plan, &run.journal);
    }
}
