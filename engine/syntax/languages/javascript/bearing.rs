//! The JavaScript and TypeScript that no run-time test would check.

use tree_sitter::Node;

use crate::syntax::behaviour::{self, Bearing};
use crate::syntax::nodes::Syntax;
use crate::syntax::walk::Walk;

const STYLE_ATTRIBUTES: [&str; 5] = ["className", "class", "style", "sx", "css"];
const STYLE_FUNCTIONS: [&str; 6] = ["cn", "clsx", "cva", "classNames", "twMerge", "css"];
const DECLARES_ONLY_TYPES: [&str; 4] =
    ["interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature"];

pub fn of(walk: &Walk, node: Node, kind: &str) -> Bearing {
    let is_cast = || matches!(walk.parent_kind(0), "as_expression" | "satisfies_expression" | "non_null_expression");
    match kind {
        "type_annotation"
        | "type_predicate_annotation"
        | "asserts_annotation"
        | "type_arguments"
        | "type_parameters"
        | "implements_clause"
        | "method_signature"
        | "accessibility_modifier"
        | "readonly" => Bearing::Types,
        _ if DECLARES_ONLY_TYPES.contains(&kind) => Bearing::Types,
        "?" if walk.parent_kind(0) != "ternary_expression" => Bearing::Types,
        // All of a cast but its value.
        _ if is_cast() && walk.parent(0).is_some_and(|cast| cast.start_byte() != node.start_byte()) => Bearing::Types,
        "export_statement" => match node.field("declaration") {
            Some(declared) if DECLARES_ONLY_TYPES.contains(&declared.kind()) => Bearing::Types,
            None if node.field("value").is_none() => Bearing::Surface,
            _ => Bearing::Logic,
        },
        "import_statement" if walk.text(node).starts_with("import type") => Bearing::Types,
        "import_statement" => Bearing::Surface,
        "jsx_attribute" if node.child(0).is_some_and(|name| STYLE_ATTRIBUTES.contains(&walk.text(name))) => {
            Bearing::Surface
        }
        "call_expression" if node.field("function").is_some_and(|name| STYLE_FUNCTIONS.contains(&walk.text(name))) => {
            Bearing::Surface
        }
        "expression_statement" if behaviour::is_log_statement(node, walk.source) => Bearing::Surface,
        _ => Bearing::Logic,
    }
}
