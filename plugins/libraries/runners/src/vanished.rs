//! Cases that passed on the parent and no longer run, though the change did not delete, rename or skip them.

use std::collections::BTreeMap;

use tidegate_analysis::change::Change;
use tidegate_sdk::repo::Tree;
use tidegate_sdk::report;
use tidegate_sdk::syntax::TestCase;
use tidegate_text::words;

use crate::blame::{self, Blame, Failing};
use crate::{Case, Results, Tester, declared};

pub fn find(tester: &mut Tester, change: &Change, files: &[String], head: &Results) -> Vec<Failing> {
    let mut doubtful = BTreeMap::new();
    for file in files {
        if head.trouble(file).is_some() || head.has_failure_in(file) || head.cases_in(file).any(Case::is_whole_run) {
            continue;
        }
        let declarations = declared::cases(Tree::Head, file);
        let seen = &tester.seen_on_parent;
        let is_known_whole = seen.has_cases_in(file)
            && seen.trouble(file).is_none()
            && missing_cases(&declarations, file, seen, head).is_empty();
        if !is_known_whole && !all_ran_as_written(&declarations, file, head) {
            doubtful.insert(file.clone(), declarations);
        }
    }
    if doubtful.is_empty() {
        return Vec::new();
    }

    report::log("looking for cases that ran on the parent, and no longer do");
    let parent = blame::run_on_parent(tester, &doubtful.keys().cloned().collect::<Vec<_>>());
    let mut vanished = Vec::new();
    for (file, declarations) in &doubtful {
        for case in missing_cases(declarations, file, &parent, head) {
            if is_meant_to_go(change, declarations, case, head) {
                continue;
            }
            let is_skipped = head.cases.contains_key(case);
            let said = if is_skipped { "It is now skipped." } else { "The runner no longer reports it." };
            vanished.push(Failing { has_vanished: true, ..Failing::new(case.clone(), said, Blame::Commit) });
        }
    }
    vanished
}

/// Then the source alone shows that nothing is missing, and the parent need not be run.
fn all_ran_as_written(declarations: &[TestCase], file: &str, head: &Results) -> bool {
    if declarations.is_empty() {
        return true;
    }
    let ran: Vec<&Case> = head.cases_in(file).filter(|case| head.ran(case)).collect();
    let expected: Vec<&TestCase> = declarations.iter().filter(|declaration| !declaration.skipped).collect();
    let has_run =
        |declaration: &TestCase| ran.iter().any(|case| declared::is_named_as_written(declaration, &case.name));
    ran.len() == expected.len() && expected.into_iter().all(has_run)
}

/// A table's rows may have other names in each run, so a new row makes up for a missing one of the same table.
fn missing_cases<'a>(declarations: &[TestCase], file: &'a str, parent: &'a Results, head: &Results) -> Vec<&'a Case> {
    let mut missing: Vec<&Case> = parent.cases_in(file).filter(|case| parent.passed(case) && !head.ran(case)).collect();
    if missing.is_empty() {
        return missing;
    }
    for new in head.cases_in(file).filter(|case| head.ran(case) && !parent.ran(case)) {
        let table = declared::case_named(declarations, &new.name);
        if let Some(at) = missing.iter().position(|old| declared::case_named(declarations, &old.name) == table) {
            missing.remove(at);
        }
    }
    missing
}

/// Whether the author's own diff says that the case is to go.
fn is_meant_to_go(change: &Change, declarations: &[TestCase], case: &Case, head: &Results) -> bool {
    let edited = change.file(&case.file);
    let runs_in_another_group = |declaration: &TestCase| {
        let mut others = head.cases_in(&case.file).filter(|other| head.ran(other));
        others.any(|other| declared::declaration_of(declarations, &other.name) == Some(declaration))
    };
    match declared::declaration_of(declarations, &case.name) {
        Some(declaration)
            if declared::is_named_as_written(declaration, &case.name) && !runs_in_another_group(declaration) =>
        {
            edited.is_some_and(|file| declaration.skipped || file.diff.touches(declaration.line, declaration.end_line))
        }
        // It is a table's row, or in one of the groups that a function makes. Either may stand anywhere in its file.
        table => edited.is_some() || row_was_removed_elsewhere(change, table, case),
    }
}

/// Whether the row came from a list or a file that the change took it out of.
fn row_was_removed_elsewhere(change: &Change, table: Option<&TestCase>, row: &Case) -> bool {
    let mut own_words: Vec<&str> = words::words(&row.name).collect();
    if let Some(table) = table {
        own_words.retain(|word| !words::contains(&table.name, word));
    }
    change.files.iter().any(|file| {
        let [removed, added] = file.edited_text();
        let removed = if file.is_deleted() { file.path() } else { &removed };
        own_words.iter().any(|word| words::contains(removed, word) && !words::contains(&added, word))
    })
}
