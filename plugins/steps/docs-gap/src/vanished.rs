//! BROKEN_LINK: a doc that names a symbol, route or file which the change renamed or removed.

use tidegate_analysis::change::{Change, File, former_name, is_callable};
use tidegate_analysis::kinds::{BROKEN_LINK, ROUTE};
use tidegate_analysis::languages::in_vocabulary;
use tidegate_analysis::routes::Endpoint;
use tidegate_analysis::{roles, search};
use tidegate_markdown::Document;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{ChangedSymbol, Finding, Priority, Replacement};
use tidegate_sdk::syntax::{self, FileOutline, Part};
use tidegate_text::{paths, words};

use crate::docs::{self, Docs, Mention};

/// A line with one of these says itself that the thing is gone.
const SAYS_IT_IS_GONE: &[&str] = &["deprecated", "removed", "renamed", "formerly", "no longer", "previously"];

/// A name that the change did away with.
struct Gone<'a> {
    file: &'a File,
    name: &'a str,
    /// What it is now called.
    successor: Option<&'a str>,
    /// A doc that has the name surely means this, and not a namesake.
    is_certain: bool,
    mentions: Vec<Mention>,
}

/// An exported symbol that was renamed or removed.
struct Former<'a> {
    file: &'a File,
    symbol: &'a ChangedSymbol,
    name: &'a str,
}

impl<'a> Former<'a> {
    fn gone(&self, is_certain: bool, mentions: Vec<Mention>) -> Gone<'a> {
        let successor = if self.symbol.old_name.is_some() { Some(self.symbol.name.as_str()) } else { None };
        Gone { file: self.file, name: self.name, successor, is_certain, mentions }
    }
}

pub fn find(change: &Change, docs: &mut Docs) -> Vec<Finding> {
    let mut symbols = Vec::new();
    let mut routes = Vec::new();
    for (file, symbol) in change.source_symbols().filter(|(_, symbol)| symbol.exported) {
        let Some(name) = former_name(symbol) else { continue };
        if symbol.kind != ROUTE {
            symbols.push(Former { file, symbol, name });
        } else if symbol.old_name.is_none() || !Endpoint::parse(name).same_shape(&Endpoint::parse(&symbol.name)) {
            routes.push(Former { file, symbol, name });
        }
    }
    let mut all_gone = gone_symbols(&symbols, docs);
    for (route, mentions) in routes.iter().zip(docs.showing(&former_names(&routes))) {
        all_gone.push(route.gone(true, mentions));
    }
    all_gone.extend(gone_files(change, docs));

    let mut findings = Vec::new();
    for gone in &all_gone {
        for mention in gone.mentions.iter().filter(|mention| !roles::is_about_the_past(&mention.path)) {
            findings.extend(finding(change, docs, gone, mention));
        }
    }
    findings
}

fn former_names(all: &[Former]) -> Vec<String> {
    all.iter().map(|former| former.name.into()).collect()
}

fn gone_symbols<'a>(symbols: &[Former<'a>], docs: &mut Docs) -> Vec<Gone<'a>> {
    let mut found: Vec<Gone> = Vec::new();
    for (former, mentions) in symbols.iter().zip(docs.naming(&former_names(symbols))) {
        if mentions.is_empty() || found.iter().any(|known| known.name == former.name) {
            continue;
        }
        let is_top_level = former.symbol.parent.is_none() && is_callable(former.symbol);
        let is_gone = match presence_in_source(former.name) {
            Presence::MayBeExported => false,
            Presence::Used => is_top_level,
            Presence::Absent => true,
        };
        if is_gone {
            found.push(former.gone(is_top_level || words::is_compound(former.name), mentions));
        }
    }
    found
}

enum Presence {
    /// A file exports the name, or has it and cannot be parsed.
    MayBeExported,
    Used,
    Absent,
}

fn presence_in_source(name: &str) -> Presence {
    let query: Vec<String> = words::words(name).map(String::from).collect();
    let mut paths = search::files_with_all(&query, &roles::code_globs());
    paths.retain(|path| roles::is_source(path));
    let mut presence = Presence::Absent;
    for outline in syntax::outline(Tree::Head, &paths, &[Part::Symbols, Part::Imports, Part::Mentions, Part::Literals])
    {
        let Ok(outline) = outline else { return Presence::MayBeExported };
        if exports(&outline, name) {
            return Presence::MayBeExported;
        }
        if outline.mentions.iter().any(|mention| mention.name == name)
            || outline.literals.iter().any(|literal| literal.value == name)
        {
            presence = Presence::Used;
        }
    }
    presence
}

fn exports(outline: &FileOutline, name: &str) -> bool {
    let mut passed_on = outline.imports.iter().filter(|import| import.reexport).flat_map(|import| &import.bindings);
    let serves_any_name =
        outline.symbols.iter().any(|symbol| in_vocabulary(&symbol.name, |words| words.dynamic_exporters));
    (serves_any_name && outline.literals.iter().any(|literal| literal.value == name))
        || outline.symbols.iter().any(|symbol| symbol.name == name && symbol.exported)
        || passed_on.any(|binding| binding.alias == name)
}

fn gone_files<'a>(change: &'a Change, docs: &mut Docs) -> Vec<Gone<'a>> {
    // A bare file name could be the reader's own file.
    let files: Vec<&File> =
        change.files.iter().filter(|file| file.left_its_path() && file.diff.base_path().contains('/')).collect();
    let old_paths: Vec<String> = files.iter().map(|file| file.diff.base_path().into()).collect();
    let mut found = Vec::new();
    for (file, mut mentions) in files.into_iter().zip(docs.naming(&old_paths)) {
        let name = file.diff.base_path();
        for mention in &mut mentions {
            let document = docs.library.document(&mention.path).unwrap_or_default();
            mention.lines.retain(|line| has_unlinked_path(&document, *line, name));
        }
        let successor = if file.is_deleted() { None } else { Some(file.path()) };
        found.push(Gone { file, name, successor, is_certain: true, mentions });
    }
    found
}

/// Whether a line has the path as code. One that also links to it gets a finding for the link instead.
fn has_unlinked_path(document: &Document, line: u32, path: &str) -> bool {
    document.code.iter().any(|code| code.line == line && code.text.trim_start_matches("./") == path)
        && !document.links.iter().any(|link| link.line == line && link.target.contains(paths::name(path)))
}

fn finding(change: &Change, docs: &mut Docs, gone: &Gone, mention: &Mention) -> Option<Finding> {
    let path = &mention.path;
    let document = docs.library.document(path)?;
    let source = repo::text(Tree::Head, gone.file.path()).unwrap_or_default();
    let mut lines = mention.lines.clone();
    lines.retain(|&line| {
        let text = words::lines(&document.text, line, line);
        !change.adds_line(path, line) && !acknowledges(&text, gone) && !names_only_a_namesake(&text, gone.name, &source)
    });
    let (&first, others) = lines.split_first()?;

    let fate = match gone.successor {
        Some(new) => format!("is now `{new}`"),
        None if gone.name == gone.file.path() => "was deleted".into(),
        None => format!("was removed from {}", gone.file.path()),
    };
    let advice = match gone.successor {
        Some(new) => format!("Write `{new}` instead."),
        None => "Take it out, or say what to use instead.".into(),
    };
    let priority = if gone.is_certain { Priority::Critical } else { Priority::Low };
    let mut finding = Finding::new(BROKEN_LINK, priority, path, format!("This names `{}`, which {fate}.", gone.name))
        .line(first)
        .symbol(gone.name)
        .suggest(path)
        .confidence(90)
        .advice(advice)
        .evidence([docs::quote(&document, first)]);
    if !others.is_empty() {
        let listed: Vec<String> = others.iter().take(10).map(|line| format!("line {line}")).collect();
        finding.evidence.push(format!("Also on {}.", listed.join(", ")));
    }
    if gone.is_certain
        && let Some(successor) = gone.successor
    {
        for &line in &lines {
            for (old, new) in replacements(&document, line, gone.name, successor) {
                finding.fixes.push(Replacement { path: path.clone(), line, old, new });
            }
        }
    }
    Some(finding)
}

/// Whether a line says that the thing is gone, or names what took its place.
fn acknowledges(text: &str, gone: &Gone) -> bool {
    let lower_case = text.to_lowercase();
    if SAYS_IT_IS_GONE.iter().any(|phrase| lower_case.contains(phrase)) {
        return true;
    }
    // A route is named by its path, without the method.
    gone.successor.is_some_and(|new| words::contains(text, new.rsplit(' ').next().unwrap_or(new)))
}

/// As in `ssl.Context`, where the file that had a `Context` of its own imports `ssl`.
fn names_only_a_namesake(text: &str, name: &str, source: &str) -> bool {
    let is_of_another_module = |start: usize| {
        let module = text[..start].strip_suffix('.').and_then(|before| words::words(before).last());
        module.is_some_and(|module| source.lines().any(|line| line.trim() == format!("import {module}")))
    };
    words::contains(text, name) && words::positions(text, name).all(is_of_another_module)
}

/// Each old and new text on a line, such that an ordinary word in the prose around it is left alone.
fn replacements(document: &Document, line: u32, old: &str, new: &str) -> Vec<(String, String)> {
    if old.contains(' ') {
        return route_replacement(old, new).into_iter().collect();
    }
    let spans: Vec<_> = document.code.iter().filter(|code| code.line == line && !code.in_block).collect();
    if words::is_compound(old) || spans.is_empty() {
        return vec![(old.into(), new.into())];
    }
    let mut found = Vec::new();
    for span in spans.iter().filter(|span| words::contains(&span.text, old)) {
        let mut renamed = span.text.clone();
        let starts: Vec<usize> = words::positions(&span.text, old).collect();
        for start in starts.into_iter().rev() {
            renamed.replace_range(start..start + old.len(), new);
        }
        found.push((format!("`{}`", span.text), format!("`{renamed}`")));
    }
    found
}

/// Docs fill parameters in, so a route can be rewritten only if it changed before its first one.
fn route_replacement(old: &str, new: &str) -> Option<(String, String)> {
    let old_start = path_before_parameters(old);
    let new_start = path_before_parameters(new);
    let same_rest =
        Endpoint::parse(old).path().strip_prefix(old_start) == Endpoint::parse(new).path().strip_prefix(new_start);
    if same_rest && old_start.len() > 1 { Some((old_start.into(), new_start.into())) } else { None }
}

fn path_before_parameters(route: &str) -> &str {
    let path = route.split_once(' ').map_or("", |(_, path)| path);
    path.split("/{").next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rename_leaves_prose_and_parameters_alone() {
        for (text, old, new, wanted) in [
            ("The total is `total(cart)`.", "total", "sum", Some(("`total(cart)`", "`sum(cart)`"))),
            ("Call cartTotal, or `cartTotal()`.", "cartTotal", "sum", Some(("cartTotal", "sum"))),
            ("GET /carts/7", "GET /carts/{id}", "GET /baskets/{id}", Some(("/carts", "/baskets"))),
            ("GET /carts/7/sum", "GET /carts/{id}/sum", "GET /carts/{id}/total", None),
        ] {
            let wanted: Vec<_> = wanted.iter().map(|(old, new)| (old.to_string(), new.to_string())).collect();
            assert_eq!(replacements(&Document::parse(text), 1, old, new), wanted, "{text}");
        }
    }
}
