//! Functions, classes, tests and variables.

use tree_sitter::Node;

use crate::model::outline::Parameter;
use crate::syntax::nodes::Syntax;
use crate::syntax::notes::{Declaration, Test};
use crate::syntax::walk::Walk;

/// A function or a class.
pub fn definition<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let Some(name) = node.field("name") else { return };
    let Some(body) = node.field("body") else { return };
    let name = walk.text(name);
    let outer = match walk.parent(0) {
        Some(parent) if parent.kind() == "decorated_definition" => parent,
        _ => node,
    };
    let mut decorators = outer.parts();
    decorators.retain(|part| part.kind() == "decorator");
    let kind_around = walk.declaration_around(node).map(|around| around.kind);
    let kind = match (node.kind(), kind_around) {
        ("class_definition", _) => "class",
        (_, Some("class")) => "method",
        _ => "function",
    };

    // Any class may hold tests.
    let is_suite = kind == "class";
    let is_test =
        name.starts_with("test") && kind_around != Some("function") && !has_decorator(walk, &decorators, "fixture");
    if is_suite || is_test {
        let skipped = has_decorator(walk, &decorators, "skip") || has_decorator(walk, &decorators, "xfail");
        walk.tests.push(Test { is_suite, skipped, ..Test::new(name, outer) });
    }

    let mut interface = node.field("parameters").map(Syntax::parts).unwrap_or_default();
    let mut parameters: Vec<Parameter> = interface.iter().filter_map(|part| parameter(walk, *part)).collect();
    let takes_self = kind == "method" && !has_decorator(walk, &decorators, "staticmethod");
    if takes_self && !parameters.is_empty() {
        parameters.remove(0);
    }
    interface.extend(node.field("return_type"));
    walk.declare(Declaration {
        public: is_public(name) && matches!(kind_around, None | Some("class")),
        interface,
        doc: docstring(walk, body),
        outer,
        attributes: decorators,
        body: Some(body),
        parameters,
        ..Declaration::new(name, kind, node)
    });
}

/// Only the end of the name counts, since a decorator may be written with or without its module.
fn has_decorator(walk: &Walk, decorators: &[Node], name_ending: &str) -> bool {
    let mut names = decorators.iter().filter_map(|decorator| walk.text(*decorator).split('(').next());
    names.any(|name| name.ends_with(name_ending))
}

/// None for the bare `*` and `/` that divide a list of parameters.
fn parameter(walk: &Walk, node: Node) -> Option<Parameter> {
    let written = walk.text(node).split([':', '=']).next()?.trim();
    let name = written.trim_start_matches(['*', '/']);
    if name.is_empty() {
        return None;
    }
    let variadic = written.starts_with('*');
    Some(Parameter { name: name.into(), optional: variadic || node.field("value").is_some(), variadic })
}

fn docstring(walk: &Walk, body: Node) -> Option<String> {
    let first = *body.parts().first()?;
    if !is_docstring(first) {
        return None;
    }
    Some(walk.string_value(first.named_child(0)?).trim().into())
}

pub fn is_docstring(statement: Node) -> bool {
    statement.named_child_count() == 1 && statement.named_child(0).is_some_and(|only| only.kind() == "string")
}

/// An assignment to a name, directly in a module or a class.
pub fn variable<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let Some(target) = node.field("left") else { return };
    if target.kind() != "identifier" {
        return;
    }
    let kind = match (walk.parent_kind(1), walk.parent_kind(2)) {
        ("module", _) => "constant",
        ("block", "class_definition") => "field",
        _ => return,
    };
    let Some(statement) = walk.parent(0) else { return };
    let name = walk.text(target);
    walk.declare(Declaration {
        public: is_public(name),
        outer: statement,
        interface: Vec::from_iter(node.field("type")),
        ..Declaration::new(name, kind, node)
    });
}

fn is_public(name: &str) -> bool {
    !name.starts_with('_') || matches!(name, "__init__" | "__call__")
}
