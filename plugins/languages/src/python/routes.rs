//! FastAPI, Flask and Django.

use std::ops::RangeInclusive;

use tidegate_language::routes::calls::{argument_at, imports_any, keyed_methods, keyed_text};
use tidegate_language::routes::{ANY, Declared, Link, Meaning, RouteFile, Router, Routing, SourceFile, verb};
use tidegate_sdk::repo;
use tidegate_sdk::syntax::{ArgumentKind, Call, FileOutline, Symbol};
use tidegate_text::words;

use super::Python;

impl Routing for Python {
    fn mounting_words(&self) -> &'static [&'static str] {
        &["include_router", "register_blueprint", "mount", "include"]
    }

    fn meaning(&self, call: &Call, _: &FileOutline) -> Option<Meaning> {
        let prefix = keyed_text(call, &["prefix", "url_prefix"]);
        match call.name.as_str() {
            "Flask" | "Quart" | "FastAPI" | "Blueprint" | "APIRouter" => {
                Some(Meaning::new_router(prefix.unwrap_or_default()))
            }
            // Flask's prefix at registration takes the place of the blueprint's own.
            "register_blueprint" => {
                Some(Meaning::Mount { prefix: prefix.unwrap_or_default().into(), replaces_prefix: prefix.is_some() })
            }
            "include_router" => Some(Meaning::mount(prefix.unwrap_or_default())),
            "mount" => Some(Meaning::mount(path_of(call)?)),
            "route" | "api_route" | "add_url_rule" | "add_api_route" => {
                let mut methods = keyed_methods(call, &["methods"]);
                if methods.is_empty() {
                    methods.push("GET".into());
                }
                Some(Meaning::Endpoints { methods, paths: vec![path_of(call)?.into()] })
            }
            name if call.decorates.is_some() => Some(Meaning::endpoint(verb(name)?, path_of(call)?)),
            _ => None,
        }
    }

    fn takes_router(&self, call: &Call, _: &Symbol) -> bool {
        matches!(call.receiver.as_str(), "app" | "router" | "api" | "bp" | "blueprint")
    }

    fn add_other_routes(&self, source: &SourceFile, routes: &mut RouteFile) {
        if imports_any(source.outline, &["django"]) {
            add_url_patterns(source, routes);
        }
    }
}

fn path_of(call: &Call) -> Option<&str> {
    let path = call.text_at(0).or_else(|| keyed_text(call, &["path", "rule"]));
    path.filter(|path| path.is_empty() || path.starts_with('/'))
}

/// Django's `urlpatterns`, which take any method.
fn add_url_patterns(source: &SourceFile, routes: &mut RouteFile) {
    let outline = source.outline;
    let module = Link::Own(Router::Of("urlpatterns".into()));
    routes.expose("*", module.clone());
    routes.expose("urlpatterns", module.clone());
    let lists = lists_to_include(source);
    for list in &lists {
        routes.expose(&list.name, list.router());
    }
    for (index, call) in outline.calls.iter().enumerate().filter(|(_, call)| is_a_pattern(call)) {
        let Some(pattern) = call.text_at(0) else { continue };
        // A list written inside `include` belongs to the pattern around that.
        let router = match call.inside.and_then(|include| outline.calls[include as usize].inside) {
            Some(outer_pattern) => Link::Own(Router::Made(outer_pattern as usize)),
            None => lists.iter().find(|list| list.lines.contains(&call.line)).map_or(module.clone(), List::router),
        };
        let view = argument_at(call, 1);
        if let Some(view_call) = view.and_then(|view| view.call)
            && let include = &outline.calls[view_call as usize]
            && include.name == "include"
        {
            routes.mount(router, included(include, index, &lists), pattern);
            continue;
        }
        let is_another_app = view.is_some_and(|view| view.value.ends_with(".urls"));
        if !is_another_app {
            routes.endpoints.push(Declared::by(call, outline, router, ANY, pattern));
        }
    }
}

fn is_a_pattern(call: &Call) -> bool {
    matches!(call.name.as_str(), "path" | "re_path" | "url") && call.receiver.is_empty()
}

/// A top-level statement that puts patterns in a variable other than `urlpatterns`.
struct List {
    name: String,
    lines: RangeInclusive<u32>,
}

impl List {
    fn router(&self) -> Link {
        Link::Own(Router::Of(self.name.clone()))
    }
}

/// Those that this file gives to `include`, or leaves for another to. It may join any other to `urlpatterns`.
fn lists_to_include(source: &SourceFile) -> Vec<List> {
    let calls = &source.outline.calls;
    if !calls.iter().any(is_a_pattern) {
        return Vec::new();
    }
    let text = repo::text(source.tree, source.path).unwrap_or_default();
    let lines: Vec<&str> = text.lines().collect();
    let mut lists = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let Some((name, value)) = line.split_once('=') else { continue };
        let name = name.split([':', ' ', '+']).next().unwrap_or_default();
        if name.is_empty() || name == "urlpatterns" || !value.trim_start().starts_with('[') {
            continue;
        }
        let includes_it =
            |call: &Call| call.name == "include" && argument_at(call, 0).is_some_and(|it| it.value == name);
        if calls.iter().any(includes_it) || words::words(&text).filter(|word| *word == name).count() == 1 {
            let further = lines[index + 1..].iter().take_while(|line| !line.starts_with(words::is_word_char)).count();
            lists.push(List { name: name.into(), lines: index as u32 + 1..=(index + 1 + further) as u32 });
        }
    }
    lists
}

/// What `include(…)` mounts: a module, a variable, or the list written in it.
fn included(include: &Call, pattern_index: usize, lists: &[List]) -> Link {
    match include.arguments.first() {
        Some(first) if first.kind == ArgumentKind::Text => Link::Module(first.value.clone()),
        Some(first) if first.kind == ArgumentKind::Name => match lists.iter().find(|list| list.name == first.value) {
            Some(list) => list.router(),
            None => Link::Named(first.value.clone()),
        },
        _ => Link::Own(Router::Made(pattern_index)),
    }
}
