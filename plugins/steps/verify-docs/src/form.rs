//! Lint and links, for the lines that an edit wrote.

use tidegate_markdown::{Broken, Document, Library, Resolution};
use tidegate_outputs::{Failure, Fault};
use tidegate_sdk::repo::{ChangedFile, Tree};
use tidegate_text::words;

/// An edit may reword and shorten, but not by more lines than this.
const MAX_LINES_LOST: u32 = 15;
const PLACEHOLDERS: [&str; 4] = ["TODO", "TBD", "FIXME", "Lorem ipsum"];

pub fn faults(file: &ChangedFile, library: &mut Library) -> Vec<Failure> {
    let fault = |fault, detail: String| Failure::new(fault, &file.path, detail);
    let Some(document) = library.document(&file.path) else {
        return vec![fault(Fault::DocLosesContent, format!("It deletes {}.", file.path))];
    };
    let mut head = Library::new(Tree::Head);
    let before = head.document(&file.path).unwrap_or_default();
    let mut faults: Vec<Failure> =
        lint(file, &before, &document).into_iter().map(|detail| fault(Fault::DocMalformed, detail)).collect();

    let (added, removed) = file.hunks.iter().fold((0, 0), |sum, hunk| (sum.0 + hunk.new_lines, sum.1 + hunk.old_lines));
    let is_outdated = |heading: &tidegate_markdown::Heading| {
        let flagged = tidegate_sdk::report::earlier_findings()
            .into_iter()
            .filter(|it| it.finding.path == file.path)
            .filter_map(|it| it.finding.line);
        flagged.into_iter().any(|line| before.section_around(line).0 == heading.line)
    };
    let lost = before
        .headings
        .iter()
        .find(|old| document.headings.iter().all(|new| new.text != old.text) && !is_outdated(old));
    faults.extend(
        lost.map(|heading| fault(Fault::DocLosesContent, format!("It takes out the section \"{}\".", heading.text))),
    );
    if removed > added + MAX_LINES_LOST && lost.is_none() && !before.headings.iter().any(is_outdated) {
        faults.push(fault(Fault::DocLosesContent, format!("It takes {} lines out of {}.", removed - added, file.path)));
    }

    let is_new = |link: &&tidegate_markdown::Link| before.links.iter().all(|old| old.target != link.target);
    for link in document.links.iter().filter(is_new) {
        let why = match library.resolve(&file.path, link) {
            Resolution::Found(_) | Resolution::External => continue,
            Resolution::Broken(Broken::NoFile(path)) => format!("there is no {path}"),
            Resolution::Broken(Broken::NoAnchor { page, anchor }) => format!("{page} has no `#{anchor}`"),
            Resolution::Unverified => "where it leads cannot be verified".into(),
        };
        faults.push(fault(Fault::DocHasBrokenLink, format!("Line {} links to {}, but {why}.", link.line, link.target)));
    }
    faults
}

fn lint(file: &ChangedFile, before: &Document, document: &Document) -> Vec<String> {
    let mut found = Vec::new();
    let is_open = |document: &Document| {
        document.text.lines().filter(|line| line.trim_start().starts_with("```")).count() % 2 == 1
    };
    found.extend((is_open(document) && !is_open(before)).then(|| "A code block is never closed.".to_string()));
    found.extend(
        (before.text.is_empty() && document.headings.is_empty() && document.front_matter.is_empty())
            .then(|| "The new page has no title.".into()),
    );
    for pair in
        document.headings.windows(2).filter(|pair| file.adds_line(pair[1].line) && pair[1].level > pair[0].level + 1)
    {
        found.push(format!("The heading on line {} skips a level.", pair[1].line));
    }
    for (text, line) in document.text.lines().zip(1..).filter(|(_, line)| file.adds_line(*line)) {
        let is_code = document.code.iter().any(|code| code.line == line);
        let unfinished = PLACEHOLDERS
            .iter()
            .find(|it| !is_code && words::contains(text, it))
            .copied()
            .or(text.starts_with("<<<<<<<").then_some("a conflict marker"));
        found.extend(unfinished.map(|what| format!("Line {line} is unfinished: it has {what}.")));
    }
    found
}
