//! Asking the host about many files, a part at a time. It holds an answer twice over while it hands it to a step.

use tidegate_sdk::repo::Tree;
use tidegate_sdk::syntax::{self, FileOutline, Part};

pub const FILES_PER_BATCH: usize = 256;

/// Each path's outline, or why it has none. Only a batch of them is held at once, unless the caller keeps them.
pub fn outlines(tree: Tree, paths: &[String], parts: &[Part]) -> impl Iterator<Item = Result<FileOutline, String>> {
    paths.chunks(FILES_PER_BATCH).flat_map(move |batch| syntax::outline(tree, batch, parts))
}
