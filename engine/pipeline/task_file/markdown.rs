//! Tasks in Markdown: Fio's README, with ids and dependencies, or a plain list of checkboxes.

use std::ops::Range;

use super::{Entry, Fault, Slot, Status, TaskFile, dependencies, duration, graph};

const MARKS: [&str; 5] = [" ", "~", "x", "!", "-"];
/// A longer line of letters is a sentence.
const MAX_BARE_HEADING_WORDS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Section {
    /// With the offset of its heading, if it is a phase.
    Tasks(Option<usize>),
    Dependencies,
    ExitCriteria,
    Other,
}

struct Line<'a> {
    offset: usize,
    text: &'a str,
    section: Section,
    is_fenced: bool,
}

pub fn read(text: &str) -> Result<TaskFile, Fault> {
    let (objective, lines) = sections(text);
    let of = |section: Section| lines.iter().filter(move |line| line.section == section);
    let has_sections = lines.iter().any(|line| matches!(line.section, Section::Tasks(_)) && checkbox(line).is_some());
    let is_listing =
        |line: &&Line| matches!(line.section, Section::Tasks(_)) || !has_sections && line.section == Section::Other;
    let has_ids =
        lines.iter().filter(is_listing).any(|line| checkbox(line).is_some_and(|at| !numbered(line, at).is_empty()));
    let is_fio = has_ids && (has_sections || of(Section::Dependencies).next().is_some());

    let is_listed =
        |line: &&Line| if is_fio || has_sections { is_listing(line) } else { line.section != Section::ExitCriteria };
    let (listing, rest): (Vec<&Line>, Vec<&Line>) = lines.iter().partition(is_listed);
    let mut entries = entries(&listing, is_fio)?;
    let is_stray = |line: &&Line| {
        line.section == Section::Other && checkbox(line).is_some_and(|at| !is_fio || !numbered(line, at).is_empty())
    };
    let strays = rest
        .into_iter()
        .filter(is_stray)
        .map(|line| text[..line.offset].matches('\n').count() + 1)
        .take(graph::MAX_TASKS)
        .collect();
    for line in of(Section::Dependencies).filter(|line| checkbox(line).is_none() || is_fio) {
        dependencies::apply(without_bullet(line.text).unwrap_or(line.text), line.offset, &mut entries)?;
    }
    let criteria = of(Section::ExitCriteria).filter_map(|line| {
        let after_box = checkbox(line).map(|at| &line.text[at.end + 1..]);
        Some(after_box.or(without_bullet(line.text))?.trim().to_string())
    });
    Ok(TaskFile { objective, exit_criteria: criteria.collect(), entries, strays, ..TaskFile::default() })
}

/// The first title, and each line that is no heading or comment.
fn sections(text: &str) -> (Option<String>, Vec<Line<'_>>) {
    let (mut objective, mut lines, mut section) = (None, Vec::new(), Section::Other);
    let (mut offset, mut fence, mut in_comment) = (0, None, false);
    for whole in text.split_inclusive('\n') {
        let (start, line) = (offset, whole.trim());
        offset += whole.len();
        if line.starts_with("```") || line.starts_with("~~~") {
            fence = fence.xor(Some(line.contains("mermaid")));
            continue;
        }
        if fence.is_none() && (in_comment || line.starts_with("<!--")) {
            in_comment = !line.contains("-->");
            continue;
        }
        let level = line.len() - line.trim_start_matches('#').len();
        let title = line.trim_matches(['#', '*', '_', ':', ' ', '\t', '\u{a0}']);
        let words: Vec<String> = title.split_whitespace().map(str::to_lowercase).collect();
        let is_phase = words.first().is_some_and(|it| it == "phase")
            && words.get(1).is_some_and(|it| it.starts_with(char::is_numeric));
        let named = match words.join(" ").as_str() {
            _ if is_phase => Some(Section::Tasks(Some(start))),
            "tasks" if matches!(section, Section::Tasks(_)) => Some(section),
            "tasks" => Some(Section::Tasks(None)),
            "dependencies" | "task dependencies" | "dependency graph" => Some(Section::Dependencies),
            "exit criteria" => Some(Section::ExitCriteria),
            _ => None,
        };
        let is_letters = (1..=MAX_BARE_HEADING_WORDS).contains(&words.len())
            && line.chars().all(|it| it.is_alphabetic() || it == ' ');
        let is_bare = !whole.starts_with(char::is_whitespace)
            && without_bullet(line).is_none()
            && (named.is_some() || is_letters);
        if fence.is_some() || level == 0 && !is_bare {
            if fence != Some(true) && !line.is_empty() {
                lines.push(Line { offset: start, text: whole.trim_end(), section, is_fenced: fence.is_some() });
            }
            continue;
        }
        objective = objective.or((level == 1).then(|| title.to_string()));
        section = named.unwrap_or(if level > 2 { section } else { Section::Other });
    }
    (objective, lines)
}

fn entries(lines: &[&Line], is_fio: bool) -> Result<Vec<Entry>, Fault> {
    let indent = |line: &Line| line.text.len() - line.text.trim_start().len();
    let margin = lines.iter().filter(|line| checkbox(line).is_some()).map(|line| indent(line)).min().unwrap_or(0);
    let (mut entries, mut last_section) = (Vec::<Entry>::new(), Section::Other);
    for line in lines {
        // One space more is a slip; a nested item needs two.
        let is_nested = indent(line) > margin + 1 || line.text[margin.min(indent(line))..].starts_with('\t');
        let mut found = match checkbox(line) {
            Some(mark) if is_fio => numbered(line, mark),
            Some(mark) if !is_nested => {
                vec![entry(line, mark.clone(), format!("{:02}", entries.len()), &line.text[mark.end + 1..])]
            }
            _ => Vec::new(),
        };
        if found.is_empty() && !is_nested && checkbox(line).is_some() {
            return Err(
                Fault::at(line.offset, "this task has no id, though others have").hint("write `- [ ] 01 — a title`")
            );
        }
        if let Some(blank) = found.iter().find(|entry| entry.title.is_empty()) {
            return Err(Fault::at(blank.offset, "this task has no title"));
        }
        match (entries.last_mut(), found.first_mut(), last_section, line.section) {
            (Some(last), None, ..) if is_nested => last.description += &format!("{}\n", line.text.trim()),
            (Some(last), Some(first), Section::Tasks(Some(old)), Section::Tasks(Some(new))) if old != new => {
                first.needs.push((last.id.clone(), line.offset));
            }
            _ => {}
        }
        last_section = if found.is_empty() { last_section } else { line.section };
        entries.append(&mut found);
        if entries.len() > graph::MAX_TASKS {
            break;
        }
    }
    Ok(entries)
}

fn without_bullet(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|it: char| it.is_ascii_digit());
    let rest = match after_number.len() < line.len() {
        true => after_number.strip_prefix(['.', ')']),
        false => line.strip_prefix(['-', '*', '+', '•', '–']),
    };
    rest.filter(|rest| rest.starts_with(|it: char| it.is_whitespace() || it == '[')).map(str::trim_start)
}

/// Where in the line the mark of its first checkbox is.
fn checkbox(line: &Line) -> Option<Range<usize>> {
    let rest = without_bullet(line.text).unwrap_or(line.text.trim_start());
    mark_at(line.text, line.text.len() - rest.len()).filter(|_| !line.is_fenced)
}

fn mark_at(text: &str, bracket: usize) -> Option<Range<usize>> {
    let inside = text[bracket..].strip_prefix('[')?;
    let (length, _) = inside.char_indices().take(4).find(|it| it.1 == ']')?;
    let is_mark = inside[..length].trim().trim_end_matches('\u{fe0f}').chars().count() <= 1
        && !inside[length + 1..].starts_with(['(', ':']);
    is_mark.then_some(bracket + 1..bracket + 1 + length)
}

/// The tasks of a line whose first checkbox has an id. Several may share it.
fn numbered(line: &Line, first: Range<usize>) -> Vec<Entry> {
    let marks = line
        .text
        .match_indices('[')
        .filter(|found| found.0 + 1 >= first.start)
        .filter_map(|it| mark_at(line.text, it.0));
    let found: Vec<_> = marks.filter_map(|mark| Some((id_and_title(&line.text[mark.end + 1..])?, mark))).collect();
    let task = |(at, ((id, rest), mark)): (usize, &((String, &str), Range<usize>))| {
        let start = line.text.len() - rest.len();
        let title = match found.get(at + 1) {
            Some(next) => line.text[start..(next.1.start - 1).max(start)].trim_end().trim_end_matches(['-', '*']),
            None => rest,
        };
        with_notes(entry(line, mark.clone(), id.clone(), title))
    };
    let starts_with_one = found.first().is_some_and(|it| it.1 == first);
    found.iter().enumerate().filter(|_| starts_with_one).map(task).collect()
}

fn id_and_title(text: &str) -> Option<(String, &str)> {
    let text = text.trim_start().trim_start_matches('*');
    let (id, rest) = text.split_at(text.find(|it: char| !it.is_ascii_alphanumeric())?);
    let rest = rest.trim_start_matches('*');
    let title = rest.trim_start().strip_prefix(['—', '–', ':', '-', '.', ')'])?;
    // `3-way merge` and `2.0 release` are titles.
    let is_apart =
        rest.starts_with(['—', '–']) || rest.starts_with(char::is_whitespace) || title.starts_with(char::is_whitespace);
    dependencies::padded(id).filter(|_| is_apart).map(|id| (id, title.trim_start_matches('-')))
}

fn entry(line: &Line, mark: Range<usize>, id: String, title: &str) -> Entry {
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

/// Reads what may follow the title of a task with an id: a timeout, dependencies and a file.
fn with_notes(mut entry: Entry) -> Entry {
    let timed = entry.title.rsplit_once("timeout").and_then(|(before, rest)| {
        let rest = rest.trim_start().strip_prefix([':', '='])?;
        let (span, after) = rest.split_at(rest.find([')', ']', '(', '→']).unwrap_or(rest.len()));
        // Unless it is set apart, it may also be what the task is about.
        let is_note = before.trim_end().ends_with(['#', '(', '[', '`']);
        let kept =
            format!("{} {}", before.trim_end_matches([' ', '#', '(', '[']), after.trim_start_matches([')', ']', ' ']));
        Some((duration(span)?, is_note.then_some(kept)))
    });
    if let Some((span, kept)) = timed {
        (entry.timeout, entry.title) = (Some(span).filter(|span| !span.is_zero()), kept.unwrap_or(entry.title));
    }
    if let Some((list, _)) = entry.title.split_once("(depends on ").and_then(|it| it.1.split_once(')')) {
        let ids = dependencies::ids(&list.to_lowercase()).into_iter().filter(|id| dependencies::padded(id).is_some());
        entry.needs = ids.map(|id| (id, entry.offset)).collect();
    }
    let named = ["→", "-> `"].into_iter().find_map(|arrow| entry.title.rsplit_once(arrow));
    let named = named.map(|(title, file)| (title, file.trim().trim_matches('`'))).filter(|it| it.1.ends_with(".md"));
    let (title, spec) = (named.map_or(&*entry.title, |it| it.0).trim().into(), named.map(|it| it.1.into()));
    Entry { title, spec, has_own_id: true, ..entry }
}
