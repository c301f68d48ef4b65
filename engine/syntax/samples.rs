//! An outline as short lines without hashes, for each language's snapshot test.

use super::languages;
use super::source::Source;
use crate::model::outline::{Argument, Behaviour, Call, Dependency, FileOutline, Parameter, Symbol, TestCase};

/// The extension of `path` picks the grammar.
fn parse(path: &str, text: &str) -> FileOutline {
    let language = languages::grammar_of(path).expect("the sample's language has a grammar");
    let outline = Source { language, text: text.into() }.outline().expect("the sample has an outline");
    assert!(!outline.partial, "{path} has a syntax error");
    outline
}

pub fn behaviour_of(path: &str, text: &str) -> Behaviour {
    parse(path, text).behaviour
}

pub fn outline_of(path: &str, text: &str) -> String {
    let outline = parse(path, text);
    let mut lines = vec![format!("language {}", outline.language)];
    lines.extend(outline.imports.iter().map(import));
    lines.extend(outline.symbols.iter().map(symbol));
    lines.extend(outline.calls.iter().map(|one| call(one, &outline.calls)));
    for section in &outline.test_sections {
        lines.push(format!("{}-{} test section", section.line, section.end_line));
    }
    lines.extend(outline.tests.iter().map(test));
    for literal in &outline.literals {
        let kind = if literal.is_text { "text" } else { "number" };
        lines.push(format!("{} {kind} {}", literal.line, literal.value));
    }
    let names: Vec<&str> = outline.mentions.iter().map(|mention| mention.name.as_str()).collect();
    for some_names in names.chunks(10) {
        lines.push(format!("mentions {}", some_names.join(" ")));
    }
    lines.join("\n")
}

fn import(import: &Dependency) -> String {
    let verb = if import.reexport { "re-export" } else { "import" };
    let bindings = listed(&import.bindings, |binding| format!("{} as {}", binding.name, binding.alias));
    format!("{} {verb} {:?}: {bindings}", import.line, import.specifier)
}

fn symbol(symbol: &Symbol) -> String {
    let visibility = if symbol.exported { "exported" } else { "private" };
    let mut line = format!("{}-{} {visibility} {} ", symbol.line, symbol.end_line, symbol.kind);
    if let Some(parent) = &symbol.parent {
        line += &format!("{parent}.");
    }
    line += &symbol.name;
    if !symbol.parameters.is_empty() {
        line += &format!("({})", listed(&symbol.parameters, parameter));
    }
    line += &format!(" | {}", symbol.signature);
    if !symbol.doc.is_empty() {
        line += &format!(" | doc {:?}", symbol.doc);
    }
    line
}

fn parameter(parameter: &Parameter) -> String {
    let before = if parameter.variadic { "..." } else { "" };
    let after = if parameter.optional { "?" } else { "" };
    format!("{before}{}{after}", parameter.name)
}

fn call(call: &Call, all: &[Call]) -> String {
    let mut line = format!("{} call ", call.line);
    if !call.receiver.is_empty() {
        line += &format!("{}.", call.receiver);
    }
    line += &format!("{}({})", call.name, listed(&call.arguments, |one| argument(one, all)));
    let name_at = |index: u32| &all[index as usize].name;
    let links = [
        ("on", call.on.map(name_at)),
        ("inside", call.inside.map(name_at)),
        ("assigned to", call.assigned_to.as_ref()),
        ("decorates", call.decorates.as_ref()),
    ];
    for (link, name) in links {
        if let Some(name) = name {
            line += &format!(", {link} {name}");
        }
    }
    line
}

fn argument(argument: &Argument, calls: &[Call]) -> String {
    let mut shown = argument.position.to_string();
    if let Some(key) = &argument.key {
        shown += &format!(".{key}");
    }
    let value = argument.call.map_or(&argument.value, |index| &calls[index as usize].name);
    format!("{shown}: {:?} {value}", argument.kind).trim_end().into()
}

fn test(test: &TestCase) -> String {
    let mut line = format!("{}-{} test ", test.line, test.end_line);
    for suite in &test.suites {
        line += &format!("{suite} > ");
    }
    line += &test.name;
    if test.skipped {
        line += ", skipped";
    }
    if test.focused {
        line += ", focused";
    }
    format!("{line}, asserts at [{}]", listed(&test.assertions, |assertion| assertion.line.to_string()))
}

fn listed<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(", ")
}
