//! Code that a change wrote in several places. Reviewers want one of them tested, and seldom each.

use std::collections::HashSet;

use tidegate_text::words;

use super::coverage::Coverage;
use super::older_code::{MIN_COPIED_CHARS, bare};

/// The changed lines that tests run, in any file.
pub struct RunLines {
    lines: HashSet<String>,
}

impl RunLines {
    pub fn of(measured: &[&Coverage]) -> Self {
        let mut lines = HashSet::new();
        for coverage in measured {
            let run = coverage.lines.keys().filter(|line| coverage.has_run(**line));
            lines.extend(run.map(|line| code_of(coverage, *line)));
        }
        Self { lines }
    }

    /// Whether tests run a copy of each of some lines.
    pub fn has_copies_of(&self, coverage: &Coverage, lines: &[u32]) -> bool {
        let code: Vec<String> = words::distinct(lines.iter().map(|line| code_of(coverage, *line)));
        code.concat().len() >= MIN_COPIED_CHARS && code.iter().all(|line| self.lines.contains(line))
    }
}

/// None for a line so short that another may be the same by chance.
pub fn long_code_of(coverage: &Coverage, line: u32) -> Option<String> {
    let code = code_of(coverage, line);
    if code.len() >= MIN_COPIED_CHARS { Some(code) } else { None }
}

fn code_of(coverage: &Coverage, line: u32) -> String {
    bare(&words::lines(&coverage.text, line, line))
}
