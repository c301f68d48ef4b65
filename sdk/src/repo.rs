//! The change under judgement and the files around it.

pub use crate::bindings::tidegate::step::repo::*;
#[cfg(not(target_arch = "wasm32"))]
pub use crate::testing::repo::{compare, current_change, files, follow, history, read, search, stat};

/// The files that differ between `base` and `head`.
pub fn changed_files() -> Vec<ChangedFile> {
    compare(Tree::Base, Tree::Head)
}

/// One file's text, if it is there and is text. Use [`read`] for many.
pub fn text(tree: Tree, path: &str) -> Option<String> {
    read(tree, &[path.into()]).pop()?.ok()
}

/// Whether anything, a folder included, is at the path.
pub fn exists(tree: Tree, path: &str) -> bool {
    stat(tree, &[path.into()]).pop().flatten().is_some()
}

impl ChangedFile {
    /// The file's path before the change.
    pub fn base_path(&self) -> &str {
        self.old_path.as_deref().unwrap_or(&self.path)
    }

    /// Whether the change wrote this line of the new file.
    pub fn adds_line(&self, line: u32) -> bool {
        self.hunks.iter().any(|hunk| hunk.new_range().contains(&line))
    }

    /// Where a line that the change left alone was before it.
    pub fn base_line(&self, line: u32) -> u32 {
        let mut before = line;
        for hunk in &self.hunks {
            if hunk.new_start + hunk.new_lines.max(1) <= line {
                before = (before + hunk.old_lines).saturating_sub(hunk.new_lines);
            }
        }
        before
    }

    /// Whether the change took out this line of the old file.
    pub fn removes_line(&self, line: u32) -> bool {
        self.hunks.iter().any(|hunk| hunk.old_range().contains(&line))
    }

    /// Whether the change wrote or took out anything within these lines of the new file.
    pub fn touches(&self, first: u32, last: u32) -> bool {
        self.hunks.iter().any(|hunk| hunk.touches(first, last))
    }
}

impl Hunk {
    fn touches(&self, first: u32, last: u32) -> bool {
        if self.new_lines == 0 {
            // Lines were only removed, from just after `new_start`. A gap after the last line is outside.
            return (first..last).contains(&self.new_start);
        }
        self.new_start <= last && self.new_range().end > first
    }

    pub fn old_range(&self) -> std::ops::Range<u32> {
        self.old_start..self.old_start + self.old_lines
    }

    pub fn new_range(&self) -> std::ops::Range<u32> {
        self.new_start..self.new_start + self.new_lines
    }
}
