//! The one thing that a run leaves for its reader to do.

use crate::model::finding::{Finding, RecordedFinding};
use crate::model::state::{RunState, Status};

/// None where nothing is left.
pub fn of(state: &RunState) -> Option<String> {
    let run = &state.run;
    if state.audit.is_some() {
        let kind = &most_urgent(state)?.finding.kind;
        return Some(format!(
            "see what a kind means, as with `tidegate explain {kind}`, and waive any that you never act on"
        ));
    }
    Some(match state.status {
        Status::Running => format!("tidegate status {run} --wait"),
        Status::Parked => format!("tidegate respond {run} approve|fix|skip [--instructions TEXT]"),
        Status::Aborted => format!("tidegate resume {run}"),
        Status::Error | Status::Incomplete if state.works_on_a_branch() => {
            format!("put right what is named above, then `tidegate resume {run}`")
        }
        Status::Error => "put right the error above, and run it again; `tidegate doctor` tests the set-up".into(),
        Status::Clean | Status::NeedsAttention | Status::Incomplete => return after_a_verdict(state),
    })
}

fn after_a_verdict(state: &RunState) -> Option<String> {
    let has_passed = state.status == Status::Clean;
    if state.branch().is_some() && (has_passed || !state.works_on_a_branch()) {
        return Some(format!("tidegate apply {}", state.run));
    }
    if state.status == Status::Incomplete {
        return Some("put right what is unchecked above, and run it again".into());
    }
    if has_passed && let Some(link) = state.milestone().and_then(|milestone| milestone.link) {
        return Some(format!("review and merge {link}"));
    }
    match most_urgent(state).map(|found| &found.finding) {
        Some(finding) if finding.advice.is_empty() => Some(format!("mend the {} at {}", finding.kind, finding.place())),
        Some(finding) => match command_that_writes(state, finding) {
            Some(command) => Some(format!("{} To have an agent do it: {command}", finding.advice)),
            None => Some(finding.advice.clone()),
        },
        None if has_passed => None,
        None => Some("mend what failed above, and run it again".into()),
    }
}

/// `check` and `prove` only report a gap. The post-commit gate closes one, once it is committed.
fn command_that_writes(state: &RunState, finding: &Finding) -> Option<String> {
    if !matches!(state.pipeline(), "check" | "prove") || finding.suggested_path.is_none() {
        return None;
    }
    let head = state.head()?;
    let range = state.base().map_or(format!("{head:.7}"), |base| format!("{base:.7}..{head:.7}"));
    Some(format!("tidegate run post-commit {range}"))
}

pub fn most_urgent(state: &RunState) -> Option<&RecordedFinding> {
    state.findings.iter().find(|found| found.is_open() && !found.is_hint())
}
