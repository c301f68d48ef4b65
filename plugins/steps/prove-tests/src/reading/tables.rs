//! An old case that the agent has turned into a table, with the old values as one of its rows.

use tidegate_sdk::syntax::{Assertion, TestCase};
use tidegate_text::words;

use crate::written::{Version, Written};

/// A table may put these around the names that stand for a row's values.
const ACCESS_MARKS: &str = ".[]()*&,;";

/// The index of the case that has the old one's values, and makes the same checks of a row's.
pub fn table_made_from(file: &Written, old: &TestCase) -> Option<usize> {
    let (before, after) = (file.before.as_ref()?, file.after.as_ref()?);
    let old_values = values_within(before, |line| old.holds(line), &old.name);
    if old.assertions.is_empty() || old_values.is_empty() {
        return None;
    }
    (0..file.cases().len()).find(|index| {
        let new = &file.cases()[*index];
        let is_new_code = file.old_cases().iter().all(|any| any.code_hash != new.code_hash);
        let values = values_within(after, |line| new.holds(line) || file.diff.adds_line(line), &new.name);
        let is_kept = |check: &Assertion| {
            let wanted = checking_code(before, check);
            new.assertions.iter().any(|other| is_same_check(&wanted, &checking_code(after, other), &old_values))
        };
        let in_checks: String = new.assertions.iter().map(|check| checking_code(after, check)).collect();
        let lines = after.text.split_inclusive('\n').zip(1..);
        let table: String = lines.filter(|(_, line)| file.diff.adds_line(*line)).map(|(text, _)| text).collect();
        is_new_code
            && has_row(&table, &old_values, &in_checks)
            && !new.skipped
            && values.len() > old_values.len()
            && old_values.iter().all(|value| values.contains(value))
            && old.assertions.iter().all(is_kept)
    })
}

fn values_within<'a>(file: &'a Version, is_within: impl Fn(u32) -> bool, case_name: &str) -> Vec<&'a str> {
    let literals = file.outline.iter().flat_map(|outline| &outline.literals);
    let values = literals.filter(|literal| is_within(literal.line)).map(|literal| literal.value.as_str());
    values.filter(|value| *value != case_name).collect()
}

/// Whether some pair of brackets holds the old values that the checks do not still spell out, and no other number.
fn has_row(table: &str, old_values: &[&str], in_checks: &str) -> bool {
    let is_row = |row: &str| {
        let mut numbers = words::words(row).filter(|word| word.starts_with(|first: char| first.is_ascii_digit()));
        old_values.iter().all(|value| row.contains(value) || words::contains(in_checks, value))
            && numbers.all(|number| old_values.iter().any(|value| words::contains(value, number)))
    };
    let mut starts = Vec::new();
    for (at, bracket) in table.match_indices(['(', '[', '{', ')', ']', '}']) {
        if "([{".contains(bracket) {
            starts.push(at);
        } else if starts.pop().is_some_and(|start| is_row(&table[start..at])) {
            return true;
        }
    }
    false
}

fn checking_code(file: &Version, check: &Assertion) -> String {
    words::lines(&file.text, check.line, check.end_line)
}

/// The new code has the old one's names in their order, and no operator that the old one lacks.
fn is_same_check(old: &str, new: &str, old_values: &[&str]) -> bool {
    let mut without_values = old.to_string();
    for value in old_values.iter().filter(|value| !value.is_empty()) {
        for quote in ['"', '\''] {
            without_values = without_values.replace(&format!("{quote}{value}{quote}"), "");
        }
    }
    let mut new_words = words::words(new);
    let mut old_names =
        words::words(&without_values).filter(|word| !word.starts_with(|first: char| first.is_ascii_digit()));
    let is_operator = |mark: &char| mark.is_ascii_punctuation() && *mark != '_' && !ACCESS_MARKS.contains(*mark);
    let adds_a_way_out =
        ["or", "if", "not"].iter().any(|word| words::contains(new, word) && !words::contains(old, word));
    old_names.all(|name| new_words.any(|word| word == name))
        && new.chars().filter(is_operator).all(|mark| new.matches(mark).count() <= old.matches(mark).count())
        && !adds_a_way_out
        && new.matches('(').count() <= old.matches('(').count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_old_values_must_stand_in_one_row() {
        for (table, expected) in [("[(2, 4), (3, 6)]", true), ("[(1, 2), (4, 8)]", false)] {
            assert_eq!(has_row(table, &["2", "4"], "total(n) == due"), expected, "{table}");
        }
    }

    #[test]
    fn a_rows_check_may_differ_only_in_its_values() {
        let old = "assert total(2, 'eur') == 4";
        for (new, expected) in [
            ("assert total(row.n, row.unit) == due", true),
            ("assert total(n, unit) >= due", false),
            ("assert total(n, unit) == due or n == 2", false),
            ("assert price(n, unit) == due", false),
            ("assert total(n, unit) == approx(due)", false),
        ] {
            assert_eq!(is_same_check(old, new, &["2", "eur", "4"]), expected, "{new}");
        }
    }
}
