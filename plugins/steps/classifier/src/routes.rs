//! The routes that a change added, removed, moved or rewrote.

use tidegate_analysis::kinds::ROUTE;
use tidegate_analysis::routes::{Route, Routes};
use tidegate_sdk::repo::{ChangedFile, Tree};
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};

use crate::source::{Depth, Source};

pub fn add(sources: &mut [Source]) {
    let paths = |path: fn(&ChangedFile) -> &str| -> Vec<String> {
        let moved = |source: &Source| source.file.old_path.is_some() && source.depth != Depth::Generated;
        sources
            .iter()
            .filter(|source| source.depth == Depth::Code || moved(source))
            .map(|it| path(it.file).into())
            .collect()
    };
    let (mut at_base, mut at_head) = (Routes::new(Tree::Base), Routes::new(Tree::Head));
    let (mut old, mut new) = (at_base.under(&paths(ChangedFile::base_path)), at_head.under(&paths(|file| &file.path)));
    // A file that is mounted on one side only has its routes on the other side too, under another path.
    let unchanged = |routes: &[Route], known: &[Route]| -> Vec<String> {
        let only_here = routes.iter().filter(|route| known.iter().all(|other| other.path != route.path));
        tidegate_text::words::distinct(only_here.map(|route| route.path.clone()))
    };
    let (newly_mounted, unmounted) = (unchanged(&new, &old), unchanged(&old, &new));
    let changed =
        |path: &String| sources.iter().any(|source| source.file.path == *path || source.file.base_path() == path);
    let same_path = |route: &Route, others: &[Route]| others.iter().any(|other| other.endpoint == route.endpoint);
    let [newly_mounted, unmounted] =
        [newly_mounted, unmounted].map(|files| files.into_iter().filter(|it| !changed(it)).collect::<Vec<_>>());
    old.extend(at_base.under(&newly_mounted).into_iter().filter(|route| same_path(route, &new)));
    new.extend(at_head.under(&unmounted).into_iter().filter(|route| same_path(route, &old)));

    let mut gone: Vec<&Route> = old.iter().filter(|route| !same_path(route, &new)).collect();
    for route in &new {
        let Some(at) = home(sources, route, &mut at_head, |file| &file.path) else { continue };
        let source = &sources[at];
        let mut symbol = symbol(route, source, SymbolChange::Added);
        if same_path(route, &old) {
            let handler_changed = sources
                .iter()
                .flat_map(|it| &it.symbols)
                .any(|it| it.kind != ROUTE && route.handlers.contains(&it.name));
            let edited = route.path == source.file.path && source.file.touches(route.line, route.end_line);
            if !edited && !handler_changed {
                continue;
            }
            symbol.change = SymbolChange::Body;
        } else if let Some(was) = gone.iter().position(|was| became(was, route, source.file)) {
            (symbol.change, symbol.old_name) = (SymbolChange::Renamed, Some(gone.remove(was).endpoint.to_string()));
        }
        push(&mut sources[at], symbol);
    }
    for route in gone {
        if let Some(at) = home(sources, route, &mut at_base, ChangedFile::base_path) {
            let symbol = symbol(route, &sources[at], SymbolChange::Removed);
            push(&mut sources[at], symbol);
        }
    }
}

/// The changed file that declares a route, or else one that mounts it.
fn home(sources: &[Source], route: &Route, routes: &mut Routes, path: fn(&ChangedFile) -> &str) -> Option<usize> {
    let mut mounts = |source: &Source| {
        source.depth == Depth::Code
            && routes.under(&[path(source.file).into()]).iter().any(|other| other.path == route.path)
    };
    sources.iter().position(|source| path(source.file) == route.path).or_else(|| sources.iter().position(&mut mounts))
}

/// The same declaration, with another path or method.
fn became(was: &Route, is: &Route, file: &ChangedFile) -> bool {
    let in_one_hunk =
        file.hunks.iter().any(|hunk| hunk.old_range().contains(&was.line) && hunk.new_range().contains(&is.line));
    let line_kept = was.path != file.base_path() || !file.removes_line(was.line) && !file.adds_line(is.line);
    let same_ending = was.endpoint.segments.last() == is.endpoint.segments.last() || was.line == is.line;
    let same_file = was.path == is.path || was.path == file.base_path() && is.path == file.path;
    let new_path = was.endpoint.method == is.endpoint.method && (in_one_hunk || line_kept && same_ending);
    let new_method = was.endpoint.segments == is.endpoint.segments && in_one_hunk;
    same_file && was.handlers == is.handlers && (new_path || new_method)
}

fn symbol(route: &Route, source: &Source, change: SymbolChange) -> ChangedSymbol {
    let declared_here = route.path == source.file.path || route.path == source.file.base_path();
    let first_change = source.file.hunks.last().map_or(1, |hunk| hunk.new_start.max(1));
    let (line, end_line) = if declared_here { (route.line, route.end_line) } else { (first_change, first_change) };
    ChangedSymbol { end_line, ..ChangedSymbol::new(&route.endpoint.to_string(), ROUTE, change, line) }
}

fn push(source: &mut Source, symbol: ChangedSymbol) {
    if source.symbols.iter().all(|known| known.name != symbol.name) {
        // Moving a file can change its routes with no line changed.
        source.depth = if symbol.change == SymbolChange::Body { source.depth } else { Depth::Code };
        source.symbols.push(symbol);
    }
}
