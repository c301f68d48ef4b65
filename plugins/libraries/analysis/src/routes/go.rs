//! net/http, Gin and chi.

use tidegate_sdk::repo::Tree;
use tidegate_sdk::syntax::{ArgumentKind, Call, FileOutline, Symbol};

use super::file::{Declared, Dialect, Link, Meaning, RouteFile, Router, has_function, imports_any};
use super::{ANY, verb};
use crate::roles::among;

pub static DIALECT: Dialect =
    Dialect { mounting_words: "Mount Handle Route Group gin chi NewServeMux", meaning, takes_router, conventions };

fn meaning(call: &Call, outline: &FileOutline) -> Option<Meaning> {
    let path =
        |position| call.text_at(position).filter(|path| path.is_empty() || path.starts_with('/')).map(String::from);
    let endpoint =
        |method: &str, path: String| (call.arity() != Some(1)).then(|| Meaning::Endpoints(vec![(method.into(), path)]));
    match call.name.as_str() {
        _ if !imports_any(outline, "http gin chi echo") => None,
        "NewServeMux" | "NewRouter" | "NewMux" => Some(Meaning::Root(String::new())),
        "New" | "Default" if among("gin echo", &call.receiver) => Some(Meaning::Root(String::new())),
        "Route" | "Group" if has_function(call) => Some(Meaning::Scope(path(0).unwrap_or_default())),
        "Group" => Some(Meaning::Branch(path(0)?)),
        "Mount" => Some(Meaning::Mount { prefix: path(0)?, replaces_prefix: false }),
        "StripPrefix" => Some(Meaning::Wrap { prefix: path(0)? }),
        "Handle" | "HandleFunc" | "Method" | "MethodFunc" => {
            match call.arguments.first().and_then(|first| verb(&first.value)) {
                Some(method) => endpoint(method, path(1)?),
                None => handled(call, outline),
            }
        }
        "Any" => endpoint(ANY, path(0)?),
        name if name.starts_with(char::is_uppercase) && verb(name).is_some() && call.receiver != "http" => {
            endpoint(verb(name)?, path(0)?)
        }
        // A router handed to a function, which declares routes on it.
        _ => call
            .arguments
            .iter()
            .any(|it| matches!(it.kind, ArgumentKind::Name | ArgumentKind::Call))
            .then_some(Meaning::Lend),
    }
}

/// A `ServeMux` pattern: `[METHOD ][host]/path`.
fn handled(call: &Call, outline: &FileOutline) -> Option<Meaning> {
    let pattern = call.text_at(0)?;
    let (method, rest) = pattern.split_once(' ').unwrap_or((ANY, pattern));
    let path = &rest[rest.find('/')?..];
    let handler = call.arguments.iter().find(|argument| argument.position == 1)?;
    let made_here = |name: &str| {
        outline
            .calls
            .iter()
            .any(|it| it.assigned_to.as_deref() == Some(name) && among("NewServeMux NewRouter", &it.name))
    };
    let strips = handler.call.is_some_and(|at| outline.calls[at as usize].name == "StripPrefix");
    // A mux under another sees the whole path, unless a prefix is stripped.
    Some(match path.ends_with('/') && (strips || made_here(&handler.value)) {
        true => Meaning::Mount { prefix: String::new(), replaces_prefix: false },
        false => Meaning::Endpoints(vec![(method.into(), path.into())]),
    })
}

fn takes_router(_: &Call, function: &Symbol) -> bool {
    ["ServeMux", "gin.", "chi.", "echo."].iter().any(|kind| function.signature.contains(kind))
}

/// `http.HandleFunc` declares on the default mux, which no call makes.
fn conventions(file: &mut RouteFile, _: &str, outline: &FileOutline, _: Tree) {
    for call in outline.calls.iter().filter(|call| call.receiver == "http" && among("Handle HandleFunc", &call.name)) {
        if let Some(Meaning::Endpoints(endpoints)) = handled(call, outline) {
            let default = || Link::Own(Router::Of("http".into()));
            file.endpoints
                .extend(endpoints.iter().map(|(method, path)| Declared::by(call, outline, default(), method, path)));
        }
    }
}
