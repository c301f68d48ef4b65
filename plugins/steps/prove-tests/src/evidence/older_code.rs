//! Code on a changed line that the change did not write: it was only moved or indented, or stands beside an edit.

use tidegate_analysis::change::File;
use tidegate_sdk::syntax::Capture;

/// An operator or a value is told from its like by this much of what comes before it on its line.
const CONTEXT_CHARS: usize = 12;

pub struct OlderCode {
    /// The lines that the change took out, without their spaces.
    removed: String,
}

impl OlderCode {
    pub fn of(file: &File) -> Self {
        let [removed, _] = file.edited_text();
        Self::from_removed(&removed)
    }

    fn from_removed(removed: &str) -> Self {
        Self { removed: without_spaces(removed) }
    }

    pub fn has(&self, code: &str) -> bool {
        self.removed.contains(&without_spaces(code))
    }

    /// `text` is the whole file that the piece is from.
    pub fn has_piece(&self, text: &str, piece: &Capture) -> bool {
        let before = without_spaces(text[..piece.start as usize].rsplit('\n').next().unwrap_or_default());
        let context = &before[before.floor_char_boundary(before.len().saturating_sub(CONTEXT_CHARS))..];
        self.has(&format!("{context}{}", piece.text))
    }
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_added_clause_of_a_condition_is_new() {
        let older = OlderCode::from_removed("if (kind !== 'GET')\n  stop();\n");
        let text = "if (kind !== 'GET' && kind !== 'HEAD') stop();";
        let operator = |start| Capture { name: "operator".into(), text: "!==".into(), line: 1, start };
        assert!(older.has_piece(text, &operator(9)) && !older.has_piece(text, &operator(27)));
        assert!(older.has("    stop();") && !older.has(text));
    }
}
