//! Just enough of the shell's grammar to find the commands of a line, and to write them out again unchanged.
//!
//! `shlex` quotes and unquotes single words. It cannot split a line for us, since it knows no operators and does not
//! keep a word as it was written.

/// A line with one of these is not a list of simple commands.
const COMPOUND_STARTS: &[&str] = &["if", "for", "while", "until", "case", "{", "!"];
/// The longer of two that start alike comes first.
const OPERATORS: &[&str] = &["&&", "||", ";", "|", "&", "\n"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Word {
    /// With its quotes, variables and globs.
    pub written: String,
    /// Without quotes.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Joint {
    And,
    Pipe,
    /// `;`, `||`, `&` or a new line.
    Other,
}

/// One simple command of a line. It has at least one word.
pub struct Part {
    /// What joins it to the part before.
    pub joint: Joint,
    pub words: Vec<Word>,
}

impl Word {
    pub fn written(written: &str) -> Self {
        let text = match shlex::split(written) {
            Some(pieces) => pieces.join(" "),
            None => written.into(),
        };
        Self { written: written.into(), text }
    }

    /// A word that the shell reads as just this text.
    pub fn quoted(text: &str) -> Self {
        Self::written(&quote(text))
    }

    pub fn is_assignment(&self) -> bool {
        let Some((name, _)) = self.written.split_once('=') else { return false };
        !name.is_empty() && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
    }

    /// The name of the program that it starts.
    pub fn program(&self) -> &str {
        let name = self.text.rsplit('/').next().unwrap_or_default();
        name.trim_end_matches(".js").trim_end_matches(".mjs")
    }
}

impl Part {
    pub fn only_assigns(&self) -> bool {
        self.words.iter().all(Word::is_assignment)
    }

    fn is_compound(&self) -> bool {
        let has_here_document = self.words.iter().any(|word| word.written.starts_with("<<"));
        has_here_document || COMPOUND_STARTS.contains(&self.words[0].written.as_str())
    }
}

/// The text as one word.
pub fn quote(text: &str) -> String {
    match shlex::try_quote(text) {
        Ok(quoted) => quoted.into(),
        Err(_) => "''".into(),
    }
}

pub fn join(words: &[Word]) -> String {
    words.iter().map(|word| word.written.as_str()).collect::<Vec<_>>().join(" ")
}

/// None for a line that has a loop, a condition or a here-document.
pub fn split(line: &str) -> Option<Vec<Part>> {
    let line = line.replace("\\\n", " ");
    let mut parts = Vec::new();
    let mut current = Part { joint: Joint::And, words: Vec::new() };
    let mut rest = line.trim();
    while !rest.is_empty() {
        let length;
        if let Some(operator) = leading_operator(rest) {
            length = operator.len();
            // A line may break after an operator.
            if !current.words.is_empty() {
                parts.push(current);
                current = Part { joint: joint_of(operator), words: Vec::new() };
            }
        } else if rest.starts_with('#') {
            length = rest.find('\n').unwrap_or(rest.len());
        } else {
            length = word_length(rest)?;
            current.words.push(Word::written(&rest[..length]));
        }
        rest = rest[length..].trim_start_matches([' ', '\t', '\r']);
    }
    if !current.words.is_empty() {
        parts.push(current);
    }
    if parts.iter().any(Part::is_compound) { None } else { Some(parts) }
}

fn leading_operator(text: &str) -> Option<&'static str> {
    if text.starts_with("&>") {
        return None;
    }
    OPERATORS.iter().copied().find(|operator| text.starts_with(operator))
}

fn joint_of(operator: &str) -> Joint {
    match operator {
        "&&" => Joint::And,
        "|" => Joint::Pipe,
        _ => Joint::Other,
    }
}

/// None if a quote or a bracket is left open.
fn word_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    // The character that closes each open quote or bracket, innermost last.
    let mut open: Vec<u8> = Vec::new();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let is_redirection = byte == b'&' && (at == 0 || matches!(bytes[at - 1], b'>' | b'<'));
        match (open.last(), byte) {
            (None, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'|' | b'&') if !is_redirection => return Some(at),
            (Some(&closing), _) if closing == byte => {
                open.pop();
            }
            // Nothing is special in single quotes.
            (Some(b'\''), _) => {}
            (_, b'\\') => at += 1,
            // In double quotes, only `$(` opens anything.
            (Some(b'"'), b'(') if bytes[at - 1] == b'$' => open.push(b')'),
            (Some(b'"'), _) => {}
            (_, b'(') => open.push(b')'),
            (_, b'\'' | b'"' | b'`') => open.push(byte),
            _ => {}
        }
        at += 1;
    }
    if open.is_empty() { Some(text.len()) } else { None }
}

/// Leaves out these switches, and these options with their values. A name also stands for its dotted forms.
pub fn without_flags(words: &[Word], switches: &[&str], options: &[&str]) -> Vec<Word> {
    let mut kept = Vec::new();
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        let name = word.text.split(['=', '.']).next().unwrap_or_default();
        let is_switch = switches.contains(&name);
        if !is_switch && !options.contains(&name) {
            kept.push(word.clone());
            continue;
        }
        if word.text.contains('=') {
            continue;
        }
        if is_switch {
            let is_dotted = word.text.starts_with(&format!("{name}."));
            words.next_if(|next| is_value_of_switch(&next.text, is_dotted));
        } else {
            words.next();
        }
    }
    kept
}

/// A switch may be given as `--watch false`, `--bail 1` or `--coverage.reporter text`.
fn is_value_of_switch(text: &str, is_dotted: bool) -> bool {
    matches!(text, "true" | "false") || text.parse::<u32>().is_ok() || (is_dotted && !text.starts_with('-'))
}

pub fn without_redirections(words: &[Word]) -> Vec<Word> {
    let mut kept = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let after_stream = word.written.trim_start_matches(['1', '2', '&']);
        if !after_stream.starts_with('>') {
            kept.push(word.clone());
        } else if after_stream.trim_start_matches('>').is_empty() {
            // Its target is the next word.
            words.next();
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(line: &str) -> Option<Vec<String>> {
        Some(split(line)?.iter().map(|part| join(&part.words)).collect())
    }

    #[test]
    fn operators_split_a_line_only_outside_quotes_and_brackets() {
        let line = "A='x && y' run \"$(a | b)\" 2>&1 | tail -1 &&\n(c; d) # e; f";
        assert_eq!(commands(line).unwrap(), ["A='x && y' run \"$(a | b)\" 2>&1", "tail -1", "(c; d)"]);
    }

    #[test]
    fn a_line_that_is_no_plain_list_is_left_whole() {
        for line in ["if a; then b; fi", "a 'open", "cat <<END\nx\nEND", "! grep x"] {
            assert_eq!(commands(line), None, "{line}");
        }
    }

    #[test]
    fn a_flag_goes_with_its_value_however_that_is_given() {
        let words = &split("run --watch false --out x --out.json=y --watch=false a --keep b > log").unwrap()[0].words;
        assert_eq!(join(&without_redirections(&without_flags(words, &["--watch"], &["--out"]))), "run a --keep b");
    }
}
