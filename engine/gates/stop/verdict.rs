//! What a run of the checkers means for the agent, in the words that it is told.

use crate::model::finding::{Priority, RecordedFinding, State};
use crate::model::outcome::StepStatus;
use crate::model::state::{RunState, StepRow};
use crate::util::text::counted;

/// Further findings that do not block are only counted.
const MAX_NOTES: usize = 5;

#[derive(Default)]
pub struct Verdict {
    pub errors: Vec<String>,
    /// What does not block, and is no pass either.
    pub notes: Vec<String>,
}

impl Verdict {
    /// `is_changed` says whether the session changed a file. Errors in such files come first.
    pub fn of(state: &RunState, is_changed: impl Fn(&str) -> bool) -> Self {
        let mut timed_out = Vec::new();
        for StepRow { outcome, .. } in &state.steps {
            if outcome.timed_out {
                timed_out.push(outcome.id.as_str());
            }
        }
        let mut blocking = Vec::new();
        let mut others = Vec::new();
        for found in state.findings.iter().filter(|found| found.state == State::Open) {
            // Of a step that ran out of time, only errors at a known place are the agent's to repair.
            if found.finding.line.is_none() && timed_out.contains(&found.step.as_str()) {
                continue;
            }
            if found.blocks() {
                blocking.push(found);
            } else {
                others.push(found);
            }
        }
        blocking.sort_by_key(|found| !is_changed(&found.finding.path));

        let mut notes = unchecked_notes(state, &timed_out);
        notes.extend(finding_notes(&others, &state.run));
        Self { errors: errors(state, &blocking), notes }
    }

    pub fn is_clean(&self) -> bool {
        self.errors.is_empty() && self.notes.is_empty()
    }
}

fn errors(state: &RunState, blocking: &[&RecordedFinding]) -> Vec<String> {
    let mut errors = Vec::new();
    errors.extend(state.reason.clone());
    for StepRow { outcome, .. } in &state.steps {
        let is_unexplained = match outcome.status {
            StepStatus::Error => true,
            StepStatus::Failed => !blocking.iter().any(|found| found.step == outcome.id),
            _ => false,
        };
        if is_unexplained && !outcome.timed_out {
            errors.push(format!("{}: {}", outcome.id, outcome.reason.as_deref().unwrap_or_default()));
        }
    }
    errors.extend(blocking.iter().map(|found| describe(found)));
    errors
}

fn unchecked_notes(state: &RunState, timed_out: &[&str]) -> Vec<String> {
    let mut notes = Vec::new();
    if !timed_out.is_empty() {
        notes.push(format!("Unchecked, for lack of time: {}.", timed_out.join(", ")));
    }
    for StepRow { outcome, .. } in state.steps.iter().filter(|step| !step.outcome.timed_out) {
        for reason in &outcome.gathered.unchecked {
            notes.push(format!("Unchecked by {}: {:.600}", outcome.id, reason.replace('\n', " ")));
        }
    }
    notes
}

/// For the findings that do not block.
fn finding_notes(findings: &[&RecordedFinding], run_id: &str) -> Vec<String> {
    let (warnings, minor): (Vec<&RecordedFinding>, Vec<&RecordedFinding>) =
        findings.iter().partition(|found| found.finding.priority != Priority::Low);
    let mut notes = Vec::new();
    for found in warnings.iter().take(MAX_NOTES) {
        notes.push(format!("{} in {}: {}", found.finding.kind, place(found), found.finding.message));
    }
    let rest: Vec<_> = warnings.iter().skip(MAX_NOTES).chain(&minor).collect();
    if let Some(first) = rest.first() {
        let count = counted(rest.len(), "finding");
        let example = format!("{} in {}", first.finding.kind, place(first));
        notes.push(format!("Not blocking: {count}, such as {example}; see `tidegate report {run_id}`."));
    }
    notes
}

fn place(RecordedFinding { finding, .. }: &RecordedFinding) -> String {
    let root = if finding.path.is_empty() { "." } else { "" };
    format!("{root}{}", finding.place())
}

fn describe(found: &RecordedFinding) -> String {
    let mut text = format!("{}: {}", place(found), found.finding.sentences());
    for line in found.finding.evidence.iter().flat_map(|evidence| evidence.lines()) {
        text += &format!("\n    {line}");
    }
    text
}
