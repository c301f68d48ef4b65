//! A change's diff, divided into parts that each fit in a prompt.

use std::collections::HashSet;

use super::change::Change;
use super::compare;
use crate::model::error::Result;

/// What the patches in one prompt may take.
pub const MAX_PART_BYTES: usize = 45_000;
/// Of a private key, which is masked only if one prompt has it whole.
const MAX_KEY_BYTES: usize = 8000;

pub struct Patch<'a> {
    pub path: &'a str,
    pub text: String,
}

/// One for each of the paths that changed, in their order. Each is made when it is asked for.
pub fn patches<'a>(change: &'a Change, paths: &'a [String]) -> Result<impl Iterator<Item = Result<Patch<'a>>>> {
    let files = change.files()?;
    let head = change.head()?;
    let mut seen = HashSet::new();
    Ok(paths.iter().filter(move |path| seen.insert(*path)).filter_map(move |path| {
        let file = files.iter().find(|file| file.path == *path)?;
        Some(compare::patch(&change.base, &head, file).map(|text| Patch { path, text }))
    }))
}

/// It stops once there are more than `limit` parts.
pub fn of(change: &Change, paths: &[String], limit: usize) -> Result<Vec<String>> {
    let mut parts = Vec::new();
    for patch in patches(change, paths)? {
        let Patch { path, text } = patch?;
        add_patch(&mut parts, path, &text);
        if parts.len() > limit {
            break;
        }
    }
    parts.truncate(limit.saturating_add(1));
    Ok(parts)
}

/// A patch is divided only if it is longer than a part.
fn add_patch(parts: &mut Vec<String>, path: &str, patch: &str) {
    if let Some(last) = parts.last_mut()
        && last.len() + patch.len() <= MAX_PART_BYTES
    {
        return last.push_str(patch);
    }
    let mut rest = patch;
    let mut heading = String::new();
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(length_of_part(rest));
        parts.push(heading + piece);
        heading = format!("[The diff of {path} goes on.]\n");
        rest = after;
    }
}

/// It ends between two lines if it can, and before a key that has begun.
fn length_of_part(text: &str) -> usize {
    if text.len() <= MAX_PART_BYTES {
        return text.len();
    }
    let mut start = &text[..text.floor_char_boundary(MAX_PART_BYTES)];
    if let Some(key) = start.rfind("-----BEGIN ")
        && start.len() - key < MAX_KEY_BYTES
    {
        start = &start[..key];
    }
    // A very long line is cut after a word, so that a token stays whole.
    let is_late = |end: &usize| *end > MAX_PART_BYTES / 2;
    let last_break = start.rfind('\n').filter(is_late).or(start.rfind([' ', ',', ';']).filter(is_late));
    last_break.map_or(start.len(), |end| end + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_hold_all_of_a_patch_and_divide_no_key() {
        let key = format!("+-----BEGIN {}-----\n{}+-----END\n", "PRIVATE KEY", "+MIIBVQIBADANBgkq\n".repeat(100));
        let around_a_key = format!("{}{key}{}", "+line\n".repeat(7400), "+line\n".repeat(9000));
        for patch in [around_a_key, "é".repeat(60_000)] {
            let mut parts = Vec::new();
            add_patch(&mut parts, "a.js", &patch);
            assert_eq!(parts.len(), 3);
            assert_eq!(parts.concat().replace("[The diff of a.js goes on.]\n", ""), patch);
            assert_eq!(parts.iter().any(|part| part.contains(&key)), patch.contains(&key));
        }
    }
}
