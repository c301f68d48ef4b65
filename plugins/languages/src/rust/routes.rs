//! axum and actix-web.

use tidegate_language::routes::calls::{chain, imports_any, last_name};
use tidegate_language::routes::{ANY, Declared, Link, Meaning, RouteFile, Router, Routing, SourceFile, verb};
use tidegate_sdk::syntax::{Call, FileOutline, Symbol};

use super::Rust;

const FRAMEWORKS: &[&str] = &["axum", "actix_web"];

impl Routing for Rust {
    fn mounting_words(&self) -> &'static [&'static str] {
        &["nest", "merge", "service", "configure"]
    }

    fn meaning(&self, call: &Call, outline: &FileOutline) -> Option<Meaning> {
        if !imports_any(outline, FRAMEWORKS) || call.decorates.is_some() {
            return None;
        }
        let path = call.text_at(0);
        match call.name.as_str() {
            "new" if matches!(last_name(&call.receiver), "Router" | "App") => Some(Meaning::new_router("")),
            "scope" | "resource" => Some(Meaning::new_router(path?)),
            "nest" => Some(Meaning::mount(path?)),
            "merge" | "service" | "configure" => Some(Meaning::mount("")),
            "route" => {
                let methods = chained_methods(outline, call.arguments.last()?.call);
                Some(Meaning::Endpoints { methods, paths: vec![path.unwrap_or_default().into()] })
            }
            _ => None,
        }
    }

    fn takes_router(&self, _: &Call, function: &Symbol) -> bool {
        ["Router", "ServiceConfig"].iter().any(|kind| function.signature.contains(kind))
    }

    /// A handler marked `#[get("/path")]` is mounted by its name.
    fn add_other_routes(&self, source: &SourceFile, routes: &mut RouteFile) {
        if !imports_any(source.outline, FRAMEWORKS) {
            return;
        }
        for call in &source.outline.calls {
            if let Some(handler) = &call.decorates
                && let Some(method) = verb(&call.name)
                && let Some(path) = call.text_at(0)
            {
                let router = Link::Own(Router::Of(handler.clone()));
                routes.expose(handler, router.clone());
                routes.endpoints.push(Declared::by(call, source.outline, router, method, path));
            }
        }
    }
}

/// The methods in a chain such as `get(a).post(b)` or `web::get().to(a)`, in the order written.
fn chained_methods(outline: &FileOutline, last: Option<u32>) -> Vec<String> {
    let mut methods = Vec::new();
    for call in chain(outline, last) {
        if call.name == "any" {
            methods.push(ANY.into());
        } else if let Some(method) = verb(&call.name) {
            methods.push(method.into());
        }
    }
    methods.reverse();
    methods
}
