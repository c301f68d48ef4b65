//! Splitting SQL into statements of words, without comments or quoted text.

pub struct Statement {
    pub line: u32,
    /// In lower case. A comma outside brackets is a word too.
    pub words: Vec<String>,
}

pub fn split(sql: &str) -> Vec<Statement> {
    let (mut statements, mut open): (Vec<Statement>, bool) = (Vec::new(), false);
    let (mut rest, mut line, mut depth) = (sql, 1, 0);
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest));
        match token {
            ";" => open = false,
            "(" => depth += 1,
            ")" => depth -= 1,
            _ if token.starts_with(is_word) || token == "," && depth == 0 => {
                statements.extend((!open).then(|| Statement { line, words: Vec::new() }));
                open = true;
                statements
                    .last_mut()
                    .into_iter()
                    .for_each(|last| last.words.push(token.replace('"', "").to_lowercase()));
            }
            _ => {}
        }
        (rest, line) = (after, line + token.matches('\n').count() as u32);
    }
    statements
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || "_.\"".contains(c)
}

fn token_length(sql: &str) -> usize {
    let dollar_quote = sql.strip_prefix('$').and_then(|rest| {
        let tag = rest.find(|c| !is_word(c)).filter(|end| rest[*end..].starts_with('$'))?;
        Some(&sql[..tag + 2])
    });
    let quotes = [("--", "\n"), ("/*", "*/"), ("'", "'")].into_iter().chain(dollar_quote.map(|tag| (tag, tag)));
    for (start, end) in quotes {
        if let Some(inside) = sql.strip_prefix(start) {
            return inside.find(end).map_or(sql.len(), |at| start.len() + at + end.len());
        }
    }
    let word = sql.find(|c| !is_word(c)).unwrap_or(sql.len());
    word.max(sql.chars().next().map_or(0, char::len_utf8))
}
