//! The routes that a change added, removed, moved or rewrote.

use tidegate_analysis::kinds::ROUTE;
use tidegate_analysis::routes::{Route, Routes};
use tidegate_sdk::repo::{ChangedFile, Tree};
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_text::words;

use crate::depth::Depth;
use crate::source::Source;

/// Adds each changed route to the symbols of the file that it belongs to.
pub fn add(sources: &mut [Source]) {
    let mut base = Side::new(Tree::Base);
    let mut head = Side::new(Tree::Head);
    let mut old = base.under_changed_files(sources);
    let mut new = head.under_changed_files(sources);

    // A file that is mounted on one side only may be served on the other side too, from somewhere else.
    let newly_mounted = unchanged_files_only_in(&new, &old, sources);
    let unmounted = unchanged_files_only_in(&old, &new, sources);
    old.extend(base.routes.under(&newly_mounted).into_iter().filter(|route| is_among(route, &new)));
    new.extend(head.routes.under(&unmounted).into_iter().filter(|route| is_among(route, &old)));

    let mut gone: Vec<&Route> = old.iter().filter(|route| !is_among(route, &new)).collect();
    for route in &new {
        let Some(owner) = head.owner_of(route, sources) else { continue };
        let file = sources[owner].file;
        let mut symbol = as_symbol(route, file, SymbolChange::Added);
        if is_among(route, &old) {
            if !is_rewritten(route, file, sources) {
                continue;
            }
            symbol.change = SymbolChange::Body;
        } else if let Some(index) = gone.iter().position(|was| became(was, route, file)) {
            symbol.change = SymbolChange::Renamed;
            symbol.old_name = Some(gone.remove(index).endpoint.to_string());
        }
        add_symbol(&mut sources[owner], symbol);
    }
    for route in gone {
        if let Some(owner) = base.owner_of(route, sources) {
            let symbol = as_symbol(route, sources[owner].file, SymbolChange::Removed);
            add_symbol(&mut sources[owner], symbol);
        }
    }
}

/// The routes before the change, or after it.
struct Side {
    tree: Tree,
    routes: Routes,
}

impl Side {
    fn new(tree: Tree) -> Self {
        Self { tree, routes: Routes::new(tree) }
    }

    fn path_of<'a>(&self, source: &Source<'a>) -> &'a str {
        if self.tree == Tree::Base { source.file.base_path() } else { &source.file.path }
    }

    fn under_changed_files(&mut self, sources: &[Source]) -> Vec<Route> {
        let mut paths = Vec::new();
        for source in sources {
            let is_moved = source.file.old_path.is_some() && source.depth != Depth::Generated;
            if source.depth == Depth::Code || is_moved {
                paths.push(self.path_of(source).to_string());
            }
        }
        self.routes.under(&paths)
    }

    /// The index of the changed file that declares a route, or else of one that mounts it.
    fn owner_of(&mut self, route: &Route, sources: &[Source]) -> Option<usize> {
        if let Some(index) = sources.iter().position(|source| self.path_of(source) == route.path) {
            return Some(index);
        }
        sources.iter().position(|source| {
            source.depth == Depth::Code
                && self.routes.under(&[self.path_of(source).into()]).iter().any(|mounted| mounted.path == route.path)
        })
    }
}

/// The files outside the change that declare some of `ours` and none of `theirs`.
fn unchanged_files_only_in(ours: &[Route], theirs: &[Route], sources: &[Source]) -> Vec<String> {
    let mut paths = words::distinct(ours.iter().map(|route| route.path.clone()));
    paths.retain(|path| theirs.iter().all(|route| route.path != *path));
    paths.retain(|path| sources.iter().all(|source| source.file.path != *path && source.file.base_path() != path));
    paths
}

fn is_among(route: &Route, others: &[Route]) -> bool {
    others.iter().any(|other| other.endpoint == route.endpoint)
}

/// Whether its declaration or one of its handlers changed.
fn is_rewritten(route: &Route, file: &ChangedFile, sources: &[Source]) -> bool {
    if route.path == file.path && file.touches(route.line, route.end_line) {
        return true;
    }
    let mut symbols = sources.iter().flat_map(|source| &source.symbols);
    symbols.any(|symbol| symbol.kind != ROUTE && route.handlers.contains(&symbol.name))
}

/// The same declaration, with another path or method.
fn became(old: &Route, new: &Route, file: &ChangedFile) -> bool {
    let same_file = old.path == new.path || (old.path == file.base_path() && new.path == file.path);
    if !same_file || old.handlers != new.handlers {
        return false;
    }
    let same_method = old.endpoint.method == new.endpoint.method;
    if file.hunks.iter().any(|hunk| hunk.old_range().contains(&old.line) && hunk.new_range().contains(&new.line)) {
        return same_method || old.endpoint.segments == new.endpoint.segments;
    }
    // Otherwise only the prefix that it is mounted under can have changed.
    let line_kept = old.path != file.base_path() || (!file.removes_line(old.line) && !file.adds_line(new.line));
    let same_ending = old.endpoint.segments.last() == new.endpoint.segments.last() || old.line == new.line;
    same_method && line_kept && same_ending
}

fn as_symbol(route: &Route, file: &ChangedFile, change: SymbolChange) -> ChangedSymbol {
    let name = route.endpoint.to_string();
    if route.path == file.path || route.path == file.base_path() {
        return ChangedSymbol { end_line: route.end_line, ..ChangedSymbol::new(&name, ROUTE, change, route.line) };
    }
    // The file only mounts it, most likely in its last edit.
    let line = file.hunks.last().map_or(1, |hunk| hunk.new_start.max(1));
    ChangedSymbol { end_line: line, ..ChangedSymbol::new(&name, ROUTE, change, line) }
}

fn add_symbol(source: &mut Source, symbol: ChangedSymbol) {
    if source.symbols.iter().any(|known| known.name == symbol.name) {
        return;
    }
    // Moving a file can change its routes with no line changed.
    if symbol.change != SymbolChange::Body {
        source.depth = Depth::Code;
    }
    source.symbols.push(symbol);
}
