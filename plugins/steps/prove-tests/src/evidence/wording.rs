//! Statements in which a change only reworks a message, as when it mends a typo or marks it for translation.

use tidegate_sdk::repo::Hunk;
use tidegate_text::words;

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// Code, taken apart at its quotes.
#[derive(Default)]
pub struct Quoted {
    /// What stands outside them.
    pub code: String,
    /// What stands inside them, less what is filled in between braces.
    pub text: String,
}

impl Quoted {
    pub fn of(source: &str) -> Self {
        let mut quoted = Self::default();
        let mut open_quote = None;
        let mut is_filled_in = false;
        let mut characters = source.chars();
        while let Some(character) = characters.next() {
            match character {
                _ if open_quote.is_none() && QUOTES.contains(&character) => open_quote = Some(character),
                _ if open_quote.is_none() => quoted.code.push(character),
                _ if open_quote == Some(character) => {
                    (open_quote, is_filled_in) = (None, false);
                    quoted.text.push(' ');
                }
                '\\' => {
                    characters.next();
                    quoted.text.push(' ');
                }
                '{' | '}' => is_filled_in = character == '{',
                _ if !is_filled_in => quoted.text.push(character),
                _ => {}
            }
        }
        quoted
    }
}

/// Whether what a statement's changed lines have in quotes is mostly from the lines whose place they took.
/// `before` and `text` are the whole file, on each side of the change.
pub fn keeps_older_text(hunks: &[Hunk], before: &str, text: &str, lines: &[u32]) -> bool {
    let own_hunks = hunks.iter().filter(|hunk| lines.iter().any(|line| hunk.new_range().contains(line)));
    let removed = words::lines_in(before, own_hunks.map(Hunk::old_range));
    let added: String = lines.iter().map(|line| words::lines(text, *line, *line)).collect();
    shares_most_words(&added, &removed)
}

fn shares_most_words(added: &str, removed: &str) -> bool {
    let older = words::parts(&Quoted::of(removed).text);
    let own = words::parts(&Quoted::of(added).text);
    let shared = own.iter().filter(|word| older.contains(word)).count();
    shared * 2 > own.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_the_same_if_most_of_its_words_are() {
        let removed = r#"fail(f"no \"stock\" of {item.name} left")"#;
        for (added, is_same) in [
            (r#"fail(_("No stock of {name} is left.").format(name=name))"#, true),
            ("fail(`no stock of ${name} left`)", true),
            ("fail('the price of it is wrong')", false),
            ("fail(no, stock, left)", false),
            ("fail('{stock}')", false),
        ] {
            assert_eq!(shares_most_words(added, removed), is_same, "{added}");
        }
    }
}
