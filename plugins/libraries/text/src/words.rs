//! Names and the words that they are made of.

use std::ops::Range;

pub fn is_word_char(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// The same words as `repo::search` knows.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_char(character)).filter(|word| !word.is_empty())
}

/// The lower-case parts of each word: `parseHTTPHeader` gives `parse`, `http`, `header`.
pub fn parts(text: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for word in text.split(|character: char| !character.is_alphanumeric()) {
        let (bytes, mut start) = (word.as_bytes(), 0);
        for at in 1..=bytes.len() {
            let ends_acronym = || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if at == bytes.len()
                || bytes[at].is_ascii_uppercase() && (!bytes[at - 1].is_ascii_uppercase() || ends_acronym())
            {
                let part = &word[start..at];
                parts.push(if part.is_ascii() { part.to_ascii_lowercase() } else { part.to_lowercase() });
                start = at;
            }
        }
    }
    parts
}

/// Like `parts`, in the singular.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = parts(text);
    for plural in terms.iter_mut().filter(|it| it.len() > 3 && it.ends_with('s') && !it.ends_with("ss")) {
        plural.pop();
    }
    terms
}

/// A name of several parts is unlikely to turn up by chance.
pub fn is_compound(name: &str) -> bool {
    parts(name).len() > 1
}

/// Where `needle` stands in `text` without being part of a longer word.
pub fn positions<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = usize> + 'a {
    let joins = |a: Option<char>, b: Option<char>| a.is_some_and(is_word_char) && b.is_some_and(is_word_char);
    // `match_indices` prepares a search, which takes longer than looking through a short text does.
    let first_byte = needle.bytes().next();
    let starts = text.bytes().enumerate().filter(move |(_, byte)| Some(*byte) == first_byte).map(|(at, _)| at);
    starts.filter(move |&at| text.as_bytes()[at..].starts_with(needle.as_bytes())).filter(move |&at| {
        !joins(text[..at].chars().next_back(), needle.chars().next())
            && !joins(needle.chars().next_back(), text[at + needle.len()..].chars().next())
    })
}

pub fn contains(text: &str, needle: &str) -> bool {
    positions(text, needle).next().is_some()
}

pub fn kebab(name: &str) -> String {
    parts(name).join("-")
}

/// "`a`, `b` and 3 more", for a sentence.
pub fn listed<S: AsRef<str>>(names: &[S]) -> String {
    const SHOWN: usize = 3;
    let mut quoted: Vec<String> = names.iter().take(SHOWN).map(|name| format!("`{}`", name.as_ref())).collect();
    quoted.extend((names.len() > SHOWN).then(|| format!("{} more", names.len() - SHOWN)));
    match quoted.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => quoted.concat(),
    }
}

/// One line of a text, trimmed and short enough to quote.
pub fn quote_line(text: &str, line: u32) -> String {
    const MAX_CHARS: usize = 160;
    let line = text.lines().nth((line as usize).saturating_sub(1)).unwrap_or_default().trim();
    line.chars().take(MAX_CHARS).chain((line.chars().count() > MAX_CHARS).then_some('…')).collect()
}

/// Lines `first` to `last` of a text.
pub fn lines(text: &str, first: u32, last: u32) -> String {
    let skipped = (first as usize).saturating_sub(1);
    text.split_inclusive('\n').take(last as usize).skip(skipped).collect()
}

/// The lines of a text that some ranges of line numbers name.
pub fn lines_in(text: &str, ranges: impl Iterator<Item = Range<u32>>) -> String {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    ranges.flatten().filter_map(|line| lines.get(line as usize - 1).copied()).collect()
}

/// Drops repeats, and keeps the order.
pub fn distinct<T: Ord + Clone>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = std::collections::BTreeSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_into_parts() {
        assert_eq!(parts("parseHTTPHeader max_size"), ["parse", "http", "header", "max", "size"]);
    }

    #[test]
    fn a_word_is_not_found_inside_a_longer_one() {
        assert_eq!(positions("subtotal total totals (total)", "total").collect::<Vec<_>>(), [9, 23]);
    }
}
