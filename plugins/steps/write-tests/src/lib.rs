//! Has the agent write the tests that are stale or missing. A later step decides what is kept.

mod brief;

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_analysis::kinds::{E2E_GAP, INTEGRATION_GAP, REGRESSION_GAP, STALE_TEST, UNIT_GAP, WEAK_TEST};
use tidegate_analysis::{fixes, prompts, roles};
use tidegate_outputs::{FAILURES, Failure, Fault, TESTS_CANNOT_RUN, TESTS_TRIED};
use tidegate_runners::Suites;
use tidegate_sdk::agent::{self, AgentError};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, Priority, RecordedFinding, State};
use tidegate_sdk::{Outcome, Result, Step};

/// More than this in one prompt and agents skimp on some.
const GAPS_PER_PROMPT: usize = 8;
const NO_RUNNER: &str = "no known command would run the test; set `commands.test`";

struct WriteTests;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// Write browser tests, in place of unit and integration tests.
    #[serde(default)]
    end_to_end: bool,
}

impl Step for WriteTests {
    type Settings = Settings;

    const GRANT: &str = r#"{ agent = true, write = ["**/*.test.*", "**/test/**"] }"#;

    fn run(settings: Settings) -> Result<Outcome> {
        if settings.end_to_end && !repo::files(Tree::Head, &[]).iter().any(|path| roles::is_end_to_end(path)) {
            return Ok(Outcome::Skipped("no e2e folder".into()));
        }
        let kinds: &[&str] = if settings.end_to_end {
            &[E2E_GAP]
        } else {
            &[STALE_TEST, REGRESSION_GAP, INTEGRATION_GAP, UNIT_GAP, WEAK_TEST]
        };
        let mut gaps = report::open_findings(kinds);
        gaps.retain(|gap| gap.finding.priority != Priority::Low);
        if gaps.is_empty() {
            return Ok(Outcome::Skipped("no test is missing".into()));
        }
        // An agent is asked only when its work could be checked.
        if TESTS_CANNOT_RUN.last()?.is_some() {
            let reason = "the project's tests cannot be run, so a new one could not be proven";
            leave_open(&gaps, reason);
            return Ok(Outcome::Skipped(reason.into()));
        }
        let mut suites = Suites::new(Tree::Head);
        let has_runner = |gap: &RecordedFinding| {
            let Some(path) = &gap.finding.suggested_path else { return false };
            // A unit test runner may claim a Cypress file, and could not run it.
            brief::runner_of(&mut suites, path).is_some_and(|runner| runner.drives_browser || !settings.end_to_end)
        };
        let (runnable, unrunnable): (Vec<_>, Vec<_>) = gaps.into_iter().partition(has_runner);
        leave_open(&unrunnable, NO_RUNNER);
        write(&runnable)
    }
}

fn leave_open(gaps: &[RecordedFinding], reason: &str) {
    for gap in gaps {
        report::settle(&gap.id, State::Open, &[format!("Not written: {reason}.")]);
    }
}

/// Applies the fixes that findings offer, and asks the agent for the rest: stale tests first, then missing ones.
fn write(gaps: &[RecordedFinding]) -> Result<Outcome> {
    let mut tried = fixes::apply(gaps, roles::is_test_side);
    let unfixed = gaps.iter().filter(|gap| !tried.contains(&gap.id));
    let (stale, missing): (Vec<_>, Vec<_>) = unfixed.partition(|gap| gap.finding.kind == STALE_TEST);
    let mut failures = Vec::new();
    let mut why_no_agent = None;
    for batch in stale.chunks(GAPS_PER_PROMPT).chain(missing.chunks(GAPS_PER_PROMPT)) {
        let answer = match agent::unavailable() {
            Some(reason) => Err(AgentError::Unavailable(reason)),
            None => agent::ask(&brief::prompt(batch)?),
        };
        match answer {
            Ok(reply) => {
                tried.extend(batch.iter().map(|gap| gap.id.clone()));
                failures.extend(Failure::out_of_scope(&reply.refused));
                if let Some(doubt) = prompts::doubt_in(&reply, &batch[0].finding) {
                    doubt.report();
                } else if reply.edited.is_empty() {
                    failures.push(Failure::new(
                        Fault::WroteNothing,
                        &batch[0].finding.path,
                        "The agent wrote no test.",
                    ));
                }
            }
            Err(AgentError::Unavailable(reason)) => why_no_agent = Some(reason),
            Err(AgentError::Failed(reason)) => return Err(reason.into()),
        }
    }
    FAILURES.give(&failures)?;
    TESTS_TRIED.give(&tried)?;
    if tried.is_empty() {
        return Ok(Outcome::Skipped(why_no_agent.unwrap_or_else(|| NO_RUNNER.into())));
    }
    Ok(Outcome::Passed)
}

tidegate_sdk::export_step!(WriteTests);
