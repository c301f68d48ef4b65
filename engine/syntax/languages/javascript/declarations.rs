//! Functions, classes, types and their members.

use tree_sitter::Node;

use crate::model::outline::Parameter;
use crate::syntax::grammar::Role;
use crate::syntax::nodes::Syntax;
use crate::syntax::walk::{Declaration, Walk};

pub fn visit<'t>(walk: &mut Walk<'t>, node: Node<'t>, kind: &str) -> Option<()> {
    match kind {
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            named(walk, node, |walk, name| valued(walk, name, node, Some(node)))
        }
        "class_declaration" | "abstract_class_declaration" => {
            named(walk, node, |_, name| container(name, "class", node))
        }
        "interface_declaration" | "enum_declaration" | "internal_module" => {
            named(walk, node, |_, name| container(name, "type", node))
        }
        "type_alias_declaration" => named(walk, node, |_, name| {
            let body = node.field("value").filter(|value| value.kind() == "object_type");
            Declaration { body, ..Declaration::new(name, "type", node) }
        }),
        "variable_declarator" => variable(walk, node),
        "method_definition" | "method_signature" | "abstract_method_signature" => member(walk, node, Some(node)),
        "field_definition" | "public_field_definition" | "property_signature" | "enum_assignment" | "pair" => {
            member(walk, node, node.field("value"))
        }
        "property_identifier" if walk.parent_kind(0) == "enum_body" => member(walk, node, None),
        _ => None,
    }
}

fn container<'t>(name: &str, kind: &'static str, node: Node<'t>) -> Declaration<'t> {
    Declaration { body: node.field("body"), ..Declaration::new(name, kind, node) }
}

fn named<'t>(walk: &mut Walk<'t>, node: Node<'t>, make: impl Fn(&Walk<'t>, &str) -> Declaration<'t>) -> Option<()> {
    let declaration = make(walk, &walk.label(node.field("name")?));
    declare_statement(walk, declaration, 0);
    None
}

/// `up` counts the nodes between the declaration and its statement's parent.
fn declare_statement<'t>(walk: &mut Walk<'t>, mut declaration: Declaration<'t>, mut up: usize) {
    while matches!(walk.parent_kind(up), "ambient_declaration" | "export_statement") {
        declaration.public |= walk.parent_kind(up) == "export_statement";
        up += 1;
    }
    let statement = up.checked_sub(1).and_then(|up| walk.parent(up));
    let shared =
        walk.parent(0).is_some_and(|list| list.kind().ends_with("_declaration") && list.named_child_count() > 1);
    declaration.outer = statement.filter(|_| !shared).unwrap_or(declaration.node);
    // In a declaration file, what a namespace holds is visible without `export`.
    declaration.public |=
        walk.parent_kind(up + 1) == "internal_module" && walk.parent_kind(up + 2) == "ambient_declaration";
    walk.declare(declaration);
}

fn variable<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let name = node.field("name").filter(|name| name.kind() == "identifier")?;
    let value = node.field("value").map(|value| walk.unwrapped(value));
    if value.is_some_and(|value| walk.text(value).starts_with("require(")) {
        return None;
    }
    let declaration = valued(walk, walk.text(name), node, value);
    let top_level = matches!(walk.parent_kind(1), "program" | "export_statement" | "ambient_declaration");
    if top_level || declaration.kind == "function" && walk.declaration_around(node).is_some() {
        declare_statement(walk, declaration, 1);
    }
    None
}

fn member<'t>(walk: &mut Walk<'t>, node: Node<'t>, value: Option<Node<'t>>) -> Option<()> {
    let (owner, _) = &walk.declarations[walk.declaration_around(node)?];
    // Only what the owner holds directly: not an object literal in its code, or a parameter's type.
    let direct = owner.body == walk.parent(0) && !matches!(owner.kind, "function" | "method");
    if !direct && (owner.kind != "type" || node.kind() != "property_signature") && owner.kind != "field" {
        return None;
    }
    let key = ["name", "property", "key"].into_iter().find_map(|field| node.field(field)).unwrap_or(node);
    let name = walk.label(key);
    let mut declaration = valued(walk, &name, node, value.map(|value| walk.unwrapped(value)));
    declaration.kind = if declaration.kind == "function" { "method" } else { "field" };
    let hidden = node.child_of_kind("accessibility_modifier").is_some_and(|it| walk.text(it) != "public");
    declaration.public = !hidden && !name.starts_with(['#', '_', '[']);
    walk.declare(declaration);
    None
}

/// A declaration whose kind follows from its value.
pub fn valued<'t>(walk: &Walk<'t>, name: &str, node: Node<'t>, value: Option<Node<'t>>) -> Declaration<'t> {
    let mut declaration = Declaration::new(name, "constant", node);
    declaration.interface.extend(node.field("type"));
    let Some(value) = value else { return declaration };
    if value == node || walk.role(value) == Role::Function {
        let list = value.field("parameters").map(Syntax::parts).or_else(|| Some(vec![value.field("parameter")?]));
        let list = list.unwrap_or_default();
        declaration.kind = "function";
        declaration.body = value.field("body");
        declaration.parameters = list.iter().filter_map(|it| parameter(walk, *it)).collect();
        declaration.interface.extend(list.into_iter().chain(value.field("return_type")));
    } else if value.kind() == "class" {
        (declaration.kind, declaration.body) = ("class", value.field("body"));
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
            let field = |part: Node| walk.text(part.field("key").or_else(|| part.field("left")).unwrap_or(part));
            format!("{{{}}}", pattern.parts().into_iter().map(field).collect::<Vec<_>>().join(", "))
        }
        _ => walk.label(pattern).trim_start_matches('.').into(),
    };
    let has_default = node.kind() == "assignment_pattern" || node.field("value").is_some();
    Some(Parameter { name, optional: variadic || has_default || node.kind() == "optional_parameter", variadic })
}
