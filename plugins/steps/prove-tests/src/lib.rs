//! Runs the tests that a change affects, learns what they show of it, and keeps a written test only if it is proven.
//!
//! `evidence/` judges the commit's own tests. `proof/` judges an agent's, and `conclude/` reports and delivers those.

mod conclude;
mod evidence;
mod formatting;
mod last_commit;
mod missing_names;
mod mutants;
mod proof;
mod reading;
mod record;
mod sample;
mod written;

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tidegate_analysis::change::Change;
use tidegate_analysis::kinds::TEST_GAPS;
use tidegate_outputs::{CHANGED_LINES, FAILURES, Output, TESTS_BROKEN, TESTS_CANNOT_RUN, TESTS_TRIED};
use tidegate_runners::baseline::Baseline;
use tidegate_runners::probes::Probes;
use tidegate_runners::{Plan, Results, Revision, Tester};
use tidegate_sdk::repo::{self, ChangedFile, Tree};
use tidegate_sdk::report::{self, Priority, State};
use tidegate_sdk::{Outcome, Result, Step, process};

use evidence::{Experiments, Limits};

use proof::Proof;

/// The output in which the run before the writing hands on its results.
const BASELINE: Output<Baseline> = tidegate_outputs::tests_baseline();

const UNCONFINED: &str = "No test can be proven, since nothing here can confine it.\n\
                          hint: to run written tests unconfined, set TIDEGATE_SANDBOX=off";

/// On the commit's own tests, minor mutants are tried to make up this many.
const FEWEST_MUTANTS: usize = 5;

struct ProveTests;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// The artifact to record the results in.
    artifact: Option<String>,
    /// Run nothing unless a test was written, since a later step runs them all.
    only_written: bool,
    /// Run the affected tests, and report what they show of the change. A later step reports how they ended.
    before_writing: bool,
    /// How many mutants to try on the commit's own tests, or on the written ones, at most.
    mutants: usize,
    /// No mutant is started once they have taken this long.
    mutant_seconds: u64,
    /// A linter or a type checker that takes longer leaves the tests unchecked.
    checker_seconds: u64,
    /// Only run one of the project's test files, to see that tests can run at all.
    sample: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            artifact: None,
            only_written: false,
            before_writing: false,
            mutants: 7,
            mutant_seconds: 60,
            checker_seconds: 300,
            sample: false,
        }
    }
}

impl Settings {
    fn limits(&self, fewest: usize) -> Limits {
        Limits { mutants: self.mutants, fewest, seconds: self.mutant_seconds }
    }

    fn tester(&self) -> Tester {
        let mut tester = Tester::default();
        tester.checker_timeout_ms = Some(self.checker_seconds.saturating_mul(1000));
        tester
    }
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
            return run_before_writing(&settings);
        }
        prove(&settings)
    }
}

fn prove(settings: &Settings) -> Result<Outcome> {
    let change = Change::load()?;
    let mut tester = settings.tester();
    let formatters = formatting::format_written_tests(&mut tester);
    let edits = repo::compare(Tree::Head, Tree::Draft);
    let is_left_to_later_step = settings.only_written && edits.is_empty();
    let mut baseline =
        if is_left_to_later_step { Baseline::default() } else { load_baseline(&mut tester, &change, &edits)? };

    let baseline_is_empty =
        baseline.results.cases.is_empty() && baseline.failing.is_empty() && baseline.unchecked.is_empty();
    if baseline_is_empty && edits.is_empty() {
        return skip(settings);
    }
    if settings.only_written {
        // The later step judges the commit that holds what was written.
        baseline.unchecked.clear();
    }

    let gaps = report::open_findings(&TEST_GAPS);
    let marks = CHANGED_LINES.last()?.unwrap_or_default();
    let proof = Proof::run(&change, &gaps, &baseline, marks, edits, tester);
    conclude::report_and_deliver(&proof, &formatters)?;
    evidence::delivered::report_survivors(&proof, &settings.limits(0));
    FAILURES.give(&proof.failures)?;
    baseline.report(proof.confirmed.as_ref().unwrap_or(&baseline.results), &proof.flaky)?;
    write_artifact(settings, &record::markdown(&proof));
    if baseline_is_empty && proof.kept().next().is_none() {
        return Ok(Outcome::Skipped("the project has no test, and none that was written is kept".into()));
    }
    Ok(Outcome::Passed)
}

fn skip(settings: &Settings) -> Result<Outcome> {
    for id in TESTS_TRIED.joined()? {
        report::settle(&id, State::Deferred, &["Not closed: the agent wrote no test.".into()]);
    }
    let reason =
        if settings.only_written { "no test was written" } else { "there is no test that the change could affect" };
    write_artifact(settings, &format!("No test was run: {reason}.\n"));
    Ok(Outcome::Skipped(reason.into()))
}

fn write_artifact(settings: &Settings, text: &str) {
    if let Some(name) = &settings.artifact {
        report::artifact(name, &format!("# Test results\n\n{text}"));
    }
}

fn run_before_writing(settings: &Settings) -> Result<Outcome> {
    let has_gap = report::open_findings(&TEST_GAPS).iter().any(|gap| gap.finding.priority != Priority::Low);
    let needs_agent = has_gap && report::param("agent").is_some();
    let change = Change::load()?;
    let subjects = evidence::subjects(&change);
    if subjects.is_empty() && !needs_agent {
        return Ok(Outcome::Skipped("no code changed what it does".into()));
    }

    let mut tester = settings.tester();
    tester.seen_on_parent = last_commit::results_of_parent();
    let probes = Rc::new(Probes::place(Tree::Head, subjects.iter().map(|file| &file.diff)));
    let baseline = Plan::new(&mut tester, &change).with_probes(probes.clone()).measure(&mut tester, &change);
    last_commit::remember(&baseline.results)?;
    if !baseline.can_run_tests() {
        TESTS_CANNOT_RUN.give(&baseline.unchecked.join("\n"))?;
    } else if needs_agent && report::param("sandbox").as_deref() == Some("none") {
        report::unchecked(UNCONFINED);
        TESTS_CANNOT_RUN.give(&UNCONFINED.into())?;
    } else if baseline.commit_broke_a_test() {
        TESTS_BROKEN.give(&baseline.broken_by_file().iter().map(|failures| failures[0].case.file.clone()).collect())?;
    } else {
        let experiments = Experiments {
            change: &change,
            right_code: Revision::of(Tree::Head),
            baseline: &baseline,
            tester: &mut tester,
            baseline_ms: process::spent_ms(),
            controls: Results::default(),
        };
        CHANGED_LINES.give(&evidence::gather(experiments, &probes, &settings.limits(FEWEST_MUTANTS)))?;
    }
    BASELINE.give(&baseline)?;
    Ok(Outcome::Passed)
}

/// How the affected tests do on the commit, along with any other test file that the agent edited.
fn load_baseline(tester: &mut Tester, change: &Change, edits: &[ChangedFile]) -> Result<Baseline> {
    let run = report::param("run");
    let head = repo::current_change().head;
    let remembered = baseline_of_earlier_round(&run, &head);
    let handed_on = BASELINE.last()?;
    let mut baseline = match remembered.or(handed_on) {
        Some(baseline) => baseline,
        None => Plan::new(tester, change).measure(tester, change),
    };
    tester.set_thorough(baseline.is_thorough);

    let mut other_tests = Vec::new();
    for ChangedFile { path, .. } in edits {
        if !baseline.files.contains(path)
            && repo::exists(Tree::Head, path)
            && written::holds_tests(path)
            && written::can_run(path)
        {
            other_tests.push(path.clone());
        }
    }
    if !other_tests.is_empty() {
        baseline.add(tester, other_tests);
    }

    let remembered = Remembered { run, head, baseline };
    if !edits.is_empty() || remembered.baseline.commit_broke_a_test() {
        report::remember(&serde_json::to_string(&remembered)?);
    }
    Ok(remembered.baseline)
}

fn baseline_of_earlier_round(run: &Option<String>, head: &Option<String>) -> Option<Baseline> {
    let remembered: Remembered = serde_json::from_str(&report::recall()?).ok()?;
    // Before a run is resumed the user may have repaired things, so its first round measures again.
    let is_later_round = report::param("round").is_some();
    if is_later_round && remembered.run == *run && remembered.head == *head { Some(remembered.baseline) } else { None }
}

tidegate_sdk::export_step!(ProveTests);
