//! Outlines of source files, cached per blob.

mod arguments;
mod grammar;
pub mod index;
pub mod languages;
mod nodes;
mod outline;
mod query;
mod walk;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use rayon::prelude::*;
use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use crate::cache::{self, Cache, Entry};
use crate::git::MAX_FILE_BYTES;
use crate::git::snapshot::{Content, Snapshot};
use crate::model::change::{EntryKind, ReadError};
use crate::model::error::{Context, Result};
use crate::model::outline::{FileOutline, Part};
use crate::syntax::index::Index;
use crate::util::globs::Globs;
use crate::util::text;
use grammar::Grammar;
pub use query::query;

/// tree-sitter reports progress about every 100 operations. Counting them, unlike a clock, gives
/// the same answer on any machine.
const MAX_PARSE_TICKS: usize = 40_000;

/// A file's outline, or why it has none.
pub type Outlined = Result<FileOutline, String>;

/// A snapshot, with the means to list it.
pub struct Files<'a> {
    pub snapshot: &'a Snapshot,
    pub index: &'a Index,
}

impl Files<'_> {
    fn matching(&self, globs: &[&str]) -> Result<Vec<String>> {
        self.index.files(self.snapshot, &Globs::new(globs)?)
    }
}

pub fn can_parse(path: &str) -> bool {
    languages::grammar_of(path).is_some()
}

pub fn extensions() -> Vec<String> {
    languages::grammars().flat_map(|language| language.extensions()).map(|extension| extension.to_string()).collect()
}

/// A file's text. Without its code a change cannot be judged, so code that a partial clone lacks is an error.
pub fn text_of(snapshot: &Snapshot, path: &str) -> Result<Content<String>> {
    if !can_parse(path) {
        return snapshot.text(path);
    }
    let bytes = snapshot.required_bytes(path, MAX_FILE_BYTES).with_context(|| format!("cannot read {path}"))?;
    Ok(bytes.and_then(|bytes| text::decode(&bytes).map_err(ReadError::Unreadable)))
}

/// The wanted parts of a file's outline.
pub fn outline(snapshot: &Snapshot, path: &str, parts: &[Part]) -> Result<Outlined> {
    let cache = &snapshot.repo.cache;
    let file = snapshot.entry(path)?.filter(|entry| entry.kind() == EntryKind::File);
    let name = file
        .zip(languages::grammar_of(path))
        .map(|(file, language)| format!("{}.{}", file.id, language.extensions()[0]));
    let key = name.map(|name| Cache::facts_key("outline", &name));
    if let Some(outline) = key.as_ref().and_then(|key| load(&cache.open(key)?, parts)) {
        return Ok(Ok(outline));
    }
    let parsed = source(snapshot, path)?.and_then(|(language, text)| {
        let code = language.embedded_code(&text);
        let tree = parse(language, code.as_deref().unwrap_or(&text))?;
        walk::Walk::outline(language, &tree, &text, code.as_deref())
    });
    Ok(parsed.map(|outline| {
        let (kept, sections) = split_parts(outline, parts);
        key.inspect(|key| cache.put(key, &sections));
        kept
    }))
}

/// For each (importing file, specifier), the repository's files that it names.
pub fn resolve(files: &Files, imports: &[(String, String)]) -> Result<Vec<Vec<String>>> {
    let mut resolvers = BTreeMap::new();
    for language in imports.iter().filter_map(|(from, _)| languages::grammar_of(from)) {
        if !resolvers.contains_key(language.name()) {
            resolvers.insert(language.name(), language.resolver(files, imports)?);
        }
    }
    let resolve_one = |(from, specifier): &(String, String)| match languages::grammar_of(from) {
        Some(language) => resolvers[language.name()](from, specifier),
        None => Ok(Vec::new()),
    };
    imports.par_iter().map(resolve_one).collect()
}

fn source(snapshot: &Snapshot, path: &str) -> Result<Result<(&'static dyn Grammar, String), String>> {
    Ok(match (text_of(snapshot, path)?, languages::grammar_of(path)) {
        (Ok(text), Some(language)) => Ok((language, text)),
        (Ok(_), None) => Err("no parser for this language".into()),
        (Err(ReadError::Absent), _) => Err("no such file".into()),
        (Err(ReadError::Unreadable(reason)), _) => Err(reason),
    })
}

fn parse(language: &dyn Grammar, code: &str) -> Result<Tree, String> {
    let mut parser = Parser::new();
    parser.set_language(&language.grammar()).map_err(|error| error.to_string())?;
    let mut ticks = 0;
    let mut count = |_: &ParseState| {
        ticks += 1;
        if ticks > MAX_PARSE_TICKS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut read = |at: usize, _| code.as_bytes().get(at..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut count)));
    tree.ok_or_else(|| "too complex to parse".into())
}

/// The outline with only the wanted parts, and every part as a cache section of its own.
fn split_parts(mut outline: FileOutline, parts: &[Part]) -> (FileOutline, Vec<Vec<u8>>) {
    fn split<T: serde::Serialize>(list: &mut Vec<T>, wanted: bool, sections: &mut Vec<Vec<u8>>) -> Vec<T> {
        sections.push(cache::encode(list));
        let list = std::mem::take(list);
        if wanted { list } else { Vec::new() }
    }
    let mut sections = Vec::new();
    let wants = |part| parts.contains(&part);
    let kept = FileOutline {
        symbols: split(&mut outline.symbols, wants(Part::Symbols), &mut sections),
        imports: split(&mut outline.imports, wants(Part::Imports), &mut sections),
        calls: split(&mut outline.calls, wants(Part::Calls), &mut sections),
        literals: split(&mut outline.literals, wants(Part::Literals), &mut sections),
        tests: split(&mut outline.tests, wants(Part::Tests), &mut sections),
        mentions: split(&mut outline.mentions, wants(Part::Mentions), &mut sections),
        ..outline.clone()
    };
    sections.insert(0, cache::encode(&outline));
    (kept, sections)
}

fn load(entry: &Entry, parts: &[Part]) -> Option<FileOutline> {
    let mut outline: FileOutline = entry.value(0)?;
    for part in parts {
        match part {
            Part::Symbols => outline.symbols = entry.value(1)?,
            Part::Imports => outline.imports = entry.value(2)?,
            Part::Calls => outline.calls = entry.value(3)?,
            Part::Literals => outline.literals = entry.value(4)?,
            Part::Tests => outline.tests = entry.value(5)?,
            Part::Mentions => outline.mentions = entry.value(6)?,
        }
    }
    Some(outline)
}
