//! Tests that assert a literal which the change replaced.

use tidegate_analysis::change::{Change, File, full_name};
use tidegate_analysis::modules::Modules;
use tidegate_analysis::replaced::{self, Replaced};
use tidegate_analysis::roles::{self, Role};
use tidegate_analysis::usage::{self, Target};
use tidegate_sdk::repo::Tree;
use tidegate_sdk::report::{Finding, Priority};
use tidegate_sdk::syntax::{self, FileOutline, Part};

use super::stale;

pub fn find(change: &Change, modules: &mut Modules) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    for (file, value) in replaced::values(change) {
        let symbol = file
            .present_symbols()
            .filter(|it| (it.line..=it.end_line).contains(&value.line))
            .min_by_key(|it| it.end_line - it.line);
        // A short value could be anything's, so only a case that calls the changed symbol counts.
        let direct = symbol
            .filter(|_| !value.is_distinctive())
            .map(|it| Target::new(file.path(), &it.name, &it.kind, it.parent.as_ref()));
        let uses = usage::direct_uses(modules, direct.as_slice()).concat();
        let tests = match value.is_distinctive() {
            true => value.holders(&roles::code_globs()),
            false => uses.iter().map(|found| found.path.clone()).collect(),
        };
        for test in tests.iter().filter(|path| roles::role(path) == Role::Test || roles::family(path) == "rs") {
            let Some(outline) = syntax::outline_of(Tree::Head, test, &[Part::Literals, Part::Tests]) else { continue };
            let calls_it = |line: u32| {
                let mut lines = uses.iter().filter(|found| found.path == *test).flat_map(|found| &found.lines);
                outline.test_at(line).is_some_and(|case| lines.any(|used| case.holds(*used)))
            };
            let is_test_line = |line: u32| roles::role(test) == Role::Test || outline.in_test_section(line);
            let untouched = |line: u32| change.file(test).is_none_or(|it| !it.diff.adds_line(line));
            let expected = outline
                .literals
                .iter()
                .filter(|it| value.is_in(&it.value) && is_test_line(it.line) && untouched(it.line));
            let Some(line) = expected
                .map(|it| it.line)
                .find(|&line| is_asserted(&outline, line) && (value.is_distinctive() || calls_it(line)))
            else {
                continue;
            };
            let reaches = test == file.path() || modules.reached_from(std::slice::from_ref(test)).contains(file.path());
            if findings.iter().all(|known| known.path != *test || known.line != Some(line)) {
                let name = symbol.map_or_else(|| file.path().into(), full_name);
                findings.push(finding(file, &value, test, line, &name, reaches && change.file(test).is_none()));
            }
        }
    }
    findings
}

fn is_asserted(outline: &FileOutline, line: u32) -> bool {
    let case = outline.test_at(line).filter(|case| !case.skipped);
    case.is_some_and(|case| {
        case.assertions.iter().any(|assertion| (assertion.line..=assertion.end_line).contains(&line))
    })
}

fn finding(file: &File, value: &Replaced, test: &str, line: u32, symbol: &str, firm: bool) -> Finding {
    let priority = if firm && value.is_distinctive() { Priority::Critical } else { Priority::Medium };
    let message = format!(
        "This test expects `{}`, which {}:{} replaced with `{}`.",
        value.old,
        file.path(),
        value.line,
        value.new
    );
    let advice = "Expect the new value, if the change was meant.";
    stale(priority, test, line, symbol, message).key(&value.old).confidence(if firm { 85 } else { 50 }).advice(advice)
}
