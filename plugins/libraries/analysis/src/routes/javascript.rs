//! Express, Fastify, Hono, NestJS and Next.js.

use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_sdk::syntax::{self, ArgumentKind, Call, FileOutline, Part, Symbol};

use super::file::{
    Declared, Dialect, Link, Meaning, RouteFile, Router, has_function, imports_any, keyed_methods, keyed_text,
};
use super::{ANY, VERBS, verb};
use crate::roles::{self, Role, among};
use tidegate_text::paths;

pub static DIALECT: Dialect = Dialect { mounting_words: "use register route", meaning, takes_router, conventions };

const FRAMEWORKS: &str = "express fastify hono koa koa-router express-promise-router";
const ROUTER_NAMES: &str = "app router fastify server instance";

fn meaning(call: &Call, outline: &FileOutline) -> Option<Meaning> {
    let path = call.text_at(0).filter(|path| path.starts_with(['/', '*']) || path.is_empty());
    let arity = call.arity().unwrap_or(2);
    let prefix = || keyed_text(call, &["prefix"]).unwrap_or_default();
    match call.name.as_str() {
        _ if makes_router(call, outline) => Some(Meaning::Root(prefix())),
        "basePath" => Some(Meaning::Branch(path?.into())),
        "route" if arity == 1 && path.is_some() => Some(Meaning::Branch(path?.into())),
        "route" if arity == 1 => {
            let path = keyed_text(call, &["url", "path"])?;
            Some(Meaning::Endpoints(
                keyed_methods(call, &["method"]).into_iter().map(|method| (method, path.clone())).collect(),
            ))
        }
        "register" if has_function(call) => Some(Meaning::Scope(prefix())),
        "register" => Some(Meaning::Mount { prefix: prefix(), replaces_prefix: false }),
        "use" | "route" => Some(Meaning::Mount { prefix: path.unwrap_or_default().into(), replaces_prefix: false }),
        "on" => {
            let path = call.text_at(1).filter(|path| path.starts_with('/'))?;
            let methods = call.arguments.iter().filter(|it| it.position == 0).filter_map(|it| verb(&it.value));
            Some(Meaning::Endpoints(methods.map(|method| (method.into(), path.into())).collect()))
        }
        name if name.starts_with(char::is_lowercase) => {
            let method = if name == "all" { ANY } else { verb(name)? };
            let texts = call
                .arguments
                .iter()
                .filter(|it| it.position == 0 && it.kind == ArgumentKind::Text && it.key.is_none());
            let paths: Vec<String> = match path {
                Some(_) if arity > 1 => texts.map(|text| text.value.clone()).collect(),
                // `router.route("/x").get(handler)` has its path already.
                None if call.on.is_some() && call.text_at(0).is_none() && follows_route(call, outline) => {
                    vec![String::new()]
                }
                _ => return None,
            };
            Some(Meaning::Endpoints(paths.into_iter().map(|path| (method.into(), path)).collect()))
        }
        _ => None,
    }
}

fn makes_router(call: &Call, outline: &FileOutline) -> bool {
    let required = call.on.map(|on| &outline.calls[on as usize]).filter(|on| on.name == "require");
    let from_require = required.and_then(|on| on.text_at(0)).is_some_and(|package| among(FRAMEWORKS, package));
    let imported =
        outline.imports.iter().filter(|import| among(FRAMEWORKS, &import.specifier)).flat_map(|it| &it.bindings);
    let by_default =
        imported.into_iter().any(|binding| among("default *", &binding.name) && binding.alias == call.name);
    let by_name =
        among("Router express fastify Fastify Hono OpenAPIHono", &call.name) && imports_any(outline, FRAMEWORKS);
    by_default && call.receiver.is_empty() || by_name || from_require && call.name.is_empty()
}

fn follows_route(call: &Call, outline: &FileOutline) -> bool {
    let mut chain =
        std::iter::successors(call.on, |on| outline.calls[*on as usize].on).map(|on| &outline.calls[on as usize]);
    chain
        .find(|earlier| verb(&earlier.name).is_none() && earlier.name != "all")
        .is_some_and(|first| first.name == "route")
}

fn takes_router(call: &Call, function: &Symbol) -> bool {
    among(ROUTER_NAMES, &call.receiver)
        || ["Router", "Express", "FastifyInstance", "Hono"].iter().any(|it| function.signature.contains(it))
}

fn conventions(file: &mut RouteFile, path: &str, outline: &FileOutline, tree: Tree) {
    if imports_any(outline, "nestjs") {
        nest_controllers(file, path, outline, tree);
    }
    next_handlers(file, path, outline, tree);
}

fn nest_controllers(file: &mut RouteFile, path: &str, outline: &FileOutline, tree: Tree) {
    let own_path =
        |call: &Call| call.text_at(0).map(String::from).or_else(|| keyed_text(call, &["path"])).unwrap_or_default();
    for controller in outline.calls.iter().filter(|call| call.name == "Controller") {
        let Some(class) = outline.symbols.iter().find(|it| Some(&it.name) == controller.decorates.as_ref()) else {
            continue;
        };
        let router = Router::Of(class.name.clone());
        file.prefixes.push((router.clone(), format!("{}/{}", nest_global_prefix(path, tree), own_path(controller))));
        for call in outline.calls.iter().filter(|call| call.decorates.is_some() && class.holds(call.line)) {
            if let Some(method) = if call.name == "All" { Some(ANY) } else { verb(&call.name) } {
                file.endpoints.push(Declared::by(call, outline, Link::Own(router.clone()), method, &own_path(call)));
            }
        }
    }
}

/// That of the nearest application.
fn nest_global_prefix(path: &str, tree: Tree) -> String {
    let setters = repo::search(tree, &["setGlobalPrefix".into()], Matching::Exact, &roles::family_globs(path));
    let in_app = setters
        .into_iter()
        .filter(|it| roles::role(&it.path) == Role::Source && paths::is_under(path, paths::folder(&it.path)));
    let outline = in_app
        .max_by_key(|it| paths::folder(&it.path).len())
        .and_then(|it| syntax::outline_of(tree, &it.path, &[Part::Calls]));
    let mut calls = outline.iter().flat_map(|outline| &outline.calls);
    calls.find(|call| call.name == "setGlobalPrefix").and_then(|call| call.text_at(0)).unwrap_or_default().into()
}

fn next_handlers(file: &mut RouteFile, path: &str, outline: &FileOutline, tree: Tree) -> Option<()> {
    let is_handler = paths::stem(path) == "route";
    let url = if is_handler {
        page_url(path, "app")?
    } else {
        page_url(path, "pages").filter(|url| url.starts_with("/api/") || url == "/api")?
    };
    let uses_next =
        |folder| repo::text(tree, &paths::join(folder, "package.json")).is_some_and(|it| it.contains("\"next\""));
    paths::ancestors(path).find(|folder| uses_next(folder))?;
    let listed = outline
        .imports
        .iter()
        .filter(|it| it.reexport)
        .flat_map(|it| it.bindings.iter().map(|binding| (&binding.alias, &binding.name, it.line)));
    let declared =
        outline.symbols.iter().filter(|it| it.exported && it.parent.is_none()).map(|it| (&it.name, &it.name, it.line));
    for (exported, name, line) in declared.chain(listed) {
        let method = if is_handler {
            VERBS.into_iter().find(|verb| verb == exported)
        } else {
            (exported == "default").then_some(ANY)
        };
        let Some(method) = method.filter(|method| file.endpoints.iter().all(|known| known.method != *method)) else {
            continue;
        };
        let (line, end_line) =
            outline.symbols.iter().find(|it| it.name == *name).map_or((line, line), |it| (it.line, it.end_line));
        let router = Link::Own(Router::Of(String::new()));
        file.endpoints.push(Declared {
            router,
            method: method.into(),
            path: url.clone(),
            line,
            end_line,
            handlers: vec![name.clone()],
        });
    }
    Some(())
}

/// The URL of a file under a file-based router's folder.
pub fn page_url(path: &str, root: &str) -> Option<String> {
    let mut folders = paths::folders(path).skip_while(|folder| *folder != root);
    folders.next()?;
    let own = paths::name(path).rsplit_once('.').map(|it| it.0).filter(|stem| !among("index page +page route", stem));
    let shown = folders.filter(|folder| !folder.starts_with(['(', '@'])).chain(own);
    Some(format!("/{}", shown.collect::<Vec<_>>().join("/")))
}
