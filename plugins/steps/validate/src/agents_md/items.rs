//! One item of a list of commands.

use super::Listed;

/// None for a line that is no item.
pub fn without_bullet(line: &str) -> Option<&str> {
    let (bullet, item) = line.split_once(char::is_whitespace)?;
    let is_number = bullet.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u32>().is_ok());
    if !is_number && !matches!(bullet, "-" | "*" | "+" | "•") {
        return None;
    }
    Some(item.trim().trim_start_matches("[ ] ").trim_start_matches("[x] "))
}

pub fn first_code_span(text: &str) -> Option<&str> {
    text.split('`').nth(1)
}

/// Reads `name: command`, where either may be in backticks, or a command alone. "And" or "then" may join several.
pub fn read(item: &str, block: usize) -> Vec<Listed> {
    let (label, rest) = split_label(item).unwrap_or(("", item));
    let mut commands = vec![first_code_span(rest).or(first_code_span(item)).unwrap_or(rest)];
    // After the first code span, text and code take turns.
    let pieces: Vec<&str> = rest.split('`').skip(2).collect();
    for pair in pieces.chunks(2) {
        match pair {
            [between, command] if only_joins(between) => commands.push(command),
            _ => break,
        }
    }
    commands.into_iter().map(|command| Listed { label: label.into(), command: command.trim().into(), block }).collect()
}

fn only_joins(text: &str) -> bool {
    text.split([' ', ',']).all(|word| matches!(word, "" | "and" | "then" | "&&"))
}

/// The label, and what follows its colon.
fn split_label(item: &str) -> Option<(&str, &str)> {
    // A colon inside a word, as in `test:unit`, ends no label.
    let (colon, _) = item.match_indices(':').find(|(at, _)| {
        let next = item[at + 1..].chars().next();
        next.is_none_or(|next| next.is_whitespace() || matches!(next, '*' | '`'))
    })?;
    let label = &item[..colon];
    let is_a_name = label.chars().all(|character| character.is_alphanumeric() || " \u{a0}-_/:*`()".contains(character));
    let is_inside_code = label.matches('`').count() % 2 == 1;
    if !is_a_name || is_inside_code {
        return None;
    }
    Some((label, item[colon + 1..].trim_start_matches('*')))
}
