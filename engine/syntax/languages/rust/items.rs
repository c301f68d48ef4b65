//! Functions, types and their members, and the parts of a file that are tests.

use tree_sitter::Node;

use crate::model::outline::Parameter;
use crate::syntax::nodes::Syntax;
use crate::syntax::notes::{Declaration, Test, TestSection, binding};
use crate::syntax::walk::Walk;

struct Item<'t> {
    node: Node<'t>,
    name: &'t str,
    kind: &'static str,
    is_pub: bool,
    attributes: Vec<Node<'t>>,
    /// What stands between each attribute's brackets.
    attribute_texts: Vec<&'t str>,
}

impl Item<'_> {
    fn has_attribute(&self, start: &str) -> bool {
        self.attribute_texts.iter().any(|text| text.starts_with(start))
    }

    /// Libraries have attributes of their own, such as `tokio::test` and `rstest`.
    fn is_test(&self) -> bool {
        let mut paths = self.attribute_texts.iter().filter_map(|text| text.split('(').next());
        paths.any(|path| path.ends_with("test") || path.ends_with("test_case"))
    }
}

pub fn visit<'t>(walk: &mut Walk<'t>, node: Node<'t>, kind: &str) {
    let kind = match kind {
        "function_item" | "function_signature_item" | "macro_definition" => "function",
        "struct_item" | "enum_item" | "union_item" | "trait_item" | "type_item" => "type",
        "field_declaration" | "enum_variant" => "field",
        "const_item" | "static_item" => "constant",
        "mod_item" => "module",
        _ => return,
    };
    let Some(name) = node.field("name") else { return };
    let attributes = attributes_of(node);
    let item = Item {
        node,
        name: walk.text(name),
        kind,
        is_pub: node.child_of_kind("visibility_modifier").is_some_and(|modifier| walk.text(modifier) == "pub"),
        attribute_texts: attributes.iter().map(|node| walk.text(*node).trim_matches(['#', '[', ']'])).collect(),
        attributes,
    };
    note_tests(walk, &item);
    if kind != "module" {
        declare(walk, item);
    } else if node.field("body").is_none() {
        // `mod name;` brings in another file.
        walk.import(node, &format!("self::{}", item.name), vec![binding("*", item.name)], item.is_pub);
        walk.import_statements.push(node);
    }
}

fn note_tests<'t>(walk: &mut Walk<'t>, item: &Item<'t>) {
    let node = item.node;
    let line = item.attributes.first().unwrap_or(&node).line();
    let is_test = item.is_test();
    let is_only_for_tests = is_test || item.has_attribute("cfg(test") || item.has_attribute("cfg(all(test");
    let is_in_section = walk.test_sections.last().is_some_and(|section| section.node.encloses(node));
    if is_only_for_tests && !is_in_section {
        walk.test_sections.push(TestSection { node, line });
        // They stand outside the section's node, and must stay out of the loose hash as imports do.
        walk.import_statements.extend(&item.attributes);
    }
    if is_test || item.kind == "module" {
        let skipped = item.has_attribute("ignore");
        walk.tests.push(Test { line, is_suite: !is_test, skipped, ..Test::new(item.name, node) });
        if item.has_attribute("should_panic") {
            walk.assertion(node);
        }
    }
}

fn declare<'t>(walk: &mut Walk<'t>, item: Item<'t>) {
    let node = item.node;
    let block = walk.parent(1).filter(|grandparent| matches!(grandparent.kind(), "impl_item" | "trait_item"));
    let kind = if item.kind == "function" && block.is_some() { "method" } else { item.kind };
    // These take no `pub` of their own.
    let is_of_trait = block.is_some_and(|block| block.kind() == "trait_item" || block.field("trait").is_some());
    let is_of_variant = node.kind() == "enum_variant" || walk.parent_kind(1) == "enum_variant";

    let mut interface = node.field("parameters").map(Syntax::parts).unwrap_or_default();
    let mut parameters = Vec::new();
    for pattern in interface.iter().filter_map(|parameter| parameter.field("pattern")) {
        parameters.push(Parameter { name: walk.label(pattern), optional: false, variadic: false });
    }
    interface.extend(node.field("return_type"));
    interface.extend(node.field("type"));
    walk.declare(Declaration {
        parent: block.and_then(|block| implemented_type(walk, block)),
        public: item.is_pub || is_of_trait || is_of_variant || item.attribute_texts.contains(&"macro_export"),
        body: node.field("body"),
        parameters,
        interface,
        attributes: item.attributes,
        ..Declaration::new(item.name, kind, node)
    });
}

/// `Cart`, for `impl Priced for &shop::Cart<T>`.
fn implemented_type(walk: &Walk, block: Node) -> Option<String> {
    let before_generics = walk.text(block.field("type")?).split('<').next()?;
    before_generics.rsplit([':', '&', ' ']).next().map(String::from)
}

/// In the order that they are written.
fn attributes_of(item: Node) -> Vec<Node> {
    let mut attributes = Vec::new();
    for sibling in std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling) {
        if sibling.is_extra() {
            continue;
        }
        if sibling.kind() != "attribute_item" {
            break;
        }
        attributes.push(sibling);
    }
    attributes.reverse();
    attributes
}
