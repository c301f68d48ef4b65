//! A changed file of product code, before and after.

use std::collections::{HashMap, HashSet};

use tidegate_analysis::change::edited_text;
use tidegate_analysis::{batches, roles};
use tidegate_sdk::repo::{self, ChangedFile, Status, Tree};
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_sdk::syntax::{FileOutline, Part};
use tidegate_text::words;

use crate::depth::{self, Depth};
use crate::symbols::{self, Key};

const PARTS: &[Part] = &[Part::Symbols, Part::Imports, Part::Literals];

/// An outline, or why the file has none.
type Parsed = Result<FileOutline, String>;

pub struct Source<'a> {
    pub file: &'a ChangedFile,
    pub depth: Depth,
    pub not_analysed: Option<String>,
    pub symbols: Vec<ChangedSymbol>,
    /// The names of symbols that came from, or went to, another file of the change.
    pub moved: HashSet<String>,
    /// The names of symbols whose uses in other files changed along with them, which shows them to be internal.
    pub adapted: HashSet<String>,
    /// These two lack their symbols and imports, which have been compared.
    pub before: Option<FileOutline>,
    pub after: Option<FileOutline>,
}

impl<'a> Source<'a> {
    pub fn read_all(files: &'a [ChangedFile]) -> Vec<Self> {
        let files: Vec<&ChangedFile> = files.iter().filter(|file| roles::is_source(&file.path)).collect();
        let old_paths: Vec<String> = files.iter().map(|file| file.base_path().into()).collect();
        let new_paths: Vec<String> = files.iter().map(|file| file.path.clone()).collect();
        let old_outlines = batches::outlines(Tree::Base, &old_paths, PARTS);
        let new_outlines = batches::outlines(Tree::Head, &new_paths, PARTS);
        let mut sources = Vec::with_capacity(files.len());
        for ((file, before), after) in files.into_iter().zip(old_outlines).zip(new_outlines) {
            sources.push(Self::read(file, before, after));
        }
        note_moved(&mut sources);
        note_adapted(&mut sources);
        sources
    }

    /// A change of code, of which nothing more is known yet.
    pub fn new(file: &'a ChangedFile) -> Self {
        Self {
            file,
            depth: Depth::Code,
            not_analysed: None,
            symbols: Vec::new(),
            moved: HashSet::new(),
            adapted: HashSet::new(),
            before: None,
            after: None,
        }
    }

    fn read(file: &'a ChangedFile, before: Parsed, after: Parsed) -> Self {
        if depth::is_generated(file) {
            return Self { depth: Depth::Generated, ..Self::new(file) };
        }
        match (file.status, before, after) {
            (Status::Added, _, Ok(after)) => Self::parsed(file, None, Some(after)),
            (Status::Deleted, Ok(before), _) => Self::parsed(file, Some(before), None),
            (Status::Deleted, Err(reason), _) => Self::unparsed(file, reason),
            (_, Ok(before), Ok(after)) => Self::parsed(file, Some(before), Some(after)),
            (_, _, Err(reason)) | (_, Err(reason), _) => Self::unparsed(file, reason),
        }
    }

    fn parsed(file: &'a ChangedFile, before: Option<FileOutline>, after: Option<FileOutline>) -> Self {
        let is_partial = after.as_ref().is_some_and(|outline| outline.partial);
        let mut symbols = symbols::diff(file, before.as_ref(), after.as_ref());
        if is_partial {
            // A symbol that the parser could not read may still be there.
            let text = repo::text(Tree::Head, &file.path).unwrap_or_default();
            symbols.retain(|symbol| symbol.change != SymbolChange::Removed || !words::contains(&text, &symbol.name));
        }
        let depth = match (&before, &after) {
            (Some(before), Some(after)) => depth::between(file, before, after, &symbols),
            _ => Depth::Code,
        };
        let [before, after] = [before, after].map(|outline| outline.map(without_declarations));
        let mut source = Self { depth, symbols, before, after, ..Self::new(file) };
        if is_partial && depth != Depth::Formatting {
            source.not_analysed = Some("part of it did not parse".into());
        }
        source
    }

    fn unparsed(file: &'a ChangedFile, reason: String) -> Self {
        let mut source = Self { not_analysed: Some(reason), ..Self::new(file) };
        if !matches!(file.status, Status::Added | Status::Deleted) && file.unreadable.is_none() {
            let [removed, added] = edited_text(file);
            if depth::same_but_for_spacing(&file.path, &removed, &added) {
                source.depth = Depth::Formatting;
            }
        }
        source
    }

    /// The changed symbols that did not merely move here or away.
    pub fn own_symbols(&self, change: SymbolChange) -> impl Iterator<Item = &ChangedSymbol> {
        self.symbols.iter().filter(move |symbol| symbol.change == change && !self.moved.contains(&symbol.name))
    }
}

fn without_declarations(outline: FileOutline) -> FileOutline {
    FileOutline { symbols: Vec::new(), imports: Vec::new(), ..outline }
}

fn note_moved(sources: &mut [Source]) {
    let added = keys_of(sources, SymbolChange::Added);
    let removed = keys_of(sources, SymbolChange::Removed);
    for source in sources {
        for key in source.symbols.iter().map(Key::of) {
            if added.contains(&key) && removed.contains(&key) {
                source.moved.insert(key.name);
            }
        }
    }
}

fn keys_of(sources: &[Source], change: SymbolChange) -> HashSet<Key> {
    let symbols = sources.iter().flat_map(|source| &source.symbols);
    symbols.filter(|symbol| symbol.change == change).map(Key::of).collect()
}

fn note_adapted(sources: &mut [Source]) {
    if sources.len() < 2 || !sources.iter().flat_map(|source| &source.symbols).any(affects_callers) {
        return;
    }
    // For each word on a removed line, the indexes of the files that had it.
    let mut removed_from: HashMap<String, HashSet<usize>> = HashMap::new();
    for (index, source) in sources.iter().enumerate() {
        let [removed, _] = edited_text(source.file);
        for word in words::words(&removed) {
            removed_from.entry(word.into()).or_default().insert(index);
        }
    }
    for (index, source) in sources.iter_mut().enumerate() {
        for symbol in &source.symbols {
            if affects_callers(symbol)
                && symbol.kind != symbols::REEXPORT
                && let Some(files) = removed_from.get(symbol.old_name.as_ref().unwrap_or(&symbol.name))
                && files.iter().any(|other| *other != index)
            {
                source.adapted.insert(symbol.name.clone());
            }
        }
    }
}

fn affects_callers(symbol: &ChangedSymbol) -> bool {
    symbol.exported && !matches!(symbol.change, SymbolChange::Added | SymbolChange::Body)
}
