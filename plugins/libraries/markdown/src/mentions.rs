//! Where a document mentions a name or a route.

use tidegate_analysis::routes::{ANY, Endpoint, verb};
use tidegate_text::words;

use crate::{Code, Document};

impl Document {
    /// The lines that use a name as a name, not as an ordinary word.
    pub fn lines_naming(&self, name: &str) -> Vec<u32> {
        // A flag, or a name of several words, is not written by chance, so prose counts too.
        if words::is_compound(name) || name.starts_with('-') {
            return self.lines_with_whole_name(name);
        }
        let mut lines = Vec::new();
        for code in &self.code {
            if code.uses_as_name(name) {
                lines.push(code.line);
            }
        }
        for heading in &self.headings {
            // As in `total`, `.total` or `total(items)`.
            if heading.text.trim_start_matches('.').split('(').next() == Some(name) {
                lines.push(heading.line);
            }
        }
        lines.sort_unstable();
        lines.dedup();
        lines
    }

    /// The lines that show a request for a route.
    pub fn lines_showing(&self, route: &Endpoint) -> Vec<u32> {
        let requests = self.requests.get_or_init(|| requests_in(&self.text));
        words::distinct(requests.iter().filter(|shown| route.serves(&shown.request)).map(|shown| shown.line))
    }

    /// One search of the whole text is far quicker than one of each line.
    fn lines_with_whole_name(&self, name: &str) -> Vec<u32> {
        let starts = self.line_starts.get_or_init(|| {
            let after_breaks = self.text.match_indices('\n').map(|(at, _)| at + 1);
            [0].into_iter().chain(after_breaks).collect()
        });
        let mut numbers = Vec::new();
        for (at, _) in self.text.match_indices(name) {
            numbers.push(starts.partition_point(|start| *start <= at) as u32);
        }
        numbers.dedup();
        numbers.retain(|number| {
            let line = self.text[starts[*number as usize - 1]..].lines().next().unwrap_or_default();
            has_whole_name(line, name)
        });
        numbers
    }
}

/// The flag `--dry` is not named by `--dry-run`.
fn has_whole_name(line: &str, name: &str) -> bool {
    let is_flag = name.starts_with('-');
    words::positions(line, name).any(|start| !is_flag || !line[start + name.len()..].starts_with('-'))
}

pub(crate) struct ShownRequest {
    line: u32,
    request: Endpoint,
}

fn requests_in(text: &str) -> Vec<ShownRequest> {
    let mut shown = Vec::new();
    for (line, written) in (1..).zip(text.lines()).filter(|(_, written)| written.contains('/')) {
        let mut capitalised = words::words(written).filter(|word| !word.contains(char::is_lowercase));
        let method = capitalised.find_map(verb).unwrap_or(ANY);
        for piece in written.split(ends_url) {
            if let Some(request) = Endpoint::requested(method, piece.trim_end_matches(['.', ':'])) {
                shown.push(ShownRequest { line, request });
            }
        }
    }
    shown
}

fn ends_url(character: char) -> bool {
    character.is_whitespace() || matches!(character, '`' | '"' | '\'' | '(' | ')' | '|' | '*' | ',')
}

impl Code {
    /// The arguments of its first call of a function, if the call ends on this line.
    pub fn arguments_of(&self, name: &str) -> Option<Vec<String>> {
        for start in words::positions(&self.text, name) {
            if let Some(after_bracket) = self.text[start + name.len()..].strip_prefix('(') {
                return arguments(after_bracket);
            }
        }
        None
    }

    fn uses_as_name(&self, name: &str) -> bool {
        words::positions(&self.text, name).any(|start| {
            let before = &self.text[..start];
            let after = &self.text[start + name.len()..];
            let is_called = after.starts_with('(');
            // After a quote, it would be part of the module's path.
            let is_imported = self.text.contains("import ") && !before.contains(['"', '\'']);
            let is_whole_span =
                !self.in_block && after.is_empty() && (before.is_empty() || before.ends_with(['.', ':']));
            let is_a_table_of_settings =
                before.trim_start().starts_with('[') && before.ends_with(['[', '.']) && after == "]";
            is_called || is_imported || is_whole_span || is_a_table_of_settings
        })
    }
}

/// The arguments up to the bracket that closes a call. None if that is not in the text, or if some are left out
/// with an ellipsis.
fn arguments(text: &str) -> Option<Vec<String>> {
    let mut arguments = Vec::new();
    let mut current = String::new();
    let mut depth = 0;
    let mut open_quote = None;
    for character in text.chars() {
        if let Some(quote) = open_quote {
            if character == quote {
                open_quote = None;
            }
        } else {
            match character {
                '"' | '\'' => open_quote = Some(character),
                ')' if depth == 0 => {
                    arguments.push(current);
                    arguments.retain(|argument| !argument.trim().is_empty());
                    let has_ellipsis =
                        arguments.iter().any(|argument| argument.contains("...") || argument.contains('…'));
                    return if has_ellipsis { None } else { Some(arguments) };
                }
                '(' | '[' | '{' | '<' => depth += 1,
                ')' | ']' | '}' | '>' if depth > 0 => depth -= 1,
                ',' if depth == 0 => arguments.push(std::mem::take(&mut current)),
                _ => {}
            }
        }
        if character != ',' {
            current.push(character);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_told_from_an_ordinary_word() {
        let cases = [
            ("total", "The total is shown.", false),
            ("total", "See `cart.total`.", true),
            ("total", "See `total price`.", false),
            ("total", "# total(items)", true),
            ("total", "    import { total } from 'cart'", true),
            ("total", "    import cart from './total'", false),
            ("total", "Set it under `[tool.cart.total]`.", true),
            ("total", "See `prices[total]`.", false),
            ("orderTotal", "The orderTotal is shown.", true),
            ("--dry", "Pass --dry to it.", true),
            ("--dry", "Pass --dry-run to it.", false),
        ];
        for (name, text, is_named) in cases {
            assert_eq!(Document::parse(text).lines_naming(name) == [1], is_named, "{text}");
        }
    }

    #[test]
    fn arguments_are_counted_only_where_all_are_shown() {
        let cases =
            [(")", Some(0)), ("a, [b, c], 'd, )')", Some(3)), ("f(a, b),)", Some(1)), ("a, ...)", None), ("a,", None)];
        for (text, count) in cases {
            assert_eq!(arguments(text).map(|found| found.len()), count, "{text}");
        }
    }
}
