//! Tests that assert a literal which the change replaced.

use tidegate_analysis::change::{Change, full_name};
use tidegate_analysis::modules::Modules;
use tidegate_analysis::replaced::{self, Replaced};
use tidegate_analysis::roles::{self, Role};
use tidegate_analysis::usage::{self, Target, Use};
use tidegate_sdk::repo::Tree;
use tidegate_sdk::report::{Finding, Priority};
use tidegate_sdk::syntax::{self, Part, TestCase};

use super::stale;

pub fn find(change: &Change, modules: &mut Modules) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    for value in replaced::values(change) {
        let source = value.file.path();
        let mut tests = Vec::new();
        let mut uses = Vec::new();
        if value.is_distinctive() {
            tests = value.holders(&roles::code_globs());
        } else if let Some(symbol) = value.file.symbol_at(value.line) {
            uses = usage::direct_uses(modules, &[Target::changed(source, symbol)]).concat();
            tests = uses.iter().map(|found| found.path.clone()).collect();
        }
        for test in tests.iter().filter(|path| roles::may_hold_tests(path)) {
            let Some(line) = line_expecting(&value, test, &uses, change) else { continue };
            if findings.iter().any(|known| known.path == *test && known.line == Some(line)) {
                continue;
            }
            let reaches = test == source || modules.reached_from(std::slice::from_ref(test)).contains(source);
            findings.push(finding(&value, test, line, reaches && change.file(test).is_none()));
        }
    }
    findings
}

/// The first line of a test that asserts the old value, and that the change left as it was.
fn line_expecting(value: &Replaced, test: &str, uses: &[Use], change: &Change) -> Option<u32> {
    let outline = syntax::outline_of(Tree::Head, test, &[Part::Literals, Part::Tests])?;
    let is_test_file = roles::role(test) == Role::Test;
    for literal in outline.literals.iter().filter(|literal| value.is_in(&literal.value)) {
        let line = literal.line;
        if (is_test_file || outline.in_test_section(line))
            && !change.adds_line(test, line)
            && let Some(case) = outline.test_at(line)
            && asserts_on(case, line)
            // A short value could be anything's, so only a case that calls the changed symbol counts.
            && (value.is_distinctive() || has_use(case, test, uses))
        {
            return Some(line);
        }
    }
    None
}

fn asserts_on(case: &TestCase, line: u32) -> bool {
    !case.skipped && case.assertions.iter().any(|assertion| (assertion.line..=assertion.end_line).contains(&line))
}

fn has_use(case: &TestCase, test: &str, uses: &[Use]) -> bool {
    let mut lines = uses.iter().filter(|found| found.path == test).flat_map(|found| &found.lines);
    lines.any(|line| case.holds(*line))
}

/// It is `likely` if the test reaches the changed file, and nobody has looked at the test since.
fn finding(value: &Replaced, test: &str, line: u32, likely: bool) -> Finding {
    let source = value.file.path();
    let symbol = match value.file.symbol_at(value.line) {
        Some(symbol) => full_name(symbol),
        None => source.into(),
    };
    let priority = match (likely, value.is_distinctive()) {
        (true, true) => Priority::Critical,
        (false, false) => Priority::Low,
        _ => Priority::Medium,
    };
    let message =
        format!("This test expects `{}`, which {source}:{} replaced with `{}`.", value.old, value.line, value.new);
    stale(priority, test, line, &symbol, message)
        .key(&value.old)
        .confidence(if likely { 85 } else { 50 })
        .advice("Expect the new value, if the change was meant.")
}
