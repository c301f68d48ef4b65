//! Functions, types and their members, and the parts of a file that are tests.

use tree_sitter::Node;

use crate::model::outline::Parameter;
use crate::syntax::nodes::Syntax;
use crate::syntax::walk::{Declaration, Test, Walk};

pub fn visit<'t>(walk: &mut Walk<'t>, node: Node<'t>, kind: &str) -> Option<()> {
    let kind = match kind {
        "function_item" | "function_signature_item" | "macro_definition" => "function",
        "struct_item" | "enum_item" | "union_item" | "trait_item" | "type_item" => "type",
        "field_declaration" | "enum_variant" => "field",
        "const_item" | "static_item" => "constant",
        "mod_item" => "module",
        _ => return None,
    };
    let (name, attributes) = (walk.text(node.field("name")?), attributes_of(node));
    let marks: Vec<&str> = attributes.iter().map(|it| walk.text(*it).trim_matches(['#', '[', ']'])).collect();
    let line = attributes.first().unwrap_or(&node).line();
    let is_test = marks
        .iter()
        .filter_map(|mark| mark.split('(').next())
        .any(|path| path.ends_with("test") || path.ends_with("test_case"));
    let only_for_tests = marks.iter().any(|mark| mark.starts_with("cfg(test") || mark.starts_with("cfg(all(test"));
    if (is_test || only_for_tests) && walk.test_sections.last().is_none_or(|section| !section.1.encloses(node)) {
        walk.test_sections.push((line, node));
        walk.wiring.extend(&attributes);
    }
    if is_test || kind == "module" {
        let skipped = marks.iter().any(|mark| mark.starts_with("ignore"));
        walk.tests.push(Test { name: name.into(), node, line, is_suite: !is_test, skipped, focused: false });
        if marks.iter().any(|mark| mark.starts_with("should_panic")) {
            walk.assertion(node);
        }
    }
    let is_pub = node.child_of_kind("visibility_modifier").is_some_and(|it| walk.text(it) == "pub");
    if kind == "module" {
        node.field("body").is_none().then_some(())?;
        walk.import(node, &format!("self::{name}"), vec![("*".into(), name.into())], is_pub);
        walk.wiring.push(node);
        return None;
    }

    let holder = walk.parent(1).filter(|it| matches!(it.kind(), "impl_item" | "trait_item"));
    let implemented = holder
        .and_then(|it| it.field("type"))
        .and_then(|it| walk.text(it).split('<').next()?.rsplit([':', '&', ' ']).next());
    let of_a_trait = holder.is_some_and(|it| it.kind() == "trait_item" || it.field("trait").is_some());
    let of_a_variant = node.kind() == "enum_variant" || walk.parent_kind(1) == "enum_variant";
    let listed = node.field("parameters").map(Syntax::parts).unwrap_or_default();
    let parameter =
        |it: &Node| Some(Parameter { name: walk.label(it.field("pattern")?), optional: false, variadic: false });
    walk.declare(Declaration {
        parent: implemented.map(String::from),
        public: is_pub || of_a_trait || of_a_variant || marks.contains(&"macro_export"),
        body: node.field("body"),
        parameters: listed.iter().filter_map(parameter).collect(),
        interface: listed.into_iter().chain(node.field("return_type")).chain(node.field("type")).collect(),
        attributes,
        ..Declaration::new(name, if kind == "function" && holder.is_some() { "method" } else { kind }, node)
    });
    None
}

/// In the order that they are written.
fn attributes_of(item: Node) -> Vec<Node> {
    let before = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
    let mut attributes: Vec<Node> =
        before.take_while(|it| it.kind() == "attribute_item" || it.is_extra()).filter(|it| !it.is_extra()).collect();
    attributes.reverse();
    attributes
}
