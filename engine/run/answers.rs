//! The findings that people have approved.

use super::journal::Journal;
use super::plan::Plan;
use crate::model::error::Result;
use crate::model::finding::{RecordedFinding, State};
use crate::model::outcome::StepOutcome;
use crate::store::Store;

/// What decisions and passes are remembered for: a pushed branch, or else this run alone.
pub fn memory_scope(plan: &Plan, run_id: &str) -> String {
    match plan.request.push() {
        Some(push) => push.memory_scope(),
        None => run_id.into(),
    }
}

fn key(scope: &str, finding: &str) -> String {
    format!("waived/{scope}/{finding}")
}

/// `scope` is a run's id, or its memory scope for a decision that later runs keep to.
pub fn approve(store: &Store, findings: &[RecordedFinding], scope: &str, why: &str) -> Result<()> {
    for found in findings {
        store.remember(&key(scope, &found.id), why)?;
    }
    Ok(())
}

/// Why a finding was approved, if it was.
pub(super) fn approval(plan: &Plan, journal: &Journal, finding: &str) -> Result<Option<String>> {
    let store = journal.store()?;
    if let Some(why) = store.recall(&key(&journal.id, finding))? {
        return Ok(Some(why));
    }
    store.recall(&key(&memory_scope(plan, &journal.id), finding))
}

/// The outcome with its approved findings waived. None if no open finding of its is approved.
pub(super) fn applied(plan: &Plan, journal: &Journal, outcome: &StepOutcome) -> Result<Option<StepOutcome>> {
    let mut answered = outcome.clone();
    let mut is_changed = false;
    for found in answered.gathered.findings.iter_mut().filter(|found| found.is_open()) {
        if let Some(why) = approval(plan, journal, &found.id)? {
            found.finding.evidence.push(why);
            found.state = State::Waived;
            is_changed = true;
        }
    }
    Ok(if is_changed { Some(answered) } else { None })
}
