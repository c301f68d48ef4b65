//! Which broken and stale tests the kept edits have repaired.

use std::ops::Range;

use tidegate_runners::baseline::{self, Failing};
use tidegate_runners::{Case, Results, declared};
use tidegate_sdk::repo::Tree;
use tidegate_sdk::report::{self, Finding, State};
use tidegate_text::words;

use crate::proof::{Proof, RUNS};
use crate::written::Written;

const MAX_EDIT_LINES: usize = 20;

/// What shows that a stale test is repaired. Empty if it is not.
pub fn evidence(proof: &Proof, stale: &Finding) -> Vec<String> {
    let file = proof.kept_file(&stale.path);
    let mut broken: Vec<&Failing> = proof.baseline.broken_by_commit().collect();
    broken.retain(|failing| failing.case.file == stale.path);
    let is_done = if broken.is_empty() {
        file.is_some_and(|file| stale.line.is_some_and(|line| is_rewritten(file, line)))
    } else {
        broken.iter().all(|failing| is_repaired(proof, failing))
    };
    if !is_done {
        return Vec::new();
    }
    let mut evidence = vec![now_passes(&stale.path)];
    evidence.extend(file.map(shown_edit));
    evidence
}

fn now_passes(path: &str) -> String {
    format!("{path} now passes, {RUNS} times running.")
}

fn is_rewritten(file: &Written, line: u32) -> bool {
    let old = file.before.as_ref().map(|before| before.line(line)).unwrap_or_default();
    file.diff.removes_line(line) && !file.text().unwrap_or_default().contains(&old)
}

fn is_repaired(proof: &Proof, failing: &Failing) -> bool {
    let Some(confirmed) = &proof.confirmed else { return false };
    let Case { file, name } = &failing.case;
    if failing.persists(confirmed) {
        return false;
    }
    if failing.case.is_whole_file() {
        return confirmed.any_passed() && !confirmed.has_failure_in(file);
    }
    if confirmed.passed(&failing.case) {
        return true;
    }

    // It neither failed nor passed, and a case that merely no longer runs is not repaired.
    let cases = declared::cases(Tree::Draft, file);
    let Some(table) = declared::case_named(&cases, name) else {
        // The agent renamed or deleted it, which reading the edit has allowed.
        let was_declared = declared::case_named(&declared::cases(Tree::Head, file), name).is_some();
        return was_declared && proof.kept_file(file).is_some();
    };
    // A table's rows may have new names, so they are counted.
    let count_rows = |results: &Results| {
        let is_row = |case: &Case| declared::case_named(&cases, &case.name) == Some(table);
        results.cases_in(file).filter(|case| results.ran(case) && is_row(case)).count()
    };
    count_rows(confirmed) >= count_rows(&proof.baseline.results).max(1)
}

/// Reports each file that the commit broke, and gives the failures that are not repaired.
pub fn report_broken_tests<'a>(proof: &'a Proof) -> Vec<&'a Failing> {
    let product_edits: Vec<&Written> = proof.kept().filter(|file| file.edits_product()).collect();
    for failures in proof.baseline.broken_by_file() {
        let path = &failures[0].case.file;
        let finding = baseline::broken_test(&failures);
        if !failures.iter().all(|failing| is_repaired(proof, failing)) {
            finding.report();
            continue;
        }
        if !product_edits.is_empty() {
            let edits =
                product_edits.iter().map(|file| format!("It passes with the agent's fix. {}", shown_edit(file)));
            finding
                .evidence(edits)
                .advice("Review the fix to the product's code, which is on the delivered branch.")
                .for_a_person()
                .report();
            continue;
        }
        // A stale test's own finding has the evidence of its repair.
        if proof.stale_findings(path).any(|gap| gap.finding.priority.blocks()) {
            continue;
        }
        let id = finding.report();
        let mut evidence: Vec<String> = proof.kept().filter(|file| file.before.is_some()).map(shown_edit).collect();
        evidence.push(now_passes(path));
        report::settle(&id, State::Fixed, &evidence);
    }
    proof.baseline.broken_by_commit().filter(|failing| !is_repaired(proof, failing)).collect()
}

/// The lines that the kept part of an edit replaces, and what it puts there, for the reviewer.
pub fn shown_edit(file: &Written) -> String {
    let before = file.text_before().unwrap_or_default();
    let written = file.text_as_written().unwrap_or_default();
    let kept = file.text().unwrap_or_default();
    let lines_of = |text: &str, range: Range<u32>| words::lines(text, range.start, range.end.saturating_sub(1));

    let mut shown = Vec::new();
    for hunk in file.diff.hunks.iter().filter(|hunk| hunk.old_lines > 0) {
        for line in lines_of(&before, hunk.old_range()).lines() {
            if kept.matches(line).count() < before.matches(line).count() {
                shown.push(format!("- {}", line.trim()));
            }
        }
        for line in lines_of(&written, hunk.new_range()).lines() {
            if kept.contains(line) {
                shown.push(format!("+ {}", line.trim()));
            }
        }
    }
    shown.truncate(MAX_EDIT_LINES);
    format!("The edit to {}:\n{}", file.path(), shown.join("\n"))
}
