//! Outlines of source files, cached per blob.

mod arguments;
mod behaviour;
mod grammar;
pub mod index;
pub mod languages;
mod nodes;
mod notes;
mod outline;
mod query;
#[cfg(test)]
mod samples;
mod sections;
mod source;
mod tokens;
mod walk;

use std::collections::BTreeMap;
use std::sync::Mutex;

use rayon::prelude::*;

use crate::cache::Cache;
use crate::git::MAX_FILE_BYTES;
use crate::git::snapshot::{Content, Snapshot};
use crate::model::change::{EntryKind, ReadError};
use crate::model::error::{Context, Result};
use crate::model::outline::{FileOutline, Part};
use crate::util::globs::Globs;
use crate::util::sync::Locked;
use crate::util::text;
use index::Index;
pub use query::query;
use source::Source;

/// One is held while a blob is outlined, by the first byte of its id.
static MAKING: [Mutex<()>; 256] = [const { Mutex::new(()) }; 256];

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
    if can_parse(path) { required_text(snapshot, path) } else { snapshot.text(path) }
}

/// A file's code, or why it has no outline.
pub fn code_of(snapshot: &Snapshot, path: &str) -> Result<Result<String, String>> {
    Ok(match required_text(snapshot, path)? {
        Ok(text) => Ok(text),
        Err(ReadError::Absent) => Err("no such file".into()),
        Err(ReadError::Unreadable(reason)) => Err(reason),
    })
}

fn required_text(snapshot: &Snapshot, path: &str) -> Result<Content<String>> {
    let bytes = snapshot.required_bytes(path, MAX_FILE_BYTES).with_context(|| format!("cannot read {path}"))?;
    Ok(bytes.and_then(|bytes| text::decode(&bytes).map_err(ReadError::Unreadable)))
}

/// The wanted parts of a file's outline.
pub fn outline(snapshot: &Snapshot, path: &str, parts: &[Part]) -> Result<Outlined> {
    let make = || Ok(Source::read(snapshot, path)?.and_then(Source::outline));
    match languages::grammar_of(path) {
        Some(language) => cached_outline(snapshot, path, parts, language.extensions()[0], make),
        None => make(),
    }
}

/// The same content has another outline from another parser, so `parser` names the one that `make` uses.
pub fn cached_outline(
    snapshot: &Snapshot,
    path: &str,
    parts: &[Part],
    parser: &str,
    make: impl FnOnce() -> Result<Outlined>,
) -> Result<Outlined> {
    let cache = &snapshot.repo.cache;
    let Some(entry) = snapshot.entry(path)?.filter(|entry| entry.kind() == EntryKind::File) else { return make() };
    let key = Cache::facts_key("outline", &format!("{}.{parser}", entry.id));
    let load = || sections::load(&cache.open(&key)?, parts);
    if let Some(outline) = load() {
        return Ok(Ok(outline));
    }
    // Steps that run together often want the same file.
    let _making = MAKING[usize::from(entry.id.as_bytes()[0])].locked();
    if let Some(outline) = load() {
        return Ok(Ok(outline));
    }
    let mut outlined = make()?;
    if let Ok(outline) = &mut outlined {
        cache.put(&key, &sections::encode_and_trim(outline, parts));
    }
    Ok(outlined)
}

/// For each (importing file, specifier), the repository's files that it names.
pub fn resolve(files: &Files, imports: &[(String, String)]) -> Result<Vec<Vec<String>>> {
    let is_for_any_name =
        imports.iter().any(|(_, specifier)| !specifier.starts_with('.') && !specifier.starts_with("node:"));
    let mut resolvers = BTreeMap::new();
    for language in imports.iter().filter_map(|(from, _)| languages::grammar_of(from)) {
        if !resolvers.contains_key(language.name()) {
            let make = || language.resolver(files, is_for_any_name);
            let resolver = files.index.resolvers.get_or(files.snapshot, (language.name(), is_for_any_name), make)?;
            resolvers.insert(language.name(), resolver);
        }
    }
    let resolve_one = |(from, specifier): &(String, String)| match languages::grammar_of(from) {
        Some(language) => resolvers[language.name()](from, specifier),
        None => Ok(Vec::new()),
    };
    imports.par_iter().map(resolve_one).collect()
}
