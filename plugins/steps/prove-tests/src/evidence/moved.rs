//! Code that a change took out of one file and put into another.

use std::collections::HashSet;

use tidegate_analysis::change::Change;
use tidegate_analysis::roles::Role;
use tidegate_text::words;

use super::older_code::{MIN_COPIED_CHARS, bare};

/// Each line that was taken out of a source file, alone and with the line after it.
#[derive(Default)]
pub struct Moved {
    pieces: HashSet<String>,
}

impl Moved {
    pub fn of(change: &Change) -> Self {
        let mut moved = Self::default();
        for file in change.files.iter().filter(|file| file.role == Role::Source) {
            let [removed, _] = file.edited_text();
            moved.add(&removed);
        }
        moved
    }

    fn add(&mut self, removed: &str) {
        let mut above = String::new();
        for line in removed.lines().map(bare) {
            self.pieces.insert(above + &line);
            self.pieces.insert(line.clone());
            above = line;
        }
    }

    /// A short line is known by one of its neighbours.
    pub fn has_line(&self, text: &str, line: u32) -> bool {
        [(line, line), (line - 1, line), (line, line + 1)].into_iter().any(|(first, last)| {
            let piece = bare(&words::lines(text, first, last));
            piece.len() >= MIN_COPIED_CHARS && self.pieces.contains(&piece)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_line_has_moved_only_along_with_a_neighbour() {
        let mut moved = Moved::default();
        moved.add("if name in table.children:\n    stop()\nreturn table.children[name].value\n");
        let text = "  if name in table.children:\n    stop()\n  if late:\n    stop()\n  wait()\n  \
                    return table.children[name].value\n";
        assert_eq!([1, 2, 3, 4, 6].map(|line| moved.has_line(text, line)), [true, true, false, false, true]);
    }
}
