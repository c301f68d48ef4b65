//! What people have decided about findings.

use std::sync::Arc;

use anyhow::Result;

use super::Run;
use super::outcome::StepOutcome;
use crate::wit::report::{RecordedFinding, State};

/// `scope` is a run's id, or a plan's line of work for a decision that later runs keep to.
fn key(scope: &str, finding: &str) -> String {
    format!("waived/{scope}/{finding}")
}

pub fn waive(run: &Run, findings: &[RecordedFinding], scope: &str, why: &str) -> Result<()> {
    findings.iter().try_for_each(|found| run.store()?.remember(&key(scope, &found.id), why))
}

pub fn waiver(run: &Run, finding: &str) -> Result<Option<String>> {
    let store = run.store()?;
    Ok(store.recall(&key(&run.id, finding))?.or(store.recall(&key(&run.line_of_work(), finding))?))
}

/// The outcome with its approved findings waived, if it has any that are still open.
pub fn applied(run: &Run, outcome: &StepOutcome) -> Result<Option<Arc<StepOutcome>>> {
    let (mut changed, mut any) = (outcome.clone(), false);
    for found in changed.gathered.findings.iter_mut().filter(|found| found.state == State::Open) {
        if let Some(why) = waiver(run, &found.id)? {
            found.finding.evidence.push(why);
            (found.state, any) = (State::Waived, true);
        }
    }
    Ok(any.then(|| Arc::new(changed)))
}
