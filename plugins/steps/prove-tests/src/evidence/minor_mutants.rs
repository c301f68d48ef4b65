//! Mutants for whose survival reviewers seldom want a test.

use tidegate_text::words;

use super::coverage::{Coverage, names_a_cache, starts_with};
use crate::mutants::{Kind, Mutant};

const RESETS: [&str; 3] = [" = 0", " = false", " = False"];
const EMPTY_VALUES: &[&str] =
    &["None", "null", "undefined", "''", "\"\"", "[]", "{}", "set()", "new Set()", "new Map()"];
const CONSTRUCTORS: [&str; 3] = ["__init__(", "constructor(", "initialize("];

pub fn is_often_harmless(coverage: &Coverage, mutant: &Mutant) -> bool {
    match mutant.kind {
        Kind::Operator => is_a_minor_operator(&coverage.text, mutant),
        Kind::Deletion => is_a_minor_deletion(coverage, mutant),
        Kind::Boolean => is_a_minor_flag(coverage, mutant),
        Kind::Number | Kind::Text => true,
        Kind::Condition | Kind::Result => false,
    }
}

/// A clause that only narrows a guard, an offset by one, or a small offset in a bound.
fn is_a_minor_operator(text: &str, mutant: &Mutant) -> bool {
    let old = mutant.old.text.as_str();
    let operand = words::words(after(text, mutant)).next().unwrap_or_default();
    let is_in_a_bound = is_condition(text, mutant) && operand.parse::<u8>().is_ok();
    let is_offset = matches!(old, "+" | "-") && (operand == "1" || is_in_a_bound);
    is_offset || matches!(old, "&&" | "||" | "??" | "and" | "or")
}

/// A statement that no fix or feature asked for, that resets a counter, a flag or a cache, or that gives a new object's
/// field a flag, an empty value or the value of the same name.
fn is_a_minor_deletion(coverage: &Coverage, mutant: &Mutant) -> bool {
    let file = coverage.file;
    let is_asked_for = file.messages.is_empty() || file.is_stated_fix() || file.is_stated_feature();
    let statement = mutant.old.text.trim_end_matches(';');
    let is_a_plain_value = match statement.split_once(" = ") {
        Some((target, value)) => {
            let is_a_flag = value.to_lowercase().parse::<bool>().is_ok();
            is_a_flag || EMPTY_VALUES.contains(&value) || target.ends_with(&format!(".{value}"))
        }
        None => false,
    };
    !is_asked_for
        || RESETS.iter().any(|reset| statement.ends_with(reset))
        || names_a_cache(statement)
        || (is_a_plain_value && is_in_a_constructor(coverage, mutant))
}

/// A local or private flag, a new object's flag, or one that is passed to a call, by itself or among options.
fn is_a_minor_flag(coverage: &Coverage, mutant: &Mutant) -> bool {
    let text = &coverage.text;
    let line = words::quote_line(text, mutant.old.line);
    if let Some((target, value)) = line.trim_end_matches(';').split_once("= ")
        && value == mutant.old.text
        && (!target.contains(['.', '[', '@'])
            || target.contains("._")
            || target.contains(".#")
            || is_in_a_constructor(coverage, mutant))
    {
        return true;
    }
    let before = &text[..mutant.old.start as usize];
    let after = after(text, mutant);
    let is_an_argument =
        (before.ends_with('=') || before.trim_end().ends_with(['(', ','])) && after.starts_with([',', ')']);
    let rest_of_line = after.lines().next().unwrap_or_default();
    let is_among_options = before.ends_with(": ") && rest_of_line.contains("})");
    (is_an_argument || is_among_options) && !line.starts_with("return")
}

/// It goes by the text, since a new class is one symbol, methods and all.
fn is_in_a_constructor(coverage: &Coverage, mutant: &Mutant) -> bool {
    let openers = coverage.exempt.lines_that_open(mutant.old.line);
    openers.iter().any(|opener| CONSTRUCTORS.iter().any(|name| words::contains(opener, name)))
}

fn after<'a>(text: &'a str, mutant: &Mutant) -> &'a str {
    &text[mutant.old.start as usize + mutant.old.text.len()..]
}

/// A condition before such a statement only chooses between wordings.
pub fn sets_a_message(statement: &str) -> bool {
    let Some((target, _)) = statement.split_once(" = ") else { return false };
    words::parts(target).last().is_some_and(|name| matches!(name.as_str(), "message" | "msg"))
}

/// Whether it is a condition, or a part of one.
pub fn is_condition(text: &str, mutant: &Mutant) -> bool {
    let line = text.lines().nth(mutant.old.line as usize - 1).unwrap_or_default();
    starts_with(line, &["if", "elif", "else"])
}
