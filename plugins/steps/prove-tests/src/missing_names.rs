//! A test that fails on older code only because a new name is not there shows nothing about what the code does.

use tidegate_analysis::change::File;
use tidegate_sdk::report::SymbolChange;
use tidegate_text::words;

use crate::reading::known_words;

pub fn new_in(file: &File) -> Vec<&str> {
    let symbols = file.symbols(SymbolChange::Added).chain(file.symbols(SymbolChange::Renamed));
    symbols.map(|symbol| symbol.name.as_str()).collect()
}

/// Whether a runner said that one of the names is missing.
pub fn explain(said: &str, names: &[&str]) -> bool {
    said.lines().any(|line| {
        let is_complaint = known_words(|words| words.missing_name_errors).any(|phrase| line.contains(phrase));
        is_complaint && names.iter().any(|name| words::contains(line, name))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_for_want_of_a_new_name_shows_nothing() {
        for (said, expected) in [
            ("TypeError: total is not a function", true),
            ("ImportError: cannot import name 'total'", true),
            ("TypeError: subtotal is not a function", false),
            ("x is not defined\n  at total", false),
            ("expected total to be 3", false),
        ] {
            assert_eq!(explain(said, &["total"]), expected, "{said}");
        }
    }
}
