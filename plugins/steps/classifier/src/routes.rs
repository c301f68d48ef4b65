//! The routes that a change added, removed, moved or rewrote.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use tidegate_analysis::kinds::ROUTE;
use tidegate_analysis::routes::{Endpoint, Route, Routes};
use tidegate_sdk::repo::{self, ChangedFile, Tree};
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_text::words;

use crate::depth::Depth;
use crate::source::Source;

/// Adds each changed route to the symbols of the file that it belongs to.
pub fn add(sources: &mut [Source]) {
    let mut base = Side::new(Tree::Base, sources);
    let mut head = Side::new(Tree::Head, sources);
    let mut old = base.under_changed_files(sources);
    let mut new = head.under_changed_files(sources);

    // A file that is mounted on one side only may be served on the other side too, from somewhere else.
    let newly_mounted = unchanged_files_only_in(&new, &old, sources);
    let unmounted = unchanged_files_only_in(&old, &new, sources);
    old.extend(also_among(base.routes.under(&newly_mounted), &new));
    new.extend(also_among(head.routes.under(&unmounted), &old));

    respell_where_case_is_ignored(&mut old, &new);

    let [was_served, is_served] = [&old, &new].map(|routes| endpoints(routes));
    let mut gone: Vec<&Route> = old.iter().filter(|route| !is_served.contains(&route.endpoint)).collect();
    let symbols = sources.iter().flat_map(|source| &source.symbols);
    let changed_names: HashSet<String> = symbols.map(|symbol| symbol.name.clone()).collect();
    let mut added = HashSet::new();
    let mut add = |sources: &mut [Source], owner: usize, symbol: ChangedSymbol| {
        if added.insert((owner, symbol.name.clone())) {
            add_symbol(&mut sources[owner], symbol);
        }
    };
    for route in &new {
        let Some(owner) = head.owner_of(route, sources) else { continue };
        let file = sources[owner].file;
        let mut symbol = as_symbol(route, file, SymbolChange::Added);
        if was_served.contains(&route.endpoint) {
            if !is_rewritten(route, file, &changed_names) {
                continue;
            }
            symbol.change = SymbolChange::Body;
        } else if let Some(index) = gone.iter().position(|was| became(was, route, file)) {
            symbol.change = SymbolChange::Renamed;
            symbol.old_name = Some(gone.remove(index).endpoint.to_string());
        }
        add(sources, owner, symbol);
    }
    for route in gone {
        if let Some(owner) = base.owner_of(route, sources) {
            let symbol = as_symbol(route, sources[owner].file, SymbolChange::Removed);
            add(sources, owner, symbol);
        }
    }
}

/// The routes before the change, or after it.
struct Side {
    tree: Tree,
    routes: Routes,
    /// The index of each changed file, by its path on this side.
    indexes: HashMap<String, usize>,
    /// The files that each changed one mounts, by its index.
    mounted: HashMap<usize, HashSet<String>>,
}

impl Side {
    fn new(tree: Tree, sources: &[Source]) -> Self {
        let mut side = Self { tree, routes: Routes::new(tree), indexes: HashMap::new(), mounted: HashMap::new() };
        for (index, source) in sources.iter().enumerate() {
            side.indexes.entry(side.path_of(source).into()).or_insert(index);
        }
        side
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
        if let Some(index) = self.indexes.get(&route.path) {
            return Some(*index);
        }
        for (index, source) in sources.iter().enumerate().filter(|(_, source)| source.depth == Depth::Code) {
            let path = self.path_of(source);
            let find = || self.routes.files_under(&[path.into()]).into_iter().collect();
            if self.mounted.entry(index).or_insert_with(find).contains(&route.path) {
                return Some(index);
            }
        }
        None
    }
}

/// The files outside the change that declare some of `ours` and none of `theirs`.
fn unchanged_files_only_in(ours: &[Route], theirs: &[Route], sources: &[Source]) -> Vec<String> {
    let mut others: HashSet<&str> = theirs.iter().map(|route| route.path.as_str()).collect();
    others.extend(sources.iter().flat_map(|source| [&source.file.path, source.file.base_path()]));
    let paths = ours.iter().map(|route| &route.path).filter(|path| !others.contains(path.as_str()));
    words::distinct(paths.cloned())
}

/// Gives an older route the letters of the one that took its place, if both answer the same requests.
fn respell_where_case_is_ignored(old: &mut [Route], new: &[Route]) {
    let by_letters: BTreeMap<Endpoint, &Route> =
        new.iter().map(|route| (route.endpoint.in_lower_case(), route)).collect();
    let mut ignoring: HashMap<&str, bool> = HashMap::new();
    for route in old {
        if let Some(same) = by_letters.get(&route.endpoint.in_lower_case())
            && same.endpoint != route.endpoint
            && *ignoring.entry(&same.path).or_insert_with(|| ignores_case(&same.path))
        {
            route.endpoint = same.endpoint.clone();
        }
    }
}

/// Express does unless it is told not to. Other routers take a setting or a middleware, whose name says so.
fn ignores_case(path: &str) -> bool {
    let text = repo::text(Tree::Head, path).unwrap_or_default();
    let imports_express =
        ["from 'express'", "require('express')"].iter().any(|line| text.replace('"', "'").contains(line));
    let wording = words::parts(&text).join(" ");
    wording.contains("case insensitive") || (imports_express && !wording.contains("case sensitive"))
}

fn endpoints(routes: &[Route]) -> BTreeSet<&Endpoint> {
    routes.iter().map(|route| &route.endpoint).collect()
}

fn also_among(mut routes: Vec<Route>, others: &[Route]) -> Vec<Route> {
    let served = endpoints(others);
    routes.retain(|route| served.contains(&route.endpoint));
    routes
}

/// Whether its declaration or one of its handlers changed.
fn is_rewritten(route: &Route, file: &ChangedFile, changed_names: &HashSet<String>) -> bool {
    let is_edited = route.path == file.path && file.touches(route.line, route.end_line);
    is_edited || route.handlers.iter().any(|handler| changed_names.contains(handler))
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
    // Moving a file can change its routes with no line changed.
    if symbol.change != SymbolChange::Body {
        source.depth = Depth::Code;
    }
    source.symbols.push(symbol);
}
