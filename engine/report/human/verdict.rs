//! The report's first lines: the status, the run in a few figures, and how far it has come.

use anstyle::Style;

use super::layout::{Section, indented};
use crate::model::finding::State;
use crate::model::outcome::StepStatus;
use crate::model::state::{Activity, RunState, Status};
use crate::report::terminal::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, YELLOW, duration, paint};
use crate::util::text::counted;

pub fn section(state: &RunState) -> Section {
    let mut lines = vec![verdict(state)];
    if let Some(reason) = &state.reason {
        lines.extend(indented("  ", PLAIN, reason));
    }
    if let Some(milestone) = state.milestone() {
        let place = match (milestone.link, &state.published) {
            (Some(link), _) => link,
            (None, Some(commit)) if milestone.name == "pushed" => format!("{commit:.7}"),
            (None, _) => String::new(),
        };
        lines.push(format!("  {} {}", paint(BOLD, milestone.name), paint(CYAN, place)));
    }
    if state.activity == Activity::Stalled {
        lines.push(paint(YELLOW, format!("  stalled: no sign of life for {}", duration(state.silent_ms))));
    } else if state.activity == Activity::Watching {
        lines.push(paint(DIM, "  The pull request is watched in the background. Merging it is up to you."));
    }
    lines
}

pub fn status_style(status: Status) -> Style {
    match status {
        Status::Clean => GREEN,
        Status::Incomplete | Status::Parked | Status::Running => YELLOW,
        Status::NeedsAttention | Status::Error | Status::Aborted => RED,
    }
}

pub fn verdict(state: &RunState) -> String {
    let status = paint(status_style(state.status), state.status.name());
    format!("{status}  {}  {}", paint(BOLD, state.title()), paint(DIM, format!("({})", tallies(state).join(", "))))
}

pub fn plain_verdict(state: &RunState) -> String {
    anstream::adapter::strip_str(&verdict(state)).to_string()
}

/// The run in a few figures.
pub fn tallies(state: &RunState) -> Vec<String> {
    let mut notes = finding_counts(state);
    if notes.is_empty() && state.status == Status::Clean {
        notes.push(what_passed(state));
    }
    let unchecked = count_steps(state, StepStatus::Unchecked);
    if unchecked > 0 {
        notes.push(format!("{} unchecked", counted(unchecked, "step")));
    }
    if let Some(tests) = state.tests() {
        notes.push(tests.counts());
    }
    if let Some(confinement) = &state.confinement {
        notes.push(format!("sandbox: {}", confinement.method));
    }
    let not_analysed = state.changes.iter().filter(|file| file.not_analysed.is_some()).count();
    if not_analysed > 0 {
        notes.push(format!("{} not fully analysed", counted(not_analysed, "file")));
    }
    notes.push(if state.audit.is_some() { counted(state.steps.len(), "commit") } else { duration(state.ms) });
    notes
}

fn finding_counts(state: &RunState) -> Vec<String> {
    let count = |wanted: State| state.findings.iter().filter(|found| found.state == wanted && !found.is_hint()).count();
    let hints = state.findings.iter().filter(|found| found.is_open() && found.is_hint()).count();
    let blocking = state.findings.iter().filter(|found| found.blocks()).count();
    let mut notes = Vec::new();
    for (number, label) in [
        (blocking, "blocking"),
        (count(State::Open) - blocking, "to consider"),
        (count(State::Fixed), "fixed"),
        (count(State::Deferred), "deferred"),
        (count(State::Waived), "waived"),
    ] {
        if number > 0 {
            notes.push(format!("{number} {label}"));
        }
    }
    if hints > 0 {
        notes.push(format!("{} with --verbose", counted(hints, "hint")));
    }
    notes
}

/// For a clean run with no findings, which must not look the same as one that checked nothing.
fn what_passed(state: &RunState) -> String {
    let passed = count_steps(state, StepStatus::Passed);
    if !state.tasks.is_empty() {
        format!("{} done", counted(state.tasks.len(), "task"))
    } else if passed == 0 {
        "nothing checked".into()
    } else if state.audit.is_some() {
        "no gaps".into()
    } else if state.works_on_a_branch() {
        format!("{} changed", counted(state.changes.len(), "file"))
    } else if state.changes.is_empty() {
        format!("{} passed, {} skipped", counted(passed, "step"), count_steps(state, StepStatus::Skipped))
    } else {
        format!("{}, no gaps", counted(state.changes.len(), "file"))
    }
}

fn count_steps(state: &RunState, status: StepStatus) -> usize {
    state.steps.iter().filter(|step| step.outcome.status == status).count()
}
