//! Reasons to drop one written case.

use tidegate_outputs::Fault;
use tidegate_sdk::syntax::TestCase;
use tidegate_text::words;

use super::{CaseInFile, names_within};
use crate::written::Version;

/// Words of an assertion that are not the value being checked.
const ASSERTION_WORDS: &[&str] = &[
    "t",
    "self",
    "assert",
    "expect",
    "require",
    "ok",
    "not",
    "to",
    "be",
    "equal",
    "equals",
    "strict",
    "deep",
    "eq",
    "ne",
    "true",
    "false",
    "truthy",
    "falsy",
    "defined",
    "is",
    "same",
    "undefined",
    "none",
    "nil",
    "test",
    "it",
];
/// Parts of the name of a function that checks something.
const CHECKING_WORDS: &[&str] =
    &["assert", "expect", "check", "verify", "ensure", "should", "unwrap", "panic", "raises", "snapshot"];

pub struct Objection {
    pub fault: Fault,
    pub detail: String,
}

pub fn find(file: &Version, case: &TestCase) -> Option<Objection> {
    let test = CaseInFile { outline: file.outline.as_ref()?, case };
    let object = |fault, why: &str| Some(Objection { fault, detail: format!("The test \"{}\" {why}.", case.name) });
    if case.skipped {
        return object(Fault::TestNeverRan, "is skipped");
    }
    if !asserts_something(&test) {
        return object(Fault::TestNoticesNothing, "asserts nothing about the code");
    }
    None
}

fn asserts_something(test: &CaseInFile) -> bool {
    let CaseInFile { outline, case } = test;
    if !case.assertions.is_empty() {
        let mut names = case.assertions.iter().flat_map(|check| names_within(outline, check.line, check.end_line));
        return names.any(is_a_value);
    }
    // The first line has the case's own name, which checks nothing.
    if names_within(outline, case.line + 1, case.end_line).any(is_a_check) {
        return true;
    }
    let mut helpers = outline.symbols.iter().filter(|symbol| !symbol.holds(case.line) && test.mentions(&symbol.name));
    helpers.any(|helper| names_within(outline, helper.line, helper.end_line).any(is_a_check))
}

fn is_a_value(name: &str) -> bool {
    words::parts(name).iter().any(|part| !ASSERTION_WORDS.contains(&part.as_str()))
}

fn is_a_check(name: &str) -> bool {
    words::parts(name).iter().any(|part| CHECKING_WORDS.contains(&part.as_str()))
}
