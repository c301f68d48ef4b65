//! A snapshot of each text format, all of one example run.

use std::sync::Arc;

use insta::assert_snapshot;
use serde_json::json;

use super::{Format, render};
use crate::model::agent::{AgentCall, Usage};
use crate::model::events::{DeliveredWork, Ending, Event, Planned, PlannedStep, Stamped};
use crate::model::finding::{ClassifiedFile, Finding, Priority, RecordedFinding, State};
use crate::model::outcome::{Settlement, StepOutcome, StepStatus};
use crate::model::outputs;
use crate::model::request::{Gate, Request};
use crate::model::state::RunState;

const STARTED_MS: u64 = 1_700_000_000_000;
const BRANCH: &str = "tidegate/post-commit-2222222";

/// A post-commit run that found two gaps, had a test written for one, and could not run the linter.
fn example() -> RunState {
    let at = |ms: u64, event| Stamped { at_ms: STARTED_MS + ms, event };
    let started = |step: &str| Event::StepStarted { step: step.into() };
    let finished = |outcome| Event::StepFinished(Arc::new(outcome));
    let events = [
        at(0, Event::Planned(planned())),
        at(10, started("gaps")),
        at(50, finished(gaps())),
        at(50, finished(StepOutcome::new("api", StepStatus::Skipped, Some("no route changed".into())))),
        at(50, started("lint")),
        at(60, finished(lint())),
        at(60, started("write")),
        at(9060, Event::AgentCalled(agent_call())),
        at(9060, finished(StepOutcome { ms: 9000, ..StepOutcome::new("write", StepStatus::Passed, None) })),
        at(9060, started("tests")),
        at(12_260, finished(tests())),
        at(12_300, Event::Delivered(delivered())),
        at(12_400, Event::Ended(Ending::Finished)),
    ];
    RunState::from_events("5eed1234", &events, false)
}

fn planned() -> Planned {
    let step = |id: &str, title: &str, needs: &[&str]| PlannedStep {
        id: id.into(),
        title: title.into(),
        needs: needs.iter().map(|need| need.to_string()).collect(),
        part_of: None,
    };
    Planned {
        pipeline: "post-commit".into(),
        request: Request { gate: Gate::PostCommit { background: false }, ..Request::default() },
        base: Some("1".repeat(40)),
        head: Some("2".repeat(40)),
        title: "2222222 Add discounts".into(),
        steps: vec![
            step("gaps", "Find gaps", &[]),
            step("api", "Check the API", &["gaps"]),
            step("lint", "Lint", &[]),
            PlannedStep { part_of: Some("tests".into()), ..step("write", "Write tests", &["gaps"]) },
            step("tests", "Run the tests", &["write"]),
        ],
        stall_after: None,
    }
}

fn gaps() -> StepOutcome {
    let mut outcome = StepOutcome { ms: 40, ..StepOutcome::new("gaps", StepStatus::Passed, None) };
    outcome.gathered.classified.push(ClassifiedFile {
        path: "src/cart.js".into(),
        old_path: None,
        change_type: "FEATURE".into(),
        confidence: 90,
        reason: "adds discount and refund".into(),
        not_analysed: None,
        symbols: [].into(),
    });
    let mut refund = untested("refund", 31);
    // It has characters that each format must escape.
    refund.finding.evidence.push("if (items[0] < limit && paid) {\n  return \"100%\";".into());
    outcome.gathered.findings = vec![untested("discount", 12), refund];
    outcome
}

fn untested(symbol: &str, line: u32) -> RecordedFinding {
    let finding = Finding {
        kind: "MISSING_TEST".into(),
        priority: Priority::High,
        confidence: 90,
        path: "src/cart.js".into(),
        line: Some(line),
        symbol: Some(symbol.into()),
        key: String::new(),
        suggested_path: Some("test/cart.test.js".into()),
        message: format!("No test calls `{symbol}`."),
        advice: "Add one to test/cart.test.js.".into(),
        evidence: Vec::new(),
        fixes: Vec::new(),
        needs_person: false,
    };
    RecordedFinding { id: format!("id-{symbol}"), step: "gaps".into(), state: State::Open, finding }
}

fn lint() -> StepOutcome {
    let reason = "the linter is not installed";
    let mut outcome = StepOutcome { ms: 10, ..StepOutcome::new("lint", StepStatus::Unchecked, Some(reason.into())) };
    outcome.gathered.unchecked.push(reason.into());
    outcome
}

fn agent_call() -> AgentCall {
    let usage = Usage { input_tokens: Some(1200), output_tokens: Some(300), cost_usd: Some(0.25) };
    AgentCall { step: "write".into(), role: "tests".into(), agent: "command".into(), ms: 9000, usage, error: None }
}

fn tests() -> StepOutcome {
    let mut outcome = StepOutcome { ms: 3200, ..StepOutcome::new("tests", StepStatus::Passed, None) };
    let summary = json!({"passed": 41, "failed": 0, "skipped": 2, "flaky": ["test/cart.test.js: totals"]});
    outcome.gathered.outputs.insert(outputs::TEST_SUMMARY.into(), summary.to_string());
    let evidence = vec!["The new test fails on the parent, and passes on the commit.".into()];
    outcome.gathered.settlements.push(Settlement { id: "id-discount".into(), state: State::Fixed, evidence });
    outcome
}

fn delivered() -> DeliveredWork {
    DeliveredWork {
        files: vec!["test/cart.test.js".into()],
        branch: Some(BRANCH.into()),
        worktree: Some("/projects/shop--post-commit-2222222".into()),
        publish: vec![format!("git push origin {BRANCH}")],
        ..DeliveredWork::default()
    }
}

fn rendered(format: Format) -> String {
    render(&example(), format, false, || None).unwrap()
}

fn without_colours(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

#[test]
fn human_report() {
    assert_snapshot!(without_colours(&rendered(Format::Human)));
}

#[test]
fn detailed_human_report() {
    let detailed = render(&example(), Format::Human, true, || None).unwrap();
    assert_snapshot!(without_colours(&detailed));
}

#[test]
fn json_report() {
    assert_snapshot!(rendered(Format::Json));
}

#[test]
fn markdown_report() {
    assert_snapshot!(rendered(Format::Markdown));
}

#[test]
fn sarif_report() {
    let version = format!("\"version\": \"{}\"", env!("CARGO_PKG_VERSION"));
    assert_snapshot!(rendered(Format::Sarif).replace(&version, "\"version\": \"[VERSION]\""));
}

#[test]
fn junit_report() {
    assert_snapshot!(rendered(Format::Junit));
}

#[test]
fn github_report() {
    assert_snapshot!(rendered(Format::Github));
}
