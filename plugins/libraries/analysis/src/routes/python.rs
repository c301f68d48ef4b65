//! FastAPI, Flask and Django.

use tidegate_sdk::repo::Tree;
use tidegate_sdk::syntax::{ArgumentKind, Call, FileOutline, Symbol};

use super::file::{Declared, Dialect, Link, Meaning, Mount, RouteFile, Router, imports_any, keyed_methods, keyed_text};
use super::{ANY, verb};
use crate::roles::among;

pub static DIALECT: Dialect =
    Dialect { mounting_words: "include_router register_blueprint mount include", meaning, takes_router, conventions };

fn meaning(call: &Call, _: &FileOutline) -> Option<Meaning> {
    let path = || {
        call.text_at(0)
            .map(String::from)
            .or_else(|| keyed_text(call, &["path", "rule"]))
            .filter(|it| it.is_empty() || it.starts_with('/'))
    };
    let prefix = keyed_text(call, &["prefix", "url_prefix"]);
    match call.name.as_str() {
        "Flask" | "Quart" | "FastAPI" | "Blueprint" | "APIRouter" => Some(Meaning::Root(prefix.unwrap_or_default())),
        // Flask's prefix at registration takes the place of the blueprint's own.
        "register_blueprint" => {
            Some(Meaning::Mount { replaces_prefix: prefix.is_some(), prefix: prefix.unwrap_or_default() })
        }
        "include_router" => Some(Meaning::Mount { prefix: prefix.unwrap_or_default(), replaces_prefix: false }),
        "mount" => Some(Meaning::Mount { prefix: path()?, replaces_prefix: false }),
        "route" | "api_route" | "add_url_rule" | "add_api_route" => {
            let (path, mut methods) = (path()?, keyed_methods(call, &["methods"]));
            methods.extend(methods.is_empty().then(|| "GET".into()));
            Some(Meaning::Endpoints(methods.into_iter().map(|method| (method, path.clone())).collect()))
        }
        name => Some(Meaning::Endpoints(vec![(verb(name).filter(|_| call.decorates.is_some())?.into(), path()?)])),
    }
}

fn takes_router(call: &Call, _: &Symbol) -> bool {
    among("app router api bp blueprint", &call.receiver)
}

/// Django's `urlpatterns`, which take any method.
fn conventions(file: &mut RouteFile, _: &str, outline: &FileOutline, _: Tree) {
    if !imports_any(outline, "django") {
        return;
    }
    let module = Link::Own(Router::Of("urlpatterns".into()));
    file.exposed.extend(["*", "urlpatterns"].map(|name| (name.to_string(), module.clone())));
    for (at, call) in outline
        .calls
        .iter()
        .enumerate()
        .filter(|(_, call)| among("path re_path url", &call.name) && call.receiver.is_empty())
    {
        let Some(pattern) = call.text_at(0) else { continue };
        // A list written inside `include` belongs to the pattern around that.
        let around = call.inside.and_then(|include| outline.calls[include as usize].inside);
        let router = around.map_or(module.clone(), |outer| Link::Own(Router::Made(outer as usize)));
        let view = call.arguments.iter().find(|argument| argument.position == 1);
        let Some(include) =
            view.and_then(|it| it.call).map(|it| &outline.calls[it as usize]).filter(|it| it.name == "include")
        else {
            let is_another_app = view.is_some_and(|it| it.value.ends_with(".urls"));
            file.endpoints.extend((!is_another_app).then(|| Declared::by(call, outline, router, ANY, pattern)));
            continue;
        };
        let child = match include.arguments.first().map(|first| (first.kind, first.value.clone())) {
            Some((ArgumentKind::Text, specifier)) => Link::Module(specifier),
            Some((ArgumentKind::Name, name)) => Link::Named(name),
            _ => Link::Own(Router::Made(at)),
        };
        file.mounts.push(Mount { parent: router, child, prefix: pattern.into(), replaces_prefix: false });
    }
}
