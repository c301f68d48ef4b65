//! Has the agent write the tests that are stale or missing. A later step decides what is kept.

mod brief;

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_analysis::kinds::{E2E_GAP, INTEGRATION_GAP, REGRESSION_GAP, STALE_TEST, UNIT_GAP};
use tidegate_analysis::{fixes, roles};
use tidegate_outputs::{FAILURES, Failure, Fault, TESTS_CANNOT_RUN, TESTS_TRIED};
use tidegate_runners::Suites;
use tidegate_sdk::agent::{self, AgentError};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, Priority, RecordedFinding, State};
use tidegate_sdk::{Outcome, Result, Step};

/// More than this in one prompt and agents skimp on some.
const GAPS_PER_PROMPT: usize = 8;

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
        let kinds: &[&str] =
            if settings.end_to_end { &[E2E_GAP] } else { &[STALE_TEST, REGRESSION_GAP, INTEGRATION_GAP, UNIT_GAP] };
        let mut gaps = report::open_findings(kinds);
        gaps.retain(|gap| gap.finding.priority != Priority::Low);
        if gaps.is_empty() {
            return Ok(Outcome::Skipped("no test is missing".into()));
        }
        // Nobody is paid to write a test that could not be run.
        if TESTS_CANNOT_RUN.last()?.is_some() {
            let reason = "the project's tests cannot be run, so a new one could not be proven";
            gaps.iter().for_each(|gap| report::settle(&gap.id, State::Open, &[format!("Not written: {reason}.")]));
            return Ok(Outcome::Skipped(reason.into()));
        }
        let mut suites = Suites::new(Tree::Head);
        let has_runner = |gap: &RecordedFinding| {
            gap.finding.suggested_path.as_ref().is_some_and(|path| suites.runner_of(path).is_some())
        };
        let (runnable, unrunnable): (Vec<_>, Vec<_>) = gaps.into_iter().partition(has_runner);
        let no_runner = "no known command would run the test; set `commands.test`";
        unrunnable.iter().for_each(|gap| report::settle(&gap.id, State::Open, &[format!("Not written: {no_runner}.")]));

        let mended = fixes::apply(&runnable, roles::is_test_side);
        let (stale, missing): (Vec<_>, Vec<_>) =
            runnable.iter().filter(|gap| !mended.contains(&gap.id)).partition(|gap| gap.finding.kind == STALE_TEST);
        let (mut tried, mut failures) = (mended.clone(), Vec::new());
        let mut obstacle = runnable.is_empty().then(|| no_runner.to_string());
        for batch in stale.chunks(GAPS_PER_PROMPT).chain(missing.chunks(GAPS_PER_PROMPT)) {
            match write(batch, &mut failures)? {
                None => tried.extend(batch.iter().map(|gap| gap.id.clone())),
                Some(reason) => obstacle = Some(reason),
            }
        }
        FAILURES.give(&failures)?;
        TESTS_TRIED.give(&tried)?;
        Ok(obstacle.filter(|_| tried.is_empty()).map_or(Outcome::Passed, Outcome::Skipped))
    }
}

/// Gives the reason if no agent could be asked.
fn write(gaps: &[&RecordedFinding], failures: &mut Vec<Failure>) -> Result<Option<String>> {
    if let Some(reason) = agent::unavailable() {
        return Ok(Some(reason));
    }
    match agent::ask(&brief::prompt(gaps)?) {
        Ok(reply) => {
            failures.extend(Failure::out_of_scope(&reply.refused));
            failures.extend(
                reply
                    .edited
                    .is_empty()
                    .then(|| Failure::new(Fault::WroteNothing, &gaps[0].finding.path, "The agent wrote no test.")),
            );
            Ok(None)
        }
        Err(AgentError::Unavailable(reason)) => Ok(Some(reason)),
        Err(AgentError::Failed(reason)) => Err(reason.into()),
    }
}

tidegate_sdk::export_step!(WriteTests);
