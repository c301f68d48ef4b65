//! Whether the tests load the private copy's code: a changed file is broken on purpose, and they must notice.

use std::collections::BTreeMap;

use tidegate_analysis::change::Change;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::roles::{self, Role};
use tidegate_languages::{RUNNING, for_path};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report;
use tidegate_sdk::workspace::Edit;
use tidegate_text::{paths, words};

use crate::affected::Selection;
use crate::affected::projects::nearest_manifest;
use crate::{Results, Revision, Tester};

const MAX_TESTS: usize = 5;

/// Its files are all loaded from one place, so one experiment speaks for them all.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Project<'a> {
    manifest: Option<String>,
    family: &'a str,
}

/// For each project whose tests run other code than the commit's, the reason.
pub fn check(tester: &mut Tester, change: &Change, selection: &Selection, head: &Results) -> Vec<String> {
    let mut reasons = Vec::new();
    let mut modules = Modules::new(Tree::Head);
    for (project, sources) in sources_by_project(change, selection) {
        let tests = tests_to_try(&mut modules, selection, &sources, head);
        if tests.is_empty() {
            continue;
        }
        report::log(&format!("checking that the tests load {}", sources[0]));
        if is_noticed(tester, &sources, &tests[..1], head) {
            continue;
        }
        // The import may be of a type, be mocked or be made only on demand. That is a gap, if the rest is loaded.
        let mut imported: Vec<String> = modules.importers(&tests).files().iter().cloned().collect();
        imported.retain(|path| roles::role(path) == Role::Source && nearest_manifest(path) == project.manifest);
        if is_noticed(tester, &imported, &tests, head) || tests.iter().all(|test| mocks_modules(test)) {
            continue;
        }
        reasons.push(format!(
            "{} imports {}, and still passes when that file is broken on purpose, so it runs some other copy of the code.\n\
             hint: look for an absolute path, or for a copy of the project among its installed dependencies",
            tests[0], sources[0]
        ));
    }
    reasons
}

fn sources_by_project<'a>(change: &Change, selection: &'a Selection) -> BTreeMap<Project<'a>, Vec<String>> {
    let mut projects: BTreeMap<Project, Vec<String>> = BTreeMap::new();
    for source in selection.importers.keys() {
        if failing_code(source).is_some() && change.file(source).is_some_and(|file| !file.changes_only_types()) {
            let project = Project { manifest: nearest_manifest(source), family: roles::family(source) };
            projects.entry(project).or_default().push(source.clone());
        }
    }
    projects
}

/// Passing tests of the sources: those that import one themselves first, and of those the smallest.
fn tests_to_try(modules: &mut Modules, selection: &Selection, sources: &[String], head: &Results) -> Vec<String> {
    let mut tests = words::distinct(sources.iter().flat_map(|source| &selection.importers[source]).cloned());
    tests.retain(|test| head.trouble(test).is_none() && head.cases_in(test).any(|case| head.passed(case)));
    tests.sort_by_cached_key(|test| {
        let is_indirect = !modules.direct(test).iter().any(|imported| sources.contains(imported));
        (is_indirect, head.cases_in(test).count())
    });
    tests.truncate(MAX_TESTS);
    tests
}

/// Whether a case that passed no longer does, once the sources fail to load.
fn is_noticed(tester: &mut Tester, sources: &[String], tests: &[String], head: &Results) -> bool {
    let mut edits = Vec::new();
    for (path, text) in sources.iter().zip(repo::read(Tree::Head, sources)) {
        if let (Ok(text), Some(code)) = (text, failing_code(path)) {
            edits.push(Edit { path: path.clone(), text: Some(format!("{text}\n{code}\n")) });
        }
    }
    let broken = tester.run(tests, &Revision::edited(Tree::Head, edits));
    tests.iter().flat_map(|test| head.cases_in(test)).any(|case| head.passed(case) && !broken.passed(case))
}

fn failing_code(path: &str) -> Option<&'static str> {
    if roles::is_declaration_file(paths::name(path)) {
        return None;
    }
    for_path(RUNNING, path)?.code_that_fails_to_load(path)
}

/// Such a test may load none of what it imports.
fn mocks_modules(test: &str) -> bool {
    let text = repo::text(Tree::Head, test).unwrap_or_default();
    RUNNING.iter().flat_map(|language| language.module_mocks()).any(|mark| text.contains(mark))
}
