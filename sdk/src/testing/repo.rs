//! The `repo` capability, over the change under test. It has no history, and knows only the renames that it is told of.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use globset::GlobBuilder;
use serde_json::json;
use similar::{DiffTag, TextDiff};

use super::{CHANGE, Files, parser};
use crate::repo::{
    Change, ChangedFile, Commit, Entry, EntryKind, Hit, Hunk, MatchedFile, Matching, ReadError, Status, Tree,
};

fn files_of(tree: Tree) -> Files {
    CHANGE.with_borrow(|change| change.files(tree).clone())
}

pub fn current_change() -> Change {
    let paths = compare(Tree::Base, Tree::Head).into_iter().map(|file| file.path).collect();
    let message = CHANGE.with_borrow(|change| change.message.clone());
    let commit = Commit { id: "1".repeat(40), message, paths };
    Change { base: Some("0".repeat(40)), head: Some(commit.id.clone()), commits: vec![commit] }
}

pub fn compare(old: Tree, new: Tree) -> Vec<ChangedFile> {
    let old_files = files_of(old);
    let new_files = files_of(new);
    let mut old_paths = BTreeMap::new();
    if old == Tree::Base && new == Tree::Head {
        old_paths = CHANGE.with_borrow(|change| change.old_paths.clone());
    }

    let paths: BTreeSet<&String> = old_files.keys().chain(new_files.keys()).collect();
    let mut changed = Vec::new();
    for path in paths {
        let old_path = old_paths.get(path);
        let before = old_files.get(old_path.unwrap_or(path));
        let after = new_files.get(path);
        let status = if old_path.is_some() {
            Status::Renamed
        } else if before == after {
            continue;
        } else if before.is_none() {
            Status::Added
        } else if after.is_some() {
            Status::Modified
        } else if old_paths.values().any(|renamed| renamed == path) {
            // It is listed under its new path.
            continue;
        } else {
            Status::Deleted
        };
        let hunks = hunks(before.map_or("", String::as_str), after.map_or("", String::as_str));
        changed.push(ChangedFile { path: path.clone(), old_path: old_path.cloned(), status, hunks, unreadable: None });
    }
    changed
}

fn hunks(before: &str, after: &str) -> Vec<Hunk> {
    let mut hunks = Vec::new();
    for operation in TextDiff::from_lines(before, after).ops() {
        if operation.tag() != DiffTag::Equal {
            hunks.push(Hunk {
                old_start: start_line(operation.old_range()),
                old_lines: operation.old_range().len() as u32,
                new_start: start_line(operation.new_range()),
                new_lines: operation.new_range().len() as u32,
            });
        }
    }
    hunks
}

/// `lines` counts from 0, and a hunk from 1. A side with no lines starts at the line before the gap.
fn start_line(lines: Range<usize>) -> u32 {
    if lines.is_empty() { lines.start as u32 } else { lines.start as u32 + 1 }
}

pub fn files(tree: Tree, globs: &[String]) -> Vec<String> {
    if parser::is_given() {
        return parser::call(tree, "files", json!([globs]));
    }
    let mut matchers = Vec::new();
    for glob in globs {
        let glob = GlobBuilder::new(glob).literal_separator(true).build().expect("the glob is valid");
        matchers.push(glob.compile_matcher());
    }
    let mut paths: Vec<String> = files_of(tree).into_keys().collect();
    if !matchers.is_empty() {
        paths.retain(|path| matchers.iter().any(|matcher| matcher.is_match(path)));
    }
    paths
}

pub fn stat(tree: Tree, paths: &[String]) -> Vec<Option<Entry>> {
    let files = files_of(tree);
    paths.iter().map(|path| entry(&files, path)).collect()
}

fn entry(files: &Files, path: &str) -> Option<Entry> {
    if let Some(text) = files.get(path) {
        // Like git's id, this is the same exactly when the content is.
        let id = text.bytes().map(|byte| format!("{byte:02x}")).collect();
        return Some(Entry { kind: EntryKind::File, id });
    }
    let as_folder = format!("{path}/");
    if files.keys().any(|file| file.starts_with(&as_folder)) {
        return Some(Entry { kind: EntryKind::Directory, id: String::new() });
    }
    None
}

/// There are no links here.
pub fn follow(_tree: Tree, path: &str) -> Option<String> {
    Some(path.into())
}

pub fn read(tree: Tree, paths: &[String]) -> Vec<Result<String, ReadError>> {
    let files = files_of(tree);
    paths.iter().map(|path| files.get(path).cloned().ok_or(ReadError::Absent)).collect()
}

/// Without a parser, a part matches anywhere in a word.
pub fn search(tree: Tree, words: &[String], matching: Matching, globs: &[String]) -> Vec<MatchedFile> {
    if parser::is_given() {
        return parser::call(tree, "search", json!([words, matching, globs]));
    }
    let texts = files_of(tree);
    let mut matched = Vec::new();
    for path in files(tree, globs) {
        let file_words: Vec<&str> = texts[&path].split(separates_words).collect();
        let mut hits = Vec::new();
        for (index, wanted) in words.iter().enumerate() {
            let count = file_words.iter().filter(|word| is_match(word, wanted, matching)).count();
            if count > 0 {
                hits.push(Hit { word: index as u32, count: count as u32 });
            }
        }
        if !hits.is_empty() {
            matched.push(MatchedFile { vocabulary: file_words.len() as u32, hits, path });
        }
    }
    matched
}

fn separates_words(character: char) -> bool {
    !character.is_alphanumeric() && character != '_' && character != '$'
}

fn is_match(word: &str, wanted: &str, matching: Matching) -> bool {
    match matching {
        Matching::Exact => word == wanted,
        Matching::Part => word.to_lowercase().contains(&wanted.to_lowercase()),
    }
}

pub fn history(paths: &[String], _limit: u32) -> Vec<Vec<Commit>> {
    vec![Vec::new(); paths.len()]
}
