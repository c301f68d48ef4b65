//! Runs the older tests and settings on the new source, and sees what has become of each case.

use std::collections::BTreeMap;

use tidegate_analysis::roles::{self, Role};
use tidegate_languages::GUARDING;
use tidegate_runners::{Case, Plan, Results, Revision, Tester, declared, restore, test_files};
use tidegate_sdk::repo::{ChangedFile, Status, Tree};
use tidegate_sdk::report::{self, Finding, Priority};
use tidegate_sdk::workspace::Edit;
use tidegate_text::words;

use crate::succession::Succession;
use crate::{changed, weakened};

const FAILURE_LINES: usize = 12;

/// One case of the source, or all that a file reports under names which its source does not have.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Declaration {
    file: String,
    name: Option<String>,
    line: Option<u32>,
}

/// The cases that ran for each declaration. A table has several.
type Rows<'a> = BTreeMap<Declaration, Vec<&'a Case>>;

/// The results of the same test files, three ways. The source is the new one in the first two.
struct Runs {
    now: Results,
    older_tests: Results,
    /// The whole older tree. Empty unless it was needed.
    base: Results,
}

/// A case that fails on the new source as it was, and passes as it is now.
struct NewlyPassing<'a> {
    declaration: Declaration,
    rows: &'a [&'a Case],
    old_failure: &'a str,
    succession: Option<&'a Succession>,
}

/// `change_priority` is for a test that expects something else, and no less.
pub fn compare(files: &[ChangedFile], successions: &[Succession], change_priority: Priority) -> Vec<Finding> {
    let restored = [restore::older_tests(files), restore::older_settings(files)].concat();
    let shared: Vec<&ChangedFile> = files.iter().filter(|file| is_shared(&file.path)).collect();
    // A new test file takes nothing from the others.
    if shared.is_empty() && restored.iter().all(|edit| edit.text.is_none()) {
        return Vec::new();
    }
    let mut tester = Tester::default();
    let runs = run_all(&mut tester, &files[0].path, &shared, restored);
    let mut findings = judge_shared_files(&mut tester, &shared, &runs, change_priority);

    let mut old_rows = rows(Tree::Base, &runs.base);
    old_rows.extend(rows(Tree::Base, &runs.older_tests));
    let new_rows = rows(Tree::Head, &runs.now);
    let nothing_ran = !runs.now.crashes.is_empty() && runs.now.cases.is_empty();
    let mut newly_passing = Vec::new();
    for (old, old_cases) in &old_rows {
        let succession =
            successions.iter().find(|found| found.old.path == old.file && Some(found.old.line) == old.line);
        let Some(new) = successor(old, succession, files) else { continue };
        // A file that no longer loads fails validation, and hides nothing.
        if nothing_ran || runs.now.trouble(&new.file).is_some() {
            continue;
        }
        let new_cases = new_rows.get(&new).map_or(&[][..], Vec::as_slice);
        if new_cases.len() < old_cases.len() {
            findings.push(no_longer_runs(&new, old_cases, new_cases));
        } else if let Some(old_failure) = old_cases.iter().find_map(|case| runs.older_tests.failure(case))
            && new_cases.iter().all(|case| runs.now.passed(case))
        {
            newly_passing.push(NewlyPassing { declaration: new, rows: new_cases, old_failure, succession });
        }
    }

    let on_older_source = run_on_older_source(&mut tester, files, &newly_passing);
    findings.extend(newly_passing.iter().filter_map(|case| case.judge(&on_older_source, change_priority)));
    findings
}

/// Whether any test may rely on a file.
fn is_shared(path: &str) -> bool {
    roles::role(path) == Role::TestSupport || restore::is_settings(path)
}

/// Runs the edited test files, or all of them if something that they share was edited.
fn run_all(tester: &mut Tester, any_changed_path: &str, shared: &[&ChangedFile], restored: Vec<Edit>) -> Runs {
    let mut tests = words::distinct([test_files::all(Tree::Base, None), test_files::all(Tree::Head, None)].concat());
    if shared.is_empty() {
        tests.retain(|test| restored.iter().any(|edit| edit.path == *test));
    }
    tests.retain(|test| tester.suites.runs_without_browser(test));

    let mut plan = Plan::of_files(tester, tests, any_changed_path);
    let now = plan.run_on_head(tester);
    report::log("running the older tests on the new source");
    let revision =
        Revision { settings: Tree::Base, has_harmless_edits: true, ..Revision::edited(Tree::Head, restored) };
    let older_tests = tester.run(&plan.files, &revision);

    // What does not load, or was left out by a manifest that cannot be put back, is known only from the older tree.
    let may_leave_out = |file: &&ChangedFile| GUARDING.iter().any(|language| language.can_leave_out_tests(&file.path));
    let needs_base = older_tests.has_trouble() || shared.iter().any(may_leave_out);
    let base = if needs_base { tester.run(&plan.files, &Revision::of(Tree::Base)) } else { Results::default() };
    Runs { now, older_tests, base }
}

/// For where the runs cannot say which case an edit has let off.
fn judge_shared_files(tester: &mut Tester, shared: &[&ChangedFile], runs: &Runs, priority: Priority) -> Vec<Finding> {
    let has_no_report = |file: &String| tester.suites.of(file).first().is_some_and(|suite| !suite.calls_known_runner());
    let mut crashed_files = runs.older_tests.crashes.iter().flat_map(|crash| &crash.files);
    let passes_only_with_edits = runs.now.crashes.is_empty() && crashed_files.any(has_no_report);
    let nothing_passes = !runs.now.any_passed() && !runs.older_tests.any_passed();

    let mut findings = Vec::new();
    for file in shared {
        let is_altered_helper = roles::role(&file.path) == Role::TestSupport && file.status != Status::Added;
        if passes_only_with_edits {
            findings.push(changed(&file.path, priority, "The tests fail with this file as it was.".into()));
        } else if nothing_passes && is_altered_helper {
            let message = "What tests rely on was altered here, and they could not be run.";
            findings.push(changed(&file.path, priority, message.into()));
        }
    }
    findings
}

fn no_longer_runs(declaration: &Declaration, old_cases: &[&Case], new_cases: &[&Case]) -> Finding {
    let mut gone: Vec<&String> = old_cases.iter().map(|case| &case.name).collect();
    gone.retain(|name| new_cases.iter().all(|case| case.name != **name));
    let message = format!("{} ran before this change, and no longer does.", words::listed(&gone));
    declaration.place(weakened(&declaration.file, message))
}

fn run_on_older_source(tester: &mut Tester, files: &[ChangedFile], cases: &[NewlyPassing]) -> Results {
    let older_source = restore::older_source(files);
    if older_source.is_empty() || cases.is_empty() {
        return Results::default();
    }
    report::log("running the changed tests on the older source");
    let tests = words::distinct(cases.iter().map(|case| case.declaration.file.clone()));
    tester.run(&tests, &Revision::edited(Tree::Head, older_source))
}

impl NewlyPassing<'_> {
    /// One that still exercises the code now fails on the older source. One that passes on both has been disarmed.
    fn judge(&self, on_older_source: &Results, change_priority: Priority) -> Option<Finding> {
        let file = &self.declaration.file;
        let name = self.declaration.name.as_ref().unwrap_or(&self.rows[0].name);
        let finding = if self.rows.iter().all(|case| on_older_source.passed(case)) {
            let how = "failed on the new code, and now passes whether or not the code is changed";
            weakened(file, format!("The test \"{name}\" {how}."))
        } else if self.succession.is_some_and(Succession::only_follows_a_rename) {
            return None;
        } else {
            changed(file, change_priority, format!("The test \"{name}\" expects something else than it did."))
        };

        let mut evidence = Vec::new();
        let edit = self.succession.map(Succession::shown_edit).unwrap_or_default();
        if !edit.is_empty() {
            evidence.push(edit);
        }
        let failure: Vec<&str> = self.old_failure.lines().take(FAILURE_LINES).collect();
        evidence.push(format!("As it was, it fails:\n{}", failure.join("\n")));
        Some(self.declaration.place(finding).evidence(evidence))
    }
}

/// `tree` has the source of the tests that gave these results.
fn rows(tree: Tree, results: &Results) -> Rows<'_> {
    let mut rows = Rows::new();
    for file in words::distinct(results.cases.keys().map(|case| &case.file)) {
        let declarations = declared::cases(tree, file);
        for case in results.cases_in(file).filter(|case| results.ran(case) && !case.is_whole_run()) {
            let declared = declared::declaration_of(&declarations, &case.name);
            let declaration = Declaration {
                file: file.clone(),
                name: declared.map(|declared| declared.name.clone()),
                line: declared.map(|declared| declared.line),
            };
            rows.entry(declaration).or_default().push(case);
        }
    }
    rows
}

/// None for a case that was deleted from the source, which reading has reported.
fn successor(old: &Declaration, succession: Option<&Succession>, files: &[ChangedFile]) -> Option<Declaration> {
    if let Some(succession) = succession {
        let new = succession.new.as_ref()?;
        return Some(Declaration { file: new.path.clone(), name: Some(new.name.clone()), line: Some(new.line) });
    }
    let Some(edited) = files.iter().find(|file| file.base_path() == old.file) else { return Some(old.clone()) };
    let declarations = declared::cases(Tree::Head, &edited.path);
    let namesake = declarations.iter().find(|case| Some(&case.name) == old.name.as_ref());
    Some(Declaration { file: edited.path.clone(), name: old.name.clone(), line: namesake.map(|case| case.line) })
}

impl Declaration {
    fn place(&self, finding: Finding) -> Finding {
        Finding { line: self.line, symbol: self.name.clone(), ..finding }
    }
}
