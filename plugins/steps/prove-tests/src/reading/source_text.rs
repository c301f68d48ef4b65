//! Tests that look at the text of the changed code. They fail without the change, and yet check no behaviour.

use tidegate_analysis::change::{Change, File};
use tidegate_sdk::syntax::ArgumentKind;
use tidegate_text::paths;

use super::{CaseInFile, is_known, known_words};

pub fn inspected_file<'a>(change: &'a Change, test: &CaseInFile) -> Option<&'a str> {
    let reads_files = test.calls().any(|call| is_known(&call.name, |words| words.readers));
    for file in change.sources() {
        if reads_by_path(test, file, reads_files) || opens_a_module(test) || prints_a_changed_symbol(test, file) {
            return Some(file.path());
        }
    }
    None
}

fn reads_by_path(test: &CaseInFile, file: &File, reads_files: bool) -> bool {
    for literal in &test.outline.literals {
        if !literal.value.contains(paths::name(file.path())) || !test.uses_line(literal.line) {
            continue;
        }
        let imports = &test.outline.imports;
        if imports.iter().any(|import| import.line == literal.line && !imports_as_text(&import.specifier)) {
            continue;
        }
        if imports_as_text(&literal.value) || (reads_files && !starts_an_interpreter(test)) {
            return true;
        }
    }
    false
}

fn imports_as_text(specifier: &str) -> bool {
    known_words(|words| words.text_import_suffixes).any(|suffix| specifier.ends_with(suffix))
}

/// Starting the file as a program is running it.
fn starts_an_interpreter(test: &CaseInFile) -> bool {
    if test.names().any(|name| is_known(name, |words| words.interpreter_variables)) {
        return true;
    }
    let mut literals = test.outline.literals.iter().filter(|literal| test.case.holds(literal.line));
    literals.any(|literal| is_known(literal.value.split(' ').next().unwrap_or_default(), |words| words.interpreters))
}

/// Whether it opens the path that a module says it was loaded from.
fn opens_a_module(test: &CaseInFile) -> bool {
    for attribute in known_words(|words| words.module_path_attributes) {
        if !test.mentions(attribute) {
            continue;
        }
        let suffix = format!(".{attribute}");
        let mut opened = test.calls().filter(|call| call.name == "open").flat_map(|call| &call.arguments);
        if opened.any(|argument| argument.value.ends_with(&suffix)) {
            return true;
        }
    }
    false
}

fn prints_a_changed_symbol(test: &CaseInFile, file: &File) -> bool {
    let is_changed = |dotted: &str| {
        let name = dotted.rsplit('.').next().unwrap_or(dotted);
        file.class.symbols.iter().any(|symbol| symbol.name == name)
    };
    for call in test.calls() {
        if !is_known(&call.name, |words| words.stringifiers) {
            continue;
        }
        let mut names = call.arguments.iter().filter(|argument| argument.kind == ArgumentKind::Name);
        if is_changed(&call.receiver) || names.any(|argument| is_changed(&argument.value)) {
            return true;
        }
    }
    false
}
