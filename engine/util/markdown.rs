//! Writing users' text into Markdown, so that it stays text.

use super::text::{printable, printable_lines};

/// A code block that the text cannot close.
pub fn fenced(text: &str, language: Option<&str>) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{}\n{}\n{fence}", language.unwrap_or_default(), text.trim_end())
}

/// A code block with its control characters spelled out.
pub fn block(text: &str) -> String {
    fenced(&printable_lines(text), None)
}

/// A pair of backticks still marks code. Nothing else is markup, and nobody is notified.
pub fn inline(text: &str) -> String {
    let text = printable(text);
    let has_code_spans = text.matches('`').count().is_multiple_of(2) && !text.contains("``") && !text.contains('|');
    let mut shown = String::new();
    let mut is_in_code = false;
    let mut follows_a_word = false;
    for character in text.chars() {
        if has_code_spans && character == '`' {
            is_in_code = !is_in_code;
        }
        let is_markup = match character {
            '`' => !has_code_spans,
            '_' => !follows_a_word,
            _ => "\\*[]<>&~|#$".contains(character),
        };
        if is_markup && !is_in_code {
            shown.push('\\');
        }
        shown.push(character);
        if character == '@' && !is_in_code && !follows_a_word {
            // An invisible space keeps `@name` from notifying anyone.
            shown.push('\u{200b}');
        }
        follows_a_word = character.is_alphanumeric();
    }
    shown
}

/// Joins the paragraphs that fit into `limit` bytes. Each is kept whole, so that no code block is left open.
pub fn join_within(paragraphs: Vec<String>, limit: usize) -> String {
    const GAP: &str = "\n\n";
    let count = paragraphs.len();
    let mut room = limit;
    let mut kept = Vec::new();
    for paragraph in paragraphs {
        if let Some(left) = room.checked_sub(paragraph.len() + GAP.len()) {
            room = left;
            kept.push(paragraph);
        }
    }
    if kept.len() < count {
        kept.push("Some of this is left out, for its length.".into());
    }
    kept.join(GAP)
}
