//! The words from which a message's intent is read.

use super::Intent;

/// Words that point to an intent, and how strongly.
pub struct Cues {
    pub intent: Intent,
    pub weight: f32,
    pub words: &'static [&'static str],
}

/// The weight of a word that names its intent outright.
pub const OUTRIGHT: f32 = 3.0;

pub const FIX_WORDS: &[&str] = &[
    "fix",
    "fixes",
    "fixed",
    "fixing",
    "bugfix",
    "hotfix",
    "bug",
    "regression",
    "crash",
    "crashes",
    "panic",
    "segfault",
    "deadlock",
    "leak",
];

/// After these, "test" is no part of a feature's name, as it is in "test mode".
pub const AFTER_TEST: &[&str] = &["for", "case", "cases", "file", "files", "coverage"];
pub const FILLERS: &[&str] = &["a", "an", "the", "some", "more", "minor", "small", "various", "few"];
pub const TYPING_PHRASES: &[&str] =
    &["type annotation", "type hint", "type coverage", "type warning", "typings", "type definition"];
pub const NO_CHANGE_PHRASES: &[&str] = &[
    "no behaviour change",
    "no behavior change",
    "no functional change",
    "no change in behaviour",
    "no change in behavior",
];
/// Anywhere in a part of a subject.
pub const NEVER_BUGS: &[&str] = &["typo", "typos", "spelling", "misspelling", "misspelled", "grammar"];
pub const PLACES_OF_TEXT: &[&str] = &[
    "comment",
    "comments",
    "name",
    "names",
    "docs",
    "docstrings",
    "documentation",
    "readme",
    "changelog",
    "examples",
    "tests",
];
/// In a fix's subject, these say that the fault shows only on a clock, with another toolchain, or not at all.
pub const BEYOND_TESTS: &[&str] = &[
    "redos",
    "quadratic",
    "slowness",
    "performance",
    "optimize",
    "optimized",
    "compat",
    "compilation",
    "harmless",
    "theoretical",
    "cosmetic",
];
/// The same in several words, or that a test has shown it already.
pub const BEYOND_TESTS_PHRASES: &[&str] =
    &["data race", "race condition", "vulnerability warning", "fix failing tests", "fix broken tests"];
/// The fault may show only in a browser that no test runs in, or with another version of a library.
pub const OF_OTHER_PLATFORMS: &[&str] = &["safari", "ios", "firefox", "compatibility"];
pub const TOOLCHAINS: &[&str] =
    &["go", "python", "node.js", "nodejs", "node", "typescript", "java", "jdk", "rust", "ie"];
/// As the first thing that a subject names, or as its scope.
pub const NO_BUGS_WHEN_FIXED: &[&str] =
    &["typing", "annotations", "lint", "lints", "linter", "linting", "wording", "ci", "test", "tests", "flaky", "deps"];
/// As the last word of a subject, as in "fix errcheck linting".
pub const LINT_WORDS: &[&str] = &["lint", "lints", "linter", "linters", "linting"];
/// Beside "deprecated", these speak of what the code uses, and not of what the program tells its own users.
pub const ABOUT_USE: &[&str] = &[
    "replace",
    "remove",
    "change",
    "update",
    "use",
    "usage",
    "usages",
    "call",
    "calls",
    "api",
    "apis",
    "method",
    "methods",
    "function",
    "functions",
    "field",
    "argument",
    "import",
    "imports",
    "syntax",
    "warnings",
];
/// What linters complain of, wherever in a part of a subject.
pub const LINT_PHRASES: &[&str] = &[
    "unused variable",
    "unused import",
    "unused argument",
    "unused parameter",
    "unused code",
    "dead code",
    "code style",
    "coding style",
    "compiler warning",
    "lint error",
    "lint warning",
    "lint issue",
    "auto fixes from",
];

#[rustfmt::skip]
pub const CUES: &[Cues] = &[
    Cues { intent: Intent::Fix, weight: OUTRIGHT, words: FIX_WORDS },
    Cues { intent: Intent::Fix, weight: 1.5, words: &[
        "correct", "correctly", "properly", "refuse", "reject", "incorrect", "incorrectly", "wrong", "broken",
        "prevent", "avoid", "ensure", "handle", "resolve", "repair", "restore", "missing", "invalid", "race", "guard",
        "preserve", "respect", "honor", "honour", "escape", "workaround", "revert", "fail", "fails", "failing",
        "don't", "doesn't", "not", "crashing",
    ] },
    Cues { intent: Intent::Fix, weight: 0.6, words: &[
        "error", "errors", "issue", "when", "empty", "null", "undefined", "nil", "none", "skip", "ignore", "only",
        "keep", "always", "never", "check", "should",
    ] },
    Cues { intent: Intent::Feature, weight: OUTRIGHT, words: &[
        "feat", "feature", "introduce", "introduces", "implement", "implements",
    ] },
    Cues { intent: Intent::Feature, weight: 1.2, words: &[
        "add", "adds", "added", "adding", "support", "supports", "allow", "allows", "enable", "new", "expose",
        "provide", "ability", "deprecate",
    ] },
    Cues { intent: Intent::Feature, weight: 0.6, words: &[
        "option", "options", "flag", "command", "custom", "configurable", "accept", "export",
    ] },
    Cues { intent: Intent::Tidy, weight: OUTRIGHT, words: &[
        "refactor", "refactors", "refactored", "refactoring", "cleanup", "tidy", "simplify", "simplified",
        "restructure", "reorganize", "reorganise", "cleanups", "perf", "lint", "linter", "deduplicate", "dedupe",
        "readability",
    ] },
    Cues { intent: Intent::Tidy, weight: 1.5, words: &[
        "rename", "renamed", "move", "moved", "extract", "inline", "clean", "unused", "unnecessary", "redundant",
        "dead", "optimize", "optimise", "performance", "cache", "caching", "lazy", "lazily", "allocation",
        "allocations", "repeated", "speed", "faster", "reduce", "reuse", "consolidate", "unify", "split", "replace",
        "migrate", "modernize", "modernizer", "streamline", "style", "typo", "comment", "comments",
    ] },
    Cues { intent: Intent::Tidy, weight: 0.7, words: &[
        "remove", "removed", "drop", "use", "instead", "improve", "internal", "types", "typing",
    ] },
];
