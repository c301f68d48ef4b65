//! The first run of the written tests, in which each must be seen to pass.

use tidegate_outputs::Fault;
use tidegate_runners::{Case, Results};
use tidegate_sdk::report;
use tidegate_sdk::workspace::Edit;

use super::reach::Reach;
use super::{Proof, screen};

/// The new and edited cases that pass. The others are dropped.
pub fn passing_cases(proof: &mut Proof, reach: &mut Reach) -> Vec<Case> {
    let paths = proof.kept_test_files();
    if paths.is_empty() {
        return Vec::new();
    }
    report::log("running the written tests");
    // Wrong code may be run without the user's env files. An edit that changes nothing gets this run the same
    // treatment, so that a test which only needs those is not taken for one that notices the change.
    let unchanged: Vec<Edit> =
        proof.kept().take(1).map(|file| Edit { path: file.path().into(), text: file.text() }).collect();
    let probes = reach.edits(proof);
    let has_probes = !probes.is_empty();
    reach.results = proof.run_files(&paths, if has_probes { probes } else { unchanged.clone() }, None);
    // The probes may be why a test fails, and the agent should not be shown them.
    let has_failure = reach.results.has_trouble()
        || reach.results.failures().any(|failed| !proof.baseline.results.fails(failed.case));
    let results =
        if has_probes && has_failure { proof.run_files(&paths, unchanged, None) } else { reach.results.clone() };

    let mut passing = Vec::new();
    for file_index in 0..proof.files.len() {
        if paths.iter().any(|path| path == proof.files[file_index].path()) {
            passing.extend(judge_file(proof, file_index, &results));
        }
    }
    screen::refuse_emptied(proof);
    passing.retain(|case| proof.is_kept(case));
    passing
}

fn judge_file(proof: &mut Proof, file_index: usize, results: &Results) -> Vec<Case> {
    let path = proof.files[file_index].path().to_string();
    if let Some(said) = results.trouble(&path) {
        proof.refuse(file_index, Fault::TestFails, format!("{path} does not load or finish.\n{said}"));
        return Vec::new();
    }

    proof.files[file_index].learn_computed_names(results, &proof.baseline.results);
    let fresh = proof.files[file_index].fresh();
    let mut never_ran = fresh.clone();
    let mut passing = Vec::new();
    for case in results.cases_in(&path) {
        let fresh_index = proof.files[file_index].index_of(case).filter(|index| fresh.contains(index));
        if fresh_index.is_none() && !has_new_name(proof, case) && !proof.files[file_index].has_new_rows(case) {
            continue;
        }
        if results.ran(case) {
            never_ran.retain(|index| Some(*index) != fresh_index);
        }
        if let Some(said) = results.failure(case) {
            let detail = format!("The test \"{}\" fails.\n{said}", case.name);
            proof.reject(file_index, fresh_index, Fault::TestFails, detail);
        } else if results.passed(case) {
            passing.push(case.clone());
        }
    }

    // A computed name matches no case of the source, and may belong to any of those that seem not to have run.
    let has_computed_name = passing.iter().any(|case| proof.source_of(case).is_none());
    if !has_computed_name {
        for case_index in never_ran {
            let detail = format!("The test \"{}\" never ran.", proof.files[file_index].cases()[case_index].name);
            proof.drop_case(file_index, case_index, Fault::TestNeverRan, detail);
        }
    }
    passing
}

/// Only names are compared, since a JUnit report may not say which file a case is in.
fn has_new_name(proof: &Proof, case: &Case) -> bool {
    case.is_whole_run() || proof.baseline.results.cases.keys().all(|known| known.name != case.name)
}
