//! Docs that show a function with its old parameters.

use tidegate_analysis::change::{Change, File, accepts, full_name};
use tidegate_analysis::kinds::{INCOMPLETE_DOC, STALE_DOC};
use tidegate_analysis::languages::in_vocabulary;
use tidegate_analysis::roles;
use tidegate_markdown::{Code, Document};
use tidegate_sdk::report::{ChangedSymbol, Finding, Priority, SymbolChange};
use tidegate_sdk::syntax::Parameter;
use tidegate_text::words;

use super::MAX_DOCS_PER_CAUSE;
use crate::docs::{self, Docs, Mention};

/// A call, or a signature, as a doc shows it.
struct ShownCall {
    line: u32,
    arguments: Vec<String>,
}

pub fn find(change: &Change, docs: &mut Docs) -> Vec<Finding> {
    let changed: Vec<_> = change.source_symbols().filter(|(_, symbol)| has_other_parameters(symbol)).collect();
    let function_names: Vec<String> = changed.iter().map(|(_, symbol)| symbol.name.clone()).collect();
    let mut findings = Vec::new();
    for ((file, symbol), mentions) in changed.into_iter().zip(docs.naming(&function_names)) {
        let current = mentions.iter().filter(|mention| !roles::is_about_the_past(&mention.path));
        let stale = current.filter_map(|mention| check_doc(change, docs, file, symbol, mention));
        findings.extend(stale.take(MAX_DOCS_PER_CAUSE));
    }
    findings
}

fn has_other_parameters(symbol: &ChangedSymbol) -> bool {
    symbol.change == SymbolChange::Signature
        && symbol.exported
        && names(&symbol.parameters) != names(&symbol.old_parameters)
}

fn names(parameters: &[Parameter]) -> Vec<&str> {
    parameters.iter().flat_map(|parameter| words::words(&parameter.name)).collect()
}

fn check_doc(
    change: &Change,
    docs: &mut Docs,
    file: &File,
    symbol: &ChangedSymbol,
    mention: &Mention,
) -> Option<Finding> {
    let path = &mention.path;
    let document = docs.library.document(path)?;
    let mut calls = shown_calls(&document, mention);
    calls.retain(|call| !change.adds_line(path, call.line));
    // Every class has a constructor of that name.
    if let Some(class) = &symbol.parent
        && in_vocabulary(&symbol.name, |words| words.constructors)
    {
        calls.retain(|call| is_part_of(&document, call.line, class));
    }
    let finding = wrong_call(path, symbol, &calls).or_else(|| old_signature(path, &document, symbol, &calls))?;
    let old_signature = symbol.old_signature.as_deref().unwrap_or_default();
    let evidence =
        [docs::quote(&document, finding.line?), format!("{}:{} was `{old_signature}`.", file.path(), symbol.line)];
    Some(
        finding
            .symbol(full_name(symbol))
            .suggest(path)
            .confidence(85)
            .evidence(evidence)
            .advice("Show and explain the new parameters."),
    )
}

/// Whether a line's section names a class, or a heading above it does.
fn is_part_of(document: &Document, line: u32, class: &str) -> bool {
    let (first, last) = document.section_around(line);
    let mut naming = document.headings.iter().filter(|heading| words::contains(&heading.text, class));
    words::contains(&words::lines(&document.text, first, last), class)
        || naming.any(|heading| heading.line <= line && line <= document.section_around(heading.line).1)
}

fn shown_calls(document: &Document, mention: &Mention) -> Vec<ShownCall> {
    let mut calls = Vec::new();
    for &line in &mention.lines {
        let code = Code { line, text: words::lines(&document.text, line, line), in_block: false };
        // Empty brackets only mark a name as a function's.
        if let Some(arguments) = code.arguments_of(&mention.name)
            && !arguments.is_empty()
        {
            calls.push(ShownCall { line, arguments });
        }
    }
    calls
}

/// A call whose number of arguments was right, and no longer is.
fn wrong_call(path: &str, symbol: &ChangedSymbol, calls: &[ShownCall]) -> Option<Finding> {
    let call = calls.iter().find(|call| {
        accepts(&symbol.old_parameters, call.arguments.len()) && !accepts(&symbol.parameters, call.arguments.len())
    })?;
    // A method with a common name may be another class's.
    let is_surely_it = symbol.parent.is_none() || words::is_compound(&symbol.name);
    let priority = if is_surely_it { Priority::High } else { Priority::Medium };
    let message = format!("This calls `{}` the old way; it is now `{}`.", full_name(symbol), symbol.signature);
    Some(Finding::new(STALE_DOC, priority, path, message).line(call.line))
}

/// A line that lists exactly the old parameters by name.
fn old_signature(path: &str, document: &Document, symbol: &ChangedSymbol, calls: &[ShownCall]) -> Option<Finding> {
    let old = names(&symbol.old_parameters);
    let new = names(&symbol.parameters);
    let call = calls.iter().find(|call| {
        let first_words = call.arguments.iter().filter_map(|argument| words::words(argument).next());
        first_words.eq(old.iter().copied())
    })?;
    let name = full_name(symbol);
    if old.len() == new.len() {
        let message = format!("This shows the old parameter names of `{name}`; it is now `{}`.", symbol.signature);
        return Some(Finding::new(STALE_DOC, Priority::Low, path, message).line(call.line));
    }
    let is_unexplained = |parameter: &&str| !old.contains(parameter) && !words::contains(&document.text, parameter);
    let unexplained: Vec<&str> = new.iter().copied().filter(is_unexplained).collect();
    if new.len() < old.len() || unexplained.is_empty() {
        return None;
    }
    let message = format!("This describes `{name}` without its new parameter {}.", words::listed(&unexplained));
    Some(Finding::new(INCOMPLETE_DOC, Priority::Medium, path, message).line(call.line))
}
