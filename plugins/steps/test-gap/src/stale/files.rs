//! Tests that import a file which was moved or deleted.

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::modules::Modules;
use tidegate_analysis::roles::{self, Role};
use tidegate_analysis::search;
use tidegate_sdk::repo::Tree;
use tidegate_sdk::report::{Finding, Priority};
use tidegate_sdk::syntax;
use tidegate_text::{paths, words};

use super::{is_reported, stale};

pub fn find(change: &Change, head: &mut Modules) -> Vec<Finding> {
    let lost: Vec<&File> =
        change.files.iter().filter(|file| file.role == Role::Source && file.left_its_path()).collect();
    let names = lost.iter().flat_map(|file| words::words(paths::module_name(file.diff.base_path())));
    let mut tests = search::files_with_any(&words::distinct(names.map(String::from)), &roles::code_globs());
    tests.retain(|path| roles::role(path) == Role::Test);
    head.load(&tests);

    let mut findings = Vec::new();
    for test in &tests {
        // Of the imports that now lead nowhere, those that led to a lost file before.
        let module = head.get(test);
        let unresolved: Vec<_> = module.imports.iter().filter(|import| import.targets.is_empty()).collect();
        let specifiers: Vec<_> =
            unresolved.iter().map(|import| (test.clone(), import.dependency.specifier.clone())).collect();
        for (import, old_targets) in unresolved.iter().zip(syntax::resolve(Tree::Base, &specifiers)) {
            let was_target = |file: &&&File| old_targets.iter().any(|target| target == file.diff.base_path());
            if let Some(file) = lost.iter().find(was_target)
                && !is_reported(&findings, test, file.diff.base_path())
            {
                findings.push(finding(file, test, import.dependency.line));
            }
        }
    }
    findings
}

fn finding(file: &File, test: &str, line: u32) -> Finding {
    let old_path = file.diff.base_path();
    let (fate, advice) = if file.is_deleted() {
        ("was deleted".into(), "Remove the test, or point it at what took the file's place.")
    } else {
        (format!("moved to {}", file.path()), "Import it from its new place.")
    };
    let message = format!("This test imports {old_path}, which {fate}.");
    stale(Priority::Critical, test, line, old_path, message).confidence(95).advice(advice)
}
