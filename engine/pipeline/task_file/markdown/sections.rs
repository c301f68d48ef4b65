//! Which section each line of a Markdown task file is in.

use super::line::{Line, Section, without_bullet};

/// A longer line of letters is a sentence.
const MAX_BARE_HEADING_WORDS: usize = 4;

pub struct Document<'a> {
    /// The first heading of level 1.
    pub title: Option<String>,
    /// All but headings, comments, diagrams and empty lines.
    pub lines: Vec<Line<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fence {
    Code,
    Diagram,
}

struct Heading<'a> {
    /// 0 if it has no `#`.
    level: usize,
    title: &'a str,
    /// The section that it and the lines below it are in.
    section: Section,
}

pub fn split(text: &str) -> Document<'_> {
    let mut document = Document { title: None, lines: Vec::new() };
    let mut section = Section::Other;
    let mut fence = None;
    let mut in_comment = false;
    let mut next_offset = 0;
    for whole in text.split_inclusive('\n') {
        let offset = next_offset;
        next_offset += whole.len();
        let line = whole.trim();
        if line.starts_with("```") || line.starts_with("~~~") {
            fence = match fence {
                Some(_) => None,
                None if line.contains("mermaid") => Some(Fence::Diagram),
                None => Some(Fence::Code),
            };
        } else if fence.is_none() && (in_comment || line.starts_with("<!--")) {
            in_comment = !line.contains("-->");
        } else if fence.is_none()
            && let Some(heading) = heading(whole, offset, section)
        {
            if heading.level == 1 && document.title.is_none() {
                document.title = Some(heading.title.into());
            }
            section = heading.section;
        } else if fence != Some(Fence::Diagram) && !line.is_empty() {
            document.lines.push(Line { offset, text: whole.trim_end(), section, is_fenced: fence.is_some() });
        }
    }
    document
}

/// A heading needs no `#` if it has a known name, or is a few words with no punctuation.
fn heading(whole: &str, offset: usize, current: Section) -> Option<Heading<'_>> {
    let line = whole.trim();
    let level = line.len() - line.trim_start_matches('#').len();
    let title = line.trim_matches(['#', '*', '_', ':', ' ', '\t', '\u{a0}']);
    let words: Vec<String> = title.split_whitespace().map(str::to_lowercase).collect();
    let named = section_named(&words, offset, current);
    if level == 0 {
        let is_in_a_list = whole.starts_with(char::is_whitespace) || without_bullet(line).is_some();
        let is_a_few_words =
            (1..=MAX_BARE_HEADING_WORDS).contains(&words.len()) && line.chars().all(|c| c.is_alphabetic() || c == ' ');
        if is_in_a_list || (named.is_none() && !is_a_few_words) {
            return None;
        }
    }
    let section = match named {
        Some(section) => section,
        // A minor heading divides a section, and does not end it.
        None if level > 2 => current,
        None => Section::Other,
    };
    Some(Heading { level, title, section })
}

fn section_named(words: &[String], offset: usize, current: Section) -> Option<Section> {
    if let [first, second, ..] = words
        && first == "phase"
        && second.starts_with(char::is_numeric)
    {
        return Some(Section::Phase { offset });
    }
    match words.join(" ").as_str() {
        "tasks" if current.is_for_tasks() => Some(current),
        "tasks" => Some(Section::Tasks),
        "dependencies" | "task dependencies" | "dependency graph" => Some(Section::Dependencies),
        "exit criteria" => Some(Section::ExitCriteria),
        _ => None,
    }
}
