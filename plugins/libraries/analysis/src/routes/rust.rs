//! axum and actix-web.

use tidegate_sdk::repo::Tree;
use tidegate_sdk::syntax::{Call, FileOutline, Symbol};

use super::file::{Declared, Dialect, Link, Meaning, RouteFile, Router, imports_any};
use super::{ANY, verb};
use crate::roles::among;

pub static DIALECT: Dialect =
    Dialect { mounting_words: "nest merge service configure", meaning, takes_router, conventions };

const FRAMEWORKS: &str = "axum actix_web";

fn meaning(call: &Call, outline: &FileOutline) -> Option<Meaning> {
    let path = call.text_at(0).map(String::from);
    match call.name.as_str() {
        _ if !imports_any(outline, FRAMEWORKS) || call.decorates.is_some() => None,
        "new" if among("Router App", call.receiver.rsplit('.').next()?) => Some(Meaning::Root(String::new())),
        "scope" | "resource" => Some(Meaning::Root(path?)),
        "nest" => Some(Meaning::Mount { prefix: path?, replaces_prefix: false }),
        "merge" | "service" | "configure" => Some(Meaning::Mount { prefix: String::new(), replaces_prefix: false }),
        "route" => {
            // `get(a).post(b)` and `web::get().to(a)` are both chains of calls.
            let chain = std::iter::successors(call.arguments.last()?.call, |at| outline.calls[*at as usize].on);
            let names = chain.map(|at| outline.calls[at as usize].name.as_str());
            let mut methods: Vec<&str> =
                names.filter_map(|name| if name == "any" { Some(ANY) } else { verb(name) }).collect();
            methods.reverse();
            Some(Meaning::Endpoints(
                methods.into_iter().map(|method| (method.into(), path.clone().unwrap_or_default())).collect(),
            ))
        }
        _ => None,
    }
}

fn takes_router(_: &Call, function: &Symbol) -> bool {
    ["Router", "ServiceConfig"].iter().any(|kind| function.signature.contains(kind))
}

/// A handler marked `#[get("/path")]` is mounted by its name.
fn conventions(file: &mut RouteFile, _: &str, outline: &FileOutline, _: Tree) {
    for call in outline.calls.iter().filter(|_| imports_any(outline, FRAMEWORKS)) {
        if let (Some(handler), Some(method), Some(path)) = (&call.decorates, verb(&call.name), call.text_at(0)) {
            let router = Link::Own(Router::Of(handler.clone()));
            file.exposed.push((handler.clone(), router.clone()));
            file.endpoints.push(Declared::by(call, outline, router, method, path));
        }
    }
}
