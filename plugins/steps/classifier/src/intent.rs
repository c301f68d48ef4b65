//! What a commit is for: what its message declares, or else what its wording and shape suggest.

use std::collections::HashSet;

use tidegate_analysis::message::{Intent, Message};
use tidegate_analysis::roles;
use tidegate_sdk::repo::{ChangedFile, Commit};
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_sdk::syntax::FileOutline;

use crate::depth::Depth;
use crate::source::Source;

/// Tests that grow by no more lines than this were only adjusted.
const TEST_ADJUSTMENT_LINES: u32 = 2;

pub struct Purpose {
    pub intent: Intent,
    /// The message says so, as against it being a guess.
    pub stated: bool,
    pub breaking: bool,
}

impl Purpose {
    /// `commit` is none for uncommitted work.
    pub fn of(commit: Option<&Commit>, files: &[ChangedFile], sources: &[Source]) -> Self {
        let message = Message::parse(commit.map_or("", |commit| &commit.message));
        let breaking = message.breaking;
        if let Some(intent) = message.declared {
            return Self { intent, stated: true, breaking };
        }
        if message.states_a_fix() {
            return Self { intent: Intent::Fix, stated: true, breaking };
        }
        let own_paths: HashSet<&String> = commit.iter().flat_map(|commit| &commit.paths).collect();
        let is_own = |file: &ChangedFile| own_paths.is_empty() || own_paths.contains(&file.path);
        let sources: Vec<&Source> =
            sources.iter().filter(|source| is_own(source.file) && source.depth == Depth::Code).collect();
        let files: Vec<&ChangedFile> = files.iter().filter(|file| is_own(file)).collect();
        Self { intent: guess(&message, &Shape::of(&sources, &files)), stated: false, breaking }
    }

    /// Of a file's commits, the one with the highest rank decides its type.
    pub fn rank(&self) -> u8 {
        match self.intent {
            Intent::Feature if self.stated => 4,
            Intent::Fix if self.stated => 3,
            Intent::Feature => 2,
            Intent::Fix => 1,
            Intent::Tidy => 0,
        }
    }
}

/// A tie goes to a fix, and then to a feature.
fn guess(message: &Message, shape: &Shape) -> Intent {
    let score = |intent| message.leaning(intent) + shape.leaning(intent);
    let mut best = Intent::Fix;
    for intent in [Intent::Feature, Intent::Tidy] {
        if score(intent) > score(best) {
            best = intent;
        }
    }
    best
}

/// What a commit's diff looks like.
#[derive(Default)]
struct Shape {
    adds_exports: bool,
    changes_parameters: bool,
    moves_code: bool,
    /// Text that the product did not have before.
    adds_text: bool,
    grows_tests: bool,
    edits_docs: bool,
    added_lines: u32,
    removed_lines: u32,
}

impl Shape {
    fn of(sources: &[&Source], files: &[&ChangedFile]) -> Self {
        let old_texts = texts(sources.iter().flat_map(|source| &source.before));
        let new_texts = texts(sources.iter().flat_map(|source| &source.after));
        let mut shape = Self {
            adds_text: !new_texts.is_subset(&old_texts),
            grows_tests: test_files_grow(files),
            edits_docs: files.iter().any(|file| roles::is_product_doc(&file.path)),
            ..Self::default()
        };
        for source in sources {
            shape.adds_exports |=
                source.own_symbols(SymbolChange::Added).any(|symbol| symbol.exported && symbol.kind != "constant");
            shape.changes_parameters |= source.own_symbols(SymbolChange::Signature).any(changes_parameter_count);
            shape.moves_code |=
                !source.moved.is_empty() || source.symbols.iter().any(|symbol| symbol.change == SymbolChange::Renamed);
            shape.grows_tests |= inline_test_lines(source.after.as_ref())
                > inline_test_lines(source.before.as_ref()) + TEST_ADJUSTMENT_LINES;
            for hunk in &source.file.hunks {
                shape.added_lines += hunk.new_lines;
                shape.removed_lines += hunk.old_lines;
            }
        }
        shape
    }

    /// On the same scale as a message's wording.
    fn leaning(&self, intent: Intent) -> f32 {
        let mostly_adds = self.added_lines > self.removed_lines * 2 + 10;
        let is_small = self.added_lines + self.removed_lines <= 20;
        let signs: &[(bool, f32)] = match intent {
            Intent::Feature => &[
                (self.adds_exports, 2.0),
                (self.edits_docs, 2.0),
                (mostly_adds, 1.0),
                (self.changes_parameters, 1.0),
                (self.adds_text, 0.7),
                (self.grows_tests, 0.7),
            ],
            Intent::Fix => &[(true, 0.6), (self.grows_tests, 1.5), (is_small, 0.8)],
            Intent::Tidy => &[
                (self.moves_code, 1.5),
                (self.removed_lines > self.added_lines, 1.0),
                (!self.grows_tests, 0.7),
                (!self.adds_text, 0.5),
            ],
        };
        signs.iter().filter(|(is_present, _)| *is_present).map(|(_, weight)| weight).sum()
    }
}

fn texts<'a>(outlines: impl Iterator<Item = &'a FileOutline>) -> HashSet<&'a String> {
    let literals = outlines.flat_map(|outline| &outline.literals);
    literals.filter(|literal| literal.is_text).map(|literal| &literal.value).collect()
}

fn test_files_grow(files: &[&ChangedFile]) -> bool {
    let mut added = 0;
    let mut removed = 0;
    for hunk in files.iter().filter(|file| roles::is_test_side(&file.path)).flat_map(|file| &file.hunks) {
        added += hunk.new_lines;
        removed += hunk.old_lines;
    }
    added > removed + TEST_ADJUSTMENT_LINES
}

fn inline_test_lines(outline: Option<&FileOutline>) -> u32 {
    let Some(outline) = outline else { return 0 };
    outline.test_sections.iter().map(|section| section.end_line - section.line).sum()
}

fn changes_parameter_count(symbol: &ChangedSymbol) -> bool {
    symbol.exported && symbol.parameters.len() != symbol.old_parameters.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wording_and_shape_decide_together() {
        let lines = |added_lines, removed_lines| Shape { added_lines, removed_lines, ..Shape::default() };
        for (text, shape, wanted) in [
            ("", Shape { grows_tests: true, ..lines(2, 1) }, Intent::Fix),
            ("", Shape { adds_exports: true, ..lines(40, 0) }, Intent::Feature),
            ("", Shape { moves_code: true, ..lines(30, 30) }, Intent::Tidy),
            ("", lines(1, 9), Intent::Tidy),
            ("Handle empty carts", lines(1, 9), Intent::Fix),
            ("Simplify totals", Shape { grows_tests: true, ..lines(2, 1) }, Intent::Tidy),
        ] {
            assert_eq!(guess(&Message::parse(text), &shape), wanted, "{text:?}, +{}", shape.added_lines);
        }
    }
}
