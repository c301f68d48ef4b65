//! What all sections of the report are built from.

use anstyle::Style;

use crate::report::terminal::{BOLD, DIM, paint};
use crate::util::text::counted;

/// Lines, without their ends.
pub type Section = Vec<String>;

/// How much is shown.
#[derive(Clone, Copy)]
pub struct Limits {
    pub shows_hints: bool,
    pub findings: usize,
    pub evidence_lines: usize,
    /// Of any other list.
    pub rows: usize,
}

impl Limits {
    pub const SHORT: Self = Self { shows_hints: false, findings: 30, evidence_lines: 25, rows: 12 };
    pub const NONE: Self =
        Self { shows_hints: true, findings: usize::MAX, evidence_lines: usize::MAX, rows: usize::MAX };
}

pub fn join(mut sections: Vec<Section>) -> String {
    sections.retain(|section| !section.is_empty());
    sections.iter().map(|section| section.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

/// Empty if there are no rows.
pub fn titled(title: &str, mut rows: Vec<String>) -> Section {
    if !rows.is_empty() {
        rows.insert(0, paint(BOLD, title));
    }
    rows
}

/// The line that ends a list which was cut short.
pub fn left_out(total: usize, limit: usize, noun: &str) -> Option<String> {
    if total <= limit {
        return None;
    }
    let more = counted(total - limit, &format!("more {noun}"));
    Some(paint(DIM, format!("  … and {more}; --verbose shows all")))
}

pub fn indented(indent: &str, style: Style, text: &str) -> Vec<String> {
    text.lines().map(|line| format!("{indent}{}", paint(style, line))).collect()
}
