//! What a commit is for: what its message declares, or else what its wording and shape suggest.

use std::collections::HashSet;

use tidegate_analysis::message::{Intent, Message};
use tidegate_analysis::roles::{self, Role};
use tidegate_sdk::repo::{ChangedFile, Commit};
use tidegate_sdk::report::SymbolChange;
use tidegate_sdk::syntax::FileOutline;

use crate::source::{Depth, Source};
use crate::verdict;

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
        if let Some(intent) = message.declared.or(message.states_a_fix().then_some(Intent::Fix)) {
            return Self { intent, stated: true, breaking: message.breaking };
        }
        let own: HashSet<&String> = commit.iter().flat_map(|commit| &commit.paths).collect();
        let belongs = |file: &ChangedFile| own.is_empty() || own.contains(&file.path);
        let sources: Vec<&Source> =
            sources.iter().filter(|source| belongs(source.file) && source.depth == Depth::Code).collect();
        let shape = Shape::of(&sources, files.iter().filter(|file| belongs(file)));
        let score = |intent: &Intent| message.leaning(*intent) + shape.leaning(*intent);
        let intent =
            [Intent::Tidy, Intent::Feature, Intent::Fix].into_iter().max_by(|a, b| score(a).total_cmp(&score(b)));
        Self { intent: intent.unwrap_or(Intent::Fix), stated: false, breaking: message.breaking }
    }

    /// Which of a file's commits decides its type.
    pub fn strength(&self) -> (u8, bool) {
        let rank = match self.intent {
            Intent::Feature if self.stated => 4,
            Intent::Fix if self.stated => 3,
            Intent::Feature => 2,
            Intent::Fix => 1,
            Intent::Tidy => 0,
        };
        (rank, self.breaking)
    }
}

/// What a commit's diff looks like.
struct Shape {
    adds_surface: bool,
    changes_interface: bool,
    moves_code: bool,
    /// Text that the product did not have before.
    adds_text: bool,
    grows_tests: bool,
    edits_docs: bool,
    added_lines: u32,
    removed_lines: u32,
}

impl Shape {
    fn of<'a>(sources: &[&Source], files: impl Iterator<Item = &'a ChangedFile> + Clone) -> Self {
        let hunks = || sources.iter().flat_map(|source| &source.file.hunks);
        let growth = |file: &ChangedFile| {
            file.hunks.iter().map(|hunk| i64::from(hunk.new_lines) - i64::from(hunk.old_lines)).sum::<i64>()
        };
        let texts = |side: for<'s> fn(&'s Source) -> &'s Option<FileOutline>| -> HashSet<&String> {
            let literals = sources.iter().flat_map(|source| side(source)).flat_map(|outline| &outline.literals);
            literals.filter(|literal| literal.is_text).map(|literal| &literal.value).collect()
        };
        let inline_tests = |outline: &Option<FileOutline>| {
            outline.iter().flat_map(|it| &it.test_sections).map(|it| it.end_line - it.line).sum::<u32>()
        };
        let is_surface = |symbol: &&tidegate_sdk::report::ChangedSymbol| symbol.exported && symbol.kind != "constant";
        Self {
            adds_surface: sources
                .iter()
                .any(|source| source.own_symbols(SymbolChange::Added).any(|it| is_surface(&it))),
            changes_interface: sources
                .iter()
                .any(|source| source.own_symbols(SymbolChange::Signature).any(verdict::changes_parameters)),
            moves_code: sources
                .iter()
                .any(|it| !it.moved.is_empty() || it.symbols.iter().any(|it| it.change == SymbolChange::Renamed)),
            adds_text: !texts(|source| &source.after).is_subset(&texts(|source| &source.before)),
            grows_tests: files.clone().filter(|file| roles::is_test_side(&file.path)).map(growth).sum::<i64>() > 2
                || sources.iter().any(|source| inline_tests(&source.after) > inline_tests(&source.before) + 2),
            edits_docs: files
                .clone()
                .any(|file| roles::role(&file.path) == Role::Doc && roles::is_product_doc(&file.path)),
            added_lines: hunks().map(|hunk| hunk.new_lines).sum(),
            removed_lines: hunks().map(|hunk| hunk.old_lines).sum(),
        }
    }

    fn leaning(&self, intent: Intent) -> f32 {
        let grows = self.added_lines > self.removed_lines * 2 + 10;
        let signs: &[(bool, f32)] = match intent {
            Intent::Feature => &[
                (self.adds_surface, 2.0),
                (self.edits_docs, 2.0),
                (grows, 1.0),
                (self.changes_interface, 1.0),
                (self.adds_text, 0.7),
                (self.grows_tests, 0.7),
            ],
            Intent::Fix => &[(true, 0.6), (self.grows_tests, 1.5), (self.added_lines + self.removed_lines <= 20, 0.8)],
            Intent::Tidy => &[
                (self.moves_code, 1.5),
                (self.removed_lines > self.added_lines, 1.0),
                (!self.grows_tests, 0.7),
                (!self.adds_text, 0.5),
            ],
        };
        signs.iter().filter(|sign| sign.0).map(|sign| sign.1).sum()
    }
}
