//! Runs the tests that a change affects, and keeps a written test only if it is proven.

mod conclude;
mod mutants;
mod proof;
mod record;
mod sample;
mod trial;
mod vet;
mod written;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tidegate_analysis::change::Change;
use tidegate_analysis::kinds::TEST_GAPS;
use tidegate_outputs::{FAILURES, Output, TESTS_CANNOT_RUN, TESTS_TRIED};
use tidegate_runners::Tester;
use tidegate_runners::baseline::{Baseline, Plan};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, Priority, State};
use tidegate_sdk::{Outcome, Result, Step};

use trial::Trial;

/// The output in which the run before the writing hands on its results.
const BASELINE: Output<Baseline> = tidegate_outputs::tests_baseline();

struct ProveTests;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// The artifact to record the results in.
    artifact: Option<String>,
    /// Run nothing unless a test was written, since a later step runs them all.
    only_written: bool,
    /// Only run the affected tests, and only if an agent is about to write more, so that it is not paid in vain.
    before_writing: bool,
    /// Only run one of the project's test files, to see that tests can run at all.
    sample: bool,
}

/// Kept between rounds of the fix loop, in which the commit does not change.
#[derive(Serialize, Deserialize)]
struct Remembered {
    run: Option<String>,
    head: Option<String>,
    baseline: Baseline,
}

impl Step for ProveTests {
    type Settings = Settings;

    const GRANT: &str = r#"{ agent = true, write = ["**/*.test.*"], write_changed = true, run = [["sh", "-c"]] }"#;

    fn run(settings: Settings) -> Result<Outcome> {
        if settings.sample {
            return sample::run();
        }
        if settings.before_writing {
            return run_before_writing();
        }
        let record = |text: &str| {
            settings.artifact.iter().for_each(|name| report::artifact(name, &format!("# Test results\n\n{text}")))
        };
        let (change, edits) = (Change::load()?, repo::compare(Tree::Head, Tree::Draft));
        let mut tester = Tester::default();
        let is_left_to_later = settings.only_written && edits.is_empty();
        let mut baseline = if is_left_to_later { Baseline::default() } else { baseline(&mut tester, &change, &edits)? };
        let has_nothing_to_say =
            baseline.results.cases.is_empty() && baseline.failing.is_empty() && baseline.unchecked.is_empty();
        if has_nothing_to_say && edits.is_empty() {
            for id in TESTS_TRIED.joined()? {
                report::settle(&id, State::Deferred, &["Not closed: the agent wrote no test.".into()]);
            }
            let reason = if settings.only_written {
                "no test was written"
            } else {
                "there is no test that the change could affect"
            };
            record(&format!("No test was run: {reason}.\n"));
            return Ok(Outcome::Skipped(reason.into()));
        }
        if settings.only_written {
            // The later step judges the commit that holds what was written.
            baseline.unchecked.clear();
        }

        let gaps = report::open_findings(&TEST_GAPS);
        let mut trial = Trial::new(&change, &gaps, &baseline, edits, tester);
        trial.hold();
        conclude::settle_and_deliver(&trial)?;
        FAILURES.give(&trial.failures)?;
        baseline.report(trial.after.as_ref().unwrap_or(&baseline.results))?;
        record(&record::markdown(&trial));
        if has_nothing_to_say && trial.kept().next().is_none() {
            return Ok(Outcome::Skipped("the project has no test, and none that was written is kept".into()));
        }
        Ok(Outcome::Passed)
    }
}

fn run_before_writing() -> Result<Outcome> {
    let has_gap = report::open_findings(&TEST_GAPS).iter().any(|gap| gap.finding.priority != Priority::Low);
    if !has_gap || report::param("agent").is_none() {
        return Ok(Outcome::Skipped("no test is to be written".into()));
    }
    let (change, mut tester) = (Change::load()?, Tester::default());
    let baseline = Plan::new(&mut tester, &change).measure(&mut tester, &change);
    if !baseline.can_run_tests() {
        TESTS_CANNOT_RUN.give(&baseline.unchecked.join("\n"))?;
    }
    BASELINE.give(&baseline)?;
    Ok(Outcome::Passed)
}

/// How the affected tests stand on the commit, with any other test file that was edited.
fn baseline(tester: &mut Tester, change: &Change, edits: &[repo::ChangedFile]) -> Result<Baseline> {
    let (run, head) = (report::param("run"), repo::current_change().head);
    let remembered = report::recall().and_then(|json| serde_json::from_str::<Remembered>(&json).ok());
    // A resumed run may find things mended, so only a later round of the same attempt takes the earlier word.
    let is_later_round = report::param("round").is_some();
    let mut baseline = match (remembered, BASELINE.last()?) {
        (Some(kept), _) if is_later_round && (&kept.run, &kept.head) == (&run, &head) => kept.baseline,
        (_, Some(handed_on)) => handed_on,
        _ => Plan::new(tester, change).measure(tester, change),
    };
    tester.set_thorough(baseline.is_thorough);

    let mut others: Vec<String> = edits.iter().map(|edit| edit.path.clone()).collect();
    others.retain(|path| {
        !baseline.files.contains(path)
            && repo::exists(Tree::Head, path)
            && written::holds_tests(path)
            && trial::can_run(path)
    });
    if !others.is_empty() {
        baseline.add(tester, others);
    }
    let kept = Remembered { run, head, baseline };
    if !edits.is_empty() || kept.baseline.broken_by_commit().next().is_some() {
        report::remember(&serde_json::to_string(&kept)?);
    }
    Ok(kept.baseline)
}

tidegate_sdk::export_step!(ProveTests);
