//! Code on a changed line that the change did not write: it was moved, indented or copied, or stands beside an edit.

use std::collections::HashSet;

use tidegate_analysis::change::File;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::syntax::Capture;
use tidegate_text::words;

use super::formula::Formula;

/// An operator or a value is told from its like by this much of what comes before it on its line.
const CONTEXT_CHARS: usize = 12;
/// A shorter line may be the same as another by chance.
pub const MIN_COPIED_CHARS: usize = 25;

pub struct OlderCode {
    /// The whole file before the change.
    pub text: String,
    /// The lines that the change took out, without their spaces and underscores.
    removed: String,
    removed_lines: Vec<String>,
    /// Of the whole file, likewise.
    long_lines: HashSet<String>,
}

impl OlderCode {
    pub fn of(file: &File) -> Self {
        let [removed, _] = file.edited_text();
        let text = repo::text(Tree::Base, file.diff.base_path()).unwrap_or_default();
        let long_lines = text.lines().map(bare).filter(|line| line.len() >= MIN_COPIED_CHARS).collect();
        Self { text, long_lines, ..Self::from_removed(&removed) }
    }

    fn from_removed(removed: &str) -> Self {
        let removed_lines = removed.lines().map(String::from).collect();
        Self { text: String::new(), removed: bare(removed), removed_lines, long_lines: HashSet::new() }
    }

    /// Whether the file had such a line already, elsewhere.
    pub fn has_copy_of(&self, line: &str) -> bool {
        self.long_lines.contains(&bare(line))
    }

    pub fn has(&self, code: &str) -> bool {
        self.removed.contains(&bare(code))
    }

    /// Whether the change took out a statement of the same words, but for its punctuation and for the cause that
    /// Python's `from` gives an error.
    pub fn has_words_of(&self, statement: &str) -> bool {
        let mut own: Vec<&str> = words::words(statement).collect();
        if let [.., "from", _cause] = own[..] {
            own.truncate(own.len() - 2);
        }
        let removed: Vec<&str> = self.removed_lines.iter().flat_map(|line| words::words(line)).collect();
        !own.is_empty() && removed.windows(own.len()).any(|stretch| stretch == own)
    }

    /// Whether a line is older code, with or without its braces, or an older call that now passes on one more name.
    pub fn has_line(&self, line: &str) -> bool {
        let before_a_comment = line.split_once(" # ").or(line.split_once(" // ")).map_or(line, |(code, _)| code);
        let only_gains_a_comment = self.removed_lines.iter().any(|old| bare(old) == bare(before_a_comment));
        let without_braces = |code: &str| code.replace(['{', '}'], "");
        let is_joined = without_braces(&self.removed).contains(&without_braces(&bare(line)));
        is_joined || only_gains_a_comment || self.removed_lines.iter().any(|old| only_passes_more(old, line))
    }

    /// Whether a statement was there before, though it may now assign another name's value.
    pub fn has_statement(&self, line: &str) -> bool {
        let assigns_it_too = |old: &String| target_of_plain_assignment(old) == target_of_plain_assignment(line);
        self.has_line(line)
            || (target_of_plain_assignment(line).is_some() && self.removed_lines.iter().any(assigns_it_too))
    }

    /// Whether a line took the place of one that differs only in the name of a value.
    pub fn has_with_another_name(&self, line: &str) -> bool {
        let new = names_and_signs(line);
        self.removed_lines.iter().any(|old| differs_in_one_value(&names_and_signs(old), &new))
    }

    /// Whether a line took the place of one with the same operators and values, and with most of the same names. That
    /// is how a line looks after a rename, a cast, or a value's move into an object.
    pub fn has_with_other_names(&self, line: &str) -> bool {
        let new = Formula::of(line);
        self.removed_lines.iter().any(|old| new.is_much_like(&Formula::of(old)))
    }

    /// `text` is the whole file that the piece is from.
    pub fn has_piece(&self, text: &str, piece: &Capture) -> bool {
        let before = bare(text[..piece.start as usize].rsplit('\n').next().unwrap_or_default());
        let context = &before[before.floor_char_boundary(before.len().saturating_sub(CONTEXT_CHARS))..];
        self.has(&format!("{context}{}", piece.text)) || with_operands(text, piece).is_some_and(|code| self.has(&code))
    }
}

/// An operator with the name on each side, which tells it from its like wherever the expression now stands.
fn with_operands(text: &str, piece: &Capture) -> Option<String> {
    let is_in_a_name = |character: char| character.is_alphanumeric() || matches!(character, '_' | '.');
    let start = piece.start as usize;
    let left = text[..start].trim_end_matches(' ').rsplit(|character| !is_in_a_name(character)).next()?;
    let rest = text[start + piece.text.len()..].trim_start_matches(' ');
    let right = rest.split(|character| !is_in_a_name(character)).next()?;
    if piece.name != "operator" || left.is_empty() || right.is_empty() {
        return None;
    }
    Some(format!("{left}{}{right}", piece.text))
}

/// `a.b(c, 1)` gives `a.b`, `(`, `c`, `,`, `1` and `)`.
fn names_and_signs(line: &str) -> Vec<String> {
    let is_in_a_name = |character: &char| words::is_word_char(*character) || *character == '.';
    let characters: Vec<char> = line.chars().collect();
    let pieces = characters.chunk_by(|one, next| is_in_a_name(one) && is_in_a_name(next));
    pieces.map(String::from_iter).filter(|piece| !piece.trim().is_empty()).collect()
}

/// A value follows an opening bracket, a comma or a colon. Another function or keyword would be another statement.
fn differs_in_one_value(old: &[String], new: &[String]) -> bool {
    if old.len() != new.len() {
        return false;
    }
    let differing: Vec<usize> = (0..new.len()).filter(|at| old[*at] != new[*at]).collect();
    let [at] = differing[..] else { return false };
    let is_a_name = new[at].starts_with(char::is_alphabetic);
    let is_called = new.get(at + 1).is_some_and(|next| next == "(");
    is_a_name && !is_called && at > 0 && matches!(new[at - 1].as_str(), "(" | "[" | "," | ":")
}

/// `a.b` of `a.b = c`.
fn target_of_plain_assignment(line: &str) -> Option<&str> {
    let (target, value) = line.trim().trim_end_matches(';').split_once(" = ")?;
    if value.chars().all(|character| words::is_word_char(character) || character == '.') { Some(target) } else { None }
}

fn only_passes_more(old: &str, new: &str) -> bool {
    let (old, new) = (bare(old), bare(new));
    let Some((start, end)) = old.rsplit_once(')') else { return false };
    let added = new.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)?.strip_suffix(')')?.strip_prefix(','));
    let is_name =
        |argument: &str| argument.starts_with(char::is_alphabetic) && argument.chars().all(words::is_word_char);
    added.is_some_and(|arguments| arguments.split(',').all(is_name))
}

/// Underscores go too, since a name gains one when it is made private.
pub fn bare(text: &str) -> String {
    text.replace('_', "").split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_is_only_renamed_or_passed_a_name_is_not_new() {
        let older = OlderCode::from_removed("return send(file, size);\n");
        for (line, is_old) in [
            ("return _send(file, size);", true),
            ("return send(file, size, request);", true),
            ("return send(file, size); // as before", true),
            ("return send(file, size, 2);", false),
            ("return send(file, size * count);", false),
        ] {
            assert_eq!(older.has_line(line), is_old, "{line}");
        }
    }

    #[test]
    fn an_assignment_of_another_name_is_the_same_statement() {
        let older = OlderCode::from_removed("cart.check = validate;\n");
        assert!(older.has_statement("cart.check = validator;"));
        assert!(!older.has_statement("cart.check = validator(2);") && !older.has_statement("cart.sum = validator;"));
    }

    #[test]
    fn a_branch_that_only_loses_its_braces_is_not_new() {
        let older = OlderCode::from_removed("if (isLate(order)) {\n  return fee(order)\n}\n");
        assert!(older.has_line("if (isLate(order)) return fee(order)"));
        assert!(!older.has_line("if (isLate(order)) return fee(order) * 2"));
    }

    #[test]
    fn a_line_may_differ_from_an_older_one_in_the_name_of_a_value() {
        let older = OlderCode::from_removed("send(file, http.Busy)\n");
        for (line, is_like) in [
            ("  send(file, limits.status)", true),
            ("send(page, limits.status)", false),
            ("send(file, 503)", false),
            ("post(file, http.Busy)", false),
            ("send(file, status(file))", false),
        ] {
            assert_eq!(older.has_with_another_name(line), is_like, "{line}");
        }
    }

    #[test]
    fn an_error_that_is_only_punctuated_or_given_a_cause_is_not_new() {
        let older = OlderCode::from_removed("raise KeyError(\n    f'no item {name}'\n)\n");
        assert!(older.has_words_of("raise KeyError(f'no item: {name}') from error"));
        assert!(!older.has_words_of("raise KeyError(f'no price for {name}')"));
    }

    #[test]
    fn an_expression_that_is_only_wrapped_is_not_new() {
        let older = OlderCode::from_removed("const index = start + step\n");
        let text = "const index = \"\" + (start + step)";
        let operator = |start| Capture { name: "operator".into(), text: "+".into(), line: 1, start };
        assert!(older.has_piece(text, &operator(26)) && !older.has_piece(text, &operator(17)));
    }

    #[test]
    fn only_the_added_clause_of_a_condition_is_new() {
        let older = OlderCode::from_removed("if (kind !== 'GET')\n  stop();\n");
        let text = "if (kind !== 'GET' && kind !== 'HEAD') stop();";
        let operator = |start| Capture { name: "operator".into(), text: "!==".into(), line: 1, start };
        assert!(older.has_piece(text, &operator(9)) && !older.has_piece(text, &operator(27)));
        assert!(older.has("    stop();") && !older.has(text));
    }
}
