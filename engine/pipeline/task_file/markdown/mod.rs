//! Tasks in Markdown: Fio's README, with ids and dependencies, or a plain list of checkboxes.

mod entries;
mod line;
mod sections;

use super::{Fault, TaskFile, dependencies, graph};
use line::{Line, Section, without_bullet};
use sections::Document;

pub fn read(text: &str) -> Result<TaskFile, Fault> {
    let Document { title, lines } = sections::split(text);
    let layout = Layout::of(&lines);
    let (listing, rest): (Vec<&Line>, Vec<&Line>) = lines.iter().partition(|line| layout.lists_tasks(line));
    let mut entries = entries::read(&listing, layout.is_fio)?;

    let mut strays = Vec::new();
    for line in rest.into_iter().filter(|line| layout.is_stray(line)).take(graph::MAX_TASKS) {
        strays.push(text[..line.offset].matches('\n').count() + 1);
    }
    let mut exit_criteria = Vec::new();
    for line in &lines {
        match line.section {
            Section::Dependencies if layout.is_fio || line.checkbox().is_none() => {
                dependencies::apply(without_bullet(line.text).unwrap_or(line.text), line.offset, &mut entries)?;
            }
            Section::ExitCriteria => exit_criteria.extend(line.item_text().map(|item| item.trim().to_string())),
            _ => {}
        }
    }
    Ok(TaskFile { objective: title, exit_criteria, entries, strays, ..TaskFile::default() })
}

/// Which of the formats a file is in.
struct Layout {
    /// Some checkbox is under a `Tasks` or a `Phase` heading.
    has_task_sections: bool,
    /// Its tasks have ids, and it has Fio's headings.
    is_fio: bool,
}

impl Layout {
    fn of(lines: &[Line]) -> Self {
        let has_task_sections = lines.iter().any(|line| line.section.is_for_tasks() && line.checkbox().is_some());
        let has_dependencies = lines.iter().any(|line| line.section == Section::Dependencies);
        let mut layout = Self { has_task_sections, is_fio: false };
        let has_ids = lines.iter().any(|line| layout.is_where_tasks_belong(line) && entries::has_an_id(line));
        layout.is_fio = has_ids && (has_task_sections || has_dependencies);
        layout
    }

    fn is_where_tasks_belong(&self, line: &Line) -> bool {
        line.section.is_for_tasks() || (!self.has_task_sections && line.section == Section::Other)
    }

    /// In a plain list, every checkbox is a task but an exit criterion.
    fn lists_tasks(&self, line: &Line) -> bool {
        if self.is_fio || self.has_task_sections {
            self.is_where_tasks_belong(line)
        } else {
            line.section != Section::ExitCriteria
        }
    }

    /// Whether a line outside the list of tasks looks like one.
    fn is_stray(&self, line: &Line) -> bool {
        if line.section != Section::Other {
            return false;
        }
        if self.is_fio { entries::has_an_id(line) } else { line.checkbox().is_some() }
    }
}
