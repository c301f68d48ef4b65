//! Raw tree-sitter queries.

use std::collections::HashMap;

use rayon::prelude::*;
use tree_sitter::{Query, QueryCursor, StreamingIterator, Tree};

use super::languages;
use super::nodes::Syntax;
use super::source::{Source, parse};
use crate::git::snapshot::Snapshot;
use crate::model::error::Result;
use crate::model::outline::Capture;

/// Nested captures can repeat a file's text many times over.
const MAX_CAPTURED_BYTES: usize = 16 << 20;

/// What a query found in one file, or why it could not be run there.
pub type Captured = Result<Vec<Capture>, String>;

pub fn query(snapshot: &Snapshot, paths: &[String], text: &str) -> Result<Vec<Captured>> {
    // By extensions, since one language may have several grammars.
    let mut compiled = HashMap::new();
    for language in paths.iter().filter_map(|path| languages::grammar_of(path)) {
        let compile = || Query::new(&language.grammar(), text).map_err(|error| error.to_string());
        compiled.entry(language.extensions()).or_insert_with(compile);
    }
    let query_source = |Source { language, text }| {
        let code = language.embedded_code(&text).unwrap_or(text);
        let query = compiled[language.extensions()].as_ref().map_err(String::clone)?;
        captures(query, &parse(language, &code)?, &code)
    };
    paths.par_iter().map(|path| Ok(Source::read(snapshot, path)?.and_then(query_source))).collect()
}

fn captures(query: &Query, tree: &Tree, code: &str) -> Captured {
    let mut cursor = QueryCursor::new();
    let mut matches = cursor.captures(query, tree.root_node(), code.as_bytes());
    let mut found = Vec::new();
    let mut bytes = 0;
    while let Some((matched, index)) = matches.next() {
        let capture = matched.captures()[*index];
        bytes += capture.node.byte_range().len() + size_of::<Capture>();
        if bytes > MAX_CAPTURED_BYTES {
            return Err(format!("the query captures more than {} MiB", MAX_CAPTURED_BYTES >> 20));
        }
        found.push(Capture {
            name: query.capture_names()[capture.index as usize].into(),
            text: code[capture.node.byte_range()].into(),
            line: capture.node.line(),
            start: capture.node.start_byte() as u32,
        });
    }
    Ok(found)
}
