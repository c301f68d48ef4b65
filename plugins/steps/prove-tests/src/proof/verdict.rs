//! The proof's verdict on one run of the tests. It runs and reads nothing itself.
//!
//! By now each written test has passed once, and either fails on wrong code or repairs a stale test. The last question
//! is whether the agent's edits, taken together, pass reliably and break nothing. To answer it the tests are run with
//! the edits in place, and [`judge`] compares that run with the *baseline*: the results before the agent's edits.
//!
//! 1. Three kinds of case must pass: those that passed in the baseline, the *witnesses* (the written cases that failed
//!    on wrong code), and any other that has a result and was not already failing. If one does not, edits are refused.
//! 2. An edit that can only be a repair must make a test pass that the commit broke.
//!
//! The edits are delivered once three runs in a row are [`Verdict::Clean`].

use tidegate_outputs::{Failure, Fault};
use tidegate_runners::baseline::Baseline;
use tidegate_runners::{Case, Results};
use tidegate_text::words;

/// A file that the agent edited, and that has not been refused so far.
pub struct KeptFile {
    pub path: String,
    /// It holds test cases.
    pub is_test_file: bool,
    /// The agent changed the product's own code in it.
    pub edits_product: bool,
    /// It was there before and holds no tests, like a fixture or a snapshot.
    pub edits_old_helper: bool,
}

/// One run of the tests, with all kept files in place.
pub struct TestRun<'a> {
    /// It is the first run on this set of kept files.
    pub is_first: bool,
    /// The test files that were run.
    pub files: &'a [String],
    pub results: &'a Results,
    /// The written cases that failed on wrong code.
    pub witnesses: &'a [Case],
    /// Cases of the baseline that may be absent, since the agent was allowed to rewrite them.
    pub replaced: &'a [Case],
}

pub enum Verdict {
    Clean,
    /// At least one file, each with its reason.
    Refused(Vec<Failure>),
}

/// The first run covers every affected test. The later ones repeat only what the agent wrote or had to repair, and
/// what may be flaky.
pub fn files_to_run(baseline: &Baseline, kept: &[KeptFile], flaky: &[Case], is_first: bool) -> Vec<String> {
    let mut files = Vec::new();
    for file in kept {
        if file.is_test_file {
            files.push(file.path.clone());
        }
    }
    for path in &baseline.files {
        if is_first || baseline.broken_by_commit().any(|failing| failing.case.file == *path) {
            files.push(path.clone());
        }
    }
    files.extend(flaky.iter().map(|case| case.file.clone()));
    words::distinct(files)
}

pub fn judge(baseline: &Baseline, kept: &[KeptFile], run: &TestRun) -> Verdict {
    let mut refusals: Vec<Failure> = Vec::new();
    for case in cases_that_must_pass(baseline, kept, run) {
        if passed_cleanly(baseline, run, case) {
            continue;
        }
        for file in files_to_blame(kept, case) {
            if !is_refused(&refusals, file) {
                refusals.push(refusal(baseline, run, case, file));
            }
        }
    }

    if !repairs_a_broken_test(baseline, run) {
        // One at a time, since the tests may pass without it.
        let useless = kept.iter().find(|file| !is_refused(&refusals, file) && can_only_be_a_repair(file, kept));
        if let Some(file) = useless {
            refusals.push(Failure::new(Fault::TestFails, &file.path, "The edit mends no broken test."));
        }
    }

    if refusals.is_empty() { Verdict::Clean } else { Verdict::Refused(refusals) }
}

fn cases_that_must_pass<'a>(baseline: &'a Baseline, kept: &[KeptFile], run: &TestRun<'a>) -> Vec<&'a Case> {
    let mut cases = Vec::new();
    for case in baseline.results.cases.keys() {
        let was_replaced = run.replaced.contains(case) && !run.results.cases.contains_key(case);
        if baseline.results.passed(case) && run.files.contains(&case.file) && !was_replaced {
            cases.push(case);
        }
    }
    cases.extend(run.witnesses);
    for failed in run.results.failures() {
        // A file that did not load before excuses its old cases, but none that the agent may have written.
        let is_written = is_in_kept_test_file(kept, failed.case) && !baseline.results.cases.contains_key(failed.case);
        if is_written || !was_already_failing(baseline, failed.case) {
            cases.push(failed.case);
        }
    }
    cases
}

fn was_already_failing(baseline: &Baseline, case: &Case) -> bool {
    let mut in_its_file = baseline.failing.iter().filter(|failing| failing.case.file == case.file);
    in_its_file.any(|failing| failing.case.name == case.name || failing.case.is_whole_file())
}

/// A pass does not count if the runner then crashed, unless it did so before the agent's edits too.
fn passed_cleanly(baseline: &Baseline, run: &TestRun, case: &Case) -> bool {
    let is_new_crash = || run.results.crash_of(&case.file).is_some() && baseline.results.crash_of(&case.file).is_none();
    run.results.passed(case) && !is_new_crash()
}

fn is_in_kept_test_file(kept: &[KeptFile], case: &Case) -> bool {
    kept.iter().any(|file| file.is_test_file && file.path == case.file)
}

/// The case's own file, if the agent edited that. Otherwise any edit may have broken it, so none is kept.
fn files_to_blame<'a>(kept: &'a [KeptFile], case: &Case) -> Vec<&'a KeptFile> {
    if is_in_kept_test_file(kept, case) {
        return kept.iter().filter(|file| file.path == case.file).collect();
    }
    kept.iter().collect()
}

fn is_refused(refusals: &[Failure], file: &KeptFile) -> bool {
    refusals.iter().any(|refusal| refusal.path == file.path)
}

fn refusal(baseline: &Baseline, run: &TestRun, case: &Case, file: &KeptFile) -> Failure {
    let said = run.results.failure(case).or(run.results.trouble(&case.file)).unwrap_or("It no longer runs.");
    let test = format!("The test \"{}\" in {}", case.name, case.file);
    if baseline.results.passed(case) {
        Failure::new(Fault::TestWeakened, &file.path, format!("{test} passed before, and does not now.\n{said}"))
    } else {
        Failure::new(Fault::TestIsFlaky, &file.path, format!("{test} does not pass every time.\n{said}"))
    }
}

fn repairs_a_broken_test(baseline: &Baseline, run: &TestRun) -> bool {
    for failing in baseline.broken_by_commit() {
        let file = &failing.case.file;
        // A file that was not run has no failures, which repairs nothing. Only the first run, which covers all the
        // affected tests, is held to that. The file may have run as part of a whole project, which later runs leave out.
        let was_run = run.files.contains(file) || run.results.has_cases_in(file);
        if (was_run || !run.is_first) && !failing.persists(run.results) {
            return true;
        }
    }
    false
}

/// An edited helper may also be there for a written test, if there is one.
fn can_only_be_a_repair(file: &KeptFile, kept: &[KeptFile]) -> bool {
    let has_written_test = kept.iter().any(|other| other.is_test_file);
    file.edits_product || (file.edits_old_helper && !has_written_test)
}

#[cfg(test)]
mod tests;
