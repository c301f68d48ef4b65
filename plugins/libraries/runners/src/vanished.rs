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
    for file in files.iter().filter(|file| head.trouble(file).is_none()) {
        let cases = declared::cases(Tree::Head, file);
        let has_failure = head.of_file(file).any(|(case, _)| head.fails(case) || case.is_whole_run());
        if !has_failure && !all_ran_as_written(&cases, file, head) {
            doubtful.insert(file.clone(), cases);
        }
    }
    if doubtful.is_empty() {
        return Vec::new();
    }
    report::log("looking for cases that ran on the parent, and no longer do");
    let parent = blame::run_on_parent(tester, &doubtful.keys().cloned().collect::<Vec<_>>());
    let mut vanished = Vec::new();
    for (file, cases) in &doubtful {
        for case in missing_cases(cases, file, &parent, head) {
            if !is_meant(change, cases, case) {
                let said = if head.cases.contains_key(case) {
                    "It is now skipped."
                } else {
                    "The runner no longer reports it."
                };
                vanished.push(Failing {
                    case: case.clone(),
                    subject: case.label(),
                    said: said.into(),
                    blame: Blame::Commit,
                    has_vanished: true,
                });
            }
        }
    }
    vanished
}

/// Then the source alone shows that nothing is missing, and the parent need not be run.
fn all_ran_as_written(cases: &[TestCase], file: &str, head: &Results) -> bool {
    let ran: Vec<&Case> = head.of_file(file).map(|(case, _)| case).filter(|case| head.ran(case)).collect();
    let expected: Vec<&TestCase> = cases.iter().filter(|case| !case.skipped).collect();
    cases.is_empty()
        || ran.len() == expected.len()
            && expected.iter().all(|case| ran.iter().any(|it| declared::is_named_as_written(case, &it.name)))
}

/// A table's rows are counted, since their names may change from run to run.
fn missing_cases<'a>(cases: &[TestCase], file: &'a str, parent: &'a Results, head: &Results) -> Vec<&'a Case> {
    let mut missing: Vec<&Case> =
        parent.of_file(file).map(|(case, _)| case).filter(|case| parent.passed(case) && !head.ran(case)).collect();
    if missing.is_empty() {
        return missing;
    }
    for (new, _) in head.of_file(file).filter(|(case, _)| head.ran(case) && !parent.ran(case)) {
        let table = declared::case_named(cases, &new.name);
        if let Some(at) = missing.iter().position(|old| declared::case_named(cases, &old.name) == table) {
            missing.remove(at);
        }
    }
    missing
}

/// Whether the author's own diff says that the case is to go.
fn is_meant(change: &Change, cases: &[TestCase], case: &Case) -> bool {
    let declaration = declared::case_named(cases, &case.name).map(|at| &cases[at]);
    let is_row = declaration.is_none_or(|declaration| !declared::is_named_as_written(declaration, &case.name));
    if let Some(edited) = change.file(&case.file) {
        // A table may well stand outside its case, and a decorator above it.
        return is_row
            || declaration.is_some_and(|it| it.skipped || edited.diff.touches(it.line, it.end_line))
            || declaration.is_some_and(|it| it.suites.iter().any(|suite| !case.name.contains(suite.as_str())));
    }
    if !is_row {
        return false;
    }
    // The row came from a list or a file that the change took it out of.
    let own_words: Vec<&str> =
        words::words(&case.name).filter(|word| declaration.is_none_or(|it| !words::contains(&it.name, word))).collect();
    change.files.iter().any(|file| {
        let [removed, added] = file.edited_text();
        let removed = if file.is_deleted() { file.path().into() } else { removed };
        own_words.iter().any(|word| words::contains(&removed, word) && !words::contains(&added, word))
    })
}
