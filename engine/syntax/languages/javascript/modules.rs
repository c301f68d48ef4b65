//! Imports and exports, in both ES modules and CommonJS.

use tree_sitter::Node;

use super::declarations;
use crate::syntax::grammar::Role;
use crate::syntax::nodes::Syntax;
use crate::syntax::walk::{Declaration, Walk};

type Bindings = Vec<(String, String)>;

pub fn import<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let required = node.child_of_kind("import_require_clause");
    let source = walk.label(required.unwrap_or(node).field("source")?);
    let mut bindings = Bindings::new();
    for part in node.child_of_kind("import_clause").map(Syntax::parts).unwrap_or_default().into_iter().chain(required) {
        match part.kind() {
            "identifier" => bindings.push(("default".into(), walk.label(part))),
            "named_imports" => bindings.extend(specifiers(walk, part)),
            _ => bindings.push(("*".into(), walk.label(part.child_of_kind("identifier")?))),
        }
    }
    walk.import(node, &source, bindings, false);
    walk.wiring.push(node);
    None
}

pub fn export<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let listed = node.child_of_kind("export_clause").map(|clause| specifiers(walk, clause));
    if let Some(source) = node.field("source") {
        let namespace = node.child_of_kind("namespace_export").and_then(|it| it.parts().pop());
        let all = || vec![("*".into(), namespace.map_or("*".into(), |name| walk.label(name)))];
        walk.import(node, &walk.label(source), listed.unwrap_or_else(all), true);
        walk.wiring.push(node);
    } else if let Some(listed) = listed {
        export_own(walk, node, listed);
        walk.wiring.push(node);
    } else if let Some(declared) = node.field("declaration") {
        node.child_of_kind("default")?;
        export_own(walk, node, vec![(walk.label(declared.field("name")?), "default".into())]);
    } else if node.child_of_kind("namespace").is_none() {
        export_value(walk, node, node, "default", node.field("value").or_else(|| node.parts().pop())?);
    }
    None
}

/// `module.exports = …`, `exports.name = …` and `Class.prototype.name = …`.
pub fn assignment<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let statement = walk.ancestors.get(1).copied().filter(|it| it.kind() == "expression_statement")?;
    if walk.ancestors[2..].iter().any(|parent| parent.kind() != "assignment_expression") {
        return None;
    }
    let (target, value) = (walk.dotted(node.field("left")?)?, walk.unwrapped(node.field("right")?));
    match target.strip_prefix("module.").unwrap_or(&target).split('.').collect::<Vec<_>>()[..] {
        _ if value.kind() == "assignment_expression" => {}
        ["exports"] if value.kind() == "object" => {
            for part in value.parts() {
                let key = part.field("key").or_else(|| part.field("name")).unwrap_or(part);
                export_value(walk, part, part, &walk.label(key), part.field("value").unwrap_or(part));
            }
            walk.wiring.push(statement);
        }
        ["exports"] => export_value(walk, statement, node, "default", value),
        ["exports", name] => export_value(walk, statement, node, name, value),
        [class, "prototype", name] => {
            let declared = declarations::valued(walk, name, node, Some(value));
            let kind = if declared.kind == "function" { "method" } else { "field" };
            let (parent, public) = (Some(class.into()), !name.starts_with('_'));
            walk.declare(Declaration { kind, parent, public, outer: statement, ..declared });
        }
        _ => {}
    }
    None
}

/// `require("x")` and `import("x")`.
pub fn require<'t>(walk: &mut Walk<'t>, call: Node<'t>, arguments: Node<'t>) -> Option<()> {
    let source = arguments.parts().first().filter(|it| walk.role(**it) == Role::Text).map(|it| walk.label(*it))?;
    let mut up = usize::from(walk.parent_kind(0) == "await_expression");
    let picked = walk.parent(up).filter(|it| it.kind() == "member_expression").and_then(|it| it.field("property"));
    up += usize::from(picked.is_some());
    let (holder, name) = (walk.parent(up)?, picked.map_or("*".into(), |name| walk.label(name)));
    let exported = |node: Option<Node>| node.and_then(|it| walk.dotted(it.field("left")?)).filter(|it| is_exports(it));
    let (bindings, reexport) = match (holder.kind(), holder.field("name")) {
        ("variable_declarator", Some(pattern)) if pattern.kind() == "object_pattern" => {
            let binding = |part: Node| {
                let key = part.field("key").or_else(|| part.field("left")).unwrap_or(part);
                (walk.label(key), walk.label(part.field("value").unwrap_or(key)))
            };
            (pattern.parts().into_iter().map(binding).collect(), false)
        }
        ("variable_declarator", Some(variable)) => (vec![(name, walk.label(variable))], false),
        ("pair" | "spread_element", _) if exported(walk.parent(up + 2)).is_some() => {
            (vec![(name, holder.field("key").map_or("*".into(), |key| walk.label(key)))], true)
        }
        _ => match exported(Some(holder)) {
            Some(target) => (vec![(name, target.split_once("exports.").map_or("*", |it| it.1).into())], true),
            None => (Vec::new(), false),
        },
    };
    walk.import(call, &source, bindings, reexport);
    if walk.ancestors.len() == up + 3 && (reexport || holder.kind() == "variable_declarator") {
        walk.wiring.push(walk.ancestors[1]);
    }
    None
}

fn is_exports(target: &str) -> bool {
    target.strip_prefix("module.").unwrap_or(target).split('.').next() == Some("exports")
}

fn specifiers(walk: &Walk, list: Node) -> Bindings {
    let binding = |specifier: Node| {
        let name = specifier.field("name")?;
        Some((walk.label(name), walk.label(specifier.field("alias").unwrap_or(name))))
    };
    list.parts().into_iter().filter_map(binding).collect()
}

fn export_own(walk: &mut Walk, node: Node, bindings: Bindings) {
    walk.exported_names.extend(bindings.iter().map(|binding| binding.0.clone()));
    walk.import(node, "", bindings, true);
}

fn export_value<'t>(walk: &mut Walk<'t>, outer: Node<'t>, node: Node<'t>, alias: &str, value: Node<'t>) {
    let value = walk.unwrapped(value);
    if matches!(value.kind(), "identifier" | "shorthand_property_identifier") {
        export_own(walk, node, vec![(walk.label(value), alias.into())]);
        walk.wiring.push(outer);
    } else if value.kind() != "spread_element" && !walk.text(value).starts_with("require(") {
        let own_name = value.field("name").filter(|_| alias == "default").map(|name| walk.label(name));
        let name = own_name.as_deref().unwrap_or(alias);
        export_own(walk, node, vec![(name.into(), alias.into())]);
        let declared = declarations::valued(walk, name, node, Some(value));
        walk.declare(Declaration { public: true, outer, ..declared });
    }
}
