//! Runs what is kept, as it would be delivered, until it has passed often enough. `verdict.rs` judges each run.

use tidegate_runners::{Case, Results, Revision};
use tidegate_sdk::report;

use super::verdict::{self, TestRun, Verdict};
use super::{Proof, RUNS, screen};
use crate::reading::table_made_from;

/// Starts the first of the runs, which is the longest, on another core, and says whether it could. If a file is then
/// refused, it goes unused.
pub fn start_ahead(proof: &mut Proof) -> bool {
    if proof.kept().next().is_none() {
        return false;
    }
    let files = verdict::files_to_run(proof.baseline, &proof.kept_files(), &proof.flaky, true);
    let revision = as_delivered(proof);
    proof.tester.get_mut().run_ahead(&files, &revision)
}

fn as_delivered(proof: &Proof) -> Revision {
    Revision { has_harmless_edits: true, ..proof.revision(Vec::new()) }
}

/// `first_run` has the results of the written files, before anything was taken out of them.
///
/// A refusal changes the files under test, so the count starts again. So does an untouched case that fails for the
/// first time, which must then pass in every run. There are only so many files and cases, so this ends.
pub fn run_until_clean(proof: &mut Proof, first_run: &Results, mut shares_the_machine: bool) {
    let mut clean_runs = usize::from(was_clean_as_it_stands(proof, first_run));
    while clean_runs < RUNS && proof.kept().next().is_some() {
        report::log(&format!("confirming, run {} of {RUNS}", clean_runs + 1));
        let is_first = proof.confirmed.is_none();
        let kept = proof.kept_files();
        let files = verdict::files_to_run(proof.baseline, &kept, &proof.flaky, is_first);
        let revision = as_delivered(proof);
        let results = proof.tester.get_mut().run(&files, &revision);
        if std::mem::take(&mut shares_the_machine) && may_have_been_crowded_out(&results) {
            continue;
        }
        if note_first_failures(proof, untouched_failures(proof, &results)) {
            clean_runs = 0;
            proof.confirmed = None;
            continue;
        }
        let witnesses: Vec<Case> = proof.kept_witnesses().map(|witness| witness.case.clone()).collect();
        let replaced = replaced_cases(proof, &results);
        let run = TestRun { is_first, files: &files, results: &results, witnesses: &witnesses, replaced: &replaced };

        match verdict::judge(proof.baseline, &kept, &run) {
            Verdict::Clean => {
                clean_runs += 1;
                if is_first {
                    proof.confirmed = Some(results);
                }
            }
            Verdict::Refused(refusals) => {
                clean_runs = 0;
                proof.confirmed = None;
                // They may have failed because of what is now refused.
                proof.flaky.clear();
                for refusal in refusals {
                    proof.refuse_path(refusal);
                }
                screen::refuse_emptied(proof);
            }
        }
    }
}

/// Beside the checkers, a run can lack time or memory through no fault of its tests.
fn may_have_been_crowded_out(results: &Results) -> bool {
    !results.crashes.is_empty() || results.cases.keys().any(|case| results.has_timed_out(case))
}

/// Whether the first run was of just what is kept, and all of it passed.
fn was_clean_as_it_stands(proof: &Proof, first_run: &Results) -> bool {
    let covered_all = proof.failures.is_empty() && !proof.baseline.commit_broke_a_test();
    covered_all && first_run.any_passed() && !first_run.has_trouble() && first_run.failures().next().is_none()
}

/// The cases that passed in the baseline and fail now, though the agent did not edit them.
fn untouched_failures(proof: &Proof, results: &Results) -> Vec<Case> {
    let mut cases = Vec::new();
    for failed in results.failures() {
        let is_untouched = match proof.kept_file(&failed.case.file) {
            Some(file) => file.index_of(failed.case).is_some_and(|index| !file.fresh().contains(&index)),
            None => true,
        };
        if is_untouched && proof.baseline.results.passed(failed.case) {
            cases.push(failed.case.clone());
        }
    }
    cases
}

/// Takes these failures for flaky ones and says so, unless one of them has failed before.
fn note_first_failures(proof: &mut Proof, failed: Vec<Case>) -> bool {
    if failed.is_empty() || failed.iter().any(|case| proof.flaky.contains(case)) {
        return false;
    }
    proof.flaky.extend(failed);
    true
}

/// The old cases that a run lacks because their file had a stale case, or their table's rows have new numbers.
fn replaced_cases(proof: &Proof, results: &Results) -> Vec<Case> {
    let before = &proof.baseline.results;
    let mut replaced = Vec::new();
    for file in proof.kept() {
        for case in before.cases_in(file.path()) {
            let is_absent = !results.cases.contains_key(case);
            let declared = file.before.as_ref().and_then(|version| version.declaration_of(&case.name));
            let is_now_a_table = || declared.is_some_and(|old| table_made_from(file, old).is_some());
            if is_absent
                && (proof.has_stale_case(file) || file.has_renumbered(case, before, results) || is_now_a_table())
            {
                replaced.push(case.clone());
            }
        }
    }
    replaced
}
