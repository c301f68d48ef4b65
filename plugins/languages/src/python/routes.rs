//! FastAPI, Flask and Django.

use tidegate_language::routes::calls::{argument_at, imports_any, keyed_methods, keyed_text};
use tidegate_language::routes::{ANY, Declared, Link, Meaning, RouteFile, Router, Routing, SourceFile, verb};
use tidegate_sdk::syntax::{ArgumentKind, Call, FileOutline, Symbol};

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
            add_url_patterns(source.outline, routes);
        }
    }
}

fn path_of(call: &Call) -> Option<&str> {
    let path = call.text_at(0).or_else(|| keyed_text(call, &["path", "rule"]));
    path.filter(|path| path.is_empty() || path.starts_with('/'))
}

/// Django's `urlpatterns`, which take any method.
fn add_url_patterns(outline: &FileOutline, routes: &mut RouteFile) {
    let module = Link::Own(Router::Of("urlpatterns".into()));
    routes.expose("*", module.clone());
    routes.expose("urlpatterns", module.clone());
    for (index, call) in outline.calls.iter().enumerate() {
        if !matches!(call.name.as_str(), "path" | "re_path" | "url") || !call.receiver.is_empty() {
            continue;
        }
        let Some(pattern) = call.text_at(0) else { continue };
        // A list written inside `include` belongs to the pattern around that.
        let router = match call.inside.and_then(|include| outline.calls[include as usize].inside) {
            Some(outer_pattern) => Link::Own(Router::Made(outer_pattern as usize)),
            None => module.clone(),
        };
        let view = argument_at(call, 1);
        if let Some(view_call) = view.and_then(|view| view.call)
            && let include = &outline.calls[view_call as usize]
            && include.name == "include"
        {
            routes.mount(router, included(include, index), pattern);
            continue;
        }
        let is_another_app = view.is_some_and(|view| view.value.ends_with(".urls"));
        if !is_another_app {
            routes.endpoints.push(Declared::by(call, outline, router, ANY, pattern));
        }
    }
}

/// What `include(…)` mounts: a module, a variable, or the list written in it.
fn included(include: &Call, pattern_index: usize) -> Link {
    match include.arguments.first() {
        Some(first) if first.kind == ArgumentKind::Text => Link::Module(first.value.clone()),
        Some(first) if first.kind == ArgumentKind::Name => Link::Named(first.value.clone()),
        _ => Link::Own(Router::Made(pattern_index)),
    }
}
