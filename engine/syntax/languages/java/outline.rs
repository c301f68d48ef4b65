//! How Java files are outlined.

use tree_sitter::Node;

use super::{declarations, imports, resolve};
use crate::model::error::Result;
use crate::syntax::Files;
use crate::syntax::behaviour::{self, Bearing};
use crate::syntax::grammar::{Grammar, Resolver, Role};
use crate::syntax::nodes::Syntax;
use crate::syntax::walk::Walk;

/// How the names of the methods start that check something, in JUnit, AssertJ, Mockito, MockMvc and REST Assured.
const CHECKING_METHODS: [&str; 6] = ["assert", "verify", "fail", "andExpect", "expect", "statusCode"];
/// These only inform the compiler or a reader.
const INERT_ANNOTATIONS: [&str; 7] =
    ["Override", "SuppressWarnings", "Deprecated", "Nullable", "NullMarked", "SafeVarargs", "FunctionalInterface"];

pub struct Java;

impl Grammar for Java {
    fn name(&self) -> &'static str {
        "java"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["java"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_java::LANGUAGE.into()
    }

    fn role(&self, node: Node, kind: &str) -> Role {
        match kind {
            ";" | "," | "(" | ")" => Role::Layout,
            _ if !node.is_named() => Role::Other,
            "line_comment" | "block_comment" => Role::Comment,
            "parenthesized_expression" | "modifiers" => Role::Wrapper,
            "string_literal" => Role::Text,
            "decimal_integer_literal" | "hex_integer_literal" | "decimal_floating_point_literal" => Role::Number,
            "identifier" => Role::Variable,
            "type_identifier" => Role::Member,
            "field_access" | "scoped_type_identifier" => Role::Path,
            // Its names are no uses of anything.
            "import_declaration" | "package_declaration" => Role::Prose,
            "method_invocation" | "object_creation_expression" => Role::Call,
            "lambda_expression" => Role::Function,
            "element_value_array_initializer" => Role::List,
            "element_value_pair" => Role::Pair,
            _ => Role::Other,
        }
    }

    fn bearing(&self, walk: &Walk, node: Node, kind: &str) -> Bearing {
        let has_no_effect = match kind {
            "expression_statement" => behaviour::is_logging(walk.text(node).split('(').next().unwrap_or_default()),
            "annotation" | "marker_annotation" => INERT_ANNOTATIONS.contains(&declarations::name_of(walk, node)),
            "final" | "public" | "protected" | "private" => true,
            _ => false,
        };
        if has_no_effect { Bearing::Surface } else { Bearing::Logic }
    }

    fn declares(&self, parent: &str, field: Option<&str>) -> bool {
        let declaring = ["formal_parameter", "catch_formal_parameter", "variable_declarator", "enhanced_for_statement"];
        field == Some("name") && declaring.contains(&parent)
    }

    fn names_a_member(&self, parent: &str, field: Option<&str>) -> bool {
        matches!((parent, field), ("field_access", Some("field")) | ("method_invocation", Some("name")))
    }

    fn assignment_target<'t>(&self, parent: Node<'t>) -> Option<Node<'t>> {
        match parent.kind() {
            "variable_declarator" => parent.field("name"),
            "assignment_expression" => parent.field("left"),
            _ => None,
        }
    }

    fn is_keyword_name(&self, text: &str) -> bool {
        matches!(text, "this" | "super")
    }

    fn joined_sides<'t>(&self, expression: Node<'t>) -> Option<[Node<'t>; 2]> {
        expression.operands("+")
    }

    fn parameter_list<'t>(&self, function: Node<'t>) -> Option<Node<'t>> {
        function.field("parameters")
    }

    fn visit<'t>(&self, walk: &mut Walk<'t>, node: Node<'t>, kind: &str) {
        match kind {
            "import_declaration" => imports::written(walk, node),
            "identifier" | "type_identifier" => imports::implied(walk, node),
            "scoped_type_identifier" => imports::qualified(walk, node),
            "class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "annotation_type_declaration" => declarations::class(walk, node),
            "method_declaration" | "constructor_declaration" | "compact_constructor_declaration" => {
                declarations::method(walk, node);
            }
            "field_declaration" | "constant_declaration" | "enum_constant" => declarations::field(walk, node),
            "annotation" | "marker_annotation" => annotation(walk, node),
            "method_invocation" => call(walk, node),
            "object_creation_expression" => construction(walk, node),
            "assert_statement" => walk.assertion(node),
            _ => {}
        }
    }

    fn resolver(&self, files: &Files, _: bool) -> Result<Resolver> {
        resolve::resolver(files)
    }
}

fn annotation<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let Some(name) = node.field("name") else { return };
    // The last name of a qualified one.
    walk.call(node, None, name.field("name").unwrap_or(name), node.field("arguments"));
    walk.decorates(walk.parent(1).and_then(|declaration| declaration.field("name")));
    // JUnit 4 checks that the test throws.
    if declarations::name_of(walk, node) == "Test" && walk.text(node).contains("expected") {
        walk.assertion(node);
    }
}

fn call<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let Some(name) = node.field("name") else { return };
    walk.call(node, node.field("object"), name, node.field("arguments"));
    if CHECKING_METHODS.iter().any(|start| walk.text(name).starts_with(start)) {
        // What is expected may come later in the chain.
        let is_in_chain =
            |outer: &&Node| outer.kind() == "method_invocation" && outer.start_byte() == node.start_byte();
        let whole = walk.ancestors.iter().find(is_in_chain).copied();
        walk.assertion(whole.unwrap_or(node));
    }
}

fn construction<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let Some(mut class) = node.field("type") else { return };
    if class.kind() == "generic_type" {
        class = class.named_child(0).unwrap_or(class);
    }
    walk.call(node, None, class, node.field("arguments"));
}
