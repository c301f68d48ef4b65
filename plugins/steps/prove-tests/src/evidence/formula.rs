//! What a line of code computes, apart from what it calls things.

use tidegate_text::words;

use super::wording::Quoted;

const OPERATOR_SIGNS: &str = "+-*/%<>=!&|^~";
/// These decide or compute as a sign or a number does.
const DECIDING_WORDS: &[&str] =
    &["if", "elif", "else", "while", "for", "and", "or", "not", "in", "is", "true", "false", "True", "False"];
/// Two lines may share one name by chance.
const FEWEST_SHARED_NAMES: usize = 2;

pub struct Formula {
    signs: String,
    /// Numbers and deciding words, in order.
    values: Vec<String>,
    quoted_text: String,
    names: Vec<String>,
}

impl Formula {
    pub fn of(line: &str) -> Self {
        let Quoted { code, text } = Quoted::of(line);
        let is_a_value = |word: &String| word.starts_with(char::is_numeric) || DECIDING_WORDS.contains(&word.as_str());
        let (values, names) = words::words(&code).map(String::from).partition(is_a_value);
        let signs = code.chars().filter(|character| OPERATOR_SIGNS.contains(*character)).collect();
        Self { signs, values, quoted_text: text, names }
    }

    /// Whether it computes in the same way as an older line, and keeps most of that line's names.
    pub fn is_much_like(&self, older: &Self) -> bool {
        let kept = older.names.iter().filter(|name| self.names.contains(name)).count();
        let has_new_text = words::words(&self.quoted_text).any(|word| !words::contains(&older.quoted_text, word));
        self.signs == older.signs
            && self.values == older.values
            && !has_new_text
            && kept >= FEWEST_SHARED_NAMES
            && kept * 2 > older.names.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_names_leave_a_formula_as_it_is_and_other_signs_or_values_do_not() {
        let older = Formula::of("if (price * count > limit + 1) warn('much');");
        for (line, is_alike) in [
            ("if (item.price * item.count > options.limit + 1) warn('much');", true),
            ("if ((price as number) * count > ceiling + 1) warn('much');", true),
            ("if (price * count >= limit + 1) warn('much');", false),
            ("if (price * count > limit + 2) warn('much');", false),
            ("if (price * count > limit + 1) warn('dear');", false),
            ("while (price * count > limit + 1) warn('much');", false),
            ("if (width * height > area + 1) warn('much');", false),
        ] {
            assert_eq!(Formula::of(line).is_much_like(&older), is_alike, "{line}");
        }
    }
}
