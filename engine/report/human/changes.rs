//! The changed files, and the kind of change that each is.

use super::layout::{Section, left_out, titled};
use crate::model::state::RunState;
use crate::report::terminal::{CYAN, DIM, PLAIN, paint};

pub fn section(state: &RunState, limit: usize) -> Section {
    let mut files: Vec<_> = state.changes.iter().collect();
    // Those with changed symbols or a failed analysis come first, since the list may be cut.
    files.sort_by_key(|file| file.symbols.is_empty() && file.not_analysed.is_none());
    files.truncate(limit);
    let width = files.iter().map(|file| file.change_type.len()).max().unwrap_or(0);
    let mut rows = Vec::new();
    for file in files {
        let change_type = paint(PLAIN, format!("{:width$}", file.change_type));
        let note = match &file.not_analysed {
            Some(why) => format!("{} (not fully analysed: {why})", file.reason),
            None => file.reason.clone(),
        };
        rows.push(format!("  {change_type}  {}  {}", paint(CYAN, &file.path), paint(DIM, note)));
    }
    rows.extend(left_out(state.changes.len(), limit, "file"));
    titled("Changed", rows)
}
