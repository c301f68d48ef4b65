//! Express, Fastify, Hono and Koa, which declare routes by calls on a router.

use tidegate_language::routes::calls::{chain, has_function, imports_any, keyed_methods, keyed_text, plain_texts};
use tidegate_language::routes::{ANY, Meaning, RouteFile, Routing, SourceFile, verb};
use tidegate_sdk::syntax::{Call, FileOutline, Symbol};

use super::{JavaScript, nestjs, nextjs};

const FRAMEWORKS: &[&str] = &["express", "fastify", "hono", "koa", "koa-router", "express-promise-router"];
const ROUTER_MAKERS: &[&str] = &["Router", "express", "fastify", "Fastify", "Hono", "OpenAPIHono"];
const ROUTER_NAMES: &[&str] = &["app", "router", "fastify", "server", "instance"];
const ROUTER_TYPES: &[&str] = &["Router", "Express", "FastifyInstance", "Hono"];

impl Routing for JavaScript {
    fn mounting_words(&self) -> &'static [&'static str] {
        &["use", "register", "route"]
    }

    fn meaning(&self, call: &Call, outline: &FileOutline) -> Option<Meaning> {
        let prefix = keyed_text(call, &["prefix"]).unwrap_or_default();
        if makes_router(call, outline) {
            return Some(Meaning::new_router(prefix));
        }
        let path = path_of(call);
        match call.name.as_str() {
            "basePath" => Some(Meaning::Subrouter { prefix: path?.into() }),
            "route" if call.arity() == Some(1) => match path {
                Some(path) => Some(Meaning::Subrouter { prefix: path.into() }),
                None => {
                    let path = keyed_text(call, &["url", "path"])?;
                    Some(Meaning::Endpoints { methods: keyed_methods(call, &["method"]), paths: vec![path.into()] })
                }
            },
            "register" if has_function(call) => Some(Meaning::Scope { prefix: prefix.into() }),
            "register" => Some(Meaning::mount(prefix)),
            "use" | "route" => Some(Meaning::mount(path.unwrap_or_default())),
            "on" => listed_methods(call),
            "all" => one_method(ANY, call, outline),
            name if name.starts_with(char::is_lowercase) => one_method(verb(name)?, call, outline),
            _ => None,
        }
    }

    fn takes_router(&self, call: &Call, function: &Symbol) -> bool {
        ROUTER_NAMES.contains(&call.receiver.as_str())
            || ROUTER_TYPES.iter().any(|name| function.signature.contains(name))
    }

    fn add_other_routes(&self, source: &SourceFile, routes: &mut RouteFile) {
        nestjs::add_controllers(source, routes);
        nextjs::add_handlers(source, routes);
    }

    fn loads_module(&self, call: &Call) -> bool {
        matches!(call.name.as_str(), "require" | "import")
    }

    fn is_default_export(&self, variable: &str) -> bool {
        variable == "module.exports"
    }
}

fn path_of(call: &Call) -> Option<&str> {
    call.text_at(0).filter(|path| path.starts_with(['/', '*']) || path.is_empty())
}

/// Hono's `app.on(["PUT", "POST"], "/path", handler)`.
fn listed_methods(call: &Call) -> Option<Meaning> {
    let path = call.text_at(1).filter(|path| path.starts_with('/'))?;
    let listed = call.arguments.iter().filter(|argument| argument.position == 0);
    let methods = listed.filter_map(|argument| verb(&argument.value)).map(String::from).collect();
    Some(Meaning::Endpoints { methods, paths: vec![path.into()] })
}

/// `app.get("/path", handler)`, where the path may be a list.
fn one_method(method: &str, call: &Call, outline: &FileOutline) -> Option<Meaning> {
    let has_handler = call.arity().is_none_or(|arity| arity > 1);
    if path_of(call).is_some() && has_handler {
        let paths = plain_texts(call).filter(|text| text.position == 0).map(|text| text.value.clone()).collect();
        return Some(Meaning::Endpoints { methods: vec![method.into()], paths });
    }
    // `router.route("/x").get(handler)` has its path already.
    if call.text_at(0).is_none() && follows_route(call, outline) {
        return Some(Meaning::endpoint(method, ""));
    }
    None
}

fn follows_route(call: &Call, outline: &FileOutline) -> bool {
    let start = chain(outline, call.on).find(|earlier| verb(&earlier.name).is_none() && earlier.name != "all");
    start.is_some_and(|start| start.name == "route")
}

fn makes_router(call: &Call, outline: &FileOutline) -> bool {
    // `require("express")()`.
    if call.name.is_empty()
        && let Some(earlier) = chain(outline, call.on).next()
        && earlier.name == "require"
        && earlier.text_at(0).is_some_and(|package| FRAMEWORKS.contains(&package))
    {
        return true;
    }
    if ROUTER_MAKERS.contains(&call.name.as_str()) && imports_any(outline, FRAMEWORKS) {
        return true;
    }
    call.receiver.is_empty() && is_framework(&call.name, outline)
}

/// Whether the file imports a whole framework under this name.
fn is_framework(name: &str, outline: &FileOutline) -> bool {
    let imports = outline.imports.iter().filter(|import| FRAMEWORKS.contains(&import.specifier.as_str()));
    let mut bindings = imports.flat_map(|import| &import.bindings);
    bindings.any(|binding| matches!(binding.name.as_str(), "default" | "*") && binding.alias == name)
}
