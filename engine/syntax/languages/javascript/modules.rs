//! The `import` and `export` statements of ES modules.

use tree_sitter::Node;

use super::declarations;
use crate::model::outline::Binding;
use crate::syntax::nodes::Syntax;
use crate::syntax::notes::{Declaration, binding};
use crate::syntax::walk::Walk;

pub fn import<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    // TypeScript's `import name = require("x")`.
    let require_clause = node.child_of_kind("import_require_clause");
    let Some(source) = require_clause.unwrap_or(node).field("source") else { return };
    let mut parts = node.child_of_kind("import_clause").map(Syntax::parts).unwrap_or_default();
    parts.extend(require_clause);

    let mut bindings = Vec::new();
    for part in parts {
        match part.kind() {
            "identifier" => bindings.push(binding("default", walk.label(part))),
            "named_imports" => bindings.extend(listed_bindings(walk, part)),
            _ => {
                let Some(alias) = part.child_of_kind("identifier") else { return };
                bindings.push(binding("*", walk.label(alias)));
            }
        }
    }
    walk.import(node, &walk.label(source), bindings, false);
    walk.import_statements.push(node);
}

pub fn export<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let listed = node.child_of_kind("export_clause").map(|clause| listed_bindings(walk, clause));
    if let Some(source) = node.field("source") {
        let bindings = listed.unwrap_or_else(|| vec![whole_module(walk, node)]);
        walk.import(node, &walk.label(source), bindings, true);
        walk.import_statements.push(node);
    } else if let Some(listed) = listed {
        export_own(walk, node, listed);
        walk.import_statements.push(node);
    } else if let Some(declared) = node.field("declaration") {
        // The declaration itself is noted when the walk reaches it.
        if node.child_of_kind("default").is_some()
            && let Some(name) = declared.field("name")
        {
            export_own(walk, node, vec![binding(walk.label(name), "default")]);
        }
    } else if node.child_of_kind("namespace").is_none()
        && let Some(value) = node.field("value").or_else(|| node.parts().pop())
    {
        export_value(walk, node, node, "default", value);
    }
}

/// For `export * from` and `export * as name from`.
fn whole_module(walk: &Walk, statement: Node) -> Binding {
    match statement.child_of_kind("namespace_export").and_then(|namespace| namespace.parts().pop()) {
        Some(name) => binding("*", walk.label(name)),
        None => binding("*", "*"),
    }
}

/// For `{ a, b as c }`.
fn listed_bindings(walk: &Walk, list: Node) -> Vec<Binding> {
    let mut bindings = Vec::new();
    for specifier in list.parts() {
        let Some(name) = specifier.field("name") else { continue };
        let alias = specifier.field("alias").unwrap_or(name);
        bindings.push(binding(walk.label(name), walk.label(alias)));
    }
    bindings
}

/// Exports names that this file declares.
fn export_own(walk: &mut Walk, node: Node, bindings: Vec<Binding>) {
    walk.exported_names.extend(bindings.iter().map(|binding| binding.name.clone()));
    walk.import(node, "", bindings, true);
}

/// Exports an expression as `alias`. Unless it is only a name, that also declares it.
pub fn export_value<'t>(walk: &mut Walk<'t>, outer: Node<'t>, node: Node<'t>, alias: &str, value: Node<'t>) {
    let value = walk.unwrapped(value);
    if matches!(value.kind(), "identifier" | "shorthand_property_identifier") {
        export_own(walk, node, vec![binding(walk.label(value), alias)]);
        walk.import_statements.push(outer);
        return;
    }
    if value.kind() == "spread_element" || walk.text(value).starts_with("require(") {
        return;
    }
    let name = match value.field("name") {
        Some(own_name) if alias == "default" => walk.label(own_name),
        _ => alias.into(),
    };
    export_own(walk, node, vec![binding(&name, alias)]);
    let declaration = declarations::valued(walk, &name, node, Some(value));
    walk.declare(Declaration { public: true, outer, ..declaration });
}
