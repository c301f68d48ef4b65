//! Running one step, and making an outcome of what it did.

use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::outcome::{Gathered, StepOutcome, StepStatus};
use super::{Run, fix, reuse, tip};
use crate::pipeline::Step;
use crate::sandbox::host::Host;
use crate::sandbox::{Guest, replay};
use crate::wit::report::State;
use crate::wit::{Outcome, StepPre};

const MAX_REASON_CHARS: usize = 8000;

/// A step that has run at least once, and may run again.
pub struct Attempts<'a> {
    component: &'a StepPre<Guest>,
    /// Away only while the step runs.
    host: Option<Host>,
    pub outcome: Outcome,
}

impl Attempts<'_> {
    pub fn host(&mut self) -> &mut Host {
        self.host.as_mut().expect("the step is not running")
    }

    /// Drops what the step reported, keeps its draft, and runs it.
    pub fn again(&mut self) -> Result<()> {
        self.host().start_over();
        let host = self.host.take().expect("the step is not running");
        let (host, returned) = host.run.clone().sandbox.run(self.component, host);
        let last_words = host.last_log.clone();
        self.host = Some(host);
        self.outcome =
            returned.map_err(|error| match last_words.filter(|_| error.to_string().starts_with("it crashed")) {
                Some(said) => anyhow!("{error}; it last said: {said}"),
                None => error,
            })?;
        Ok(())
    }
}

/// The outcome of an earlier run, if the step would only repeat it.
pub fn from_cache(run: &Arc<Run>, step: &Arc<Step>, earlier: &[Arc<StepOutcome>]) -> Result<Option<StepOutcome>> {
    if let Some(passed) = reuse::key(run, step, earlier)?.map(|key| reuse::find(run, &key)).transpose()?.flatten() {
        return Ok(Some(passed));
    }
    let host = step.grant.is_empty().then(|| Host::new(run.clone(), step.clone(), earlier.into()));
    let replayed = host.and_then(replay::replay).filter(|(host, outcome)| !wants_fixing(host, outcome));
    replayed
        .map(|(host, outcome)| Ok(StepOutcome { cached: true, ..conclude(run, step, host.gathered, Ok(outcome))? }))
        .transpose()
}

pub fn run(
    run: &Arc<Run>,
    step: &Arc<Step>,
    earlier: Vec<Arc<StepOutcome>>,
    component: &StepPre<Guest>,
) -> Result<StepOutcome> {
    let key = reuse::key(run, step, &earlier)?;
    let host = Host::new(run.clone(), step.clone(), earlier);
    let mut attempts = Attempts { component, host: Some(host), outcome: Outcome::Passed };
    let returned = attempts.again().and_then(|()| {
        let outcome = attempts.outcome.clone();
        replay::record(attempts.host(), &outcome);
        if wants_fixing(attempts.host(), &outcome) {
            fix::standard(&mut attempts)
        } else {
            fix::as_requested(&mut attempts)
        }
    });
    let gathered = std::mem::take(&mut attempts.host().gathered);
    let is_late = attempts.host().command_timed_out || returned.is_err() && attempts.host().time_left().is_zero();
    let outcome = conclude(run, step, gathered, returned.map(|()| attempts.outcome))?;
    key.iter().try_for_each(|key| reuse::record(run, key, &outcome))?;
    Ok(StepOutcome { timed_out: is_late && outcome.status != StepStatus::Passed, ..outcome })
}

fn wants_fixing(host: &Host, outcome: &Outcome) -> bool {
    let is_allowed = !host.step.fix.is_empty() && host.run.plan.analysis_only.is_none();
    is_allowed
        && (matches!(outcome, Outcome::Failed(_))
            || host.gathered.findings.iter().any(|found| found.state == State::Open))
}

fn conclude(run: &Run, step: &Step, mut gathered: Gathered, returned: Result<Outcome>) -> Result<StepOutcome> {
    let (status, reason) = match returned {
        Ok(Outcome::Passed | Outcome::Skipped(_)) if !gathered.unchecked.is_empty() => {
            (StepStatus::Unchecked, Some(gathered.unchecked.join("\n")))
        }
        Ok(Outcome::Passed) => (StepStatus::Passed, None),
        Ok(Outcome::Failed(reason)) => (StepStatus::Failed, Some(reason)),
        Ok(Outcome::Skipped(reason)) => (StepStatus::Skipped, Some(reason)),
        Err(error) => (StepStatus::Error, Some(format!("{error:#}"))),
    };
    run.write_artifacts(std::mem::take(&mut gathered.artifacts))?;
    if !matches!(status, StepStatus::Passed | StepStatus::Unchecked) {
        // Nothing is delivered, so nothing was closed.
        gathered.settlements.retain(|settlement| settlement.state != State::Fixed);
        (gathered.edits, gathered.deliveries) = Default::default();
    }
    if status == StepStatus::Error {
        // What a step half reported may be a flood, and is no verdict.
        gathered = Gathered { moved: gathered.moved, ..Gathered::default() };
    }
    if step.grant.is_empty() && !run.plan.is_on_branch() {
        gathered.settlements.extend(tip::closed_since(run, &step.id, &gathered.findings)?);
    }
    mask(run, &mut gathered)?;
    let reason = reason.map(|reason| run.mask(&format!("{reason:.MAX_REASON_CHARS$}"))).transpose()?;
    Ok(StepOutcome { gathered, ..StepOutcome::new(&step.id, status, reason) })
}

fn mask(run: &Run, gathered: &mut Gathered) -> Result<()> {
    let findings = gathered.findings.iter_mut().map(|found| &mut found.finding);
    let texts = findings.flat_map(|it| it.evidence.iter_mut().chain([&mut it.message, &mut it.advice, &mut it.key]));
    let settled = gathered.settlements.iter_mut().flat_map(|settlement| &mut settlement.evidence);
    let reasons = gathered.classified.iter_mut().map(|file| &mut file.reason).chain(&mut gathered.unchecked);
    for text in texts.chain(settled).chain(reasons) {
        *text = run.mask(text)?;
    }
    Ok(())
}
