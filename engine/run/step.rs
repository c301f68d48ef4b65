//! Running one step, through its fix loop.

use std::sync::Arc;

use anyhow::Result;

use super::outcome::{self, Delivery, Gathered, StepOutcome, StepStatus};
use super::{Run, tip};
use crate::pipeline::Step;
use crate::sandbox::Guest;
use crate::sandbox::host::Host;
use crate::wit::agent::{AgentError, Prompt};
use crate::wit::report::State;
use crate::wit::{Outcome, StepPre};

const FIX_TEMPLATE: &str = include_str!("../agent/fix.md");

pub fn run(
    run: Arc<Run>,
    step: Arc<Step>,
    earlier: Vec<Arc<StepOutcome>>,
    component: &StepPre<Guest>,
) -> Result<StepOutcome> {
    let (host, returned) = with_fix_loop(&run, Host::new(run.clone(), step.clone(), earlier), component);
    let (status, reason) = match returned {
        Ok(Outcome::Passed) => (StepStatus::Passed, None),
        Ok(Outcome::Failed(reason)) => (StepStatus::Failed, Some(reason)),
        Ok(Outcome::Skipped(reason)) => (StepStatus::Skipped, Some(reason)),
        Err(error) => match host.last_log.filter(|_| error.to_string().starts_with("it crashed")) {
            Some(last) => (StepStatus::Error, Some(format!("{error}; it last said: {last}"))),
            None => (StepStatus::Error, Some(format!("{error:#}"))),
        },
    };
    let mut gathered = host.gathered;
    run.write_artifacts(std::mem::take(&mut gathered.artifacts))?;
    if status != StepStatus::Passed {
        // Nothing is delivered, so nothing was closed.
        gathered.settlements.retain(|settlement| settlement.state != State::Fixed);
        (gathered.edits, gathered.deliveries) = Default::default();
    }
    if status == StepStatus::Error {
        // What a step half reported may be a flood, and is no verdict.
        gathered = Gathered::default();
    }
    if step.grant.is_empty() {
        gathered.settlements.extend(tip::closed_since(&run, &step.id, &gathered.findings)?);
    }
    mask(&run, &mut gathered)?;
    let reason = reason.map(|reason| run.mask(&reason)).transpose()?;
    Ok(StepOutcome { gathered, ..StepOutcome::new(&step.id, status, reason) })
}

fn with_fix_loop(run: &Run, mut host: Host, component: &StepPre<Guest>) -> (Host, Result<Outcome>) {
    let (mut rounds_left, mut fixed_for_it) = (host.step.fix_rounds, false);
    loop {
        let returned;
        (host, returned) = run.sandbox.run(component, host);
        let Ok(outcome) = &returned else { return (host, returned) };
        let (asked, standard) = (host.fix_request.take(), standard_request(&host, outcome));
        if fixed_for_it && standard.is_none() && host.gathered.deliveries.is_empty() {
            let message = format!("fix: satisfy the {} check", host.step.id);
            host.gathered.deliveries.push(Delivery { message, files: host.gathered.edits.clone() });
        }
        fixed_for_it = asked.is_none();
        let Some(request) = asked.or(standard).filter(|_| rounds_left > 0) else { return (host, returned) };
        let stopped = match host.ask(&request) {
            Ok(Ok(reply)) if reply.edited.is_empty() => "the agent changed nothing".into(),
            Ok(Err(AgentError::Unavailable(reason) | AgentError::Failed(reason))) => reason,
            Err(error) => return (host, Err(error)),
            Ok(Ok(_)) => {
                rounds_left -= 1;
                host.start_over();
                continue;
            }
        };
        let logged = host.log(&format!("the fix loop ended early: {stopped}"));
        return (host, logged.and(returned));
    }
}

/// What the agent is told when a step fails or blocks, and has not said what to tell it.
fn standard_request(host: &Host, outcome: &Outcome) -> Option<Prompt> {
    let failure = if let Outcome::Failed(reason) = outcome { Some(reason) } else { None };
    let open = host.gathered.findings.iter().filter(|found| outcome::blocks(found) && !found.finding.needs_person);
    let findings: Vec<_> = open.map(|found| &found.finding).collect();
    (host.step.fix_rounds > 0 && (failure.is_some() || !findings.is_empty())).then(|| Prompt {
        role: "fix".into(),
        name: "fix".into(),
        template: FIX_TEMPLATE.into(),
        values: serde_json::json!({"step": host.step.id, "failure": failure, "findings": findings}).to_string(),
        diff_paths: findings.iter().map(|finding| finding.path.clone()).collect(),
        scope: Vec::new(),
    })
}

fn mask(run: &Run, gathered: &mut Gathered) -> Result<()> {
    let findings = gathered.findings.iter_mut().map(|found| &mut found.finding);
    let texts = findings.flat_map(|it| it.evidence.iter_mut().chain([&mut it.message, &mut it.advice, &mut it.key]));
    let settled = gathered.settlements.iter_mut().flat_map(|settlement| &mut settlement.evidence);
    for text in texts.chain(settled).chain(gathered.classified.iter_mut().map(|file| &mut file.reason)) {
        *text = run.mask(text)?;
    }
    Ok(())
}
