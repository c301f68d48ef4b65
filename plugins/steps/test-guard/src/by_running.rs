//! Running the older tests and settings on the new source, and seeing what has become of each case.

use std::collections::BTreeMap;

use tidegate_analysis::roles::{self, Role};
use tidegate_runners::baseline::Plan;
use tidegate_runners::{Case, Ground, Results, Runner, Tester, affected, declared, judges};
use tidegate_sdk::repo::{ChangedFile, Status, Tree};
use tidegate_sdk::report::{self, Finding, Priority};
use tidegate_sdk::workspace::Edit;
use tidegate_text::words;

use crate::by_reading::{self, Reading, Succession};
use crate::{changed, weakened};

/// One case of the source, or all that a file reports under names which its source does not have.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Declaration {
    file: String,
    name: Option<String>,
    line: Option<u32>,
}

/// The cases that ran for each declaration. A table has several.
type Rows<'a> = BTreeMap<Declaration, Vec<&'a Case>>;

pub fn compare(files: &[ChangedFile], reading: &Reading, doubt: Priority) -> Vec<Finding> {
    let restored = [judges::older_tests(files), judges::older_settings(files)].concat();
    let is_shared =
        |file: &&ChangedFile| roles::role(&file.path) == Role::TestSupport || judges::is_settings(&file.path);
    let shared: Vec<&ChangedFile> = files.iter().filter(is_shared).collect();
    // A new test file takes nothing from the others.
    if shared.is_empty() && restored.iter().all(|edit| edit.text.is_none()) {
        return Vec::new();
    }
    let mut tester = Tester::default();
    let tests = tests_to_run(&mut tester, &restored, !shared.is_empty());
    let mut plan = Plan::of_files(&mut tester, tests, &files[0].path);
    let now = plan.run_on_head(&mut tester);
    report::log("running the older tests on the new source");
    let older_tests = tester.run(&plan.files, &Ground { settings: Tree::Base, ..Ground::with(Tree::Head, restored) });
    // What does not load, or was left out by a manifest, is known only from the older tree itself.
    let needs_base = older_tests.has_trouble() || shared.iter().any(|file| file.path.ends_with("Cargo.toml"));
    let base = if needs_base { tester.run(&plan.files, &Ground::on(Tree::Base)) } else { Results::default() };

    let mut findings = Vec::new();
    // A command with no report cannot say which case was let off.
    let mut has_no_report =
        |file: &String| tester.suites.of(file).first().is_some_and(|suite| suite.runner == Runner::Command);
    let is_mended_by_edits =
        now.crashes.is_empty() && older_tests.crashes.iter().flat_map(|crash| &crash.files).any(&mut has_no_report);
    let is_unknown = !now.any_passed() && !older_tests.any_passed();
    for file in &shared {
        let is_altered_helper = roles::role(&file.path) == Role::TestSupport && file.status != Status::Added;
        if is_mended_by_edits {
            findings.push(changed(&file.path, doubt, "The tests fail with this file as it was.".into()));
        } else if is_unknown && is_altered_helper {
            findings.push(changed(
                &file.path,
                doubt,
                "What tests rely on was altered here, and they could not be run.".into(),
            ));
        }
    }

    let (mut old_rows, new_rows) = (rows(Tree::Base, &base), rows(Tree::Head, &now));
    old_rows.extend(rows(Tree::Base, &older_tests));
    let mut newly_passing = Vec::new();
    for (old, cases) in &old_rows {
        let succession = reading.successions.iter().find(|it| it.old.path == old.file && Some(it.old.line) == old.line);
        let Some(new) = successor(old, succession, files) else { continue };
        // A file that no longer loads fails validation, and hides nothing.
        if now.trouble(&new.file).is_some() || !now.crashes.is_empty() && now.cases.is_empty() {
            continue;
        }
        let successors = new_rows.get(&new).map_or(&[][..], Vec::as_slice);
        if successors.len() < cases.len() {
            let gone = cases.iter().filter(|case| !successors.iter().any(|it| it.name == case.name));
            let message = format!(
                "{} ran before this change, and no longer does.",
                words::listed(&gone.map(|it| &it.name).collect::<Vec<_>>())
            );
            findings.push(new.place(weakened(&new.file, message)));
        } else if let Some(said) = cases.iter().find_map(|case| older_tests.failure(case))
            && successors.iter().all(|case| now.passed(case))
        {
            newly_passing.push(NewlyPassing { new, successors, said, succession });
        }
    }
    findings.extend(judge_newly_passing(&mut tester, files, &newly_passing, doubt));
    findings
}

/// A case that fails on the new source as it was, and passes as it is now.
struct NewlyPassing<'a> {
    new: Declaration,
    successors: &'a [&'a Case],
    said: &'a str,
    succession: Option<&'a Succession>,
}

/// One that still exercises the code now fails on the older source. One that passes on both has been disarmed.
fn judge_newly_passing(
    tester: &mut Tester,
    files: &[ChangedFile],
    all: &[NewlyPassing],
    doubt: Priority,
) -> Vec<Finding> {
    let older_source = judges::older_source(files);
    let tests = words::distinct(all.iter().map(|it| it.new.file.clone()));
    let mut on_older_source = Results::default();
    if !older_source.is_empty() && !tests.is_empty() {
        report::log("running the changed tests on the older source");
        on_older_source = tester.run(&tests, &Ground::with(Tree::Head, older_source));
    }
    let mut findings = Vec::new();
    for NewlyPassing { new, successors, said, succession } in all {
        let name = new.name.as_ref().unwrap_or(&successors[0].name);
        let pair = succession.and_then(|it| Some((&it.old, it.new.as_ref()?)));
        let only_follows_a_rename = succession.is_some_and(|it| it.asserts_the_same)
            && pair.is_some_and(|(old, new)| old.assertions != new.assertions);
        let finding = if successors.iter().all(|case| on_older_source.passed(case)) {
            weakened(
                &new.file,
                format!(
                    "The test \"{name}\" failed on the new code, and now passes whether or not the code is changed."
                ),
            )
        } else if only_follows_a_rename {
            continue;
        } else {
            changed(&new.file, doubt, format!("The test \"{name}\" expects something else than it did."))
        };
        let edit = pair.map(|(old, new)| by_reading::shown(old, new)).filter(|edit| !edit.is_empty());
        let failure = format!("As it was, it fails:\n{}", said.lines().take(12).collect::<Vec<_>>().join("\n"));
        findings.push(new.place(finding).evidence(edit.into_iter().chain([failure])));
    }
    findings
}

/// The edited test files, or all of them if something that they share was edited.
fn tests_to_run(tester: &mut Tester, restored: &[Edit], runs_all: bool) -> Vec<String> {
    let mut tests =
        words::distinct([Tree::Base, Tree::Head].into_iter().flat_map(|tree| affected::test_files(tree, None)));
    tests.retain(|test| runs_all || restored.iter().any(|edit| edit.path == *test));
    tests.retain(|test| tester.suites.runner_of(test).is_some_and(|runner| runner != Runner::Playwright));
    tests
}

fn rows(tree: Tree, results: &Results) -> Rows<'_> {
    let mut rows = Rows::new();
    for file in words::distinct(results.cases.keys().map(|case| &case.file)) {
        let cases = declared::cases(tree, file);
        for (case, _) in results.of_file(file).filter(|(case, _)| results.ran(case) && !case.is_whole_run()) {
            let declared = declared::case_named(&cases, &case.name).map(|at| &cases[at]);
            let key = Declaration {
                file: file.clone(),
                name: declared.map(|it| it.name.clone()),
                line: declared.map(|it| it.line),
            };
            rows.entry(key).or_default().push(case);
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
    let line = declared::cases(Tree::Head, &edited.path)
        .iter()
        .find(|case| Some(&case.name) == old.name.as_ref())
        .map(|case| case.line);
    Some(Declaration { file: edited.path.clone(), name: old.name.clone(), line })
}

impl Declaration {
    fn place(&self, finding: Finding) -> Finding {
        Finding { line: self.line, symbol: self.name.clone(), ..finding }
    }
}
