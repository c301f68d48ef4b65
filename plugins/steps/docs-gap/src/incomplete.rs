//! INCOMPLETE_DOC: a doc that the change wrote, but not all of.

use tidegate_analysis::change::{Change, File, full_name, is_callable};
use tidegate_analysis::kinds::INCOMPLETE_DOC;
use tidegate_analysis::roles;
use tidegate_markdown::Document;
use tidegate_sdk::repo::Status;
use tidegate_sdk::report::{Finding, Priority, SymbolChange};
use tidegate_text::{paths, words};

use crate::docs::Docs;

/// How many pages must share a section before it is the folder's rule, and how many are read.
const SIBLINGS: std::ops::RangeInclusive<usize> = 2..=12;
const MAX_NEW_PAGES: usize = 50;

pub fn find(change: &Change, docs: &mut Docs) -> Vec<Finding> {
    let edited: Vec<&File> =
        change.files.iter().filter(|file| !file.is_deleted() && roles::is_product_doc(file.path())).collect();
    let mut findings = Vec::new();
    for file in &edited {
        findings.extend(
            docs.library.document(file.path()).map(|document| empty_sections(file, &document)).unwrap_or_default(),
        );
    }
    let new_pages = edited.iter().filter(|file| file.diff.status == Status::Added).take(MAX_NEW_PAGES);
    findings.extend(new_pages.filter_map(|file| missing_sections(change, file, docs)).collect::<Vec<_>>());
    if !edited.is_empty() {
        findings.extend(unexplained_parameters(change, docs));
    }
    findings
}

fn incomplete(path: &str, line: u32, message: String) -> Finding {
    Finding::new(INCOMPLETE_DOC, Priority::Medium, path, message).line(line).suggest(path).confidence(65)
}

fn empty_sections(file: &File, document: &Document) -> Vec<Finding> {
    let is_empty = |heading: &&tidegate_markdown::Heading| {
        let body = words::lines(&document.text, heading.line + 1, document.section_around(heading.line).1);
        let said = words::parts(&body).join(" ");
        // A bare title is a page's stub, and adjacent headings of API docs share the text after them.
        let shares_next = document.headings.iter().any(|next| next.line == heading.line + 1)
            || heading.text.contains(['(', '.', '/']);
        matches!(said.as_str(), "todo" | "tbd" | "coming soon" | "wip")
            || body.trim().is_empty() && heading.level > 1 && !shares_next
    };
    let written = document.headings.iter().filter(|heading| file.diff.adds_line(heading.line));
    let finding = |heading: &tidegate_markdown::Heading| {
        incomplete(file.path(), heading.line, format!("The new section \"{}\" has no content.", heading.text))
            .key(&heading.text)
            .advice("Write it, or take it out.")
    };
    written.filter(is_empty).map(finding).collect()
}

/// The sections that every other page in a new page's folder has.
fn missing_sections(change: &Change, file: &File, docs: &mut Docs) -> Option<Finding> {
    let is_page = |path: &str| !roles::among("index readme _index", &paths::stem(path).to_lowercase());
    let beside = docs
        .all()
        .iter()
        .filter(|doc| paths::folder(doc) == paths::folder(file.path()) && is_page(doc) && change.file(doc).is_none());
    let siblings: Vec<String> = beside.take(*SIBLINGS.end()).cloned().collect();
    let mut titles = |path: &str| -> Vec<String> {
        let document = docs.library.document(path).unwrap_or_default();
        document.headings.iter().filter(|heading| heading.level == 2).map(|heading| heading.text.clone()).collect()
    };
    let (own, theirs): (_, Vec<_>) = (titles(file.path()), siblings.iter().map(|path| titles(path)).collect());
    let lacking = |title: &&String| {
        theirs.iter().all(|it| it.contains(title)) && !own.iter().any(|it| it.eq_ignore_ascii_case(title))
    };
    let missing: Vec<&String> = theirs.first()?.iter().filter(lacking).collect();
    (SIBLINGS.contains(&siblings.len()) && is_page(file.path()) && !missing.is_empty()).then(|| {
        incomplete(
            file.path(),
            1,
            format!("This new page lacks the section {}, which the pages beside it have.", words::listed(&missing)),
        )
        .evidence([format!("See {}.", words::listed(&siblings))])
        .advice("Add what is missing.")
    })
}

/// A new function whose docs never show how to call it.
fn unexplained_parameters(change: &Change, docs: &mut Docs) -> Vec<Finding> {
    let added = change.sources().flat_map(|file| file.symbols(SymbolChange::Added));
    let added: Vec<_> =
        added.filter(|it| it.exported && is_callable(it) && it.parameters.iter().any(|it| !it.optional)).collect();
    let mentions = docs.naming(&added.iter().map(|symbol| symbol.name.clone()).collect::<Vec<_>>());
    let mut findings = Vec::new();
    for (symbol, mentions) in added.into_iter().zip(mentions) {
        let texts: Vec<_> = mentions.iter().filter_map(|mention| docs.library.document(&mention.path)).collect();
        let has_example = texts.iter().any(|document| {
            document.code.iter().any(|code| code.in_block && words::contains(&code.text, &symbol.name))
        });
        let required =
            symbol.parameters.iter().filter(|it| !it.optional).flat_map(|parameter| words::words(&parameter.name));
        let missing: Vec<&str> = required
            .filter(|name| texts.iter().all(|it| !words::contains(&it.text.to_lowercase(), &name.to_lowercase())))
            .collect();
        let written = mentions.iter().find(|mention| change.file(&mention.path).is_some());
        findings.extend(written.filter(|_| !has_example && !missing.is_empty()).map(|mention| {
            let message = format!(
                "This names `{}`, but has no example of it and never mentions {}.",
                full_name(symbol),
                words::listed(&missing)
            );
            incomplete(&mention.path, mention.lines[0], message)
                .symbol(full_name(symbol))
                .advice(format!("Explain how to call `{}`.", symbol.signature))
        }));
    }
    findings
}
