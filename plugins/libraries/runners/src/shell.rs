//! Just enough of the shell's grammar to find the commands of a line, and to write them out again unchanged.

/// A line with one of these is not a list of simple commands.
const COMPOUND_STARTS: [&str; 7] = ["if", "for", "while", "until", "case", "{", "!"];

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

pub struct Part {
    /// What joins it to the part before.
    pub joint: Joint,
    pub words: Vec<Word>,
}

impl Word {
    pub fn written(written: &str) -> Self {
        let text = shlex::split(written).map_or_else(|| written.into(), |pieces| pieces.join(" "));
        Self { written: written.into(), text }
    }

    pub fn is_assignment(&self) -> bool {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        self.written.split_once('=').is_some_and(|(name, _)| is_name(name))
    }

    /// The name of the program that it starts.
    pub fn program(&self) -> &str {
        let name = self.text.rsplit('/').next().unwrap_or_default();
        name.trim_end_matches(".js").trim_end_matches(".mjs")
    }
}

/// The text as one word.
pub fn quote(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| "''".into(), String::from)
}

pub fn join(words: &[Word]) -> String {
    words.iter().map(|word| word.written.as_str()).collect::<Vec<_>>().join(" ")
}

/// None for a line that has a loop, a condition or a here-document.
pub fn split(line: &str) -> Option<Vec<Part>> {
    let line = line.replace("\\\n", " ");
    let mut parts = vec![Part { joint: Joint::And, words: Vec::new() }];
    let mut rest = line.trim();
    while !rest.is_empty() {
        let operator =
            ["&&", "||", ";", "|", "&", "\n"].into_iter().find(|it| rest.starts_with(it) && !rest.starts_with("&>"));
        let length = match operator {
            Some(operator) => {
                let joint = match operator {
                    "&&" => Joint::And,
                    "|" => Joint::Pipe,
                    _ => Joint::Other,
                };
                // A line may break after an operator.
                if !parts.last()?.words.is_empty() {
                    parts.push(Part { joint, words: Vec::new() });
                }
                operator.len()
            }
            None if rest.starts_with('#') => rest.find('\n').unwrap_or(rest.len()),
            None => {
                let length = word_length(rest)?;
                parts.last_mut()?.words.push(Word::written(&rest[..length]));
                length
            }
        };
        rest = rest[length..].trim_start_matches([' ', '\t', '\r']);
    }
    parts.retain(|part| !part.words.is_empty());
    let is_compound = |part: &Part| {
        COMPOUND_STARTS.contains(&part.words[0].written.as_str())
            || part.words.iter().any(|word| word.written.starts_with("<<"))
    };
    if parts.iter().any(is_compound) { None } else { Some(parts) }
}

/// None if a quote or a bracket is left open.
fn word_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let (mut open, mut at): (Vec<u8>, usize) = (Vec::new(), 0);
    while let Some(&byte) = bytes.get(at) {
        let is_redirection = byte == b'&' && (at == 0 || matches!(bytes[at - 1], b'>' | b'<'));
        match (open.last(), byte) {
            (None, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'|' | b'&') if !is_redirection => return Some(at),
            (Some(&closing), _) if closing == byte => drop(open.pop()),
            (Some(b'\''), _) => {}
            (_, b'\\') => at += 1,
            (Some(b'"'), b'(') if bytes[at - 1] == b'$' => open.push(b')'),
            (Some(b'"'), _) => {}
            (_, b'(') => open.push(b')'),
            (_, b'\'' | b'"' | b'`') => open.push(byte),
            _ => {}
        }
        at += 1;
    }
    open.is_empty().then_some(text.len())
}

/// Leaves out these switches, and these options with their values. A name also stands for its dotted forms.
pub fn without_flags(words: &[Word], switches: &[&str], options: &[&str]) -> Vec<Word> {
    let mut kept = Vec::new();
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        let name = word.text.split(['=', '.']).next().unwrap_or_default();
        let has_value = word.text.contains('=');
        let is_dotted = word.text.starts_with(&format!("{name}."));
        if switches.contains(&name) && !has_value {
            words.next_if(|value| {
                ["true", "false"].contains(&value.text.as_str())
                    || value.text.parse::<u32>().is_ok()
                    || is_dotted && !value.text.starts_with('-')
            });
        } else if options.contains(&name) && !has_value {
            words.next();
        } else if !switches.contains(&name) && !options.contains(&name) {
            kept.push(word.clone());
        }
    }
    kept
}

pub fn without_redirections(words: &[Word]) -> Vec<Word> {
    let mut kept = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let bare = word.written.trim_start_matches(['1', '2', '&']);
        if !bare.starts_with('>') {
            kept.push(word.clone());
        } else if bare.trim_start_matches('>').is_empty() {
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
