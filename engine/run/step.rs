//! Running one step, and making an outcome of what it did.

use std::sync::Arc;

use super::environment::Environment;
use super::services::StepServices;
use super::{Run, later_commits, repair, reuse};
use crate::host::deadline::Deadline;
use crate::host::{Host, LoadedStep, StepContext, results};
use crate::model::error::Result;
use crate::model::finding::State;
use crate::model::outcome::{Gathered, Returned, StepOutcome, StepStatus};
use crate::pipeline::Step;

const MAX_REASON_CHARS: usize = 8000;

/// A step that can be run more than once, on the draft that its earlier runs and the agent have left.
pub struct RunningStep<'a> {
    host: &'a Host,
    component: &'a LoadedStep,
    /// The host has it while the step's code runs.
    context: Option<StepContext>,
}

impl RunningStep<'_> {
    pub fn context(&mut self) -> &mut StepContext {
        self.context.as_mut().expect("the step's code is not running")
    }

    /// Drops what the step reported before, and runs it.
    pub fn run(&mut self) -> Result<Returned> {
        let context = self.context.take().expect("the step's code is not running");
        let (context, returned) = self.host.run(self.component, context);
        self.context = Some(context);
        returned
    }
}

fn new_context(run: &Arc<Run>, step: &Arc<Step>, earlier: Vec<Arc<StepOutcome>>) -> StepContext {
    let indexed = run.branch.change_for(step);
    let services = StepServices::new(run.clone(), step.clone(), indexed.clone(), earlier.clone());
    let deadline = Deadline::new(step.timeout, run.plan.deadline, run.cancel.clone());
    let mut context = StepContext::new(step.clone(), indexed, earlier, Box::new(services), run.languages(), deadline);
    if run.plan.is_one_of_many {
        results::forgo(&mut context);
    }
    context
}

/// The outcome of an earlier run, if the step would only repeat it.
pub(super) fn from_cache(
    run: &Arc<Run>,
    step: &Arc<Step>,
    earlier: &[Arc<StepOutcome>],
) -> Result<Option<StepOutcome>> {
    if let Some(key) = reuse::key(run, step, earlier)?
        && let Some(passed) = run.journal.store()?.pass(&key)?
    {
        return Ok(Some(StepOutcome { cached: true, ..passed }));
    }
    if !step.grant.is_empty() || run.plan.is_one_of_many {
        return Ok(None);
    }
    let Some((context, returned)) = results::replay(new_context(run, step, earlier.into())) else { return Ok(None) };
    if repair::draft::is_wanted_by_the_pipeline(&run.plan, &context, &returned) {
        return Ok(None);
    }
    Ok(Some(StepOutcome { cached: true, ..conclude(run, step, context.gathered, Ok(returned))? }))
}

pub fn run(
    run: &Arc<Run>,
    step: &Arc<Step>,
    earlier: Vec<Arc<StepOutcome>>,
    component: &LoadedStep,
) -> Result<StepOutcome> {
    let reuse_key = reuse::key(run, step, &earlier)?;
    let mut running = RunningStep { host: &run.host, component, context: Some(new_context(run, step, earlier)) };
    let returned = running.run().and_then(|first| {
        results::record(running.context(), &first);
        repair::draft::repair(&run.plan, &mut running, first)
    });

    let context = running.context();
    let is_late = context.command_timed_out || returned.is_err() && context.deadline.time_left().is_zero();
    let mut outcome = conclude(run, step, std::mem::take(&mut context.gathered), returned)?;
    if outcome.status != StepStatus::Passed {
        outcome.timed_out = is_late;
    } else if let Some(key) = reuse_key {
        run.journal.store()?.record_pass(&key, &outcome)?;
    }
    Ok(outcome)
}

fn conclude(run: &Run, step: &Step, gathered: Gathered, returned: Result<Returned>) -> Result<StepOutcome> {
    let mut outcome = outcome_of(&step.id, &gathered, returned);
    outcome.gathered = gathered;
    run.records.write_artifacts(std::mem::take(&mut outcome.gathered.artifacts))?;
    drop_what_does_not_count(&mut outcome);
    if step.grant.is_empty() && !run.plan.is_on_branch() {
        let closed = later_commits::closed_since(run, &step.id, &outcome.gathered.findings)?;
        outcome.gathered.settlements.extend(closed);
    }
    take_out_colours(&mut outcome);
    mask(&run.environment, &mut outcome)?;
    Ok(outcome)
}

/// A step that could not make one of its checks has not passed, whatever it returns.
fn outcome_of(id: &str, gathered: &Gathered, returned: Result<Returned>) -> StepOutcome {
    match returned {
        Err(error) => StepOutcome::new(id, StepStatus::Error, Some(error.to_string())),
        Ok(Returned::Failed(reason)) => StepOutcome::new(id, StepStatus::Failed, Some(reason)),
        Ok(_) if !gathered.unchecked.is_empty() => {
            StepOutcome::new(id, StepStatus::Unchecked, Some(gathered.unchecked.join("\n")))
        }
        Ok(Returned::Skipped(reason)) => StepOutcome::new(id, StepStatus::Skipped, Some(reason)),
        Ok(Returned::Passed) => StepOutcome::new(id, StepStatus::Passed, None),
    }
}

fn drop_what_does_not_count(outcome: &mut StepOutcome) {
    let gathered = &mut outcome.gathered;
    match outcome.status {
        StepStatus::Passed | StepStatus::Unchecked => {}
        // What a step half reported may be a flood, and is no verdict. The agent's work is still saved.
        StepStatus::Error => *gathered = Gathered { moved: gathered.moved.take(), ..Gathered::default() },
        // Nothing is delivered, so nothing was closed.
        _ => {
            gathered.settlements.retain(|settlement| settlement.state != State::Fixed);
            gathered.edits.clear();
            gathered.deliveries.clear();
        }
    }
}

/// A reason often quotes what a command printed, and some print colours even into a pipe.
fn take_out_colours(outcome: &mut StepOutcome) {
    for text in outcome.reason.iter_mut().chain(&mut outcome.gathered.unchecked) {
        *text = anstream::adapter::strip_str(text).to_string();
    }
}

fn mask(environment: &Environment, outcome: &mut StepOutcome) -> Result<()> {
    let mut texts: Vec<&mut String> = Vec::new();
    if let Some(reason) = &mut outcome.reason {
        *reason = format!("{reason:.MAX_REASON_CHARS$}");
        texts.push(reason);
    }
    let Gathered { findings, settlements, classified, unchecked, .. } = &mut outcome.gathered;
    for found in findings {
        let finding = &mut found.finding;
        texts.extend([&mut finding.message, &mut finding.advice, &mut finding.key]);
        texts.extend(&mut finding.evidence);
    }
    texts.extend(settlements.iter_mut().flat_map(|settlement| &mut settlement.evidence));
    texts.extend(classified.iter_mut().map(|file| &mut file.reason));
    texts.extend(unchecked);
    for text in texts {
        *text = environment.mask(text)?;
    }
    Ok(())
}
