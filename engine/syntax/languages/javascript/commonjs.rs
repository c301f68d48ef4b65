//! Imports that are calls, and exports that are assignments.

use tree_sitter::Node;

use super::declarations::{destructured_key, valued_member};
use super::modules::export_value;
use crate::model::outline::Binding;
use crate::syntax::grammar::Role;
use crate::syntax::nodes::Syntax;
use crate::syntax::notes::{Declaration, binding};
use crate::syntax::walk::Walk;

/// `module.exports = …`, `exports.name = …`, `Class.prototype.name = …` and `object.name = function …`, at the top level.
pub fn assignment<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let [_program, statement, ref between @ ..] = walk.ancestors[..] else { return };
    if statement.kind() != "expression_statement" || between.iter().any(|outer| outer.kind() != "assignment_expression")
    {
        return;
    }
    let Some(target) = node.field("left").and_then(|left| walk.dotted(left)) else { return };
    let Some(value) = node.field("right") else { return };
    let value = walk.unwrapped(value);
    // Of a chain of assignments, only the last counts.
    if value.kind() == "assignment_expression" {
        return;
    }
    let names: Vec<&str> = without_module(&target).split('.').collect();
    match names[..] {
        ["exports"] if value.kind() == "object" => {
            for part in value.parts() {
                let key = part.field("key").or_else(|| part.field("name")).unwrap_or(part);
                export_value(walk, part, part, &walk.label(key), part.field("value").unwrap_or(part));
            }
            walk.import_statements.push(statement);
        }
        ["exports"] => export_value(walk, statement, node, "default", value),
        ["exports", name] => export_value(walk, statement, node, name, value),
        [class, "prototype", name] => {
            let member = valued_member(walk, name, node, Some(value));
            let public = !name.starts_with('_');
            walk.declare(Declaration { parent: Some(class.into()), public, outer: statement, ..member });
        }
        [object, name] if walk.role(value) == Role::Function => {
            let member = valued_member(walk, name, node, Some(value));
            let public = !name.starts_with('_');
            walk.declare(Declaration { parent: Some(object.into()), public, outer: statement, ..member });
        }
        _ => {}
    }
}

/// `require("x")` and `import("x")`.
pub fn require<'t>(walk: &mut Walk<'t>, call: Node<'t>, arguments: Node<'t>) {
    let Some(&source) = arguments.parts().first() else { return };
    if walk.role(source) != Role::Text {
        return;
    }
    // Climb past an `await`, and past the `.name` that picks one export, to the node that receives the value.
    let mut up = 0;
    if walk.parent_kind(up) == "await_expression" {
        up += 1;
    }
    let mut name = String::from("*");
    if let Some(parent) = walk.parent(up)
        && parent.kind() == "member_expression"
        && let Some(property) = parent.field("property")
    {
        name = walk.label(property);
        up += 1;
    }
    let Some(receiver) = walk.parent(up) else { return };

    let is_variable = receiver.kind() == "variable_declarator";
    let mut bindings = Vec::new();
    let mut reexport = false;
    if is_variable && let Some(pattern) = receiver.field("name") {
        bindings = variable_bindings(walk, name, pattern);
    } else if let Some(alias) = exported_as(walk, receiver, walk.parent(up + 2)) {
        bindings.push(binding(name, alias));
        reexport = true;
    }
    walk.import(call, &walk.label(source), bindings, reexport);

    // Only the program and one statement are above the receiver.
    let is_top_level = walk.ancestors.len() == up + 3;
    if is_top_level && (reexport || is_variable) {
        walk.import_statements.push(walk.ancestors[1]);
    }
}

fn variable_bindings(walk: &Walk, name: String, pattern: Node) -> Vec<Binding> {
    if pattern.kind() != "object_pattern" {
        return vec![binding(name, walk.label(pattern))];
    }
    let mut bindings = Vec::new();
    for part in pattern.parts() {
        let key = destructured_key(part);
        bindings.push(binding(walk.label(key), walk.label(part.field("value").unwrap_or(key))));
    }
    bindings
}

/// The name under which `receiver` exports what it is given, if it does: `*` where all names keep theirs.
fn exported_as(walk: &Walk, receiver: Node, its_grandparent: Option<Node>) -> Option<String> {
    // As in `module.exports = { name: require("x"), ...require("y") }`.
    if matches!(receiver.kind(), "pair" | "spread_element")
        && let Some(assignment) = its_grandparent
        && exports_target(walk, assignment).is_some()
    {
        return Some(receiver.field("key").map_or("*".into(), |key| walk.label(key)));
    }
    let target = exports_target(walk, receiver)?;
    Some(target.split_once("exports.").map_or("*", |(_, name)| name).into())
}

/// What an assignment assigns to, if that is `exports` or a part of it.
fn exports_target(walk: &Walk, assignment: Node) -> Option<String> {
    let target = walk.dotted(assignment.field("left")?)?;
    if without_module(&target).split('.').next() == Some("exports") { Some(target) } else { None }
}

fn without_module(target: &str) -> &str {
    target.strip_prefix("module.").unwrap_or(target)
}
