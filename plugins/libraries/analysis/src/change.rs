//! The change as the classifier described it, joined with its hunks and messages.

use std::collections::HashMap;

use tidegate_sdk::Result;
use tidegate_sdk::repo::{self, ChangedFile, Commit, Status, Tree};
use tidegate_sdk::report::{self, ChangedSymbol, ClassifiedFile, SymbolChange};

use crate::kinds::{BUGFIX, CHANGED_BEHAVIOR, NEW_FEATURE, REFACTOR, ROUTE};
use crate::message::Message;
use crate::roles::{self, Role};
use tidegate_text::words;

pub struct Change {
    /// By path.
    pub files: Vec<File>,
}

pub struct File {
    pub diff: ChangedFile,
    pub class: ClassifiedFile,
    pub role: Role,
    /// Those of the commits that touched it.
    pub messages: Vec<String>,
}

impl Change {
    pub fn load() -> Result<Self> {
        let mut classes: HashMap<_, _> =
            report::classified_files().into_iter().map(|it| (it.path.clone(), it)).collect();
        let commits = repo::current_change().commits;
        let touching = Touching::new(&commits);
        let join = |diff: ChangedFile| {
            let class = classes
                .remove(&diff.path)
                .ok_or("it needs a step that classifies the change: add the classifier to its `needs`")?;
            let messages = touching.commits(&diff).into_iter().map(|at| commits[at].message.clone()).collect();
            Ok(File { role: roles::role(&diff.path), diff, class, messages })
        };
        Ok(Self { files: repo::changed_files().into_iter().map(join).collect::<Result<_>>()? })
    }

    pub fn file(&self, path: &str) -> Option<&File> {
        self.files.binary_search_by(|file| file.path().cmp(path)).ok().map(|at| &self.files[at])
    }

    /// The product code that changed in more than its layout.
    pub fn sources(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.changes_behaviour() || file.is(REFACTOR))
    }

    pub fn routes(&self) -> impl Iterator<Item = (&File, &ChangedSymbol)> {
        self.files
            .iter()
            .flat_map(|file| file.class.symbols.iter().filter(|it| it.kind == ROUTE).map(move |it| (file, it)))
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
        [NEW_FEATURE, CHANGED_BEHAVIOR, BUGFIX].iter().any(|change_type| self.is(change_type))
    }

    /// Each of its commits only takes an earlier one back.
    pub fn is_reverted(&self) -> bool {
        !self.messages.is_empty() && self.parsed_messages().all(|message| message.reverts())
    }

    /// Only declarations of types changed, and no code that runs.
    pub fn changes_only_types(&self) -> bool {
        let is_type = |symbol: &ChangedSymbol| matches!(symbol.kind.as_str(), "type" | "field" | "option" | "export");
        let typed =
            self.path().contains(".ts") && !self.class.symbols.is_empty() && self.class.symbols.iter().all(is_type);
        typed || self.path().contains(".d.") || self.parsed_messages().any(|message| message.scope.starts_with("type"))
    }

    pub fn is_deleted(&self) -> bool {
        self.diff.status == Status::Deleted
    }

    pub fn parsed_messages(&self) -> impl Iterator<Item = Message<'_>> {
        self.messages.iter().map(|message| Message::parse(message))
    }

    pub fn symbols(&self, change: SymbolChange) -> impl Iterator<Item = &ChangedSymbol> {
        self.class.symbols.iter().filter(move |symbol| symbol.change == change)
    }

    /// The changed symbols that are still there.
    pub fn present_symbols(&self) -> impl Iterator<Item = &ChangedSymbol> {
        self.class.symbols.iter().filter(|symbol| symbol.change != SymbolChange::Removed)
    }

    /// The first line that the change touched, within a symbol if one is given.
    pub fn first_line(&self, symbol: Option<&ChangedSymbol>) -> u32 {
        let (first, last) = symbol.map_or((1, u32::MAX), |symbol| (symbol.line, symbol.end_line));
        let inside = self
            .diff
            .hunks
            .iter()
            .find(|hunk| hunk.new_start <= last && hunk.new_start + hunk.new_lines.max(1) > first);
        inside.map_or(first, |hunk| hunk.new_start.max(first))
    }

    /// The lines that the change took out, and those that it wrote.
    pub fn edited_text(&self) -> [String; 2] {
        edited_text(&self.diff)
    }
}

pub fn edited_text(diff: &ChangedFile) -> [String; 2] {
    let side = |tree, path, range: fn(&repo::Hunk) -> std::ops::Range<u32>| {
        let text = repo::text(tree, path).unwrap_or_default();
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        diff.hunks.iter().flat_map(range).filter_map(|line| lines.get(line as usize - 1).copied()).collect()
    };
    [side(Tree::Base, diff.base_path(), repo::Hunk::old_range), side(Tree::Head, &diff.path, repo::Hunk::new_range)]
}

/// `Class.method`, or a name alone.
pub fn full_name(symbol: &ChangedSymbol) -> String {
    let member = matches!(symbol.kind.as_str(), "method" | "field");
    symbol
        .parent
        .as_ref()
        .filter(|_| member)
        .map_or_else(|| symbol.name.clone(), |parent| format!("{parent}.{}", symbol.name))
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

/// Which commits touched which files.
pub struct Touching<'a> {
    by_path: HashMap<&'a str, Vec<usize>>,
    count: usize,
}

impl<'a> Touching<'a> {
    pub fn new(commits: &'a [Commit]) -> Self {
        let mut by_path: HashMap<&str, Vec<usize>> = HashMap::new();
        for (at, commit) in commits.iter().enumerate() {
            commit.paths.iter().for_each(|path| by_path.entry(path).or_default().push(at));
        }
        Self { by_path, count: commits.len() }
    }

    /// Indexes into the commits. What only a merge changed goes with the last one.
    pub fn commits(&self, file: &ChangedFile) -> Vec<usize> {
        let found = [file.base_path(), &file.path].into_iter().filter_map(|path| self.by_path.get(path)).flatten();
        let found = words::distinct(found.copied());
        if found.is_empty() { self.count.checked_sub(1).into_iter().collect() } else { found }
    }
}
