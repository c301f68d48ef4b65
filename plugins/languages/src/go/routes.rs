//! net/http, Gin, Echo and chi.

use tidegate_language::routes::calls::{argument_at, has_function, imports_any};
use tidegate_language::routes::{ANY, Declared, Link, Meaning, RouteFile, Router, Routing, SourceFile, verb};
use tidegate_sdk::syntax::{ArgumentKind, Call, FileOutline, Symbol};

use super::Go;

impl Routing for Go {
    fn mounting_words(&self) -> &'static [&'static str] {
        &["Mount", "Handle", "Route", "Group", "gin", "chi", "NewServeMux"]
    }

    fn meaning(&self, call: &Call, outline: &FileOutline) -> Option<Meaning> {
        if !imports_any(outline, &["http", "gin", "chi", "echo"]) {
            return None;
        }
        let path = path_at(call, 0);
        match call.name.as_str() {
            "NewServeMux" | "NewRouter" | "NewMux" => Some(Meaning::new_router("")),
            "New" | "Default" if matches!(call.receiver.as_str(), "gin" | "echo") => Some(Meaning::new_router("")),
            "Route" | "Group" if has_function(call) => Some(Meaning::Scope { prefix: path.unwrap_or_default().into() }),
            "Group" => Some(Meaning::Subrouter { prefix: path?.into() }),
            "Mount" => Some(Meaning::mount(path?)),
            "StripPrefix" => Some(Meaning::Wrap { prefix: path?.into() }),
            "Handle" | "HandleFunc" | "Method" | "MethodFunc" => match verb(&call.arguments.first()?.value) {
                Some(method) => endpoint(call, method, path_at(call, 1)?),
                None => mux_pattern(call, outline),
            },
            "Any" => endpoint(call, ANY, path?),
            _ => other_call(call),
        }
    }

    fn takes_router(&self, _: &Call, function: &Symbol) -> bool {
        ["ServeMux", "gin.", "chi.", "echo."].iter().any(|kind| function.signature.contains(kind))
    }

    /// `http.HandleFunc` declares on the default mux, which no call makes.
    fn add_other_routes(&self, source: &SourceFile, routes: &mut RouteFile) {
        for call in &source.outline.calls {
            if call.receiver == "http"
                && matches!(call.name.as_str(), "Handle" | "HandleFunc")
                && let Some(Meaning::Endpoints { methods, paths }) = mux_pattern(call, source.outline)
            {
                let default_mux = Link::Own(Router::Of("http".into()));
                routes.endpoints.push(Declared::by(call, source.outline, default_mux, &methods[0], &paths[0]));
            }
        }
    }
}

fn path_at(call: &Call, position: u32) -> Option<&str> {
    call.text_at(position).filter(|path| path.is_empty() || path.starts_with('/'))
}

fn endpoint(call: &Call, method: &str, path: &str) -> Option<Meaning> {
    // With no handler, it is a client's request.
    if call.arity() == Some(1) {
        return None;
    }
    Some(Meaning::endpoint(method, path))
}

/// `router.Get(…)` and the like, or else a call that may pass a router to a function that declares routes on it.
fn other_call(call: &Call) -> Option<Meaning> {
    if call.name.starts_with(char::is_uppercase)
        && call.receiver != "http"
        && let Some(method) = verb(&call.name)
    {
        return endpoint(call, method, path_at(call, 0)?);
    }
    if call.arguments.iter().any(|argument| matches!(argument.kind, ArgumentKind::Name | ArgumentKind::Call)) {
        return Some(Meaning::PassesRouters);
    }
    None
}

/// A call with a `ServeMux` pattern: `[METHOD ][host]/path`.
fn mux_pattern(call: &Call, outline: &FileOutline) -> Option<Meaning> {
    let pattern = call.text_at(0)?;
    let (method, rest) = pattern.split_once(' ').unwrap_or((ANY, pattern));
    let path = &rest[rest.find('/')?..];
    let handler = argument_at(call, 1)?;
    let strips_prefix = handler.call.is_some_and(|index| outline.calls[index as usize].name == "StripPrefix");
    // A mux under another sees the whole path, unless a prefix is stripped.
    if path.ends_with('/') && (strips_prefix || is_mux(&handler.value, outline)) {
        return Some(Meaning::mount(""));
    }
    Some(Meaning::endpoint(method, path))
}

fn is_mux(variable: &str, outline: &FileOutline) -> bool {
    let mut assignments = outline.calls.iter().filter(|call| call.assigned_to.as_deref() == Some(variable));
    assignments.any(|call| matches!(call.name.as_str(), "NewServeMux" | "NewRouter"))
}
