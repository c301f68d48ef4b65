//! Fix loops: running a step again on edits that are meant to satisfy it.

use anyhow::Result;

use super::outcome::{self, Delivery, Gathered, Settlement};
use super::step::Attempts;
use crate::globs::Globs;
use crate::sandbox::host::Host;
use crate::wit::Outcome;
use crate::wit::agent::{AgentError, Prompt};
use crate::wit::report::State;

const TEMPLATE: &str = include_str!("../agent/fix.md");

/// For a step that says itself what to tell the agent, and what to deliver.
pub fn as_requested(attempts: &mut Attempts) -> Result<()> {
    let scope = Globs::new(&attempts.host().step.grant.write)?;
    for _ in 0..attempts.host().step.fix_rounds {
        let Some(request) = attempts.host().fix_request.take() else { break };
        if !agent_edits(attempts.host(), &request, &scope)? {
            break;
        }
        attempts.again()?;
    }
    Ok(())
}

/// For any step with a `fix` key: its findings' own fixes, then the agent. The step sees the edits as `head`.
pub fn standard(attempts: &mut Attempts) -> Result<()> {
    let step = attempts.host().step.clone();
    let (scope, first) = (Globs::new(&step.fix)?, (attempts.host().gathered.clone(), attempts.outcome.clone()));
    attempts.host().judges_draft = true;
    let mut applied = false;
    for found in first.0.findings.iter().filter(|found| found.state == State::Open) {
        applied |= attempts.host().apply_fixes(&scope, &found.finding.fixes)?;
    }
    if applied {
        attempts.again()?;
    }
    for _ in 0..step.fix_rounds {
        let outcome = attempts.outcome.clone();
        let Some(request) = request(attempts.host(), &outcome) else { break };
        if !agent_edits(attempts.host(), &request, &scope)? {
            break;
        }
        attempts.again()?;
    }

    // An edit that only stops the check from running has mended nothing.
    let passes = attempts.outcome == Outcome::Passed && attempts.host().gathered.unchecked.is_empty();
    let last = &mut attempts.host().gathered;
    let has = |gathered: &Gathered, id: &str| gathered.findings.iter().any(|found| found.id == id);
    let gone: Vec<_> = first.0.findings.iter().filter(|found| !has(last, &found.id)).cloned().collect();
    let brings_nothing_new = last.findings.iter().all(|found| has(&first.0, &found.id));
    if !(passes && brings_nothing_new && (!gone.is_empty() || first.1 != Outcome::Passed)) {
        (*last, attempts.outcome) = first;
        return Ok(());
    }
    let evidence = vec![format!("Step {} ran again on the delivered edit, and no longer reports it.", step.id)];
    last.settlements.extend(gone.iter().map(|found| Settlement {
        id: found.id.clone(),
        state: State::Fixed,
        evidence: evidence.clone(),
    }));
    last.findings.extend(gone);
    last.deliveries
        .push(Delivery { message: format!("fix: satisfy the {} check", step.id), files: last.edits.clone() });
    Ok(())
}

/// False where the loop must end, since the draft is as it was.
fn agent_edits(host: &mut Host, request: &Prompt, scope: &Globs) -> Result<bool> {
    let stopped = match host.ask(request, scope)? {
        Ok(reply) if reply.edited.is_empty() => "the agent changed nothing".into(),
        Ok(_) => return Ok(true),
        Err(AgentError::Unavailable(reason) | AgentError::Failed(reason)) => reason,
    };
    host.log(&format!("the fix loop ended early: {stopped}"));
    Ok(false)
}

/// None where nothing fails or blocks.
fn request(host: &Host, outcome: &Outcome) -> Option<Prompt> {
    let failure = if let Outcome::Failed(reason) = outcome { Some(reason) } else { None };
    let open = host.gathered.findings.iter().filter(|found| outcome::blocks(found) && !found.finding.needs_person);
    let findings: Vec<_> = open.map(|found| &found.finding).collect();
    (failure.is_some() || !findings.is_empty()).then(|| Prompt {
        role: "fix".into(),
        name: "fix".into(),
        template: TEMPLATE.into(),
        values: serde_json::json!({"step": host.step.id, "failure": failure, "findings": findings}).to_string(),
        diff_paths: findings.iter().map(|finding| finding.path.clone()).collect(),
        scope: Vec::new(),
    })
}
