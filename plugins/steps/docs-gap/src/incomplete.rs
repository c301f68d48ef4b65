//! INCOMPLETE_DOC: a doc that the change wrote, but not all of.

use tidegate_analysis::change::{Change, File, full_name, is_callable};
use tidegate_analysis::kinds::INCOMPLETE_DOC;
use tidegate_analysis::roles;
use tidegate_markdown::{Code, Document, Heading};
use tidegate_sdk::report::{ChangedSymbol, Finding, Priority, SymbolChange};
use tidegate_text::{paths, words};

use crate::docs::{Docs, Mention};

/// How many pages must share a section before it is the folder's rule.
const MIN_SIBLINGS: usize = 2;
const MAX_SIBLINGS_READ: usize = 12;
const MAX_NEW_PAGES: usize = 50;

pub fn find(change: &Change, docs: &mut Docs) -> Vec<Finding> {
    let edited: Vec<&File> =
        change.files.iter().filter(|file| !file.is_deleted() && roles::is_product_doc(file.path())).collect();
    if edited.is_empty() {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for file in &edited {
        if let Some(document) = docs.library.document(file.path()) {
            findings.extend(empty_sections(file, &document));
        }
    }
    for file in edited.iter().filter(|file| file.is_added()).take(MAX_NEW_PAGES) {
        findings.extend(missing_sections(change, file.path(), docs));
    }
    findings.extend(unexplained_functions(change, docs));
    findings
}

fn incomplete(path: &str, line: u32, message: String) -> Finding {
    Finding::new(INCOMPLETE_DOC, Priority::Medium, path, message).line(line).suggest(path).confidence(65)
}

fn empty_sections(file: &File, document: &Document) -> Vec<Finding> {
    let mut findings = Vec::new();
    for heading in &document.headings {
        if file.diff.adds_line(heading.line) && is_empty(heading, document) && !is_reworded(file, heading) {
            let message = format!("The new section \"{}\" has no content.", heading.text);
            let finding = incomplete(file.path(), heading.line, message);
            findings.push(finding.key(&heading.text).advice("Write it, or take it out."));
        }
    }
    findings
}

/// Its line took the place of one other, so the section is as full as it was.
fn is_reworded(file: &File, heading: &Heading) -> bool {
    file.diff.hunks.iter().any(|hunk| hunk.new_start == heading.line && hunk.new_lines == 1 && hunk.old_lines == 1)
}

fn is_empty(heading: &Heading, document: &Document) -> bool {
    let (_, last_line) = document.section_around(heading.line);
    let body = words::lines(&document.text, heading.line + 1, last_line);
    if matches!(words::parts(&body).join(" ").as_str(), "todo" | "tbd" | "coming soon" | "wip") {
        return true;
    }
    // A bare title is a page's stub, and adjacent headings of API docs share the text after them.
    let shares_next_text =
        document.headings.iter().any(|next| next.line == heading.line + 1) || heading.text.contains(['(', '.', '/']);
    body.trim().is_empty() && heading.level > 1 && !shares_next_text
}

/// The sections that a new page lacks, and every older page in its folder has.
fn missing_sections(change: &Change, page: &str, docs: &mut Docs) -> Option<Finding> {
    let is_sibling = |doc: &&String| {
        paths::folder(doc) == paths::folder(page) && !roles::is_index_page(doc) && change.file(doc).is_none()
    };
    let siblings: Vec<String> = docs.all().iter().filter(is_sibling).take(MAX_SIBLINGS_READ).cloned().collect();
    if siblings.len() < MIN_SIBLINGS || roles::is_index_page(page) {
        return None;
    }
    let mut missing = section_titles(&siblings[0], docs);
    for sibling in &siblings[1..] {
        let theirs = section_titles(sibling, docs);
        missing.retain(|title| theirs.contains(title));
    }
    let own = section_titles(page, docs);
    missing.retain(|title| !own.iter().any(|present| present.eq_ignore_ascii_case(title)));
    if missing.is_empty() {
        return None;
    }
    let message =
        format!("This new page lacks the section {}, which the pages beside it have.", words::listed(&missing));
    let evidence = format!("See {}.", words::listed(&siblings));
    Some(incomplete(page, 1, message).evidence([evidence]).advice("Add what is missing."))
}

fn section_titles(path: &str, docs: &mut Docs) -> Vec<String> {
    let document = docs.library.document(path).unwrap_or_default();
    document.headings.iter().filter(|heading| heading.level == 2).map(|heading| heading.text.clone()).collect()
}

/// New functions whose docs never show how to call them.
fn unexplained_functions(change: &Change, docs: &mut Docs) -> Vec<Finding> {
    let mut added: Vec<&ChangedSymbol> = change.sources().flat_map(|file| file.symbols(SymbolChange::Added)).collect();
    added.retain(|symbol| {
        symbol.exported && is_callable(symbol) && symbol.parameters.iter().any(|parameter| !parameter.optional)
    });
    let names: Vec<String> = added.iter().map(|symbol| symbol.name.clone()).collect();
    let mut findings = Vec::new();
    for (symbol, mentions) in added.into_iter().zip(docs.naming(&names)) {
        let Some(written) = mentions.iter().find(|mention| change.file(&mention.path).is_some()) else { continue };
        let missing = unexplained_parameters(symbol, &mentions, docs);
        if missing.is_empty() {
            continue;
        }
        let name = full_name(symbol);
        let message =
            format!("This names `{name}`, but has no example of it and never mentions {}.", words::listed(&missing));
        let advice = format!("Explain how to call `{}`.", symbol.signature);
        findings.push(incomplete(&written.path, written.lines[0], message).symbol(name).advice(advice));
    }
    findings
}

/// The required parameters that no doc of a function names. An example explains them all.
fn unexplained_parameters<'a>(symbol: &'a ChangedSymbol, mentions: &[Mention], docs: &mut Docs) -> Vec<&'a str> {
    let required = symbol.parameters.iter().filter(|parameter| !parameter.optional);
    let mut missing: Vec<&str> = required.flat_map(|parameter| words::words(&parameter.name)).collect();
    for mention in mentions {
        let Some(document) = docs.library.document(&mention.path) else { continue };
        // Among other words in a span, as in `shop repair cart`, it is a command of the same name.
        let is_an_example = |code: &Code| code.in_block || code.text.contains(&format!(" {} ", symbol.name));
        if document.code.iter().any(|code| is_an_example(code) && words::contains(&code.text, &symbol.name)) {
            return Vec::new();
        }
        let text = document.text.to_lowercase();
        missing.retain(|name| !words::contains(&text, &name.to_lowercase()));
    }
    missing
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_is_empty_unless_something_speaks_for_it() {
        for (text, wanted) in [
            ("## Usage\n\n## Limits\n\nNone.\n", true),
            ("## Usage\n\nComing soon!\n", true),
            ("## Usage\n\nCall it.\n", false),
            ("# Cart\n", false),
            ("## add\n## remove\n\nBoth edit the cart.\n", false),
            ("## cart.add(item)\n", false),
        ] {
            let document = Document::parse(text);
            assert_eq!(is_empty(&document.headings[0], &document), wanted, "{text}");
        }
    }
}
