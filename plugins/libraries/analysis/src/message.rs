//! What a commit message says about its change.

use tidegate_text::words;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intent {
    Feature,
    Fix,
    /// No change of behaviour is meant.
    Tidy,
}

pub struct Message<'a> {
    /// Without its prefix.
    pub subject: &'a str,
    /// From a Conventional Commits prefix, or its like.
    pub declared: Option<Intent>,
    pub scope: &'a str,
    pub breaking: bool,
    body: &'a str,
}

/// Words that point to an intent, and how strongly.
struct Cues {
    intent: Intent,
    weight: f32,
    words: &'static [&'static str],
}

/// The weight of a word that names its intent outright.
const OUTRIGHT: f32 = 3.0;

const FIX_WORDS: &[&str] = &[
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
const AFTER_TEST: &[&str] = &["for", "case", "cases", "file", "files", "coverage"];
const FILLERS: &[&str] = &["a", "an", "the", "some", "more", "minor", "small", "various", "few"];
const TYPING_PHRASES: &[&str] =
    &["type annotation", "type hint", "type coverage", "type warning", "typings", "type definition"];
const NO_CHANGE_PHRASES: &[&str] = &[
    "no behaviour change",
    "no behavior change",
    "no functional change",
    "no change in behaviour",
    "no change in behavior",
];
/// Anywhere in a part of a subject.
const NEVER_BUGS: &[&str] = &["typo", "typos", "spelling", "misspelling", "misspelled", "grammar"];
const PLACES_OF_TEXT: &[&str] =
    &["comments", "names", "docs", "docstrings", "documentation", "readme", "changelog", "examples", "tests"];
/// In a fix's subject, these say that the fault shows only on a clock, with another toolchain, or not at all.
const BEYOND_TESTS: &[&str] = &[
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
const TOOLCHAINS: &[&str] = &["go", "python", "node.js", "nodejs", "node", "typescript", "java", "jdk", "rust", "ie"];
/// As the first thing that a subject names, or as its scope.
const NO_BUGS_WHEN_FIXED: &[&str] =
    &["typing", "annotations", "lint", "lints", "linter", "linting", "wording", "ci", "test", "tests", "flaky", "deps"];
/// Beside "deprecated", these speak of what the code uses, and not of what the program tells its own users.
const ABOUT_USE: &[&str] = &[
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
const LINT_PHRASES: &[&str] = &[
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
];

#[rustfmt::skip]
const CUES: &[Cues] = &[
    Cues { intent: Intent::Fix, weight: OUTRIGHT, words: FIX_WORDS },
    Cues { intent: Intent::Fix, weight: 1.5, words: &[
        "correct", "correctly", "properly", "refuse", "reject", "incorrect", "incorrectly", "wrong", "broken",
        "prevent", "avoid", "ensure", "handle", "resolve", "repair", "restore", "missing", "invalid", "race", "guard",
        "preserve", "respect", "honor", "honour", "escape", "workaround", "revert", "fail", "fails", "failing",
        "don't", "doesn't", "not",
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

impl<'a> Message<'a> {
    pub fn parse(message: &'a str) -> Self {
        let (first_line, body) = message.trim_start().split_once('\n').unwrap_or((message.trim(), ""));
        let breaking = body.contains("BREAKING CHANGE") || body.contains("BREAKING-CHANGE");
        let plain = Self { subject: first_line.trim(), declared: None, scope: "", breaking, body };
        let mut parsed = Self::with_prefix(first_line, plain);
        if (parsed.states_a_fix() && parsed.fixes_no_bug()) || (parsed.declared.is_none() && parsed.adds_no_code()) {
            parsed.declared = Some(Intent::Tidy);
        }
        parsed
    }

    /// "Add tests for the cart" is no feature, whatever its first word.
    fn adds_no_code(&self) -> bool {
        let mut all = words::parts(self.subject);
        all.retain(|word| !FILLERS.contains(&word.as_str()) && !matches!(word.as_str(), "new" | "unit" | "missing"));
        match &all[..] {
            [verb, what, rest @ ..]
                if verb.starts_with("add") && !rest.iter().any(|word| word == "and" || word == "fix") =>
            {
                matches!(what.as_str(), "tests" | "docs" | "documentation")
                    || (what == "test" && rest.first().is_none_or(|next| AFTER_TEST.contains(&next.as_str())))
            }
            _ => false,
        }
    }

    /// "Fix typo" and "Fix typing" are tidy-ups, whatever their first word.
    fn fixes_no_bug(&self) -> bool {
        let mut all = words::parts(self.subject);
        all.retain(|word| !FIX_WORDS.contains(&word.as_str()) && !FILLERS.contains(&word.as_str()));
        let is_tool = |word: &str| crate::languages::in_vocabulary(word, |words| words.tidying_tools);
        let first_two = &all[..all.len().min(2)];
        self.names_only_slips()
            || first_two.iter().any(|word| is_tool(word))
            || (first_two.iter().any(|word| word == "deprecated") && has_any_word(self.subject, ABOUT_USE))
            || all.first().is_some_and(|word| NO_BUGS_WHEN_FIXED.contains(&word.as_str()))
            || NO_BUGS_WHEN_FIXED.contains(&self.scope)
    }

    /// Whether all that it names is a typo or a linter's complaint. In "typos in comments and names", what follows
    /// "and" is only one more place.
    fn names_only_slips(&self) -> bool {
        let is_a_slip = |part: &str| has_any_word(part, NEVER_BUGS) || has_any_phrase(part, LINT_PHRASES);
        let subject = self.subject.to_lowercase();
        let mut parts = subject.split(" and ");
        let first = parts.next().unwrap_or_default();
        let is_one_more_place = |part: &str| {
            // A squashed commit's subject ends in a number.
            let last = words::words(part).filter(|word| word.starts_with(char::is_alphabetic)).last();
            words::contains(first, "in")
                && !words::contains(part, "in")
                && last.is_some_and(|last| PLACES_OF_TEXT.contains(&last))
        };
        is_a_slip(first) && parts.all(|part| is_a_slip(part) || is_one_more_place(part))
    }

    fn with_prefix(first_line: &'a str, plain: Self) -> Self {
        let Self { breaking, body, .. } = plain;
        let Some((prefix, subject)) = split_prefix(first_line) else { return plain };
        let (kind, scope) = match prefix.trim_end_matches(['!', ')']).split_once('(') {
            Some(kind_and_scope) => kind_and_scope,
            None => (prefix.trim_end_matches('!'), ""),
        };
        let Some(intent) = declared_by(kind) else { return plain };
        let breaking = breaking || prefix.ends_with('!');
        Self { subject: subject.trim(), declared: Some(intent), scope, breaking, body }
    }

    /// How strongly the wording points to an intent. The subject's first word counts double.
    pub fn leaning(&self, intent: Intent) -> f32 {
        let subject = self.subject.to_lowercase();
        let pieces = subject.split(|character: char| !character.is_alphanumeric() && character != '\'');
        let mut total = 0.0;
        for (index, word) in pieces.filter(|word| !word.is_empty()).enumerate() {
            let weight = weight_of(word, intent);
            total += if index == 0 { 2.0 * weight } else { weight };
        }
        if intent == Intent::Fix && self.body_names_a_bug() {
            total += 1.5;
        }
        total
    }

    pub fn body_names_a_bug(&self) -> bool {
        let is_about_a_linter = |line| has_any_phrase(line, &["warnings", "auto fixes"]);
        self.body.lines().any(|line| has_any_word(line, &["fixes", "bug", "regression"]) && !is_about_a_linter(line))
    }

    /// It says in so many words that no change of behaviour is meant.
    pub fn is_a_tidy_up(&self) -> bool {
        match self.declared {
            Some(declared) => declared == Intent::Tidy,
            None => self.leaning(Intent::Tidy) >= OUTRIGHT,
        }
    }

    /// Some projects call every small commit a fix, and the rest of the subject then shows what it is.
    pub fn reads_as_no_fix(&self) -> bool {
        self.leaning(Intent::Feature).max(self.leaning(Intent::Tidy)) > self.leaning(Intent::Fix)
    }

    /// Its subject says that it is about a program's type annotations.
    pub fn is_about_types(&self) -> bool {
        has_any_phrase(self.subject, TYPING_PHRASES)
    }

    /// Its body says that the program does just what it did.
    pub fn denies_a_change(&self) -> bool {
        has_any_phrase(self.body, NO_CHANGE_PHRASES)
    }

    /// Its subject names operating systems, on which alone the fault may show, and `this_system` is not among them.
    pub fn is_for_other_systems(&self, this_system: &str) -> bool {
        let named: Vec<&str> = words::words(self.subject).filter_map(system_named).collect();
        !named.is_empty() && !named.contains(&this_system)
    }

    /// As in "on Go 1.14" or "for node18". The fault may show with that one alone.
    pub fn names_a_toolchains_version(&self) -> bool {
        let subject = self.subject.to_lowercase();
        for name in TOOLCHAINS {
            for (at, _) in subject.match_indices(name) {
                let rest = subject[at + name.len()..].trim_start_matches([' ', '<', '>', '=', 'v']);
                let version = rest.split(|character: char| !character.is_ascii_digit() && character != '.').next();
                let digits = version.unwrap_or_default().matches(char::is_numeric).count();
                // These are ordinary words too, as in "node 0".
                let fewest_digits = if matches!(*name, "go" | "node") { 2 } else { 1 };
                if digits >= fewest_digits && !subject[..at].ends_with(words::is_word_char) {
                    return true;
                }
            }
        }
        false
    }

    pub fn is_beyond_tests(&self) -> bool {
        // "ReDoS" is one word.
        has_any_word(&self.subject.to_lowercase(), BEYOND_TESTS)
    }

    pub fn deprecates(&self) -> bool {
        words::parts(self.subject).first().is_some_and(|verb| verb.starts_with("deprecate"))
    }

    /// It takes an earlier commit back, along with that commit's tests and docs.
    pub fn reverts(&self) -> bool {
        self.subject.starts_with("Revert ")
            || self.subject.starts_with("revert:")
            || self.body.contains("This reverts commit")
    }

    /// It says in so many words that it fixes something.
    pub fn states_a_fix(&self) -> bool {
        if let Some(declared) = self.declared {
            return declared == Intent::Fix;
        }
        has_any_word(self.subject, FIX_WORDS)
            && self.leaning(Intent::Tidy) < OUTRIGHT
            && self.leaning(Intent::Feature) < OUTRIGHT
            && !self.reverts()
    }
}

/// Splits `[prefix] subject` or `prefix: subject`, and drops any emoji before the prefix.
fn split_prefix(line: &str) -> Option<(&str, &str)> {
    let bracketed = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let (prefix, subject) = bracketed.or(line.split_once(':'))?;
    Some((prefix.trim_start_matches(|character: char| !character.is_ascii_alphabetic()), subject))
}

fn declared_by(kind: &str) -> Option<Intent> {
    match kind.trim().trim_end_matches('>').to_lowercase().as_str() {
        "feat" | "feature" | "enh" => Some(Intent::Feature),
        "fix" | "bugfix" | "hotfix" | "bug" | "security" => Some(Intent::Fix),
        "refactor" | "perf" | "style" | "chore" | "build" | "ci" | "docs" | "doc" | "test" | "tests" | "deps" => {
            Some(Intent::Tidy)
        }
        _ => None,
    }
}

fn weight_of(word: &str, intent: Intent) -> f32 {
    if intent == Intent::Tidy && crate::languages::in_vocabulary(word, |words| words.tidying_tools) {
        return OUTRIGHT;
    }
    let cues = CUES.iter().find(|cues| cues.intent == intent && cues.words.contains(&word));
    cues.map_or(0.0, |cues| cues.weight)
}

/// As `param("os")` gives it. In lower case, "windows" may be those on a screen.
fn system_named(word: &str) -> Option<&'static str> {
    match word {
        "Windows" | "win32" => Some("windows"),
        "macOS" | "MacOS" | "macos" | "OSX" => Some("macos"),
        "FreeBSD" => Some("freebsd"),
        "Linux" | "linux" => Some("linux"),
        _ => None,
    }
}

fn has_any_phrase(text: &str, phrases: &[&str]) -> bool {
    let plain = words::parts(text).join(" ");
    phrases.iter().any(|phrase| plain.contains(phrase))
}

fn has_any_word(text: &str, wanted: &[&str]) -> bool {
    words::parts(text).iter().any(|word| wanted.contains(&word.as_str()))
}

#[cfg(test)]
mod tests {
    use super::Intent::*;
    use super::*;

    #[test]
    fn prefixes_are_read_as_people_type_them() {
        // Message, declared intent, scope, subject, breaking.
        for (text, declared, scope, subject, breaking) in [
            ("fix(cart): count", Some(Fix), "cart", "count", false),
            ("Feat(api)!: tax", Some(Feature), "api", "tax", true),
            ("🐛 fix: count", Some(Fix), "", "count", false),
            ("<fix>: count", Some(Fix), "", "count", false),
            ("Add a new test for carts", Some(Tidy), "", "Add a new test for carts", false),
            ("Add a test mode", None, "", "Add a test mode", false),
            ("[refactor] split", Some(Tidy), "", "split", false),
            ("cart: take tax\n\nBREAKING CHANGE: yes", None, "", "cart: take tax", true),
            ("", None, "", "", false),
        ] {
            let message = Message::parse(text);
            let found = (message.declared, message.scope, message.subject, message.breaking);
            assert_eq!(found, (declared, scope, subject, breaking), "{text}");
        }
    }

    #[test]
    fn a_linters_fixes_name_no_bug() {
        assert!(Message::parse("Count each item\n\nThis fixes the auto-save.").body_names_a_bug());
        assert!(!Message::parse("Update the hooks\n\n* auto fixes from the hooks").body_names_a_bug());
    }

    #[test]
    fn only_a_plain_claim_states_a_fix() {
        for (text, wanted) in [
            ("Fix totals for several of one item", true),
            ("Stop a crash on empty carts", true),
            ("security: escape names", true),
            ("Handle empty carts", false),
            ("Fix lint warnings", false),
            ("Fix clippy warnings", false),
            ("Fix lints.", false),
            ("Fix deprecated calls", false),
            ("fix: replace deprecated substr", false),
            ("Fix deprecated coupons' totals", true),
            ("Fix two unused imports", false),
            ("Fix a crash on unused coupons", true),
            ("docs: fix a typo", false),
            ("Fix typos in comments and field names", false),
            ("Fix spelling and unused imports", false),
            ("Fix a typo and the total", true),
            ("Fix Typo And Crash On Empty Cart", true),
            ("Fix a typo in the help and rounding of totals", true),
            ("Fix typos in comments and docs (#12)", false),
            ("Fix a typo in the help and rounding in totals", true),
            ("Fix a typo in the help and handle empty carts", true),
            ("Revert \"Fix totals\"", false),
        ] {
            assert_eq!(Message::parse(text).states_a_fix(), wanted, "{text}");
        }
    }

    #[test]
    fn wording_leans_to_one_intent() {
        for (text, wanted) in [
            ("Add an option to skip tax", Feature),
            ("Don't drop empty carts", Fix),
            ("Round totals\n\nFixes #12", Fix),
            ("Remove unused error types", Tidy),
        ] {
            let message = Message::parse(text);
            for other in [Feature, Fix, Tidy].into_iter().filter(|other| *other != wanted) {
                assert!(message.leaning(wanted) > message.leaning(other), "{text}: {other:?}");
            }
        }
    }
}
