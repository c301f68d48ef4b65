//! TOML that people write, and errors that point into it.

use std::ops::Range;

use serde::de::DeserializeOwned;

use crate::model::error::{Context, Error, Result, failure};
use crate::util::text;

pub const MAX_BYTES: usize = 1 << 20;

pub struct TomlFile {
    pub name: String,
    pub text: String,
}

impl TomlFile {
    pub fn new(name: &str, bytes: &[u8]) -> Result<Self> {
        let text = str::from_utf8(bytes).with_context(|| format!("{name} is not UTF-8 text"))?;
        Ok(Self { name: name.into(), text: text::normalise(text) })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &toml::de::Error) -> Error {
        let span = error.span().unwrap_or_default();
        // serde says: unknown field `typed`, expected one of `this`, `that`.
        if let Some(rest) = error.message().strip_prefix("unknown field ") {
            let mut quoted = rest.split('`').skip(1).step_by(2);
            if let Some(key) = quoted.next() {
                return self.error_at(span, &format!("unknown key `{key}`"), &choice_hint(key, quoted));
            }
        }
        self.error_at(span, error.message(), "")
    }

    pub fn error_at(&self, span: Range<usize>, message: &str, hint: &str) -> Error {
        let number = self.text[..self.text.floor_char_boundary(span.start)].matches('\n').count() + 1;
        let line: String = self.text.lines().nth(number - 1).unwrap_or_default().chars().take(200).collect();
        let error = failure!("{}:{number}: {message}\n{number:>5} | {line}", self.name);
        if hint.is_empty() { error } else { error.hint(hint) }
    }
}

/// Names the choice that was probably meant, or else all of them.
pub fn choice_hint<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let choices: Vec<&str> = choices.into_iter().collect();
    let distance_to = |choice: &str| strsim::damerau_levenshtein(&typed.to_lowercase(), &choice.to_lowercase());
    match choices.iter().map(|choice| (distance_to(choice), choice)).min() {
        Some((distance, nearest)) if distance <= typed.len().div_ceil(3) => format!("did you mean `{nearest}`?"),
        Some(_) => format!("choose from {}", choices.join(", ")),
        None => "there are none to choose from".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_guesses_only_at_a_near_miss() {
        for (typed, choices, expected) in [
            ("tset", &["lint", "test"][..], "did you mean `test`?"),
            ("LINT", &["lint", "test"], "did you mean `lint`?"),
            ("deploy", &["lint", "test"], "choose from lint, test"),
            ("test", &[], "there are none to choose from"),
        ] {
            assert_eq!(choice_hint(typed, choices.iter().copied()), expected);
        }
    }
}
