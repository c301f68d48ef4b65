//! Changed files, their renames, hunks and patches.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use git2::{Delta, DiffFile, DiffFindOptions, DiffOptions, Patch};
use rayon::prelude::*;

use super::snapshot::{Difference, Snapshot};
use crate::model::change::{ChangedFile, EntryKind, Hunk, ReadError, Status};
use crate::model::error::Result;
use crate::util::paths;

/// Of the text of a file that has a new name.
const MIN_KEPT_PERCENT: usize = 20;

enum Texts {
    /// A side on which the file is absent is empty.
    Both {
        before: String,
        after: String,
    },
    Unreadable(String),
}

pub fn changed_files(old: &Snapshot, new: &Snapshot) -> Result<Vec<ChangedFile>> {
    let differences = old.differences(new)?;
    prefetch_blobs(old, new, &differences)?;
    let mut renames = HashMap::new();
    for (path, old_path) in similar_files(old, new, &differences)? {
        if is_a_rename(old, new, &old_path, &path)? {
            renames.insert(path, old_path);
        }
    }
    let moved_away: HashSet<&String> = renames.values().collect();
    let describe = |difference: &Difference| {
        let old_path = renames.get(&difference.path).cloned();
        let status = match difference {
            _ if old_path.is_some() => Status::Renamed,
            Difference { old: None, .. } => Status::Added,
            Difference { new: None, .. } => Status::Deleted,
            _ => Status::Modified,
        };
        let mut file = ChangedFile { path: difference.path.clone(), old_path, status, hunks: vec![], unreadable: None };
        match texts(old, new, &file)? {
            Texts::Both { before, after } => file.hunks = hunks(&before, &after)?,
            Texts::Unreadable(reason) => file.unreadable = Some(reason),
        }
        Ok(file)
    };
    differences.par_iter().filter(|difference| !moved_away.contains(&difference.path)).map(describe).collect()
}

/// In a partial clone, one fetch for all of them is far quicker than one for each.
fn prefetch_blobs(old: &Snapshot, new: &Snapshot, differences: &[Difference]) -> Result<()> {
    let mut blobs = Vec::new();
    for difference in differences {
        if old.edits.contains_key(&difference.path) || new.edits.contains_key(&difference.path) {
            continue;
        }
        for entry in [difference.old, difference.new].into_iter().flatten() {
            if entry.kind() != EntryKind::Submodule {
                blobs.push(entry.id);
            }
        }
    }
    old.repo.prefetch(blobs)?;
    Ok(())
}

/// One file's change as a unified diff.
pub fn patch(old: &Snapshot, new: &Snapshot, file: &ChangedFile) -> Result<String> {
    let (before, after) = match texts(old, new, file)? {
        Texts::Both { before, after } => (before, after),
        Texts::Unreadable(reason) => return Ok(format!("{} changed ({reason})\n", file.path)),
    };
    let old_path = Path::new(file.old_path.as_ref().unwrap_or(&file.path));
    let path = Path::new(&file.path);
    let mut patch = Patch::from_buffers(before.as_bytes(), Some(old_path), after.as_bytes(), Some(path), None)?;
    Ok(String::from_utf8_lossy(&patch.to_buf()?).into())
}

fn texts(old: &Snapshot, new: &Snapshot, file: &ChangedFile) -> Result<Texts> {
    let before = old.text(file.old_path.as_ref().unwrap_or(&file.path))?;
    let after = new.text(&file.path)?;
    Ok(match (before, after) {
        (_, Err(ReadError::Unreadable(reason))) | (Err(ReadError::Unreadable(reason)), _) => Texts::Unreadable(reason),
        (before, after) => Texts::Both { before: before.unwrap_or_default(), after: after.unwrap_or_default() },
    })
}

fn hunks(before: &str, after: &str) -> Result<Vec<Hunk>> {
    let mut options = DiffOptions::new();
    options.context_lines(0).force_text(true).indent_heuristic(true);
    let patch = Patch::from_buffers(before.as_bytes(), None, after.as_bytes(), None, Some(&mut options))?;
    let hunk = |index| {
        let (hunk, _) = patch.hunk(index)?;
        Ok(Hunk {
            old_start: hunk.old_start(),
            old_lines: hunk.old_lines(),
            new_start: hunk.new_start(),
            new_lines: hunk.new_lines(),
        })
    };
    (0..patch.num_hunks()).map(hunk).collect()
}

/// libgit2 counts lines, so to it two short files are alike for their braces alone. git counts bytes.
fn is_a_rename(old: &Snapshot, new: &Snapshot, old_path: &str, path: &str) -> Result<bool> {
    if paths::file_name(old_path) == paths::file_name(path) {
        return Ok(true);
    }
    let (Ok(before), Ok(after)) = (old.text(old_path)?, new.text(path)?) else { return Ok(true) };
    let new_lines: HashSet<&str> = after.lines().map(str::trim).collect();
    let mut all_bytes = 0;
    let mut kept_bytes = 0;
    for line in before.lines().map(str::trim) {
        all_bytes += line.len();
        if new_lines.contains(line) {
            kept_bytes += line.len();
        }
    }
    Ok(kept_bytes * 100 >= all_bytes * MIN_KEPT_PERCENT)
}

/// For each added file that is like a deleted one, that one's path.
fn similar_files(old: &Snapshot, new: &Snapshot, differences: &[Difference]) -> Result<HashMap<String, String>> {
    let (Some(old_tree), Some(new_tree)) = (old.tree, new.tree) else { return Ok(HashMap::new()) };
    let has_added = differences.iter().any(|difference| difference.old.is_none());
    let has_deleted = differences.iter().any(|difference| difference.new.is_none());
    if old_tree == new_tree || !has_added || !has_deleted {
        return Ok(HashMap::new());
    }
    old.repo.with(|git| {
        let mut options = DiffOptions::new();
        options.disable_pathspec_match(true);
        for difference in differences {
            if difference.old.is_none() || difference.new.is_none() {
                options.pathspec(&difference.path)?;
            }
        }
        let old_tree = git.find_tree(old_tree)?;
        let new_tree = git.find_tree(new_tree)?;
        let mut diff = git.diff_tree_to_tree(Some(&old_tree), Some(&new_tree), Some(&mut options))?;
        diff.find_similar(Some(DiffFindOptions::new().renames(true)))?;
        let path = |file: DiffFile| String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned();
        let renamed = diff.deltas().filter(|delta| delta.status() == Delta::Renamed);
        Ok(renamed.map(|delta| (path(delta.new_file()), path(delta.old_file()))).collect())
    })
}

/// The patch between two texts that are in no tree.
pub fn unified(old: &[u8], new: &[u8]) -> Result<String> {
    Ok(String::from_utf8_lossy(&Patch::from_buffers(old, None, new, None, None)?.to_buf()?).into())
}
