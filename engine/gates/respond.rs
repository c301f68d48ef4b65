//! `respond`: answering a parked run, which then goes on.

use std::sync::Arc;

use super::execute::{Verbosity, execute_with_progress};
use super::{push, resume};
use crate::git::Repo;
use crate::model::error::{Context, Hint, Result, failure};
use crate::model::events::{Event, FixOrder};
use crate::model::finding::RecordedFinding;
use crate::model::state::RunState;
use crate::pipeline::toml_file::choice_hint;
use crate::run::answers;
use crate::run::blockers::{self, Blocker};
use crate::run::journal::Journal;
use crate::run::plan::Plan;
use crate::store::Store;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Answer {
    /// Go on as it is. The findings are waived for this branch
    Approve,
    /// Have the agent mend it, and check again
    Fix,
    /// Leave the step out of this run
    Skip,
}

pub struct Response {
    /// The run's id, or the start of it.
    pub run: String,
    pub answer: Answer,
    /// The ids of the findings that are answered, or the starts of them. Empty for all.
    pub findings: Vec<String>,
    pub instructions: Option<String>,
}

pub fn run(repo: &Arc<Repo>, response: Response, verbosity: Verbosity) -> Result<RunState> {
    let store = Store::open(repo)?;
    push::refuse_our_agents(&store, "answer it")?;
    let id = store.find(Some(&response.run))?;
    let journal = Journal::reopen(&store, &id, None)?;
    let state = journal.state();
    if state.parked_at.is_none() {
        let error = failure!("run {id} is not parked, so there is nothing to answer");
        return Err(error.hint(format!("see `tidegate status {id}`")));
    }
    let mut plan = resume::plan_again(repo, &store, &state)?;
    let mut blocker = blockers::first(&plan.pipeline, &state.outcomes())
        .context("nothing holds the run")
        .hint("use `tidegate resume`")?;
    keep_chosen(&mut blocker.findings, &response.findings)?;

    match response.answer {
        Answer::Approve => approve(&store, &plan, &id, &blocker, response.instructions.as_deref())?,
        Answer::Skip => {
            if !response.findings.is_empty() {
                return Err(failure!("`skip` leaves out the whole step").hint("`approve` takes chosen findings"));
            }
            plan.request.skip.push(blocker.step.id.clone());
        }
        Answer::Fix => {
            check_fix_is_possible(&plan, &state, &blocker)?;
            journal.emit(Event::FixOrdered(FixOrder {
                step: blocker.step.id.clone(),
                findings: blocker.findings.into_iter().map(|found| found.id).collect(),
                instructions: response.instructions,
            }));
        }
    }
    execute_with_progress(plan, verbosity, || Ok(journal))
}

/// Each of `chosen` must be the start of exactly one finding's id. With none chosen, all are kept.
fn keep_chosen(findings: &mut Vec<RecordedFinding>, chosen: &[String]) -> Result<()> {
    if chosen.is_empty() {
        return Ok(());
    }
    for typed in chosen {
        let matches = findings.iter().filter(|found| found.id.starts_with(typed.trim())).count();
        if matches != 1 {
            let error = failure!("`{typed}` does not name one of the findings that park the run");
            return Err(error.hint(choice_hint(typed, findings.iter().map(|found| found.id.as_str()))));
        }
    }
    findings.retain(|found| chosen.iter().any(|typed| found.id.starts_with(typed.trim())));
    Ok(())
}

fn approve(store: &Store, plan: &Plan, id: &str, blocker: &Blocker, reason: Option<&str>) -> Result<()> {
    if blocker.has_failed {
        let error = failure!("{} has failed, which no approval changes", blocker.step.id);
        return Err(error.hint(format!("answer `fix` or `skip`, or mend the cause and use `tidegate resume {id}`")));
    }
    let why = match reason {
        Some(reason) => format!("Approved by a person: {reason}"),
        None => "Approved by a person.".into(),
    };
    answers::approve(store, &blocker.findings, &answers::memory_scope(plan, id), &why)
}

fn check_fix_is_possible(plan: &Plan, state: &RunState, blocker: &Blocker) -> Result<()> {
    if !plan.has_agent() {
        return Err(failure!("no agent is configured").hint("mend it yourself, and push again"));
    }
    let step = &blocker.step;
    // A person may always ask for one more repair than the step makes by itself.
    let automatic_repairs = step.redo.unwrap_or(0) as usize;
    let limit = usize::max(plan.config.push.fix_rounds as usize, automatic_repairs + 1);
    let made = state.repairs().iter().filter(|repair| repair.step == step.id).count();
    if made >= limit {
        let error = failure!("{} has had all its rounds of fixes", step.id);
        return Err(error.hint("answer `approve` or `skip`, or mend it yourself and push again"));
    }
    Ok(())
}
