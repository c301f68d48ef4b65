//! The report as JUnit XML: a case for each step and for each finding. What blocks is a failure.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::model::finding::{RecordedFinding, State};
use crate::model::outcome::StepStatus;
use crate::model::outputs::TestSummary;
use crate::model::state::{RunState, Status, StepRow};
use crate::util::text::printable_lines;

pub fn render(state: &RunState) -> String {
    let mut findings = TestSuite::new("findings");
    findings.add_test_cases(state.findings.iter().map(finding));
    let mut whole = quick_junit::Report::new(text(&format!("tidegate {}", state.pipeline())));
    whole.set_time(Duration::from_millis(state.ms)).add_test_suites([suite_of_steps(state), findings]);
    whole.to_string().expect("writing to a string does not fail") + "\n"
}

fn suite_of_steps(state: &RunState) -> TestSuite {
    let mut steps = TestSuite::new("steps");
    steps.add_test_cases(state.steps.iter().map(|row| step(state, row)));
    // A run that gave no verdict must not look like a pass, even if each step that it reached passed.
    if !matches!(state.status, Status::Clean | Status::NeedsAttention | Status::Incomplete) {
        let status = TestCaseStatus::non_success(NonSuccessKind::Error);
        let reason = state.reason.as_deref().unwrap_or(state.status.name());
        steps.add_test_case(case(state.pipeline(), "run", status, reason, ""));
    }
    let mut notes: Vec<String> = state.tests().iter().map(TestSummary::counts).collect();
    notes.extend(state.caveats().iter().map(|caveat| format!("{}:\n{}", caveat.title, caveat.items.join("\n"))));
    if !notes.is_empty() {
        steps.set_system_out(text(&notes.join("\n")));
    }
    steps
}

fn step(state: &RunState, StepRow { planned, outcome, .. }: &StepRow) -> TestCase {
    let status = match outcome.status {
        StepStatus::Passed => TestCaseStatus::success(),
        StepStatus::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        StepStatus::Error | StepStatus::Unchecked => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::skipped(),
    };
    let mut case = case(state.pipeline(), &planned.id, status, outcome.reason.as_deref().unwrap_or_default(), "");
    case.set_time(Duration::from_millis(outcome.ms));
    case
}

fn finding(found: &RecordedFinding) -> TestCase {
    let finding = &found.finding;
    let evidence = finding.evidence.join("\n");
    let status = if found.blocks() {
        TestCaseStatus::non_success(NonSuccessKind::Failure)
    } else if found.state == State::Fixed {
        TestCaseStatus::success()
    } else {
        TestCaseStatus::skipped()
    };
    let name = format!("{} {} [{}]", finding.path, finding.symbol.as_deref().unwrap_or_default(), found.id);
    case(&finding.kind, name.trim(), status, &finding.sentences(), &format!("{}\n{evidence}", finding.place()))
}

fn case(class: &str, name: &str, mut status: TestCaseStatus, message: &str, details: &str) -> TestCase {
    status.set_message(text(message)).set_description(text(details.trim()));
    let mut case = TestCase::new(text(name), status);
    case.set_classname(text(class));
    case
}

/// XML cannot hold U+FFFE and U+FFFF, even escaped.
fn text(text: &str) -> String {
    printable_lines(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
