//! Small wrong versions of changed lines.

use std::collections::BTreeMap;

use tidegate_language::proving::Mutation;
use tidegate_languages::{PROVING, for_path};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::syntax::{self, Capture};
use tidegate_text::words;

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
    pub kind: Kind,
    pub old: Capture,
    new: String,
}

/// What a language's query can capture, the most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Operator,
    Condition,
    Deletion,
    Boolean,
    Number,
    Text,
    Result,
}

/// All mutants on the wanted lines of a file, with one of each kind before a second of any.
pub fn of(tree: Tree, path: &str, is_wanted: impl Fn(u32) -> bool) -> Vec<Mutant> {
    let Some(language) = for_path(PROVING, path) else { return Vec::new() };
    let mutation = language.mutation();
    let mut by_turn = Vec::new();
    let mut counts: BTreeMap<Kind, usize> = BTreeMap::new();
    for old in syntax::query(tree, &[path.into()], mutation.query).into_iter().flatten().flatten() {
        if is_wanted(old.line)
            && let Some(kind) = Kind::named(&old.name)
            && let Some(new) = wrong_version(mutation, kind, &old.text)
        {
            let count = counts.entry(kind).or_default();
            by_turn.push((*count, Mutant { kind, old, new }));
            *count += 1;
        }
    }
    // Emptying a result is noticed by almost any check, so it counts only where there is nothing subtler.
    if counts.keys().any(|kind| *kind < Kind::Text) {
        by_turn.retain(|(_, mutant)| mutant.kind != Kind::Result);
    }
    by_turn.sort_by_key(|(turn, mutant)| (*turn, mutant.kind));
    by_turn.into_iter().map(|(_, mutant)| mutant).collect()
}

impl Kind {
    fn named(capture: &str) -> Option<Self> {
        match capture {
            "operator" => Some(Self::Operator),
            "condition" => Some(Self::Condition),
            "deletion" => Some(Self::Deletion),
            "boolean" => Some(Self::Boolean),
            "number" => Some(Self::Number),
            "text" => Some(Self::Text),
            "result" => Some(Self::Result),
            _ => None,
        }
    }
}

impl Mutant {
    /// The whole file. Every other line keeps its number.
    pub fn apply(&self, tree: Tree, path: &str) -> String {
        let text = repo::text(tree, path).unwrap_or_default();
        let start = self.old.start as usize;
        let lost_lines = self.old.text.lines().count().saturating_sub(self.new.lines().count().max(1));
        [&text[..start], &self.new, &"\n".repeat(lost_lines), &text[start + self.old.text.len()..]].concat()
    }

    /// To follow "with".
    pub fn description(&self, path: &str) -> String {
        let (old, line) = (shortened(&self.old.text), self.old.line);
        if self.kind == Kind::Deletion {
            return format!("`{old}` deleted at {path}:{line}");
        }
        format!("`{old}` changed to `{}` at {path}:{line}", shortened(&self.new))
    }

    /// Its first line as it is, and as it would be.
    pub fn diff(&self, tree: Tree, path: &str) -> String {
        let line_of = |text: &str| words::quote_line(text, self.old.line);
        let before = line_of(&repo::text(tree, path).unwrap_or_default());
        if self.kind == Kind::Deletion && before == words::quote_line(&self.old.text, 1) {
            return format!("- {before}");
        }
        format!("- {before}\n+ {}", line_of(&self.apply(tree, path)))
    }
}

fn shortened(code: &str) -> String {
    code.lines().next().unwrap_or_default().chars().take(MAX_SHOWN_CHARS).collect()
}

fn wrong_version(mutation: &Mutation, kind: Kind, old: &str) -> Option<String> {
    match kind {
        Kind::Operator | Kind::Boolean => opposite(mutation.opposites, old).map(String::from),
        Kind::Deletion => Some(mutation.empty_statement.into()),
        Kind::Condition => (mutation.negate)(old),
        Kind::Number => next_number(old),
        Kind::Text => Some(format!("{old}x")),
        Kind::Result => mutation.empty_result.map(String::from),
    }
}

fn opposite(of_language: &'static [[&'static str; 2]], old: &str) -> Option<&'static str> {
    for [first, second] in OPPOSITES.iter().chain(of_language) {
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
        for (old, new) in [("*", "/"), ("%", "*"), ("&&", "||"), ("??", "&&"), (">=", "<")] {
            assert_eq!(opposite(&[["??", "&&"]], old), Some(new));
        }
        assert_eq!(opposite(&[], "in"), None);
    }

    #[test]
    fn a_number_keeps_its_type() {
        for (old, new) in [("0", Some("1")), ("1.0", Some("2.0")), ("4294967295", Some("4294967296")), ("0xff", None)] {
            assert_eq!(next_number(old).as_deref(), new);
        }
    }
}
