//! Changed files, their renames, hunks and patches.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use git2::{Delta, DiffFindOptions, DiffOptions, Patch};
use rayon::prelude::*;

use super::snapshot::{Difference, Snapshot};
use crate::model::change::{ChangedFile, EntryKind, Hunk, ReadError, Status};
use crate::model::error::Result;

pub fn changed_files(old: &Snapshot, new: &Snapshot) -> Result<Vec<ChangedFile>> {
    let differences = old.differences(new)?;
    let stored = differences.iter().filter(|it| !old.edits.contains_key(&it.path) && !new.edits.contains_key(&it.path));
    let entries = stored.flat_map(|difference| [difference.old, difference.new]).flatten();
    old.repo.prefetch(entries.filter(|entry| entry.kind() != EntryKind::Submodule).map(|entry| entry.id))?;

    let renames = renames(old, new, &differences)?;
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
            Ok([before, after]) => file.hunks = hunks(&before, &after)?,
            Err(reason) => file.unreadable = Some(reason),
        }
        Ok(file)
    };
    differences.par_iter().filter(|difference| !moved_away.contains(&difference.path)).map(describe).collect()
}

/// One file's change as a unified diff.
pub fn patch(old: &Snapshot, new: &Snapshot, file: &ChangedFile) -> Result<String> {
    let [before, after] = match texts(old, new, file)? {
        Ok(texts) => texts,
        Err(reason) => return Ok(format!("{} changed ({reason})\n", file.path)),
    };
    let (old_path, path) = (Path::new(file.old_path.as_ref().unwrap_or(&file.path)), Path::new(&file.path));
    let mut patch = Patch::from_buffers(before.as_bytes(), Some(old_path), after.as_bytes(), Some(path), None)?;
    Ok(String::from_utf8_lossy(&patch.to_buf()?).into())
}

/// The file's text before and after; an absent side is empty.
fn texts(old: &Snapshot, new: &Snapshot, file: &ChangedFile) -> Result<Result<[String; 2], String>> {
    let side = |text| match text {
        Ok(text) => Ok(text),
        Err(ReadError::Absent) => Ok(String::new()),
        Err(ReadError::Unreadable(reason)) => Err(reason),
    };
    let (before, after) = (old.text(file.old_path.as_ref().unwrap_or(&file.path))?, new.text(&file.path)?);
    Ok(side(after).and_then(|after| Ok([side(before)?, after])))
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

/// Each renamed file's old path, by its new one.
fn renames(old: &Snapshot, new: &Snapshot, differences: &[Difference]) -> Result<HashMap<String, String>> {
    let possible = differences.iter().any(|it| it.old.is_none()) && differences.iter().any(|it| it.new.is_none());
    let (Some(old_tree), Some(new_tree), true) = (old.tree, new.tree, possible && old.tree != new.tree) else {
        return Ok(HashMap::new());
    };
    old.repo.with(|git| {
        let mut options = DiffOptions::new();
        options.disable_pathspec_match(true);
        for difference in differences.iter().filter(|it| it.old.is_none() || it.new.is_none()) {
            options.pathspec(&difference.path)?;
        }
        let (old_tree, new_tree) = (git.find_tree(old_tree)?, git.find_tree(new_tree)?);
        let mut diff = git.diff_tree_to_tree(Some(&old_tree), Some(&new_tree), Some(&mut options))?;
        diff.find_similar(Some(DiffFindOptions::new().renames(true)))?;
        let path = |file: git2::DiffFile| String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned();
        let renamed = diff.deltas().filter(|delta| delta.status() == Delta::Renamed);
        Ok(renamed.map(|delta| (path(delta.new_file()), path(delta.old_file()))).collect())
    })
}
