//! The test cases on one side of a change.

use tidegate_analysis::roles::among;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::syntax::{self, Part};
use tidegate_text::words;

/// Words of an assertion that pin a result down, as against only asking for some result.
const EXACT: &str =
    "equal equals eq strict deep be match matches throws throw raises rejects snapshot contain contains";
const VAGUE: &str = "truthy falsy defined anything any ok";
/// Words of an assertion that are not the value being checked.
const NO_SUBJECT: &str = "t self assert expect require not to is true false none nil null undefined";
const ESCAPES: &str = "return catch except if skip Skip exit";

pub struct Case {
    pub path: String,
    pub name: String,
    pub suites: Vec<String>,
    pub line: u32,
    pub skipped: bool,
    pub must_fail: bool,
    pub focused: bool,
    /// Each one's code, without layout.
    pub assertions: Vec<String>,
    /// How many of its words can keep an assertion from running or from failing it.
    pub escapes: usize,
}

/// A file that does not parse has no cases here, and is named in the second list.
pub fn read(tree: Tree, paths: &[String]) -> (Vec<Case>, Vec<String>) {
    let (mut cases, mut unread) = (Vec::new(), Vec::new());
    let sides = syntax::outline(tree, paths, &[Part::Tests]).into_iter().zip(repo::read(tree, paths));
    for (path, (outline, text)) in paths.iter().zip(sides) {
        let (Ok(outline), Ok(text)) = (outline, text) else {
            unread.push(path.clone());
            continue;
        };
        cases.extend(outline.tests.into_iter().map(|test| {
            let code = |it: &syntax::Assertion| {
                // Where a whole case is on one line, its name is no part of the assertion.
                let lines = words::lines(&text, it.line, it.end_line).replacen(
                    &test.name,
                    "",
                    usize::from(it.line == test.line),
                );
                lines.replace('\'', "\"").split_whitespace().collect::<Vec<_>>().join(" ")
            };
            let assertions = test.assertions.iter().map(code).collect();
            let escapes =
                words::words(&words::lines(&text, test.line, test.end_line)).filter(|it| among(ESCAPES, it)).count();
            // Runners report such a case as passed when it fails.
            let head = words::lines(&text, test.line, test.line + 1);
            let must_fail = [".fails", ".failing", "#[should_panic"].iter().any(|mark| head.contains(mark));
            let (line, skipped, focused) = (test.line, test.skipped, test.focused);
            Case {
                path: path.clone(),
                name: test.name,
                suites: test.suites,
                line,
                skipped,
                must_fail,
                focused,
                assertions,
                escapes,
            }
        }));
    }
    (cases, unread)
}

impl Case {
    /// How many assertions look at some value, and how many of those say exactly what it is.
    pub fn strength(&self) -> (usize, usize) {
        let is_plumbing = |part: &String| {
            [NO_SUBJECT, EXACT, VAGUE].iter().any(|list| among(list, part)) || part.parse::<u64>().is_ok()
        };
        let is_exact = |code: &&&String| {
            let parts = words::parts(code);
            code.contains("==") || parts.iter().any(|it| among(EXACT, it)) && !parts.iter().any(|it| among(VAGUE, it))
        };
        let real: Vec<&String> =
            self.assertions.iter().filter(|it| !words::parts(it).iter().all(is_plumbing)).collect();
        (real.len(), real.iter().filter(is_exact).count())
    }
}
