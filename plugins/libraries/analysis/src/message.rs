//! What a commit message says about its change.

use crate::roles::among;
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

/// Words, by how strongly each points to an intent. A subject's first word counts double.
const CUES: [(Intent, f32, &str); 9] = [
    (
        Intent::Fix,
        3.0,
        "fix fixes fixed fixing bugfix hotfix bug regression crash crashes panic segfault deadlock leak",
    ),
    (
        Intent::Fix,
        1.5,
        "correct correctly properly refuse reject incorrect incorrectly wrong broken prevent avoid ensure handle resolve repair restore \
         missing invalid race guard preserve respect honor honour escape workaround revert fail fails failing don't doesn't not",
    ),
    (
        Intent::Fix,
        0.6,
        "error errors issue when empty null undefined nil none skip ignore only keep always never check should",
    ),
    (Intent::Feature, 3.0, "feat feature introduce introduces implement implements"),
    (
        Intent::Feature,
        1.2,
        "add adds added adding support supports allow allows enable new expose provide ability deprecate",
    ),
    (Intent::Feature, 0.6, "option options flag command custom configurable accept export"),
    (
        Intent::Tidy,
        3.0,
        "refactor refactors refactored refactoring cleanup tidy simplify simplified restructure reorganize reorganise \
         cleanups perf lint linter clippy rustfmt prettier deduplicate dedupe readability",
    ),
    (
        Intent::Tidy,
        1.5,
        "rename renamed move moved extract inline clean unused unnecessary redundant dead optimize optimise performance \
         cache caching lazy lazily allocation allocations repeated speed faster reduce reuse consolidate unify split replace migrate modernize style typo comment comments",
    ),
    (Intent::Tidy, 0.7, "remove removed drop use instead improve internal types typing"),
];

impl<'a> Message<'a> {
    pub fn parse(message: &'a str) -> Self {
        let (first, body) = message.trim_start().split_once('\n').unwrap_or((message.trim(), ""));
        let breaking = body.contains("BREAKING CHANGE") || body.contains("BREAKING-CHANGE");
        let plain = Self { subject: first.trim(), declared: None, scope: "", breaking, body };
        let bracketed = || first.strip_prefix('[')?.split_once(']');
        let Some((prefix, subject)) = bracketed().or_else(|| first.split_once(':')) else { return plain };
        let prefix = prefix.trim_start_matches(|character: char| !character.is_ascii_alphabetic());
        let (kind, scope) =
            prefix.trim_end_matches(['!', ')']).split_once('(').unwrap_or((prefix.trim_end_matches('!'), ""));
        let declared = match kind.trim().to_lowercase().as_str() {
            "feat" | "feature" | "enh" => Intent::Feature,
            "fix" | "bugfix" | "hotfix" | "bug" | "security" => Intent::Fix,
            "refactor" | "perf" | "style" | "chore" | "build" | "ci" | "docs" | "doc" | "test" | "tests" | "deps" => {
                Intent::Tidy
            }
            _ => return plain,
        };
        Self {
            subject: subject.trim(),
            declared: Some(declared),
            scope,
            breaking: breaking || prefix.ends_with('!'),
            body,
        }
    }

    /// How strongly the wording points to an intent.
    pub fn leaning(&self, intent: Intent) -> f32 {
        let subject = self.subject.to_lowercase();
        let said = subject.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty());
        let weight =
            |word: &str| CUES.iter().find(|cue| cue.0 == intent && among(cue.2, word)).map_or(0.0, |cue| cue.1);
        let worded: f32 = said.enumerate().map(|(at, word)| weight(word) * if at == 0 { 2.0 } else { 1.0 }).sum();
        let closes_a_bug =
            intent == Intent::Fix && words::parts(self.body).iter().any(|word| among("fixes bug regression", word));
        worded + if closes_a_bug { 1.5 } else { 0.0 }
    }

    /// It takes an earlier commit back, along with that commit's tests and docs.
    pub fn reverts(&self) -> bool {
        self.subject.starts_with("Revert \"")
            || self.subject.starts_with("revert:")
            || self.body.contains("This reverts commit")
    }

    /// It says in so many words that it fixes something.
    pub fn states_a_fix(&self) -> bool {
        const PLAIN: f32 = 3.0;
        let rivals = self.leaning(Intent::Tidy).max(self.leaning(Intent::Feature));
        let says_fix = words::parts(self.subject).iter().any(|word| among(CUES[0].2, word));
        self.declared.map_or(says_fix && rivals < PLAIN && !self.reverts(), |declared| declared == Intent::Fix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_are_read_as_people_type_them() {
        for (text, declared, breaking) in [
            ("fix(cart): count", Some(Intent::Fix), false),
            ("Feat(api)!: tax", Some(Intent::Feature), true),
            ("🐛 fix: count", Some(Intent::Fix), false),
            ("[refactor] split", Some(Intent::Tidy), false),
            ("cart: take tax\n\nBREAKING CHANGE: yes", None, true),
        ] {
            let message = Message::parse(text);
            assert_eq!((message.declared, message.breaking), (declared, breaking), "{text}");
        }
    }

    #[test]
    fn fixing_lint_is_not_a_stated_fix() {
        assert!(Message::parse("Fix totals for several of one item").states_a_fix());
        assert!(!Message::parse("Fix lint warnings").states_a_fix());
    }
}
