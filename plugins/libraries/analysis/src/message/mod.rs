//! What a commit message says about its change.

#[cfg(test)]
mod tests;
mod vocabulary;

use tidegate_text::words;

use vocabulary::{
    ABOUT_USE, AFTER_TEST, BEYOND_TESTS, BEYOND_TESTS_PHRASES, CUES, FILLERS, FIX_WORDS, LINT_PHRASES, LINT_WORDS,
    NEVER_BUGS, NO_BUGS_WHEN_FIXED, NO_CHANGE_PHRASES, OF_OTHER_PLATFORMS, OUTRIGHT, PLACES_OF_TEXT, TOOLCHAINS,
    TYPING_PHRASES,
};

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
            || self.names_only_a_checkers_complaint(&all)
    }

    /// `named` are the subject's words, less "fix". A longer subject may be about a linter's own bug, or a `TypeError`.
    fn names_only_a_checkers_complaint(&self, named: &[String]) -> bool {
        let mut named = named.iter().map(String::as_str).collect::<Vec<_>>();
        // A squashed commit's subject ends in a number.
        named.retain(|word| word.starts_with(char::is_alphabetic));
        match named[..] {
            ["type", "errors"] => !self.subject.contains("TypeError"),
            [rule, last] => LINT_WORDS.contains(&last) && weight_of(rule, Intent::Fix) == 0.0,
            _ => false,
        }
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

    /// Whatever its prefix, it calls itself a refactoring, or names a newer version of a dependency.
    pub fn reads_as_upkeep(&self) -> bool {
        let subject = self.subject.to_lowercase();
        let upgrades = ["bump ", "update to ", "upgrade to "].iter().any(|start| subject.starts_with(start));
        let has_a_version = subject.split(' ').any(|word| word.trim_start_matches('v').starts_with(char::is_numeric));
        matches!(self.scope, "refactor" | "deps") || subject.starts_with("refactor ") || (upgrades && has_a_version)
    }

    /// Some projects call every small commit a fix, and the rest of the subject then shows what it is.
    pub fn reads_as_no_fix(&self) -> bool {
        self.leaning(Intent::Feature).max(self.leaning(Intent::Tidy)) > self.leaning(Intent::Fix)
    }

    /// Its subject says that it is about a program's type annotations.
    pub fn is_about_types(&self) -> bool {
        has_any_phrase(self.subject, TYPING_PHRASES)
    }

    /// Types are its scope, or the first thing that its subject names. "Types of coupon" are another matter.
    pub fn starts_with_types(&self) -> bool {
        let is_types = |word: &str| matches!(word, "types" | "typing" | "typings");
        let mut all = words::parts(self.subject);
        all.retain(|word| !FIX_WORDS.contains(&word.as_str()) && !FILLERS.contains(&word.as_str()));
        all.retain(|word| !matches!(word.as_str(), "improve" | "update" | "better"));
        let is_named_first = all.first().is_some_and(|word| is_types(word));
        is_types(self.scope) || (is_named_first && all.get(1).is_none_or(|next| next != "of"))
    }

    /// Its body says that the program does just what it did.
    pub fn denies_a_change(&self) -> bool {
        has_any_phrase(self.body, NO_CHANGE_PHRASES)
    }

    /// Its subject names operating systems, on which alone the fault may show, and `this_system` is not among them.
    fn is_for_other_systems(&self, this_system: &str) -> bool {
        let named: Vec<&str> = words::words(self.subject).filter_map(system_named).collect();
        !named.is_empty() && !named.contains(&this_system)
    }

    /// As in "on Go 1.14" or "for node18". The fault may show with that one alone.
    fn names_a_toolchains_version(&self) -> bool {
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

    /// The fault may not show on `this_system`, or with the toolchain that it has.
    pub fn is_for_elsewhere(&self, this_system: &str) -> bool {
        self.is_for_other_systems(this_system) || self.names_a_toolchains_version()
    }

    pub fn is_beyond_tests(&self) -> bool {
        // "ReDoS" is one word.
        has_any_word(&self.subject.to_lowercase(), BEYOND_TESTS) || has_any_phrase(self.subject, BEYOND_TESTS_PHRASES)
    }

    /// Such words can also name a part of the product, so they say less than a system's name does.
    pub fn may_be_for_another_platform(&self) -> bool {
        has_any_word(&self.subject.to_lowercase().replace(char::is_numeric, " "), OF_OTHER_PLATFORMS)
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
    // An emoji may be written by its name, as in `:tada: feat: refunds`.
    let line = line.strip_prefix(':').and_then(|rest| rest.split_once(':')).map_or(line, |(_, after)| after);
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
