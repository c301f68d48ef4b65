//! Whether the tests load the private copy's code: a changed file is broken on purpose, and they must notice.

use std::collections::BTreeMap;

use tidegate_analysis::change::Change;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::roles::{self, Role};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report;
use tidegate_sdk::workspace::Edit;
use tidegate_text::{paths, words};

use crate::affected::{self, Selection};
use crate::{Ground, Results, Tester};

const MAX_TESTS: usize = 5;

/// For each project whose tests run other code than the commit's, the reason.
pub fn check(tester: &mut Tester, change: &Change, selection: &Selection, head: &Results) -> Vec<String> {
    // Each project is loaded from one place, so one experiment speaks for all of its files.
    let mut projects: BTreeMap<(Option<String>, &str), Vec<&String>> = BTreeMap::new();
    for source in selection.importers.keys() {
        if failing_code(source).is_some() && change.file(source).is_some_and(|file| !file.changes_only_types()) {
            projects.entry((affected::nearest_manifest(source), roles::family(source))).or_default().push(source);
        }
    }
    let mut reasons = Vec::new();
    let mut modules = Modules::new(Tree::Head);
    for ((manifest, _), sources) in projects {
        let mut tests = words::distinct(sources.iter().flat_map(|source| &selection.importers[*source]).cloned());
        tests.retain(|test| head.trouble(test).is_none() && head.of_file(test).any(|(case, _)| head.passed(case)));
        // Those that import it themselves first, and of those the smallest.
        tests.sort_by_cached_key(|test| {
            (!modules.direct(test).iter().any(|it| sources.contains(&it)), head.of_file(test).count())
        });
        tests.truncate(MAX_TESTS);
        if tests.is_empty() {
            continue;
        }
        report::log(&format!("checking that the tests load {}", sources[0]));
        let changed: Vec<String> = sources.iter().map(|source| source.to_string()).collect();
        if is_noticed(tester, &changed, &tests[..1], head) {
            continue;
        }
        // The import may be of a type, be mocked or be made only on demand. That is a gap, if the rest is loaded.
        let mut neighbours: Vec<String> = modules.importers(&tests).files().iter().cloned().collect();
        neighbours.retain(|path| roles::role(path) == Role::Source && affected::nearest_manifest(path) == manifest);
        if !is_noticed(tester, &neighbours, &tests, head) && tests.iter().any(|test| !mocks_modules(test)) {
            reasons.push(format!(
                "{} imports {}, and still passes when that file is broken on purpose, so it runs some other copy of the code.\n\
                 hint: look for an absolute path, or for a copy of the project among its installed dependencies",
                tests[0], sources[0]
            ));
        }
    }
    reasons
}

fn is_noticed(tester: &mut Tester, sources: &[String], tests: &[String], head: &Results) -> bool {
    let mut edits = Vec::new();
    for (path, text) in sources.iter().zip(repo::read(Tree::Head, sources)) {
        if let (Ok(text), Some(code)) = (text, failing_code(path)) {
            edits.push(Edit { path: path.clone(), text: Some(format!("{text}\n{code}\n")) });
        }
    }
    let broken = tester.run(tests, &Ground::with(Tree::Head, edits));
    tests.iter().any(|test| head.of_file(test).any(|(case, _)| head.passed(case) && !broken.passed(case)))
}

/// It is valid code, so that only loading the file fails, and no linter that runs first.
fn failing_code(path: &str) -> Option<&'static str> {
    match paths::extension(path) {
        _ if paths::name(path).contains(".d.") => None,
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Some(";throw new Error(\"broken on purpose\");"),
        "py" => Some("raise RuntimeError(\"broken on purpose\")"),
        "go" => Some("func init() { panic(\"broken on purpose\") }"),
        _ => None,
    }
}

/// Such a test may load none of what it imports.
fn mocks_modules(test: &str) -> bool {
    let text = repo::text(Tree::Head, test).unwrap_or_default();
    [".mock(", ".doMock(", "mock.module(", "sys.modules"].iter().any(|call| text.contains(call))
}
