//! Lint and links, for the lines that an edit wrote.

use tidegate_markdown::{Broken, Document, Library, Resolution};
use tidegate_outputs::{Failure, Fault};
use tidegate_sdk::repo::{ChangedFile, Tree};
use tidegate_sdk::report;
use tidegate_text::words;

/// An edit may reword and shorten, but not by more lines than this.
const MAX_LINES_LOST: u32 = 15;
const PLACEHOLDERS: &[&str] = &["TODO", "TBD", "FIXME", "Lorem ipsum"];

pub fn faults(file: &ChangedFile, library: &mut Library) -> Vec<Failure> {
    let path = &file.path;
    let Some(after) = library.document(path) else {
        return vec![Failure::new(Fault::DocLosesContent, path, format!("It deletes {path}."))];
    };
    let before = Library::new(Tree::Head).document(path).unwrap_or_default();
    let mut faults = Vec::new();
    for detail in lint(file, &before, &after) {
        faults.push(Failure::new(Fault::DocMalformed, path, detail));
    }
    if let Some(detail) = lost_content(file, &before, &after) {
        faults.push(Failure::new(Fault::DocLosesContent, path, detail));
    }
    for detail in broken_links(path, &before, &after, library) {
        faults.push(Failure::new(Fault::DocHasBrokenLink, path, detail));
    }
    faults
}

fn lint(file: &ChangedFile, before: &Document, after: &Document) -> Vec<String> {
    let mut details = Vec::new();
    if has_open_block(after) && !has_open_block(before) {
        details.push("A code block is never closed.".into());
    }
    if before.text.is_empty() && after.headings.is_empty() && after.front_matter.is_empty() {
        details.push("The new page has no title.".into());
    }
    for (previous, heading) in after.headings.iter().zip(after.headings.iter().skip(1)) {
        if file.adds_line(heading.line) && heading.level > previous.level + 1 {
            details.push(format!("The heading on line {} skips a level.", heading.line));
        }
    }
    for (text, line) in after.text.lines().zip(1..).filter(|(_, line)| file.adds_line(*line)) {
        let has_code = after.code.iter().any(|code| code.line == line);
        if !has_code && let Some(placeholder) = PLACEHOLDERS.iter().find(|word| words::contains(text, word)) {
            details.push(format!("Line {line} is unfinished: it has {placeholder}."));
        } else if text.starts_with("<<<<<<<") {
            details.push(format!("Line {line} is unfinished: it has a conflict marker."));
        }
    }
    details
}

fn has_open_block(document: &Document) -> bool {
    document.text.lines().filter(|line| line.trim_start().starts_with("```")).count() % 2 == 1
}

/// An edit may take out a section that a finding is in, and little else.
fn lost_content(file: &ChangedFile, before: &Document, after: &Document) -> Option<String> {
    let mut outdated_sections = Vec::new();
    for recorded in report::earlier_findings() {
        if recorded.finding.path == file.path
            && let Some(line) = recorded.finding.line
        {
            let (heading_line, _) = before.section_around(line);
            outdated_sections.push(heading_line);
        }
    }
    let mut has_outdated_section = false;
    for heading in &before.headings {
        if outdated_sections.contains(&heading.line) {
            has_outdated_section = true;
        } else if after.headings.iter().all(|kept| kept.text != heading.text) {
            return Some(format!("It takes out the section \"{}\".", heading.text));
        }
    }
    let added: u32 = file.hunks.iter().map(|hunk| hunk.new_lines).sum();
    let removed: u32 = file.hunks.iter().map(|hunk| hunk.old_lines).sum();
    if removed > added + MAX_LINES_LOST && !has_outdated_section {
        return Some(format!("It takes {} lines out of {}.", removed - added, file.path));
    }
    None
}

fn broken_links(path: &str, before: &Document, after: &Document, library: &mut Library) -> Vec<String> {
    let mut details = Vec::new();
    for link in &after.links {
        if before.links.iter().any(|old| old.target == link.target) {
            continue;
        }
        let why = match library.resolve(path, link) {
            Resolution::Found(_) | Resolution::External => continue,
            Resolution::Broken(Broken::NoFile(missing)) => format!("there is no {missing}"),
            Resolution::Broken(Broken::NoAnchor { page, anchor }) => format!("{page} has no `#{anchor}`"),
            Resolution::Unverified => "where it leads cannot be verified".into(),
        };
        details.push(format!("Line {} links to {}, but {why}.", link.line, link.target));
    }
    details
}
