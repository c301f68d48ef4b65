//! NestJS, which declares routes by decorators on a controller class.

use tidegate_language::routes::calls::{imports_any, keyed_text};
use tidegate_language::routes::{ANY, Declared, Link, RouteFile, Router, SourceFile, verb};
use tidegate_language::{Language, Role};
use tidegate_sdk::repo::{self, Matching};
use tidegate_sdk::syntax::{self, Call, Part};
use tidegate_text::paths;

use super::JavaScript;

const PREFIX_SETTER: &str = "setGlobalPrefix";

pub fn add_controllers(source: &SourceFile, routes: &mut RouteFile) {
    let outline = source.outline;
    if !imports_any(outline, &["nestjs"]) {
        return;
    }
    for controller in outline.calls.iter().filter(|call| call.name == "Controller") {
        let class = outline.symbols.iter().find(|symbol| Some(&symbol.name) == controller.decorates.as_ref());
        let Some(class) = class else { continue };
        let router = Router::Of(class.name.clone());
        let prefix = format!("{}/{}", global_prefix(source).unwrap_or_default(), path_of(controller));
        routes.prefixes.push((router.clone(), prefix));
        for call in outline.calls.iter().filter(|call| call.decorates.is_some() && class.holds(call.line)) {
            let method = if call.name == "All" { Some(ANY) } else { verb(&call.name) };
            if let Some(method) = method {
                routes.endpoints.push(Declared::by(call, outline, Link::Own(router.clone()), method, path_of(call)));
            }
        }
    }
}

fn path_of(decorator: &Call) -> &str {
    decorator.text_at(0).or_else(|| keyed_text(decorator, &["path"])).unwrap_or_default()
}

/// The prefix that the nearest application around the file sets for all of its routes.
fn global_prefix(source: &SourceFile) -> Option<String> {
    let mut setters = repo::search(source.tree, &[PREFIX_SETTER.into()], Matching::Exact, &JavaScript.files().globs());
    setters.retain(|setter| {
        (source.role_of)(&setter.path) == Role::Source && paths::is_under(source.path, paths::folder(&setter.path))
    });
    let nearest = setters.iter().max_by_key(|setter| paths::folder(&setter.path).len())?;
    let outline = syntax::outline_of(source.tree, &nearest.path, &[Part::Calls])?;
    let call = outline.calls.iter().find(|call| call.name == PREFIX_SETTER)?;
    call.text_at(0).map(String::from)
}
