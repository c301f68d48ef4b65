//! One line of a Markdown task file: its section, its bullet and its checkbox.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Tasks,
    /// Tasks under a heading such as `Phase 2`. Two phases differ in the offsets of their headings.
    Phase {
        offset: usize,
    },
    Dependencies,
    ExitCriteria,
    Other,
}

pub struct Line<'a> {
    pub offset: usize,
    pub text: &'a str,
    pub section: Section,
    pub is_fenced: bool,
}

/// Where in a line the text between a checkbox's brackets is.
pub type Mark = Range<usize>;

impl Section {
    pub fn is_for_tasks(self) -> bool {
        matches!(self, Self::Tasks | Self::Phase { .. })
    }
}

impl<'a> Line<'a> {
    /// The checkbox that it starts with, after any bullet.
    pub fn checkbox(&self) -> Option<Mark> {
        if self.is_fenced {
            return None;
        }
        let rest = without_bullet(self.text).unwrap_or(self.text.trim_start());
        self.mark_at(self.text.len() - rest.len())
    }

    /// The checkbox that opens at this position. `[a](link)` and `[a]: link` are none.
    pub fn mark_at(&self, bracket: usize) -> Option<Mark> {
        let inside = self.text[bracket..].strip_prefix('[')?;
        let (length, _) = inside.char_indices().take(4).find(|(_, c)| *c == ']')?;
        let mark = inside[..length].trim().trim_end_matches('\u{fe0f}');
        let is_link = inside[length + 1..].starts_with(['(', ':']);
        if mark.chars().count() > 1 || is_link {
            return None;
        }
        Some(bracket + 1..bracket + 1 + length)
    }

    pub fn after(&self, mark: &Mark) -> &'a str {
        &self.text[mark.end + 1..]
    }

    /// What follows its checkbox or its bullet, if it has either.
    pub fn item_text(&self) -> Option<&'a str> {
        match self.checkbox() {
            Some(mark) => Some(self.after(&mark)),
            None => without_bullet(self.text),
        }
    }

    pub fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }
}

/// None if it has no bullet or number.
pub fn without_bullet(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if after_number.len() < line.len() {
        after_number.strip_prefix(['.', ')'])?
    } else {
        line.strip_prefix(['-', '*', '+', '•', '–'])?
    };
    if !rest.starts_with(|c: char| c.is_whitespace() || c == '[') {
        return None;
    }
    Some(rest.trim_start())
}
