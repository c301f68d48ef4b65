//! The report as JUnit XML: a case for each step and for each finding. What blocks is a failure.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::model::finding::{RecordedFinding, State};
use crate::model::outcome::StepStatus;
use crate::model::outputs::TestSummary;
use crate::model::state::{RunState, Status, StepRow};
use crate::util::text::printable_lines;

pub fn render(report: &RunState) -> String {
    let (mut steps, mut findings) = (TestSuite::new("steps"), TestSuite::new("findings"));
    steps.add_test_cases(report.steps.iter().map(|it| step(report, it)));
    if !matches!(report.status, Status::Clean | Status::NeedsAttention | Status::Incomplete) {
        let status = TestCaseStatus::non_success(NonSuccessKind::Error);
        steps.add_test_case(case(
            report.pipeline(),
            "run",
            status,
            report.reason.as_deref().unwrap_or(report.status.name()),
            "",
        ));
    }
    let mut notes: Vec<String> = report.tests().iter().map(TestSummary::counts).collect();
    notes.extend(report.caveats().iter().map(|caveat| format!("{}:\n{}", caveat.title, caveat.items.join("\n"))));
    if !notes.is_empty() {
        steps.set_system_out(text(&notes.join("\n")));
    }
    findings.add_test_cases(report.findings.iter().map(finding));
    let mut whole = quick_junit::Report::new(text(&format!("tidegate {}", report.pipeline())));
    whole.set_time(Duration::from_millis(report.ms)).add_test_suites([steps, findings]);
    whole.to_string().expect("writing to a string does not fail") + "\n"
}

fn step(report: &RunState, StepRow { planned, outcome, .. }: &StepRow) -> TestCase {
    let status = match outcome.status {
        StepStatus::Passed => TestCaseStatus::success(),
        StepStatus::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        StepStatus::Error | StepStatus::Unchecked => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::skipped(),
    };
    let mut case = case(report.pipeline(), &planned.id, status, outcome.reason.as_deref().unwrap_or_default(), "");
    case.set_time(Duration::from_millis(outcome.ms));
    case
}

fn finding(found: &RecordedFinding) -> TestCase {
    let (finding, evidence) = (&found.finding, found.finding.evidence.join("\n"));
    let status = match found.state {
        _ if found.blocks() => TestCaseStatus::non_success(NonSuccessKind::Failure),
        State::Fixed => TestCaseStatus::success(),
        _ => TestCaseStatus::skipped(),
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

/// XML cannot hold these two at all.
fn text(text: &str) -> String {
    printable_lines(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
