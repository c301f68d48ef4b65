//! From the lines that list tasks to the tasks.

use super::line::{Line, Mark, Section};
use crate::pipeline::task_file::{Entry, Fault, Need, Slot, Status, dependencies, duration, graph, unless_zero};

const MARKS: [&str; 5] = [" ", "~", "x", "!", "-"];

/// A checkbox that is followed by an id.
struct Numbered<'a> {
    mark: Mark,
    id: String,
    /// From its title to the end of the line.
    rest: &'a str,
}

/// With `have_ids`, each task must have one. Otherwise its id is its position.
pub fn read(lines: &[&Line], have_ids: bool) -> Result<Vec<Entry>, Fault> {
    let margin = lines.iter().filter(|line| line.checkbox().is_some()).map(|line| line.indent()).min().unwrap_or(0);
    let mut entries: Vec<Entry> = Vec::new();
    let mut last_section = Section::Other;
    for line in lines {
        // One space more is a slip; a nested item needs two.
        let is_nested = line.indent() > margin + 1 || line.text[margin.min(line.indent())..].starts_with('\t');
        let mut found = match line.checkbox() {
            Some(mark) if have_ids => numbered_tasks(line, &mark),
            Some(mark) if !is_nested => vec![entry(line, &mark, format!("{:02}", entries.len()), line.after(&mark))],
            _ => Vec::new(),
        };
        if found.is_empty() {
            if !is_nested && line.checkbox().is_some() {
                let fault = Fault::at(line.offset, "this task has no id, though others have");
                return Err(fault.hint("write `- [ ] 01 — a title`"));
            }
            if is_nested && let Some(last) = entries.last_mut() {
                last.description += &format!("{}\n", line.text.trim());
            }
            continue;
        }
        if let Some(blank) = found.iter().find(|entry| entry.title.is_empty()) {
            return Err(Fault::at(blank.offset, "this task has no title"));
        }
        // A phase's first task waits for the last of the phase before.
        if is_another_phase(last_section, line.section)
            && let Some(last) = entries.last()
        {
            found[0].needs.push(Need { id: last.id.clone(), offset: line.offset });
        }
        last_section = line.section;
        entries.append(&mut found);
        if entries.len() > graph::MAX_TASKS {
            break;
        }
    }
    Ok(entries)
}

pub fn has_an_id(line: &Line) -> bool {
    line.checkbox().is_some_and(|mark| !numbered_tasks(line, &mark).is_empty())
}

fn is_another_phase(old: Section, new: Section) -> bool {
    matches!((old, new), (Section::Phase { .. }, Section::Phase { .. })) && old != new
}

/// Several tasks may share a line. There are none unless its first checkbox has an id.
fn numbered_tasks(line: &Line, first: &Mark) -> Vec<Entry> {
    let mut found = Vec::new();
    for (bracket, _) in line.text.match_indices('[') {
        if bracket + 1 >= first.start
            && let Some(numbered) = numbered_at(line, bracket)
        {
            found.push(numbered);
        }
    }
    if found.first().is_none_or(|numbered| numbered.mark != *first) {
        return Vec::new();
    }
    let mut tasks = Vec::new();
    for (position, Numbered { mark, id, rest }) in found.iter().enumerate() {
        let start = line.text.len() - rest.len();
        let title = match found.get(position + 1) {
            Some(next) => line.text[start..(next.mark.start - 1).max(start)].trim_end().trim_end_matches(['-', '*']),
            None => rest,
        };
        let mut task = Entry { has_own_id: true, ..entry(line, mark, id.clone(), title) };
        read_timeout(&mut task);
        read_dependencies(&mut task);
        read_spec_file(&mut task);
        tasks.push(task);
    }
    tasks
}

fn numbered_at<'a>(line: &Line<'a>, bracket: usize) -> Option<Numbered<'a>> {
    let mark = line.mark_at(bracket)?;
    let text = line.after(&mark).trim_start().trim_start_matches('*');
    let (id, after_id) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric())?);
    let after_id = after_id.trim_start_matches('*');
    let title = after_id.trim_start().strip_prefix(['—', '–', ':', '-', '.', ')'])?;
    // `3-way merge` and `2.0 release` are titles.
    let is_set_apart = after_id.starts_with(['—', '–'])
        || after_id.starts_with(char::is_whitespace)
        || title.starts_with(char::is_whitespace);
    if !is_set_apart {
        return None;
    }
    Some(Numbered { mark, id: dependencies::padded(id)?, rest: title.trim_start_matches('-') })
}

fn entry(line: &Line, mark: &Mark, id: String, title: &str) -> Entry {
    let status = match line.text[mark.clone()].trim() {
        "~" => Status::InProgress,
        "x" | "X" | "✓" | "✔" | "✔\u{fe0f}" | "✅" => Status::Completed,
        "!" => Status::Failed,
        "-" => Status::Skipped,
        _ => Status::Pending,
    };
    Entry {
        id,
        title: title.split_whitespace().collect::<Vec<_>>().join(" "),
        status,
        offset: line.offset,
        slot: Slot { span: line.offset + mark.start..line.offset + mark.end, words: MARKS, ..Slot::default() },
        ..Entry::default()
    }
}

/// As in `drains (timeout: 30s)`.
fn read_timeout(entry: &mut Entry) {
    let Some((before, rest)) = entry.title.rsplit_once("timeout") else { return };
    let Some(rest) = rest.trim_start().strip_prefix([':', '=']) else { return };
    let (written, after) = rest.split_at(rest.find([')', ']', '(', '→']).unwrap_or(rest.len()));
    let Some(timeout) = duration(written) else { return };
    entry.timeout = unless_zero(timeout);
    // Unless it is set apart, it may also be what the task is about, and so it stays in the title.
    if before.trim_end().ends_with(['#', '(', '[', '`']) {
        let before = before.trim_end_matches([' ', '#', '(', '[']);
        entry.title = format!("{before} {}", after.trim_start_matches([')', ']', ' ']));
    }
}

/// As in `roof (depends on 01, 02)`.
fn read_dependencies(entry: &mut Entry) {
    let Some((_, rest)) = entry.title.split_once("(depends on ") else { return };
    let Some((list, _)) = rest.split_once(')') else { return };
    for id in dependencies::ids(&list.to_lowercase()) {
        if dependencies::padded(&id).is_some() {
            entry.needs.push(Need { id, offset: entry.offset });
        }
    }
}

/// As in `footings → footings.md`.
fn read_spec_file(entry: &mut Entry) {
    let mut title = entry.title.as_str();
    if let Some((before, after)) = ["→", "-> `"].into_iter().find_map(|arrow| title.rsplit_once(arrow)) {
        let file = after.trim().trim_matches('`');
        if file.ends_with(".md") {
            entry.spec = Some(file.into());
            title = before;
        }
    }
    entry.title = title.trim().into();
}
