//! Wrong versions of a changed file, on which a written test should fail.

use tidegate_analysis::change::File;
use tidegate_languages::{PROVING, for_path, other};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::ChangedSymbol;
use tidegate_sdk::workspace::Edit;
use tidegate_text::{paths, words};

use super::Proof;
use crate::mutants::{self, Mutant};
use crate::written::{Version, Written};

/// The file as the parent had it, with the tests that are inside it now.
pub fn taken_back(proof: &Proof, file: &File) -> Edit {
    let path = file.path();
    let Some(parent) = Version::read(Tree::Base, file.diff.base_path()) else {
        return Edit { path: path.into(), text: None };
    };
    let mut text = parent.code();
    if let Some(draft) = Version::read(Tree::Draft, path)
        && let Some(first_test_line) = draft.start_of_inline_tests()
    {
        let current = proof.file(path).and_then(Written::text).unwrap_or(draft.text);
        text += &words::lines(&current, first_test_line, u32::MAX);
    }
    // With the new lines there as comments, a test that only searches the text notices nothing.
    if let Some(comment) = line_comment(path) {
        let [_, added] = file.edited_text();
        for line in added.lines() {
            text += &format!("\n{comment} {line}");
        }
        text += "\n";
    }
    Edit { path: path.into(), text: Some(text) }
}

fn line_comment(path: &str) -> Option<&'static str> {
    match for_path(PROVING, path) {
        Some(language) => language.line_comment(path),
        None => other::line_comment(paths::extension(path)),
    }
}

/// Mutants of the lines that the commit wrote. For a new symbol, or if those give none, of the symbol's lines.
pub fn mutants(file: &File, symbol: Option<&ChangedSymbol>, mutates_whole_symbol: bool) -> Vec<Mutant> {
    if !mutates_whole_symbol || symbol.is_none() {
        let found = mutants_on(file, |line| file.diff.adds_line(line));
        if !found.is_empty() {
            return found;
        }
    }
    let Some(symbol) = symbol else { return Vec::new() };
    mutants_on(file, |line| (symbol.line..=symbol.end_line).contains(&line))
}

/// Mutants of the draft. `is_wanted` is asked about the commit's lines.
pub fn mutants_on(file: &File, is_wanted: impl Fn(u32) -> bool) -> Vec<Mutant> {
    let agents_edit = repo::compare(Tree::Head, Tree::Draft).into_iter().find(|edit| edit.path == file.path());
    // The agent may have added tests above a line.
    let in_commit = |line: u32| agents_edit.as_ref().map_or(line, |edit| edit.base_line(line));
    let outline = Version::read(Tree::Draft, file.path()).and_then(|draft| draft.outline);
    let is_code = |line: u32| outline.as_ref().is_none_or(|outline| !outline.in_test_section(line));
    mutants::of(Tree::Draft, file.path(), |line| is_code(line) && is_wanted(in_commit(line)))
}

/// A mutant is made from the draft, and some of the tests inside it may since have been dropped.
pub fn with_kept_tests(proof: &Proof, path: &str, mutant: String) -> Edit {
    let Some(written) = proof.file(path) else { return Edit { path: path.into(), text: Some(mutant) } };
    let first_test_line = written.after.as_ref().and_then(Version::start_of_inline_tests).unwrap_or(u32::MAX);
    let code = words::lines(&mutant, 1, first_test_line - 1);
    let tests = words::lines(&written.text().unwrap_or_default(), first_test_line, u32::MAX);
    Edit { path: path.into(), text: Some(code + &tests) }
}
