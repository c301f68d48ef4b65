//! The change as the classifier described it, joined with its hunks and messages.

use std::collections::HashMap;
use std::ops::Range;

use tidegate_sdk::Result;
use tidegate_sdk::repo::{self, ChangedFile, Commit, Hunk, Status, Tree};
use tidegate_sdk::report::{self, ChangedSymbol, ClassifiedFile, Finding, SymbolChange};
use tidegate_sdk::syntax;
use tidegate_sdk::syntax::Parameter;
use tidegate_text::words;

use crate::batches::FILES_PER_BATCH;
use crate::kinds::{BUGFIX, CHANGED_BEHAVIOR, NEW_FEATURE, REFACTOR, ROUTE};
use crate::message::{Intent, Message};
use crate::roles::{self, Role};
use crate::settings::is_setting;

pub struct Change {
    /// Sorted by path.
    pub files: Vec<File>,
}

pub struct File {
    pub diff: ChangedFile,
    pub class: ClassifiedFile,
    pub role: Role,
    /// Those of the commits that touched it.
    pub messages: Vec<String>,
}

/// How much a change to a file can matter.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// Only types and annotations changed.
    Types,
    /// Besides those, only styles, wording, log lines, imports or lists of exports.
    Surface,
    Logic,
}

impl Change {
    pub fn load() -> Result<Self> {
        let diffs = repo::changed_files();
        let paths: Vec<String> = diffs.iter().map(|diff| diff.path.clone()).collect();
        let classes = paths.chunks(FILES_PER_BATCH).flat_map(report::classes_of);
        let commits = repo::current_change().commits;
        let touching = Touching::new(&commits);
        let mut files = Vec::with_capacity(diffs.len());
        for (diff, class) in diffs.into_iter().zip(classes) {
            let Some(class) = class else {
                return Err("it needs a step that classifies the change: add the classifier to its `needs`".into());
            };
            let messages = touching.commits(&diff).into_iter().map(|index| commits[index].message.clone()).collect();
            files.push(File { role: roles::role(&diff.path), diff, class, messages });
        }
        Ok(Self { files })
    }

    pub fn file(&self, path: &str) -> Option<&File> {
        let index = self.files.binary_search_by(|file| file.path().cmp(path)).ok()?;
        Some(&self.files[index])
    }

    /// Whether the change wrote this line of a file.
    pub fn adds_line(&self, path: &str, line: u32) -> bool {
        self.file(path).is_some_and(|file| file.diff.adds_line(line))
    }

    /// The product code that changed in more than its layout.
    pub fn sources(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.changes_behaviour() || file.is(REFACTOR))
    }

    /// Each changed symbol of `sources`, with its file.
    pub fn source_symbols(&self) -> impl Iterator<Item = (&File, &ChangedSymbol)> {
        self.sources().flat_map(File::with_each_symbol)
    }

    pub fn routes(&self) -> impl Iterator<Item = (&File, &ChangedSymbol)> {
        self.files.iter().flat_map(File::with_each_symbol).filter(|(_, symbol)| symbol.kind == ROUTE)
    }
}

impl File {
    pub fn path(&self) -> &str {
        &self.diff.path
    }

    pub fn is(&self, change_type: &str) -> bool {
        self.class.change_type == change_type
    }

    pub fn changes_behaviour(&self) -> bool {
        self.is(NEW_FEATURE) || self.is(CHANGED_BEHAVIOR) || self.is(BUGFIX)
    }

    /// Each of its commits only takes an earlier one back.
    pub fn is_reverted(&self) -> bool {
        self.all_messages(|message| message.reverts())
    }

    /// It has commits, and this holds for the message of each.
    pub fn all_messages(&self, holds: impl Fn(Message) -> bool) -> bool {
        !self.messages.is_empty() && self.parsed_messages().all(holds)
    }

    /// One of its commits says that it is a fix.
    pub fn is_stated_fix(&self) -> bool {
        self.parsed_messages().any(|message| message.states_a_fix())
    }

    /// One of its commits says that it is a breaking change.
    pub fn is_stated_breaking(&self) -> bool {
        self.parsed_messages().any(|message| message.breaking)
    }

    /// A file that cannot be parsed may do anything.
    pub fn effect(&self) -> Effect {
        let behaviour = |tree, path: &str| syntax::behaviours(tree, &[path.into()]).pop().flatten();
        // Satisfying a type checker often takes small edits to the code as well.
        let is_said_of_types = self.all_messages(|message| message.is_about_types());
        if is_said_of_types || roles::is_declaration_file(self.path()) {
            return Effect::Types;
        }
        let (Some(before), Some(after)) =
            (behaviour(Tree::Base, self.diff.base_path()), behaviour(Tree::Head, self.path()))
        else {
            return Effect::Logic;
        };
        if before.without_types == after.without_types {
            Effect::Types
        } else if before.logic != after.logic {
            Effect::Logic
        } else if roles::has_erased_types(self.path()) && self.changes_only_types() {
            // It has imported a type as well.
            Effect::Types
        } else {
            Effect::Surface
        }
    }

    /// Whether the change reaches code that runs when the file is loaded, which any test of it may depend on.
    pub fn changes_outside_functions(&self) -> bool {
        let loose_hash = |tree, path| syntax::outline_of(tree, path, &[]).map(|outline| outline.loose_hash);
        self.class.symbols.is_empty()
            || self.class.symbols.iter().any(|symbol| matches!(symbol.kind.as_str(), "constant" | "field" | "class"))
            || loose_hash(Tree::Base, self.diff.base_path()) != loose_hash(Tree::Head, self.path())
    }

    /// The changed symbol that a finding is about.
    pub fn symbol_of(&self, finding: &Finding) -> Option<&ChangedSymbol> {
        self.present_symbols().find(|symbol| Some(full_name(symbol)) == finding.symbol)
    }

    /// One of its commits says that it is a feature.
    pub fn is_stated_feature(&self) -> bool {
        self.parsed_messages().any(|message| message.declared == Some(Intent::Feature))
    }

    /// How many lines the change wrote, and how many it took out.
    pub fn line_counts(&self) -> [u32; 2] {
        let hunks = &self.diff.hunks;
        [hunks.iter().map(|hunk| hunk.new_lines).sum(), hunks.iter().map(|hunk| hunk.old_lines).sum()]
    }

    /// Only declarations of types changed, and no code that runs.
    pub fn changes_only_types(&self) -> bool {
        let symbols = &self.class.symbols;
        let is_type = |symbol: &ChangedSymbol| matches!(symbol.kind.as_str(), "type" | "field" | "option" | "export");
        (roles::has_erased_types(self.path()) && !symbols.is_empty() && symbols.iter().all(is_type))
            || roles::is_declaration_file(self.path())
            || self.parsed_messages().any(|message| message.scope.starts_with("type"))
    }

    pub fn is_added(&self) -> bool {
        self.diff.status == Status::Added
    }

    pub fn is_deleted(&self) -> bool {
        self.diff.status == Status::Deleted
    }

    /// It was moved or deleted.
    pub fn left_its_path(&self) -> bool {
        self.is_deleted() || self.diff.old_path.is_some()
    }

    pub fn parsed_messages(&self) -> impl Iterator<Item = Message<'_>> {
        self.messages.iter().map(|message| Message::parse(message))
    }

    pub fn symbols(&self, change: SymbolChange) -> impl Iterator<Item = &ChangedSymbol> {
        self.class.symbols.iter().filter(move |symbol| symbol.change == change)
    }

    fn with_each_symbol(&self) -> impl Iterator<Item = (&Self, &ChangedSymbol)> {
        self.class.symbols.iter().map(move |symbol| (self, symbol))
    }

    /// The changed symbols that are still there.
    pub fn present_symbols(&self) -> impl Iterator<Item = &ChangedSymbol> {
        self.class.symbols.iter().filter(|symbol| symbol.change != SymbolChange::Removed)
    }

    /// The innermost changed symbol around a line.
    pub fn symbol_at(&self, line: u32) -> Option<&ChangedSymbol> {
        innermost(self.present_symbols(), line)
    }

    /// The same, but for a flag, a variable or an option that the line only names.
    pub fn code_symbol_at(&self, line: u32) -> Option<&ChangedSymbol> {
        innermost(self.present_symbols().filter(|symbol| !is_setting(&symbol.kind)), line)
    }

    /// The first line that the change touched, within a symbol if one is given.
    pub fn first_line(&self, symbol: Option<&ChangedSymbol>) -> u32 {
        let first = symbol.map_or(1, |symbol| symbol.line);
        let last = symbol.map_or(u32::MAX, |symbol| symbol.end_line);
        for hunk in &self.diff.hunks {
            if hunk.new_start <= last && hunk.new_start + hunk.new_lines.max(1) > first {
                return hunk.new_start.max(first);
            }
        }
        first
    }

    /// The lines that the change took out, and those that it wrote.
    pub fn edited_text(&self) -> [String; 2] {
        edited_text(&self.diff)
    }
}

fn innermost<'a>(symbols: impl Iterator<Item = &'a ChangedSymbol>, line: u32) -> Option<&'a ChangedSymbol> {
    let around = symbols.filter(|symbol| (symbol.line..=symbol.end_line).contains(&line));
    around.min_by_key(|symbol| symbol.end_line - symbol.line)
}

/// The lines that the change took out, and those that it wrote.
pub fn edited_text(diff: &ChangedFile) -> [String; 2] {
    let removed = text_of_lines(Tree::Base, diff.base_path(), diff.hunks.iter().map(Hunk::old_range));
    let added = text_of_lines(Tree::Head, &diff.path, diff.hunks.iter().map(Hunk::new_range));
    [removed, added]
}

fn text_of_lines(tree: Tree, path: &str, ranges: impl Iterator<Item = Range<u32>>) -> String {
    words::lines_in(&repo::text(tree, path).unwrap_or_default(), ranges)
}

/// `Class.method`, or a name alone.
pub fn full_name(symbol: &ChangedSymbol) -> String {
    match &symbol.parent {
        Some(parent) if matches!(symbol.kind.as_str(), "method" | "field") => format!("{parent}.{}", symbol.name),
        _ => symbol.name.clone(),
    }
}

/// What a removed or renamed symbol was called.
pub fn former_name(symbol: &ChangedSymbol) -> Option<&str> {
    match symbol.change {
        SymbolChange::Removed => Some(&symbol.name),
        SymbolChange::Renamed => symbol.old_name.as_deref(),
        _ => None,
    }
}

/// It runs, as against a type or a value.
pub fn is_callable(symbol: &ChangedSymbol) -> bool {
    matches!(symbol.kind.as_str(), "function" | "method" | "class")
}

/// Whether a function with these parameters can be called with this many arguments.
pub fn accepts(parameters: &[Parameter], arguments: usize) -> bool {
    let required = parameters.iter().filter(|parameter| !parameter.optional).count();
    let takes_any = parameters.iter().any(|parameter| parameter.variadic);
    arguments >= required && (takes_any || arguments <= parameters.len())
}

/// Which commits touched which files.
pub struct Touching<'a> {
    by_path: HashMap<&'a str, Vec<usize>>,
    count: usize,
}

impl<'a> Touching<'a> {
    pub fn new(commits: &'a [Commit]) -> Self {
        let mut by_path: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, commit) in commits.iter().enumerate() {
            for path in &commit.paths {
                by_path.entry(path).or_default().push(index);
            }
        }
        Self { by_path, count: commits.len() }
    }

    /// Indexes into the commits. What only a merge changed goes with the last one.
    pub fn commits(&self, file: &ChangedFile) -> Vec<usize> {
        let mut found = Vec::new();
        for path in [file.base_path(), &file.path] {
            if let Some(indexes) = self.by_path.get(path) {
                found.extend_from_slice(indexes);
            }
        }
        if found.is_empty() && self.count > 0 {
            found.push(self.count - 1);
        }
        words::distinct(found)
    }
}
