//! Tests that call a function the way its old signature allowed.

use tidegate_analysis::change::{self, Change, File, full_name};
use tidegate_analysis::modules::Modules;
use tidegate_analysis::usage::{self, Target};
use tidegate_analysis::{languages, roles, search};
use tidegate_sdk::repo::Tree;
use tidegate_sdk::report::{ChangedSymbol, Finding, Priority, SymbolChange};
use tidegate_sdk::syntax::{self, Call, Parameter, Part};
use tidegate_text::words;

use super::stale;

/// A function whose parameters changed.
struct Function<'a> {
    file: &'a File,
    symbol: &'a ChangedSymbol,
    target: Target,
    /// The parameters of other methods that a call of that name may mean.
    overloads: Vec<Vec<Parameter>>,
}

pub fn find(change: &Change, modules: &mut Modules) -> Vec<Finding> {
    let mut functions = Vec::new();
    for (file, symbol) in change.source_symbols() {
        if symbol.change == SymbolChange::Signature && symbol.parameters != symbol.old_parameters {
            let target = Target::changed(file.path(), symbol);
            functions.push(Function { file, symbol, target, overloads: overloads(file.path(), &symbol.name) });
        }
    }
    let targets: Vec<Target> = functions.iter().map(|function| function.target.clone()).collect();
    let mut findings = Vec::new();
    for (function, uses) in functions.iter().zip(usage::direct_uses(modules, &targets)) {
        for found in uses.iter().filter(|found| roles::is_test_side(&found.path)) {
            findings.extend(old_call(change, function, &found.path, &found.name));
        }
        if roles::has_inline_tests(function.file.path()) {
            findings.extend(old_call(change, function, function.file.path(), &function.target.name));
        }
    }
    findings
}

/// Types are not known, so any class may be the one that a method is inherited from.
fn overloads(path: &str, name: &str) -> Vec<Vec<Parameter>> {
    if !languages::semantics(path).has_overloads() {
        return Vec::new();
    }
    let mut paths = search::files_with_any(&[name.into()], &roles::family_globs(path));
    paths.retain(|path| roles::is_source(path));
    let outlines = syntax::outline(Tree::Head, &paths, &[Part::Symbols]).into_iter().flatten();
    let namesakes = outlines.flat_map(|outline| outline.symbols).filter(|symbol| symbol.name == name);
    namesakes.filter(|symbol| symbol.kind == "method").map(|symbol| symbol.parameters).collect()
}

/// A finding for the first call in a test that no longer fits. `name` is what the test calls the function.
fn old_call(change: &Change, function: &Function, test: &str, name: &str) -> Option<Finding> {
    let Function { file, symbol, target, overloads } = function;
    let outline = syntax::outline_of(Tree::Head, test, &[Part::Calls])?;
    let keywords = languages::semantics(test).has_keyword_arguments();
    let edit = change.file(test);
    let call = outline.calls.iter().find(|call| {
        call.name == name
            && edit.is_none_or(|edit| !edit.diff.touches(call.line, call.end_line))
            && (test != file.path() || outline.in_test_section(call.line))
            && fits(call, &symbol.old_parameters, keywords)
            && !overloads.iter().chain([&symbol.parameters]).any(|parameters| fits(call, parameters, keywords))
    })?;
    let is_checked = languages::semantics(file.path()).checks_argument_count(file.path());
    // Whoever added a call of the new kind, and mended none of the old ones, has kept those on purpose.
    if !is_checked
        && let Some([removed, added]) = edit.map(File::edited_text)
        && added.contains(&format!("{name}("))
        && !removed.contains(&format!("{name}("))
    {
        return None;
    }
    let is_error = is_checked || file.is_stated_breaking();
    // Types are not known, so a method with a common name may be another class's.
    let is_surely_it = target.owner.is_none() || words::is_compound(name);
    let priority = if is_error && is_surely_it { Priority::Critical } else { Priority::Medium };
    let message = format!("This test calls `{}` the old way; it is now `{}`.", full_name(symbol), symbol.signature);
    let finding = stale(priority, test, call.line, &full_name(symbol), message);
    Some(finding.confidence(85).advice("Pass what the new signature asks for."))
}

fn fits(call: &Call, parameters: &[Parameter], has_keyword_arguments: bool) -> bool {
    let Some(arity) = call.arity() else { return true };
    if !change::accepts(parameters, arity) {
        return false;
    }
    if !has_keyword_arguments || parameters.iter().any(|parameter| parameter.variadic) {
        return true;
    }
    let mut keys = call.arguments.iter().filter_map(|argument| argument.key.as_ref());
    keys.all(|key| parameters.iter().any(|parameter| parameter.name == *key))
}
