//! Small wrong versions of changed lines.

use std::collections::BTreeMap;

use tidegate_language::proving::Mutation;
use tidegate_languages::{PROVING, for_path};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::syntax::{self, Capture};

const MAX_MUTANTS: usize = 8;
const MAX_SHOWN_CHARS: usize = 40;
/// Each is put in place of the other. The first pair that has an operator decides.
const OPPOSITES: &[[&str; 2]] = &[
    ["+", "-"],
    ["*", "/"],
    ["<", ">="],
    [">", "<="],
    ["==", "!="],
    ["&&", "||"],
    ["+=", "-="],
    ["true", "false"],
    ["%", "*"],
];

pub struct Mutant {
    /// The whole file.
    pub text: String,
    /// What was changed, to follow "with".
    pub description: String,
}

/// What a language's query can capture, the subtlest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Operator,
    Condition,
    Boolean,
    Number,
    Text,
    Result,
}

struct Replacement {
    kind: Kind,
    old: Capture,
    new: String,
    /// How many of its kind come before it.
    turn: usize,
}

/// Mutants of the draft's file on the wanted lines, the subtlest first.
pub fn of(path: &str, is_wanted: impl Fn(u32) -> bool) -> Vec<Mutant> {
    let Some(language) = for_path(PROVING, path) else { return Vec::new() };
    let Some(text) = repo::text(Tree::Draft, path) else { return Vec::new() };
    let mutation = language.mutation();

    let mut replacements = Vec::new();
    let mut counts: BTreeMap<Kind, usize> = BTreeMap::new();
    for capture in syntax::query(Tree::Draft, &[path.into()], mutation.query).into_iter().flatten().flatten() {
        if is_wanted(capture.line)
            && let Some(kind) = Kind::named(&capture.name)
            && let Some(new) = wrong_version(mutation, kind, &capture.text)
        {
            let count = counts.entry(kind).or_default();
            replacements.push(Replacement { kind, old: capture, new, turn: *count });
            *count += 1;
        }
    }
    // Emptying a result is noticed by almost any check, so it counts only where there is nothing subtler.
    if replacements.iter().any(|replacement| replacement.kind < Kind::Text) {
        replacements.retain(|replacement| replacement.kind != Kind::Result);
    }
    // One of each kind before a second of any.
    replacements.sort_by_key(|replacement| (replacement.turn, replacement.kind));
    replacements.iter().take(MAX_MUTANTS).map(|replacement| replacement.apply(path, &text)).collect()
}

impl Kind {
    fn named(capture: &str) -> Option<Self> {
        match capture {
            "operator" => Some(Self::Operator),
            "condition" => Some(Self::Condition),
            "boolean" => Some(Self::Boolean),
            "number" => Some(Self::Number),
            "text" => Some(Self::Text),
            "result" => Some(Self::Result),
            _ => None,
        }
    }
}

impl Replacement {
    fn apply(&self, path: &str, text: &str) -> Mutant {
        let start = self.old.start as usize;
        let end = start + self.old.text.len();
        let old = shortened(&self.old.text);
        let new = shortened(&self.new);
        Mutant {
            text: format!("{}{}{}", &text[..start], self.new, &text[end..]),
            description: format!("`{old}` changed to `{new}` at {path}:{}", self.old.line),
        }
    }
}

fn shortened(code: &str) -> String {
    code.lines().next().unwrap_or_default().chars().take(MAX_SHOWN_CHARS).collect()
}

fn wrong_version(mutation: &Mutation, kind: Kind, old: &str) -> Option<String> {
    match kind {
        Kind::Operator | Kind::Boolean => opposite(old).map(String::from),
        Kind::Condition => (mutation.negate)(old),
        Kind::Number => next_number(old),
        Kind::Text => Some(format!("{old}x")),
        Kind::Result => mutation.empty_result.map(String::from),
    }
}

fn opposite(old: &str) -> Option<&'static str> {
    let of_languages = PROVING.iter().flat_map(|language| language.mutation().opposites);
    for [first, second] in OPPOSITES.iter().chain(of_languages) {
        if old == *first {
            return Some(second);
        }
        if old == *second {
            return Some(first);
        }
    }
    None
}

fn next_number(old: &str) -> Option<String> {
    if let Ok(whole) = old.parse::<u32>() {
        return Some((u64::from(whole) + 1).to_string());
    }
    let fraction: f64 = old.parse().ok()?;
    Some(format!("{:?}", fraction + 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operator_in_two_pairs_goes_by_the_first() {
        for (old, new) in [("*", "/"), ("%", "*"), ("&&", "||"), ("??", "&&"), ("not in", "in"), (">=", "<")] {
            assert_eq!(opposite(old), Some(new));
        }
        assert_eq!(opposite("<<"), None);
    }

    #[test]
    fn a_number_keeps_its_type() {
        for (old, new) in [("0", Some("1")), ("1.0", Some("2.0")), ("4294967295", Some("4294967296")), ("0xff", None)] {
            assert_eq!(next_number(old).as_deref(), new);
        }
    }
}
