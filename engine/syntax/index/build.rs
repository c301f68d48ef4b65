//! Reading the words of a whole tree, to make an anchor of it.

use git2::Oid;
use rayon::prelude::*;

use super::anchor::{Anchor, Posting, Words};
use super::drifted;
use super::words::{self, WordCounts};
use crate::git::snapshot::{Difference, Snapshot};
use crate::model::change::EntryKind;
use crate::model::error::{Result, ensure};

/// Bounds how many files' words are held at once while indexing.
const FILES_PER_BATCH: usize = 2048;
/// At most one file in this many may be missing.
const MAX_MISSING_SHARE: usize = 25;
const MEDIA: [&str; 18] = [
    "png", "jpg", "jpeg", "gif", "webp", "ico", "svg", "pdf", "mp4", "webm", "mp3", "woff", "woff2", "ttf", "zip",
    "gz", "whl", "wasm",
];

/// Indexes a snapshot without edits, reading only the files that `previous` does not cover.
pub fn anchor(snapshot: &Snapshot, previous: Option<&Anchor>, key: &str) -> Result<Anchor> {
    // All that differs from the empty tree is every file, in order.
    let files = Snapshot::of_tree(&snapshot.repo, None).differences(snapshot)?;
    let mut words = Words { postings: Vec::new(), vocabularies: vec![0; files.len()] };
    let mut is_covered = vec![false; files.len()];
    if let Some(previous) = previous
        && let Some(postings) = previous.all_postings()
    {
        let new_positions = new_positions(previous, snapshot, &files)?;
        for (old, new) in new_positions.iter().enumerate() {
            let Some(new) = *new else { continue };
            is_covered[new as usize] = true;
            words.vocabularies[new as usize] = previous.vocabulary(old);
        }
        words.postings = renumbered(postings, &new_positions);
    }

    let missing = snapshot.repo.prefetch(files.iter().filter_map(blob_to_read))?;
    // A mirror may leave out a few large files. With more gone, a search would miss what matters.
    ensure!(
        missing.len() * MAX_MISSING_SHARE <= files.len(),
        "{} files are missing from this repository, and git could not fetch them",
        missing.len()
    );

    let mut unread = Vec::new();
    for (position, file) in files.iter().enumerate() {
        if !is_covered[position] && blob_to_read(file).is_some_and(|id| !missing.contains(&id)) {
            unread.push(position);
        }
    }
    for batch in unread.chunks(FILES_PER_BATCH) {
        let reading = batch.par_iter().map(|&position| words_of(snapshot, &files[position].path));
        for (&position, counts) in batch.iter().zip(reading.collect::<Result<Vec<_>>>()?) {
            let file = position as u32;
            words.vocabularies[position] = counts.len() as u32;
            words.postings.extend(counts.into_iter().map(|(word, count)| Posting { word, file, count }));
        }
    }
    Ok(Anchor::store(snapshot, files.iter().map(|file| file.path.as_str()), words, &missing, key))
}

/// For each file of `previous`, its position among `files`, unless it has changed or is gone.
fn new_positions(previous: &Anchor, snapshot: &Snapshot, files: &[Difference]) -> Result<Vec<Option<u32>>> {
    let drift = previous.snapshot(snapshot).differences(snapshot)?;
    let new_position = |path: &str| {
        if drifted(&drift, path) {
            return None;
        }
        Some(files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()? as u32)
    };
    Ok(previous.paths().map(new_position).collect())
}

/// Drops the postings of files that have no new position.
fn renumbered(mut postings: Vec<Posting>, new_positions: &[Option<u32>]) -> Vec<Posting> {
    postings.retain_mut(|posting| {
        let Some(new) = new_positions[posting.file as usize] else { return false };
        posting.file = new;
        true
    });
    postings
}

fn blob_to_read(file: &Difference) -> Option<Oid> {
    let entry = file.new?;
    if entry.kind() == EntryKind::File && !is_media(&file.path) { Some(entry.id) } else { None }
}

/// It has no words worth finding, so a partial clone need not fetch it.
pub fn is_media(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| MEDIA.contains(&extension))
}

/// A file that is not text has none.
pub fn words_of(snapshot: &Snapshot, path: &str) -> Result<WordCounts> {
    let Ok(text) = snapshot.text(path)? else { return Ok(Vec::new()) };
    Ok(words::count(text.as_bytes()))
}
