//! Runs the commit's tests with probes in its code, without letting the probes decide any result.

use std::collections::BTreeSet;

use tidegate_analysis::change::Change;
use tidegate_analysis::roles::Role;
use tidegate_sdk::repo::Tree;
use tidegate_sdk::report;
use tidegate_text::words;

use crate::probes::Probes;
use crate::{Case, Results, Revision, Tester, blame};

pub struct ProbedRun {
    pub results: Results,
    /// Some file's results are from a run without the probes.
    pub has_partial_hits: bool,
    /// Of the files that failed, run once more without the probes, if that was done.
    pub repeated: Option<Results>,
}

impl Probes {
    pub fn run(&self, tester: &mut Tester, files: &[String]) -> ProbedRun {
        let probed = Revision { has_harmless_edits: true, ..Revision::edited(Tree::Head, self.edits.clone()) };
        let mut results = tester.run(files, &probed);
        let mut failures = failures_in(&results);
        if self.edits.is_empty() || failures.is_empty() {
            return ProbedRun { results, has_partial_hits: false, repeated: None };
        }

        let failing_files = words::distinct(failures.iter().map(|case| case.file.clone()));
        blame::start_on_parent(tester, &failing_files);
        let plain = tester.run(&failing_files, &Revision::of(Tree::Head));
        failures.retain(|case| !plain.fails(case));
        // A failure that does not come back with the probes was flaky, and is left to be found so.
        let again = tester.run(&words::distinct(failures.iter().map(|case| case.file.clone())), &probed);
        let has_partial_hits = failures.iter().any(|case| again.fails(case));
        if has_partial_hits {
            report::log("a test fails only with probes in the code, so its result is that without them");
            results.forget(&failing_files);
            results.merge(plain);
            return ProbedRun { results, has_partial_hits, repeated: None };
        }
        ProbedRun { results, has_partial_hits, repeated: Some(plain) }
    }

    /// The test files that the change can have acted on: those that it edited, and those that ran a changed function.
    /// None unless all else that changed is in functions that had probes.
    pub fn tests_reached(&self, change: &Change, results: &Results) -> Option<BTreeSet<String>> {
        let mut reached = BTreeSet::new();
        for file in change.files.iter().filter(|file| file.role != Role::Doc) {
            if results.has_cases_in(file.path()) {
                reached.insert(file.path().to_string());
            }
            if file.role == Role::Test && reached.contains(file.path()) {
                continue;
            }
            let probed = self.of(file.path())?;
            if !probed.was_loaded(results) || file.changes_outside_functions() {
                return None;
            }
            for hit in probed.hits(results) {
                let files = hit.files(results);
                if files.is_empty() {
                    return None;
                }
                reached.extend(files.into_iter().cloned());
            }
        }
        Some(reached)
    }
}

fn failures_in(results: &Results) -> Vec<Case> {
    let mut cases: Vec<Case> = results.failures().map(|failed| failed.case.clone()).collect();
    let started = results.crashes.iter().filter(|crash| !crash.is_in_setup);
    let troubled = results.broken.keys().chain(started.flat_map(|crash| &crash.files));
    cases.extend(troubled.map(|file| Case::whole_file(file)));
    cases
}
