//! STALE_DOC: a doc that describes what the code did before.

use tidegate_analysis::change::{Change, File, full_name};
use tidegate_analysis::kinds::{BUGFIX, INCOMPLETE_DOC, STALE_DOC};
use tidegate_analysis::replaced::{self, Replaced};
use tidegate_markdown::Code;
use tidegate_sdk::repo::Status;
use tidegate_sdk::report::{ChangedSymbol, Finding, Priority, SymbolChange};
use tidegate_sdk::syntax::Parameter;
use tidegate_text::words;

use crate::docs::{self, Docs, Mention};
use crate::placement;

const MAX_DOCS_PER_CAUSE: usize = 3;
const MAX_WEIGHED_FILES: usize = 10;

pub fn find(change: &Change, docs: &mut Docs) -> Vec<Finding> {
    let changed =
        change.sources().flat_map(|file| file.symbols(SymbolChange::Signature).map(move |symbol| (file, symbol)));
    let changed: Vec<_> = changed
        .filter(|(_, symbol)| symbol.exported && names(&symbol.parameters) != names(&symbol.old_parameters))
        .collect();
    let mentions = docs.naming(&changed.iter().map(|it| it.1.name.clone()).collect::<Vec<_>>());
    let mut findings = Vec::new();
    for ((file, symbol), mentions) in changed.into_iter().zip(mentions) {
        let current = mentions.iter().filter(|it| !docs::is_about_the_past(&it.path));
        findings
            .extend(current.filter_map(|it| old_signature(change, docs, file, symbol, it)).take(MAX_DOCS_PER_CAUSE));
    }
    for (file, value) in replaced::values(change) {
        findings.extend(old_value(change, docs, file, &value));
    }
    findings
}

fn names(parameters: &[Parameter]) -> Vec<&str> {
    parameters.iter().flat_map(|parameter| words::words(&parameter.name)).collect()
}

fn old_signature(
    change: &Change,
    docs: &mut Docs,
    file: &File,
    symbol: &ChangedSymbol,
    mention: &Mention,
) -> Option<Finding> {
    let (path, document) = (&mention.path, docs.library.document(&mention.path)?);
    let (old, new) = (names(&symbol.old_parameters), names(&symbol.parameters));
    let shown = |line: &u32| {
        let arguments = Code { line: *line, text: words::lines(&document.text, *line, *line), in_block: false }
            .arguments_of(&symbol.name)?;
        let untouched = change.file(path).is_none_or(|doc| !doc.diff.adds_line(*line));
        // Empty brackets only mark a name as a function's.
        (untouched && !arguments.is_empty()).then_some((*line, arguments))
    };
    let calls: Vec<(u32, Vec<String>)> = mention.lines.iter().filter_map(shown).collect();
    let fits = |count: usize, parameters: &[Parameter]| {
        count >= parameters.iter().filter(|it| !it.optional).count()
            && (count <= parameters.len() || parameters.iter().any(|it| it.variadic))
    };
    let wrong = calls.iter().find(|(_, arguments)| {
        fits(arguments.len(), &symbol.old_parameters) && !fits(arguments.len(), &symbol.parameters)
    });
    let spelled_out = calls
        .iter()
        .find(|(_, arguments)| arguments.iter().filter_map(|it| words::words(it).next()).eq(old.iter().copied()));
    let unexplained: Vec<&str> =
        new.iter().copied().filter(|name| !old.contains(name) && !words::contains(&document.text, name)).collect();
    let (name, known_owner) = (full_name(symbol), symbol.parent.is_none() || words::is_compound(&symbol.name));
    let (kind, priority, line, message) = match (wrong, spelled_out) {
        (Some((line, _)), _) => {
            let priority = if known_owner { Priority::High } else { Priority::Medium };
            (STALE_DOC, priority, *line, format!("This calls `{name}` the old way; it is now `{}`.", symbol.signature))
        }
        (None, Some((line, _))) if !unexplained.is_empty() && old.len() < new.len() => (
            INCOMPLETE_DOC,
            Priority::Medium,
            *line,
            format!("This describes `{name}` without its new parameter {}.", words::listed(&unexplained)),
        ),
        (None, Some((line, _))) if old.len() == new.len() => (
            STALE_DOC,
            Priority::Low,
            *line,
            format!("This shows the old parameter names of `{name}`; it is now `{}`.", symbol.signature),
        ),
        _ => return None,
    };
    let source =
        format!("{}:{} was `{}`.", file.path(), symbol.line, symbol.old_signature.as_deref().unwrap_or_default());
    let finding = Finding::new(kind, priority, path, message).line(line).symbol(name).suggest(path).confidence(85);
    Some(finding.evidence([docs.quote(path, line), source]).advice("Show and explain the new parameters."))
}

fn old_value(change: &Change, docs: &mut Docs, file: &File, value: &Replaced) -> Vec<Finding> {
    let holder = file
        .present_symbols()
        .filter(|it| (it.line..=it.end_line).contains(&value.line))
        .min_by_key(|it| it.end_line - it.line);
    // A short value counts only near the name of what holds it.
    let named = holder.filter(|it| !value.is_distinctive() && it.end_line - it.line < 10).map(|it| it.name.clone());
    let candidates: Vec<(String, Vec<u32>)> = match (&named, value.is_distinctive()) {
        (Some(name), _) => {
            docs.naming(std::slice::from_ref(name)).into_iter().flatten().map(|it| (it.path, it.lines)).collect()
        }
        (None, true) => value
            .holders(&docs::globs())
            .into_iter()
            .filter(|it| docs::describes_product(it))
            .map(|it| (it, Vec::new()))
            .collect(),
        (None, false) => Vec::new(),
    };
    let mut findings = Vec::new();
    for (path, near) in candidates.iter().filter(|it| !docs::is_about_the_past(&it.0)).take(MAX_DOCS_PER_CAUSE) {
        let Some(document) = docs.library.document(path) else { continue };
        let is_near = |line: u32| {
            near.iter().any(|named| {
                (*named..=named + 3).contains(&line) && document.section_around(*named) == document.section_around(line)
            })
        };
        let states = |(text, line): &(&str, u32)| match value.is_distinctive() {
            true => value.is_in(text),
            false => is_near(*line) && words::contains(text, &value.old) && !words::contains(text, &value.new),
        };
        let untouched = |line: &u32| change.file(path).is_none_or(|doc| !doc.diff.adds_line(*line));
        let Some(line) = document.text.lines().zip(1..).filter(states).map(|it| it.1).find(untouched) else { continue };
        let firm = value.old.contains(' ') || named.as_ref().is_some_and(|name| words::is_compound(name));
        let message =
            format!("This says `{}`, which {}:{} replaced with `{}`.", value.old, file.path(), value.line, value.new);
        let finding = Finding::new(STALE_DOC, if firm { Priority::High } else { Priority::Medium }, path, message)
            .line(line)
            .key(&value.old);
        findings.push(Finding {
            symbol: holder.map(full_name),
            ..finding.suggest(path).confidence(75).evidence([docs.quote(path, line)]).advice("Give the new value.")
        });
    }
    findings
}

/// Behaviour changed with no doc edited: the pages that cover it deserve a look.
pub fn by_topic(change: &Change, docs: &mut Docs, known: &[Finding]) -> Vec<Finding> {
    let documented = change.files.iter().any(|file| docs::describes_product(file.path()));
    let shows = |file: &&File| file.changes_behaviour() && !file.is_reverted();
    let files: Vec<&File> = change.files.iter().filter(shows).take(MAX_WEIGHED_FILES).collect();
    if documented || files.is_empty() {
        return Vec::new();
    }
    // A fix mostly makes the code do what its docs already say, so more must point at a page.
    let only_fixes = files.iter().all(|file| file.is(BUGFIX));
    let is_old = |path: &str| change.file(path).is_some_and(|file| file.diff.status != Status::Added);
    let pages = placement::pages_for(&files, &[], docs)
        .into_iter()
        .filter(|page| if only_fixes { page.is_close } else { page.is_tied || is_old(&page.source) });
    let named_already = |path: &str| known.iter().any(|finding| finding.suggested_path.as_deref() == Some(path));
    let finding = |page: placement::Page| {
        let message = format!("This page covers {}, whose behaviour changed, and no doc changed with it.", page.source);
        let finding =
            Finding::new(STALE_DOC, Priority::Low, &page.path, message).suggest(&page.path).confidence(page.confidence);
        Finding {
            line: page.line,
            ..finding.evidence(page.evidence).advice("Check that it is still right, and describe what is new.")
        }
    };
    pages.take(MAX_DOCS_PER_CAUSE).filter(|page| !named_already(&page.path)).map(finding).collect()
}
