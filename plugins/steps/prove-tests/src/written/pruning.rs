//! Takes the dropped cases out of a file's text, so that what is left still runs.

use tidegate_sdk::syntax::Call;

use super::{Version, Written, leftovers};
use crate::reading::is_known;

/// A text whose lines keep their numbers while some are taken out.
pub struct Lines(pub Vec<String>);

impl Lines {
    fn of(text: &str) -> Self {
        Self(text.split_inclusive('\n').map(String::from).collect())
    }

    fn replace(&mut self, first: u32, last: u32, text: String) {
        let start = first as usize - 1;
        self.clear(start, last as usize);
        self.0[start] = text;
    }

    /// Also removes the comments and blank lines just above.
    pub fn remove(&mut self, first: u32, last: u32) {
        let start = first as usize - 1;
        let above = self.0[..start].iter().rev().take_while(|line| is_blank_or_comment(line)).count();
        self.clear(start - above, last as usize);
    }

    fn clear(&mut self, start: usize, end: usize) {
        for line in self.0.iter_mut().take(end).skip(start) {
            line.clear();
        }
    }
}

fn is_blank_or_comment(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty() || line.starts_with("//") || line.starts_with("# ")
}

pub fn without_dropped_cases(file: &Written, after: &Version) -> String {
    let Some(outline) = &after.outline else { return after.text.clone() };
    if file.dropped.is_empty() {
        return after.text.clone();
    }
    let mut lines = Lines::of(&after.text);
    for &index in &file.dropped {
        let case = &file.cases()[index];
        match (&file.before, file.original(index)) {
            (Some(before), Some(original)) => lines.replace(case.line, case.end_line, before.source_of(original)),
            _ => lines.remove(case.line, case.end_line),
        }
    }

    // Runners fail a group that is left with no test.
    for call in &outline.calls {
        let is_new_group = is_known(&call.name, |words| words.groups) && file.diff.adds_line(call.line);
        if is_new_group && is_emptied(file, call) {
            lines.remove(call.line, call.end_line);
        }
    }

    leftovers::remove(file, &after.text, outline, &mut lines);
    lines.0.concat()
}

/// The file without any case but this one, and those around or within it. It is for one run, and not to be kept.
pub fn with_only(file: &Written, index: usize) -> Option<String> {
    let wanted = &file.cases()[index];
    let mut lines = Lines::of(&file.after.as_ref()?.text);
    for other in file.cases().iter().filter(|other| !other.holds(wanted.line) && !wanted.holds(other.line)) {
        lines.clear(other.line as usize - 1, other.end_line as usize);
    }
    Some(lines.0.concat())
}

/// Whether a group had cases, and all of them are new ones that were dropped.
fn is_emptied(file: &Written, group: &Call) -> bool {
    let mut inside: Vec<usize> = (0..file.cases().len()).collect();
    inside.retain(|index| (group.line..=group.end_line).contains(&file.cases()[*index].line));
    !inside.is_empty() && inside.iter().all(|index| file.dropped.contains(index) && file.original(*index).is_none())
}
