//! Functions, classes, types and their members.

use tree_sitter::Node;

use crate::model::outline::Parameter;
use crate::syntax::grammar::Role;
use crate::syntax::nodes::Syntax;
use crate::syntax::notes::Declaration;
use crate::syntax::walk::Walk;

pub fn visit<'t>(walk: &mut Walk<'t>, node: Node<'t>, kind: &str) {
    match kind {
        "function_declaration" | "generator_function_declaration" | "function_signature" => function(walk, node),
        "class_declaration" | "abstract_class_declaration" => container(walk, node, "class", node.field("body")),
        "interface_declaration" | "enum_declaration" | "internal_module" => {
            container(walk, node, "type", node.field("body"));
        }
        "type_alias_declaration" => {
            let body = node.field("value").filter(|value| value.kind() == "object_type");
            container(walk, node, "type", body);
        }
        "variable_declarator" => variable(walk, node),
        "method_definition" | "method_signature" | "abstract_method_signature" => member(walk, node, Some(node)),
        "field_definition" | "public_field_definition" | "property_signature" | "enum_assignment" | "pair" => {
            member(walk, node, node.field("value"));
        }
        "property_identifier" if walk.parent_kind(0) == "enum_body" => member(walk, node, None),
        _ => {}
    }
}

fn function<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let Some(name) = node.field("name") else { return };
    let declaration = valued(walk, &walk.label(name), node, Some(node));
    declare_statement(walk, declaration, 0);
}

/// A class or a type, whose members are in `body`.
fn container<'t>(walk: &mut Walk<'t>, node: Node<'t>, kind: &'static str, body: Option<Node<'t>>) {
    let Some(name) = node.field("name") else { return };
    let declaration = Declaration { body, ..Declaration::new(&walk.label(name), kind, node) };
    declare_statement(walk, declaration, 0);
}

/// `up` counts the nodes between the declaration and its statement's parent.
fn declare_statement<'t>(walk: &mut Walk<'t>, mut declaration: Declaration<'t>, mut up: usize) {
    loop {
        match walk.parent_kind(up) {
            "export_statement" => declaration.public = true,
            "ambient_declaration" => {}
            _ => break,
        }
        up += 1;
    }
    // In `const a = 1, b = 2`, the statement belongs to neither.
    let shares_statement =
        walk.parent(0).is_some_and(|list| list.kind().ends_with("_declaration") && list.named_child_count() > 1);
    if up > 0
        && !shares_statement
        && let Some(statement) = walk.parent(up - 1)
    {
        declaration.outer = statement;
    }
    // In a declaration file, what a namespace holds is visible without `export`.
    if walk.parent_kind(up + 1) == "internal_module" && walk.parent_kind(up + 2) == "ambient_declaration" {
        declaration.public = true;
    }
    walk.declare(declaration);
}

fn variable<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let Some(name) = node.field("name") else { return };
    if name.kind() != "identifier" {
        return;
    }
    let value = node.field("value").map(|value| walk.unwrapped(value));
    if value.is_some_and(|value| walk.text(value).starts_with("require(")) {
        return;
    }
    let declaration = valued(walk, walk.text(name), node, value);
    let is_top_level = matches!(walk.parent_kind(1), "program" | "export_statement" | "ambient_declaration");
    let is_inner_function = declaration.kind == "function" && walk.declaration_around(node).is_some();
    if is_top_level || is_inner_function {
        declare_statement(walk, declaration, 1);
    }
}

fn member<'t>(walk: &mut Walk<'t>, node: Node<'t>, value: Option<Node<'t>>) {
    let Some(owner) = walk.declaration_around(node) else { return };
    // Not an object literal in a function's code, or a parameter's type.
    let is_held_directly = owner.body == walk.parent(0) && !matches!(owner.kind, "function" | "method");
    let is_part_of_type = owner.kind == "type" && node.kind() == "property_signature";
    if !(is_held_directly || is_part_of_type || owner.kind == "field") {
        return;
    }
    let key = ["name", "property", "key"].into_iter().find_map(|field| node.field(field)).unwrap_or(node);
    let name = walk.label(key);
    let mut declaration = valued_member(walk, &name, node, value.map(|value| walk.unwrapped(value)));
    let is_hidden =
        node.child_of_kind("accessibility_modifier").is_some_and(|modifier| walk.text(modifier) != "public");
    declaration.public = !is_hidden && !name.starts_with(['#', '_', '[']);
    walk.declare(declaration);
}

/// A method if its value is a function, and otherwise a field.
pub fn valued_member<'t>(walk: &Walk<'t>, name: &str, node: Node<'t>, value: Option<Node<'t>>) -> Declaration<'t> {
    let mut declaration = valued(walk, name, node, value);
    declaration.kind = if declaration.kind == "function" { "method" } else { "field" };
    declaration
}

/// A declaration whose kind follows from its value. A function or a method is its own value.
pub fn valued<'t>(walk: &Walk<'t>, name: &str, node: Node<'t>, value: Option<Node<'t>>) -> Declaration<'t> {
    let mut declaration = Declaration::new(name, "constant", node);
    declaration.interface.extend(node.field("type"));
    let Some(value) = value else { return declaration };
    if value == node || walk.role(value) == Role::Function {
        let list = match value.field("parameters") {
            Some(list) => list.parts(),
            // An arrow function's only parameter needs no parentheses.
            None => Vec::from_iter(value.field("parameter")),
        };
        declaration.kind = "function";
        declaration.body = value.field("body");
        declaration.parameters = list.iter().filter_map(|part| parameter(walk, *part)).collect();
        declaration.interface.extend(list.into_iter().chain(value.field("return_type")));
    } else if value.kind() == "class" {
        declaration.kind = "class";
        declaration.body = value.field("body");
    } else if value.kind() == "object" {
        declaration.body = Some(value);
    }
    declaration
}

fn parameter(walk: &Walk, node: Node) -> Option<Parameter> {
    let pattern = node.field("pattern").or_else(|| node.field("left")).unwrap_or(node);
    let variadic = pattern.kind() == "rest_pattern";
    let name = match pattern.kind() {
        "this" => return None,
        "object_pattern" => {
            let keys: Vec<&str> = pattern.parts().into_iter().map(|part| walk.text(destructured_key(part))).collect();
            format!("{{{}}}", keys.join(", "))
        }
        _ => walk.label(pattern).trim_start_matches('.').into(),
    };
    let has_default = node.kind() == "assignment_pattern" || node.field("value").is_some();
    Some(Parameter { name, optional: variadic || has_default || node.kind() == "optional_parameter", variadic })
}

/// The `a` in each of `{ a }`, `{ a: b }` and `{ a = 1 }`.
pub fn destructured_key(part: Node) -> Node {
    part.field("key").or_else(|| part.field("left")).unwrap_or(part)
}
