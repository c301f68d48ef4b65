//! Small wrong versions of changed lines.

use std::collections::BTreeMap;

use tidegate_languages::{PROVING, for_path};
use tidegate_sdk::languages;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::syntax::Capture;
use tidegate_text::words;

const MAX_SHOWN_CHARS: usize = 40;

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
    let mut by_turn = Vec::new();
    let mut counts: BTreeMap<Kind, usize> = BTreeMap::new();
    for languages::Mutant { old, new } in language.mutants(tree, path) {
        if is_wanted(old.line)
            && let Some(kind) = Kind::named(&old.name)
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

    /// Its lines as they are, and as they would be, each joined into one.
    pub fn diff(&self, tree: Tree, path: &str) -> String {
        let last_line = self.old.line + self.old.text.matches('\n').count() as u32;
        let line_of = |text: &str| on_one_line(&words::lines(text, self.old.line, last_line));
        let before = line_of(&repo::text(tree, path).unwrap_or_default());
        if self.kind == Kind::Deletion && before == on_one_line(&self.old.text) {
            return format!("- {before}");
        }
        format!("- {before}\n+ {}", line_of(&self.apply(tree, path)))
    }
}

fn on_one_line(code: &str) -> String {
    words::quote_line(&code.lines().map(str::trim).collect::<Vec<_>>().join(" "), 1)
}

fn shortened(code: &str) -> String {
    code.lines().next().unwrap_or_default().chars().take(MAX_SHOWN_CHARS).collect()
}
