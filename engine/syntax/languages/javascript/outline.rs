//! How JavaScript and TypeScript files are outlined.

use tree_sitter::Node;

use super::{declarations, modules, resolve, test_cases};
use crate::model::error::Result;
use crate::syntax::Files;
use crate::syntax::grammar::{Grammar, Resolver, Role};
use crate::syntax::nodes::Syntax;
use crate::syntax::walk::Walk;

pub struct Dialect {
    name: &'static str,
    extensions: &'static [&'static str],
    grammar: fn() -> tree_sitter::Language,
}

pub static JAVASCRIPT: Dialect = Dialect {
    name: "javascript",
    extensions: &["js", "jsx", "mjs", "cjs"],
    grammar: || tree_sitter_javascript::LANGUAGE.into(),
};

pub static TYPESCRIPT: Dialect = Dialect {
    name: "typescript",
    extensions: &["ts", "mts", "cts"],
    grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
};

pub static TSX: Dialect =
    Dialect { name: "typescript", extensions: &["tsx"], grammar: || tree_sitter_typescript::LANGUAGE_TSX.into() };

/// The script blocks of a Vue or Svelte component.
pub static COMPONENT: Dialect = Dialect { name: "typescript", extensions: &["vue", "svelte"], ..TYPESCRIPT };

impl Grammar for Dialect {
    fn name(&self) -> &'static str {
        self.name
    }

    fn extensions(&self) -> &'static [&'static str] {
        self.extensions
    }

    fn grammar(&self) -> tree_sitter::Language {
        (self.grammar)()
    }

    fn embedded_code(&self, file: &str) -> Option<String> {
        (self.extensions == COMPONENT.extensions).then(|| script_blocks(file))
    }

    fn role(&self, node: Node, kind: &str) -> Role {
        match kind {
            ";" | "," | "(" | ")" => Role::Layout,
            _ if !node.is_named() => Role::Other,
            "comment" | "html_comment" => Role::Comment,
            "empty_statement" => Role::Layout,
            "parenthesized_expression" | "parenthesized_type" | "formal_parameters" | "required_parameter" => {
                Role::Wrapper
            }
            "string" | "template_string" => Role::Text,
            "number" => Role::Number,
            "identifier" => Role::Variable,
            "property_identifier"
            | "private_property_identifier"
            | "shorthand_property_identifier"
            | "shorthand_property_identifier_pattern"
            | "type_identifier" => Role::Member,
            "member_expression" => Role::Path,
            "call_expression" | "new_expression" => Role::Call,
            "arrow_function" | "function_expression" | "generator_function" => Role::Function,
            "array" => Role::List,
            "object" => Role::Record,
            "pair" => Role::Pair,
            "spread_element" => Role::Spread,
            _ => Role::Other,
        }
    }

    fn declares(&self, parent: &str, field: Option<&str>) -> bool {
        matches!(
            (parent, field),
            ("variable_declarator", Some("name"))
                | ("required_parameter" | "optional_parameter", Some("pattern"))
                | ("arrow_function" | "catch_clause", Some("parameter"))
                | ("assignment_pattern" | "for_in_statement", Some("left"))
                | ("pair_pattern", Some("value"))
                | ("formal_parameters" | "array_pattern" | "rest_pattern", _)
        )
    }

    fn assignment_target<'t>(&self, parent: Node<'t>) -> Option<Node<'t>> {
        match parent.kind() {
            "variable_declarator" | "public_field_definition" => parent.field("name"),
            "assignment_expression" => parent.field("left"),
            "export_statement" => parent.child_of_kind("default"),
            _ => None,
        }
    }

    fn visit<'t>(&self, walk: &mut Walk<'t>, node: Node<'t>, kind: &str) -> Option<()> {
        match kind {
            "call_expression" | "new_expression" => call(walk, node),
            "import_statement" => modules::import(walk, node),
            "export_statement" => modules::export(walk, node),
            "assignment_expression" => modules::assignment(walk, node),
            _ => declarations::visit(walk, node, kind),
        }
    }

    fn resolver<'a>(&self, files: &'a Files, imports: &[(String, String)]) -> Result<Resolver<'a>> {
        resolve::resolver(files, imports)
    }
}

fn call<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let callee = walk.unwrapped(node.field("function").or_else(|| node.field("constructor"))?);
    let arguments = node.field("arguments").filter(|list| list.kind() == "arguments");
    match callee.kind() {
        "member_expression" => walk.call(node, callee.field("object"), callee.field("property")?, arguments),
        "call_expression" => walk.call(node, Some(callee), callee, arguments),
        _ => walk.call(node, None, callee, arguments),
    }
    if let Some(decorator) = walk.parent(0).filter(|parent| parent.kind() == "decorator") {
        walk.decorates(decorated(decorator, walk.parent(1)?));
    }
    if matches!(walk.text(callee), "require" | "import") {
        modules::require(walk, node, arguments?);
    }
    test_cases::call(walk, node, callee, arguments?)
}

/// A method's decorators stand before it in the class; the others stand inside what they decorate.
fn decorated<'t>(decorator: Node<'t>, parent: Node<'t>) -> Option<Node<'t>> {
    let target = match parent.kind() {
        "class_body" => parent
            .parts()
            .into_iter()
            .find(|it| it.start_byte() > decorator.start_byte() && it.kind() != "decorator")?,
        "export_statement" => parent.field("declaration")?,
        _ => parent,
    };
    target.field("name")
}

/// The file with all but its scripts blanked out, so that lines and offsets stay.
fn script_blocks(file: &str) -> String {
    let blank = |text: &str| text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect::<String>();
    let (mut code, mut rest) = (String::new(), file);
    while let Some(tag) = rest.find("<script") {
        // An attribute such as `generic="T extends A<B>"` may hold a bracket.
        let mut quoted = false;
        let closes = |character| {
            quoted ^= character == '"';
            character == '>' && !quoted
        };
        let Some(start) = rest[tag..].find(closes).map(|at| tag + at + 1) else { break };
        let end = rest[start..].find("</script").map_or(rest.len(), |at| start + at);
        code += &(blank(&rest[..start]) + &rest[start..end]);
        rest = &rest[end..];
    }
    code + &blank(rest)
}
