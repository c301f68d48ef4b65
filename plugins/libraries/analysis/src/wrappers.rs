//! New functions that only offer another of the change's functions in a handier form.

use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_text::words;

use crate::change::File;

/// With a closing brace, that is room for three statements.
const MAX_BODY_LINES: u32 = 4;
const COMPUTING_SIGNS: [char; 10] = ['+', '-', '*', '/', '%', '<', '>', '!', '|', '?'];
const DECIDING_WORDS: &[&str] = &["if", "for", "while", "switch", "match", "try", "and", "or", "not", "in", "is"];

/// The changed symbol of its file that a function calls, if it decides and computes nothing. `text` is that file's.
pub fn wrapped_by<'a>(file: &'a File, text: &str, symbol: &ChangedSymbol) -> Option<&'a ChangedSymbol> {
    let is_a_function = matches!(symbol.kind.as_str(), "function" | "method");
    if !is_a_function || symbol.change != SymbolChange::Added || symbol.end_line - symbol.line > MAX_BODY_LINES {
        return None;
    }
    let body = words::lines(text, symbol.line + 1, symbol.end_line);
    let decides = |word: &str| DECIDING_WORDS.contains(&word) || word.starts_with(char::is_numeric);
    let computes = body.contains(COMPUTING_SIGNS) || body.contains("==") || body.contains("&&");
    if computes || words::words(&body).any(decides) {
        return None;
    }
    file.present_symbols().find(|other| *other != symbol && words::contains(&body, &format!("{}(", other.name)))
}
