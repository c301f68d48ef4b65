//! Functions, tests, types and their fields.

use tree_sitter::Node;

use crate::model::outline::Parameter;
use crate::syntax::nodes::Syntax;
use crate::syntax::notes::{Declaration, Test};
use crate::syntax::walk::Walk;

pub fn function<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let Some(name) = node.field("name") else { return };
    let Some(parameter_list) = node.field("parameters") else { return };
    let name = walk.text(name);
    let parent = receiver_type(walk, node);

    let has_test_name = (name.starts_with("Test") || name.starts_with("Fuzz")) && name != "TestMain";
    // A method of a test suite takes no `*testing.T`.
    if has_test_name && (parent.is_some() || walk.text(parameter_list).contains("testing.")) {
        walk.tests.push(Test::new(name, node));
    }

    let kind = if node.kind() == "function_declaration" { "function" } else { "method" };
    let mut interface = vec![parameter_list];
    interface.extend(node.field("result"));
    walk.declare(Declaration {
        public: is_exported(name),
        body: node.field("body"),
        interface,
        parent,
        parameters: parameters(walk, parameter_list),
        ..Declaration::new(name, kind, node)
    });
}

/// `Cart`, for a method on `(c *Cart[T])`.
fn receiver_type(walk: &Walk, method: Node) -> Option<String> {
    let written = walk.text(method.field("receiver")?.named_child(0)?.field("type")?);
    written.trim_start_matches('*').split('[').next().map(String::from)
}

fn parameters(walk: &Walk, list: Node) -> Vec<Parameter> {
    let mut parameters = Vec::new();
    for group in list.parts() {
        let variadic = group.kind() == "variadic_parameter_declaration";
        // One type may follow several names, or none.
        let mut names: Vec<&str> =
            group.children_by_field_name("name", &mut group.walk()).map(|name| walk.text(name)).collect();
        if names.is_empty() {
            names.push("_");
        }
        for name in names {
            parameters.push(Parameter { name: name.into(), optional: variadic, variadic });
        }
    }
    parameters
}

/// A type, a constant or a variable at the top level, or a field of such a type.
pub fn type_or_value<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let Some(name) = node.field("name") else { return };
    let name = walk.text(name);
    let kind_around = walk.declaration_around(node).map(|around| around.kind);
    let kind = match (node.kind(), kind_around) {
        ("field_declaration", Some("type" | "field")) => "field",
        ("type_spec" | "type_alias", None) => "type",
        ("const_spec" | "var_spec", None) => "constant",
        _ => return,
    };
    let mut declaration = Declaration::new(name, kind, node);
    declaration.public = is_exported(name);
    // The keyword belongs to it, unless it opens a group of several.
    if kind != "field"
        && let Some(statement) = walk.parent(0)
        && statement.named_child_count() == 1
    {
        declaration.outer = statement;
    }
    if let Some(its_type) = node.field("type") {
        declaration.body = its_type.child_of_kind("field_declaration_list").or(its_type.child_of_kind("{"));
        if kind == "field" && declaration.body.is_none() {
            declaration.interface.push(its_type);
        }
    }
    walk.declare(declaration);
}

fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
