//! Splitting SQL into statements of words, without comments or quoted text.

pub struct Statement {
    pub line: u32,
    /// In lower case. A comma outside brackets is a word too.
    pub words: Vec<String>,
}

pub fn split(sql: &str) -> Vec<Statement> {
    let mut statements = Vec::new();
    let mut current: Option<Statement> = None;
    let mut line = 1;
    let mut depth = 0;
    let mut rest = sql;
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest));
        match token {
            ";" => statements.extend(current.take()),
            "(" => depth += 1,
            ")" => depth -= 1,
            _ if token.starts_with(is_in_word) || (token == "," && depth == 0) => {
                let statement = current.get_or_insert(Statement { line, words: Vec::new() });
                statement.words.push(token.replace('"', "").to_lowercase());
            }
            _ => {}
        }
        line += token.matches('\n').count() as u32;
        rest = after;
    }
    // The last statement needs no semicolon.
    statements.extend(current);
    statements
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.' | '"')
}

/// The length of the comment, quoted text, word or single character that `sql` starts with.
fn token_length(sql: &str) -> usize {
    for (opening, closing) in [("--", "\n"), ("/*", "*/"), ("'", "'")] {
        if sql.starts_with(opening) {
            return enclosed_length(sql, opening, closing);
        }
    }
    if let Some(quote) = dollar_quote(sql) {
        return enclosed_length(sql, quote, quote);
    }
    if sql.starts_with(is_in_word) {
        return sql.find(|character| !is_in_word(character)).unwrap_or(sql.len());
    }
    sql.chars().next().map_or(0, char::len_utf8)
}

/// The `$$` or `$tag$` that `sql` starts with.
fn dollar_quote(sql: &str) -> Option<&str> {
    let from_tag = sql.strip_prefix('$')?;
    let after_quote = from_tag.trim_start_matches(is_in_word).strip_prefix('$')?;
    Some(&sql[..sql.len() - after_quote.len()])
}

/// What is never closed takes the rest of the text.
fn enclosed_length(sql: &str, opening: &str, closing: &str) -> usize {
    match sql[opening.len()..].find(closing) {
        Some(inner_length) => opening.len() + inner_length + closing.len(),
        None => sql.len(),
    }
}
