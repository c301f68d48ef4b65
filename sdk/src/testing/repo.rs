//! The `repo` capability, over the change under test. It finds no renames, and has no history.

use globset::GlobBuilder;
use similar::{DiffTag, TextDiff};

use super::{CURRENT, Files};
use crate::repo::{
    Change, ChangedFile, Commit, Entry, EntryKind, Hit, Hunk, MatchedFile, Matching, ReadError, Status, Tree,
};

fn files_of(tree: Tree) -> Files {
    CURRENT.with_borrow(|(change, _)| if tree == Tree::Base { change.base.clone() } else { change.head.clone() })
}

pub fn current_change() -> Change {
    let paths = compare(Tree::Base, Tree::Head).into_iter().map(|file| file.path).collect();
    let commit = Commit { id: "1".repeat(40), message: CURRENT.with_borrow(|it| it.0.message.clone()), paths };
    Change { base: Some("0".repeat(40)), head: Some(commit.id.clone()), commits: vec![commit] }
}

pub fn compare(old: Tree, new: Tree) -> Vec<ChangedFile> {
    let (old, new) = (files_of(old), files_of(new));
    let paths: std::collections::BTreeSet<&String> =
        old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path)).collect();
    let changed = |path: &String| {
        let status = match (old.contains_key(path), new.contains_key(path)) {
            (false, _) => Status::Added,
            (_, false) => Status::Deleted,
            _ => Status::Modified,
        };
        let [before, after] = [&old, &new].map(|side| side.get(path).map_or("", String::as_str));
        ChangedFile { path: path.clone(), old_path: None, status, hunks: hunks(before, after), unreadable: None }
    };
    paths.into_iter().map(changed).collect()
}

fn hunks(before: &str, after: &str) -> Vec<Hunk> {
    let side =
        |lines: std::ops::Range<usize>| ((lines.start + usize::from(!lines.is_empty())) as u32, lines.len() as u32);
    let hunk = |op: &similar::DiffOp| {
        let ((old_start, old_lines), (new_start, new_lines)) = (side(op.old_range()), side(op.new_range()));
        Hunk { old_start, old_lines, new_start, new_lines }
    };
    TextDiff::from_lines(before, after).ops().iter().filter(|op| op.tag() != DiffTag::Equal).map(hunk).collect()
}

pub fn files(tree: Tree, globs: &[String]) -> Vec<String> {
    let compile = |glob: &String| {
        GlobBuilder::new(glob).literal_separator(true).build().expect("the glob is valid").compile_matcher()
    };
    let matchers: Vec<_> = globs.iter().map(compile).collect();
    files_of(tree)
        .into_keys()
        .filter(|path| globs.is_empty() || matchers.iter().any(|glob| glob.is_match(path)))
        .collect()
}

pub fn stat(tree: Tree, paths: &[String]) -> Vec<Option<Entry>> {
    let files = files_of(tree);
    let entry = |path: &String| match files.get(path) {
        Some(text) => {
            Some(Entry { kind: EntryKind::File, id: text.bytes().map(|byte| format!("{byte:02x}")).collect() })
        }
        None => files
            .keys()
            .any(|file| file.starts_with(&format!("{path}/")))
            .then(|| Entry { kind: EntryKind::Directory, id: String::new() }),
    };
    paths.iter().map(entry).collect()
}

/// There are no links here.
pub fn follow(_tree: Tree, path: &str) -> Option<String> {
    Some(path.into())
}

pub fn read(tree: Tree, paths: &[String]) -> Vec<Result<String, ReadError>> {
    let files = files_of(tree);
    paths.iter().map(|path| files.get(path).cloned().ok_or(ReadError::Absent)).collect()
}

/// Here a part matches anywhere in a word.
pub fn search(tree: Tree, words: &[String], matching: Matching, globs: &[String]) -> Vec<MatchedFile> {
    let texts = files_of(tree);
    let matched = |path: String| {
        let own: Vec<&str> = texts[&path].split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').collect();
        let fits = |own: &str, word: &str| {
            own == word || matching == Matching::Part && own.to_lowercase().contains(&word.to_lowercase())
        };
        let hit =
            |(word, text): (u32, &String)| Hit { word, count: own.iter().filter(|own| fits(own, text)).count() as u32 };
        let hits: Vec<Hit> = (0..).zip(words).map(hit).filter(|hit| hit.count > 0).collect();
        (!hits.is_empty()).then_some(MatchedFile { vocabulary: own.len() as u32, hits, path })
    };
    files(tree, globs).into_iter().filter_map(matched).collect()
}

pub fn history(paths: &[String], _limit: u32) -> Vec<Vec<Commit>> {
    vec![Vec::new(); paths.len()]
}
