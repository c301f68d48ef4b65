//! New functions that only offer another of the change's functions in a handier form.

use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_text::words;

use crate::change::File;

/// With a closing brace, that is room for three statements.
const MAX_BODY_LINES: u32 = 4;
const COMPUTING_SIGNS: [char; 10] = ['+', '-', '*', '/', '%', '<', '>', '!', '|', '?'];
const DECIDING_WORDS: &[&str] = &["if", "for", "while", "switch", "match", "try", "and", "or", "not", "in", "is"];

/// Whether a function decides and computes nothing, and calls another that changed in its file. `text` is that file's.
pub fn only_wraps_another(file: &File, text: &str, symbol: &ChangedSymbol) -> bool {
    let is_a_function = matches!(symbol.kind.as_str(), "function" | "method");
    if !is_a_function || symbol.change != SymbolChange::Added || symbol.end_line - symbol.line > MAX_BODY_LINES {
        return false;
    }
    let body = words::lines(text, symbol.line + 1, symbol.end_line);
    let decides = |word: &str| DECIDING_WORDS.contains(&word) || word.starts_with(char::is_numeric);
    let computes = body.contains(COMPUTING_SIGNS) || body.contains("==") || body.contains("&&");
    let is_called = |other: &ChangedSymbol| other != symbol && words::contains(&body, &format!("{}(", other.name));
    !computes && !words::words(&body).any(decides) && file.present_symbols().any(is_called)
}
