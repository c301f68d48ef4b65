//! Docs that state a literal which the change replaced.

use tidegate_analysis::change::{Change, full_name};
use tidegate_analysis::kinds::STALE_DOC;
use tidegate_analysis::replaced::{self, Replaced};
use tidegate_analysis::roles;
use tidegate_markdown::Document;
use tidegate_sdk::report::{Finding, Priority};
use tidegate_text::words;

use super::MAX_DOCS_PER_CAUSE;
use crate::docs::{self, Docs};

/// A short value is tied to a symbol's name only if the symbol has fewer lines than this.
const MAX_HOLDER_LINES: u32 = 10;
/// How many lines after that name a doc may state the value.
const MAX_DISTANCE: u32 = 3;

pub fn find(change: &Change, docs: &mut Docs) -> Vec<Finding> {
    let mut findings = Vec::new();
    for value in replaced::values(change) {
        if value.is_distinctive() {
            findings.extend(stated_anywhere(change, docs, &value));
        } else {
            findings.extend(stated_near_its_name(change, docs, &value));
        }
    }
    findings
}

fn stated_anywhere(change: &Change, docs: &mut Docs, value: &Replaced) -> Vec<Finding> {
    let mut paths = value.holders(&roles::prose_globs());
    paths.retain(|path| roles::describes_product(path) && !roles::is_about_the_past(path));
    let mut findings = Vec::new();
    for path in paths.iter().take(MAX_DOCS_PER_CAUSE) {
        let Some(document) = docs.library.document(path) else { continue };
        if let Some(line) = first_old_line(change, path, &document, |text, _| value.is_in(text)) {
            findings.push(finding(value, path, &document, line, value.old.contains(' ')));
        }
    }
    findings
}

/// A short value could be anything's, so it counts only just after the name of what holds it.
fn stated_near_its_name(change: &Change, docs: &mut Docs, value: &Replaced) -> Vec<Finding> {
    let Some(holder) = value.file.symbol_at(value.line) else { return Vec::new() };
    if holder.end_line - holder.line >= MAX_HOLDER_LINES {
        return Vec::new();
    }
    let mentions = docs.naming(std::slice::from_ref(&holder.name)).into_iter().flatten();
    let mut findings = Vec::new();
    for mention in mentions.filter(|mention| !roles::is_about_the_past(&mention.path)).take(MAX_DOCS_PER_CAUSE) {
        let Some(document) = docs.library.document(&mention.path) else { continue };
        let states_it = |text: &str, line: u32| {
            mention.lines.iter().any(|named| is_just_after(&document, *named, line))
                && words::contains(text, &value.old)
                && !words::contains(text, &value.new)
        };
        if let Some(line) = first_old_line(change, &mention.path, &document, states_it) {
            let is_certain = value.old.contains(' ') || words::is_compound(&holder.name);
            findings.push(finding(value, &mention.path, &document, line, is_certain));
        }
    }
    findings
}

fn is_just_after(document: &Document, earlier: u32, line: u32) -> bool {
    (earlier..=earlier + MAX_DISTANCE).contains(&line)
        && document.section_around(earlier) == document.section_around(line)
}

/// The first wanted line that the change did not write.
fn first_old_line(change: &Change, path: &str, document: &Document, wanted: impl Fn(&str, u32) -> bool) -> Option<u32> {
    for (text, line) in document.text.lines().zip(1..) {
        if wanted(text, line) && !change.adds_line(path, line) {
            return Some(line);
        }
    }
    None
}

fn finding(value: &Replaced, path: &str, document: &Document, line: u32, is_certain: bool) -> Finding {
    let source = value.file.path();
    let message = format!("This says `{}`, which {source}:{} replaced with `{}`.", value.old, value.line, value.new);
    let priority = if is_certain { Priority::High } else { Priority::Medium };
    let finding = Finding::new(STALE_DOC, priority, path, message)
        .line(line)
        .key(&value.old)
        .suggest(path)
        .confidence(75)
        .evidence([docs::quote(document, line)])
        .advice("Give the new value.");
    Finding { symbol: value.file.symbol_at(value.line).map(full_name), ..finding }
}
