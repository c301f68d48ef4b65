//! The test cases on one side of a change.

use tidegate_languages::GUARDING;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::syntax::{self, Assertion, Part, TestCase};
use tidegate_text::words;

/// Words of an assertion that pin a result down.
const EXACT: &[&str] = &[
    "equal", "equals", "eq", "strict", "deep", "be", "match", "matches", "throws", "throw", "raises", "rejects",
    "snapshot", "contain", "contains",
];
/// Words of an assertion that only ask for some result.
const VAGUE: &[&str] = &["truthy", "falsy", "defined", "anything", "any", "ok"];
/// Other words of an assertion that are not the value being checked.
const NO_SUBJECT: &[&str] = &[
    "t",
    "self",
    "assert",
    "expect",
    "require",
    "not",
    "to",
    "is",
    "true",
    "false",
    "none",
    "nil",
    "null",
    "undefined",
];
/// Words that can keep an assertion from running, or from failing its test.
const ESCAPES: &[&str] = &["return", "catch", "except", "if", "skip", "Skip", "exit"];

#[derive(Default)]
pub struct Case {
    pub path: String,
    pub name: String,
    pub suites: Vec<String>,
    pub line: u32,
    pub skipped: bool,
    /// Runners report it as passed when it fails.
    pub must_fail: bool,
    pub focused: bool,
    /// Each one's code, without layout.
    pub assertions: Vec<String>,
    /// How many of its words are `ESCAPES`.
    pub escapes: usize,
}

#[derive(Default)]
pub struct Side {
    pub cases: Vec<Case>,
    /// The files that do not parse, whose cases are not known.
    pub unread: Vec<String>,
}

pub fn read(tree: Tree, paths: &[String]) -> Side {
    let mut side = Side::default();
    let contents = syntax::outline(tree, paths, &[Part::Tests]).into_iter().zip(repo::read(tree, paths));
    for (path, content) in paths.iter().zip(contents) {
        match content {
            (Ok(outline), Ok(text)) => {
                side.cases.extend(outline.tests.into_iter().map(|test| Case::new(path, &text, test)))
            }
            _ => side.unread.push(path.clone()),
        }
    }
    side
}

impl Case {
    fn new(path: &str, text: &str, test: TestCase) -> Self {
        let source = words::lines(text, test.line, test.end_line);
        let head = words::lines(text, test.line, test.line + 1);
        Self {
            path: path.into(),
            line: test.line,
            skipped: test.skipped,
            must_fail: GUARDING.iter().flat_map(|language| language.must_fail_marks()).any(|mark| head.contains(mark)),
            focused: test.focused,
            assertions: test.assertions.iter().map(|assertion| code_of(assertion, &test, text)).collect(),
            escapes: words::words(&source).filter(|word| ESCAPES.contains(word)).count(),
            name: test.name,
            suites: test.suites,
        }
    }

    pub fn has_same_full_name(&self, other: &Self) -> bool {
        self.path == other.path && self.suites == other.suites && self.name == other.name
    }

    /// Whether fewer of its assertions look at some value, or fewer say exactly what that is.
    pub fn checks_less_than(&self, other: &Self) -> bool {
        let count_exact = |case: &Self| case.real_assertions().filter(|code| is_exact(code)).count();
        self.real_assertions().count() < other.real_assertions().count() || count_exact(self) < count_exact(other)
    }

    fn real_assertions(&self) -> impl Iterator<Item = &String> {
        self.assertions.iter().filter(|code| words::parts(code).iter().any(|part| names_a_value(part)))
    }
}

fn code_of(assertion: &Assertion, test: &TestCase, text: &str) -> String {
    let mut code = words::lines(text, assertion.line, assertion.end_line);
    // Where a whole case is on one line, its name is no part of the assertion.
    if assertion.line == test.line {
        code = code.replacen(&test.name, "", 1);
    }
    code.replace('\'', "\"").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn names_a_value(word: &str) -> bool {
    let is_common = NO_SUBJECT.contains(&word) || EXACT.contains(&word) || VAGUE.contains(&word);
    !is_common && word.parse::<u64>().is_err()
}

fn is_exact(code: &str) -> bool {
    let parts = words::parts(code);
    let has_any = |list: &[&str]| parts.iter().any(|part| list.contains(&part.as_str()));
    code.contains("==") || (has_any(EXACT) && !has_any(VAGUE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vaguer_or_emptier_assertion_checks_less() {
        let case = |code: &str| Case { assertions: vec![code.into()], ..Case::default() };
        for (now, checks_less) in [
            ("expect(total).toBe(4)", false),
            ("assert total == 3", false),
            ("expect(total).toBeTruthy()", true),
            ("expect(3).toBe(3)", true),
        ] {
            assert_eq!(case(now).checks_less_than(&case("expect(total).toBe(3)")), checks_less, "{now}");
        }
    }
}
