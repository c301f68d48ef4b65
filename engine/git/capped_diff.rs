//! As much of a change's diff as fits in a prompt.

use std::collections::HashSet;

use super::change::Change;
use super::compare;
use crate::model::agent::Prompt;
use crate::model::error::Result;

const MAX_DIFF_BYTES: usize = 50_000;
/// What the note on left-out files may take of that.
const NOTE_BYTES: usize = 5000;
/// A reviewer must see the whole of a file's change, so the first file of its diff may be this long.
const MAX_REVIEWED_PATCH_BYTES: usize = 400_000;
const MAX_NAMED_FILES: usize = 40;

#[derive(Default)]
pub struct CappedDiff {
    text: String,
    /// The changed files that `text` does not have whole.
    pub left_out: Vec<String>,
    /// `text` has the start of the first of those.
    has_cut_a_file: bool,
}

impl CappedDiff {
    /// Whole files in the prompt's order, for as long as they fit.
    pub fn of(prompt: &Prompt, change: &Change) -> Result<Self> {
        let room = MAX_DIFF_BYTES - NOTE_BYTES;
        let room_for_first = if prompt.role == "review" { MAX_REVIEWED_PATCH_BYTES } else { room };
        let files = change.files()?;
        let head = change.head()?;
        let mut diff = Self::default();
        let mut seen = HashSet::new();
        for path in &prompt.diff_paths {
            if !seen.insert(path) {
                continue;
            }
            let Some(file) = files.iter().find(|file| file.path == *path) else { continue };
            let patch = compare::patch(&change.base, &head, file)?;
            let is_first = diff.text.is_empty() && diff.left_out.is_empty();
            if diff.text.len() + patch.len() <= if is_first { room_for_first } else { room } {
                diff.text.push_str(&patch);
                continue;
            }
            if is_first {
                let start = &patch[..patch.floor_char_boundary(room / 2)];
                let whole_lines = start.rfind('\n').map_or(0, |end| end + 1);
                diff.text.push_str(&start[..whole_lines]);
                diff.has_cut_a_file = true;
            }
            diff.left_out.push(path.clone());
        }
        Ok(diff)
    }

    /// The text, and then the names of the files that it lacks.
    pub fn with_note(self) -> String {
        if self.left_out.is_empty() {
            return self.text;
        }
        let mut names: Vec<String> =
            self.left_out.iter().take(MAX_NAMED_FILES).map(|path| format!("{path:.100}")).collect();
        if self.has_cut_a_file {
            names[0].insert_str(0, "the rest of ");
        }
        if self.left_out.len() > MAX_NAMED_FILES {
            names.push(format!("{} more files", self.left_out.len() - MAX_NAMED_FILES));
        }
        format!("{}[Left out, to keep this diff under 50 KB: {}.]\n", self.text, names.join(", "))
    }
}
