//! Where a document mentions a name or a route.

use tidegate_analysis::routes::{ANY, Endpoint, verb};
use tidegate_text::words;

use crate::{Code, Document};

impl Document {
    /// The lines that use a name as a name, not as an ordinary word.
    pub fn lines_naming(&self, name: &str) -> Vec<u32> {
        if words::is_compound(name) || name.starts_with('-') {
            let whole = |line: &str| {
                words::positions(line, name)
                    .any(|at| !name.starts_with('-') || !line[at + name.len()..].starts_with('-'))
            };
            return self.text.lines().zip(1..).filter(|(line, _)| whole(line)).map(|it| it.1).collect();
        }
        let as_code = |code: &&Code| {
            words::positions(&code.text, name).any(|at| {
                let (before, after) = (&code.text[..at], &code.text[at + name.len()..]);
                let imported = code.text.contains("import ") && !before.contains(['"', '\'']);
                after.starts_with('(')
                    || imported
                    || !code.in_block && after.is_empty() && (before.is_empty() || before.ends_with(['.', ':']))
            })
        };
        let headings = self
            .headings
            .iter()
            .filter(|it| it.text.trim_start_matches('.').split('(').next() == Some(name))
            .map(|it| it.line);
        let mut lines: Vec<u32> = self.code.iter().filter(as_code).map(|code| code.line).chain(headings).collect();
        lines.sort_unstable();
        lines.dedup();
        lines
    }

    /// The lines that show a request for a route.
    pub fn lines_showing(&self, route: &Endpoint) -> Vec<u32> {
        let shows = |line: &str| {
            let method =
                words::words(line).filter(|word| !word.contains(char::is_lowercase)).find_map(verb).unwrap_or(ANY);
            let mut pieces = line
                .split(|c: char| c.is_whitespace() || "`\"'()|*,".contains(c))
                .map(|piece| piece.trim_end_matches(['.', ':']));
            pieces.any(|piece| Endpoint::requested(method, piece).is_some_and(|request| route.serves(&request)))
        };
        self.text.lines().zip(1..).filter(|(line, _)| line.contains('/') && shows(line)).map(|it| it.1).collect()
    }
}

impl Code {
    /// The arguments of its first call of a function, if the call ends on this line.
    pub fn arguments_of(&self, name: &str) -> Option<Vec<String>> {
        let call = words::positions(&self.text, name).find_map(|at| self.text[at + name.len()..].strip_prefix('('))?;
        arguments(call)
    }
}

/// The arguments up to the bracket that closes a call, if that is on the same line.
fn arguments(text: &str) -> Option<Vec<String>> {
    let (mut found, mut depth, mut quote) = (vec![String::new()], 0, None);
    for character in text.chars() {
        match (character, quote) {
            (_, Some(open)) => quote = (character != open).then_some(open),
            ('"' | '\'', _) => quote = Some(character),
            (')', _) if depth == 0 => {
                return found
                    .iter()
                    .all(|it| !it.contains("...") && !it.contains('…'))
                    .then(|| found.into_iter().filter(|it| !it.trim().is_empty()).collect());
            }
            ('(' | '[' | '{' | '<', _) => depth += 1,
            (')' | ']' | '}' | '>', _) if depth > 0 => depth -= 1,
            (',', _) if depth == 0 => found.push(String::new()),
            _ => {}
        }
        found.last_mut()?.extend((character != ',').then_some(character));
    }
    None
}
