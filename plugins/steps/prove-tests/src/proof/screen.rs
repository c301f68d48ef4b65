//! The checks that need no test run: edits out of scope, weakened tests, and files with nothing left in them.

use tidegate_analysis::change::{self, Change};
use tidegate_outputs::Fault;
use tidegate_sdk::syntax::TestCase;
use tidegate_text::words;

use super::{Proof, Unrun};
use crate::reading::{objections, weakening};
use crate::written::{self, Written};

pub fn by_reading(proof: &mut Proof) {
    for file_index in 0..proof.files.len() {
        screen_file(proof, file_index);
    }
    refuse_emptied(proof);
}

fn screen_file(proof: &mut Proof, file_index: usize) {
    let file = &proof.files[file_index];
    let path = file.path();
    if !proof.baseline.commit_broke_a_test() {
        if file.edits_product() {
            let detail = format!("It changes the product's code in {path}, though the commit broke no test.");
            return proof.refuse(file_index, Fault::OutOfScope, detail);
        }
        if file.is_support() && file.diff.hunks.iter().any(|hunk| hunk.old_lines > 0) {
            let detail = format!("It alters {path}, which other tests rely on.");
            return proof.refuse(file_index, Fault::TestWeakened, detail);
        }
    }
    if !written::holds_tests(path) {
        return;
    }
    if let Some(runner) = written::browser_runner(path)
        && !written::can_run(path)
    {
        proof.unrun.push(Unrun { path: path.into(), runner: runner.name() });
        proof.files[file_index].refused = true;
        return;
    }
    if let Some(detail) = weakening::find(file, &allowances(proof, file)) {
        return proof.refuse(file_index, Fault::TestWeakened, detail);
    }

    for case_index in file.fresh() {
        let Some(after) = &proof.files[file_index].after else { break };
        if let Some(objection) = objections::find(after, &after.cases()[case_index]) {
            proof.drop_case(file_index, case_index, objection.fault, objection.detail);
        }
    }
}

fn allowances<'a>(proof: &Proof, file: &'a Written) -> weakening::Allowances<'a> {
    let stale: Vec<&TestCase> = file.old_cases().iter().filter(|old| proof.is_stale(file, old)).collect();
    let removed = removed_names(proof.change);
    let mut obsolete = Vec::new();
    for old in &stale {
        let source = file.before.as_ref().map(|before| before.source_of(old)).unwrap_or_default();
        if removed.iter().any(|name| words::contains(&source, name)) {
            obsolete.push(*old);
        }
    }
    weakening::Allowances { stale, obsolete, has_broken_case: proof.has_broken_case(file) }
}

/// What the commit removed, as a test would write it. For the route `GET /carts/{id}` that is `/carts`.
fn removed_names(change: &Change) -> Vec<&str> {
    let mut names = Vec::new();
    for symbol in change.sources().flat_map(|file| &file.class.symbols) {
        if symbol.old_name.is_none()
            && let Some(name) = change::former_name(symbol)
        {
            let last_word = name.rsplit(' ').next().unwrap_or(name);
            names.push(last_word.split("/{").next().unwrap_or(last_word));
        }
    }
    names
}

/// Refuses each test file that has no written case left, and the helpers if no test is left for them to help.
pub fn refuse_emptied(proof: &mut Proof) {
    for file_index in 0..proof.files.len() {
        let file = &proof.files[file_index];
        if !is_emptied(proof, file) {
            continue;
        }
        if file.dropped.is_empty() {
            let detail = format!("{} has no test in it.", file.path());
            proof.refuse(file_index, Fault::TestNeverRan, detail);
        } else {
            // The reasons were recorded as its cases were dropped.
            proof.files[file_index].refused = true;
        }
    }
    if proof.kept().all(Written::is_support) && !proof.baseline.commit_broke_a_test() {
        for file in &mut proof.files {
            file.refused = true;
        }
    }
}

fn is_emptied(proof: &Proof, file: &Written) -> bool {
    if !written::holds_tests(file.path()) || !file.is_parsed() || file.is_support() || file.edits_product() {
        return false;
    }
    if !file.fresh().is_empty() {
        return false;
    }
    if !file.dropped.is_empty() {
        return true;
    }
    // The edit is outside any case. It may be a repair, or a new row of a table.
    let may_add_rows = file.before.is_some() && !file.cases().is_empty();
    !proof.was_out_of_date(file) && !may_add_rows
}
