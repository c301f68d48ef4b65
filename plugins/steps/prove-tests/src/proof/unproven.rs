//! Drops the written cases that pass whether or not the change is there.

use tidegate_outputs::Fault;
use tidegate_runners::{Case, Results};
use tidegate_sdk::syntax::TestCase;

use super::{Proof, screen, wrong_code};
use crate::written::{self, Written};

/// A candidate stays if it is a witness or a useful neighbour, or if it repairs a case that the commit made stale.
pub fn drop_cases(proof: &mut Proof, candidates: &[Case]) {
    let witnesses: Vec<Case> = proof.kept_witnesses().map(|witness| witness.case.clone()).collect();
    let mut repaired = candidates.to_vec();
    repaired.retain(|case| !witnesses.contains(case) && repairs_a_failure(proof, case));
    let without_change = run_without_change(proof, &repaired);

    for case in candidates {
        let Some(file_index) = proof.files.iter().position(|file| file.path() == case.file) else { continue };
        let file = &proof.files[file_index];
        if witnesses.iter().any(|witness| speaks_for(file, witness, case)) {
            continue;
        }
        let case_index = file.index_of(case);
        let is_repair = match case_index {
            Some(case_index) => replaces_stale(proof, file, case_index),
            None => repaired.contains(case),
        };
        // A repair that passes without the change too has only disarmed the test.
        if is_repair && !without_change.passed(case) {
            continue;
        }
        // Only its table was edited, so there is nothing of its own to cut.
        if file.has_new_rows(case) && witnesses.iter().any(|witness| witness.file == case.file) {
            continue;
        }
        let why = if without_change.passed(case) || proof.passed_without_change.borrow().contains(case) {
            "passes without the change too, so it shows nothing about it"
        } else if !proof.witnesses.is_empty() {
            "did not fail twice on any mutant of the change that was tried"
        } else if !proof.unprovable.is_empty() {
            "cannot be proven, since no wrong version of the changed code could be made"
        } else {
            "is for no gap that is open"
        };
        let detail = format!("The test \"{}\" {why}.", case.name);
        proof.reject(file_index, case_index, Fault::TestNoticesNothing, detail);
    }

    refuse_files_without_candidates(proof, candidates);
    screen::refuse_emptied(proof);
}

/// Whether the case failed on the commit, or has taken the place of one that did under another name.
fn repairs_a_failure(proof: &Proof, case: &Case) -> bool {
    let before = &proof.baseline.results;
    let Some(file) = proof.file(&case.file) else { return false };
    if before.cases.contains_key(case) {
        return before.fails(case);
    }
    let has_new_name = file.index_of(case).is_some_and(|case_index| replaces_stale(proof, file, case_index));
    before.fails(case) || (has_new_name && proof.has_broken_case(file))
}

fn run_without_change(proof: &Proof, cases: &[Case]) -> Results {
    if cases.is_empty() {
        return Results::default();
    }
    let taken_back = proof.change.sources().map(|file| wrong_code::taken_back(proof, file)).collect();
    proof.run_files_of(cases, taken_back, None)
}

/// One row of a table speaks for the table. A case that the source does not declare goes with any in its file.
pub fn speaks_for(file: &Written, witness: &Case, case: &Case) -> bool {
    if witness == case {
        return true;
    }
    if witness.file != case.file || file.cases().is_empty() {
        return false;
    }
    match file.index_of(case) {
        Some(index) => file.index_of(witness) == Some(index),
        None => true,
    }
}

/// Whether it is an edited case that was stale, or a new one in a stale one's place.
fn replaces_stale(proof: &Proof, file: &Written, case_index: usize) -> bool {
    if let Some(original) = file.original(case_index) {
        return proof.is_stale(file, original);
    }
    let line = file.cases()[case_index].line;
    let was_in_its_place = |old: &&TestCase| {
        file.diff.hunks.iter().any(|hunk| hunk.old_range().contains(&old.line) && hunk.new_range().contains(&line))
    };
    file.old_cases().iter().find(was_in_its_place).is_some_and(|old| proof.is_stale(file, old))
}

/// An edit outside any case, such as a row of a table, must show as a new case in the results.
fn refuse_files_without_candidates(proof: &mut Proof, candidates: &[Case]) {
    for file_index in 0..proof.files.len() {
        let file = &proof.files[file_index];
        let is_only_tests =
            written::holds_tests(file.path()) && file.after.is_some() && !file.is_support() && !file.edits_product();
        let has_candidate = candidates.iter().any(|case| case.file == file.path());
        if is_only_tests && !has_candidate && !proof.was_out_of_date(file) {
            let detail = format!("No new test in {} ran.", file.path());
            proof.refuse(file_index, Fault::TestNeverRan, detail);
        }
    }
}
