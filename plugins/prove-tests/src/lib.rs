//! Runs the tests that a change affects, and keeps a written test only if it is proven.

mod baseline;
mod conclude;
mod mutants;
mod proof;
mod record;
mod trial;
mod vet;
mod written;

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_analysis::change::Change;
use tidegate_analysis::failures;
use tidegate_analysis::kinds::TEST_GAPS;
use tidegate_runners::{Suite, affected};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, State};
use tidegate_sdk::{Outcome, Result, Step};

use baseline::Baseline;
use trial::Trial;

struct ProveTests;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// The artifact to record the results in.
    artifact: Option<String>,
    /// Run nothing unless a test was written, since a later step runs them all.
    #[serde(default)]
    only_written: bool,
}

impl Step for ProveTests {
    type Settings = Settings;

    const GRANT: &str =
        r#"{ agent = true, write = ["**/*.test.*"], write_changed = true, run = [["npm"], ["sh", "-c"]] }"#;

    fn run(settings: Settings) -> Result<Outcome> {
        let record = |text: &str| {
            settings.artifact.iter().for_each(|name| report::artifact(name, &format!("# Test results\n\n{text}")))
        };
        let (change, edits) = (Change::load()?, repo::compare(Tree::Head, Tree::Draft));
        let (affected, unowned): (Vec<String>, Vec<String>) =
            affected::tests(&change).into_iter().partition(|test| Suite::of(test).is_some());
        let mut affected: Vec<String> = affected.into_iter().filter(|test| !trial::is_browser_test(test)).collect();
        if (affected.is_empty() || settings.only_written) && edits.is_empty() {
            for id in report::outputs::<Vec<String>>("tests-tried")?.concat() {
                report::settle(&id, State::Deferred, &["Not closed: the agent wrote no test.".into()]);
            }
            let reason = if settings.only_written {
                "no test was written"
            } else if unowned.is_empty() {
                "no test reaches the change"
            } else {
                "no known runner owns the affected tests; set `commands.test`"
            };
            record(&format!("No test was run: {reason}.\n"));
            return Ok(Outcome::Skipped(reason.into()));
        }
        let edited_tests = edits.iter().filter(|edit| written::holds_tests(&edit.path) && trial::can_run(&edit.path));
        affected.extend(edited_tests.map(|edit| edit.path.clone()).filter(|path| repo::exists(Tree::Head, path)));
        affected.sort();
        affected.dedup();

        let gaps = report::open_findings(&TEST_GAPS);
        let baseline = Baseline::measure(affected)?;
        let mut trial = Trial::new(&change, &gaps, &baseline, edits);
        trial.hold()?;
        conclude::settle_and_deliver(&trial)?;
        failures::hand_on(&trial.failures)?;
        record(&record::markdown(&trial));
        Ok(match baseline.results.counts() {
            [0, 0, _] if trial.kept().next().is_none() && baseline.results.broken.is_empty() => {
                Outcome::Skipped("no test ran, so nothing is shown to pass".into())
            }
            _ => Outcome::Passed,
        })
    }
}

tidegate_sdk::export_step!(ProveTests);
