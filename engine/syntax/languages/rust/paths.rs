//! What a file takes from other modules, by `use` or by a path written in its code.

use tree_sitter::Node;

use crate::syntax::nodes::Syntax;
use crate::syntax::notes::binding;
use crate::syntax::walk::Walk;

pub fn use_declaration<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let Some(whole) = node.field("argument") else { return };
    let reexport = node.child_of_kind("visibility_modifier").is_some();
    // Each part that is yet to be read, after the path that leads to it.
    let mut pending = vec![(Vec::new(), whole)];
    while let Some((mut path, part)) = pending.pop() {
        match part.kind() {
            "use_list" => {
                for inner in part.parts() {
                    pending.push((path.clone(), inner));
                }
            }
            "scoped_use_list" => {
                let Some(list) = part.field("list") else { return };
                if let Some(prefix) = part.field("path") {
                    path.extend(segments(walk.text(prefix)));
                }
                pending.push((path, list));
            }
            kind => {
                let without_alias = if kind == "use_as_clause" { part.field("path").unwrap_or(part) } else { part };
                path.extend(segments(walk.text(without_alias)));
                path.pop_if(|last| *last == "self");
                let alias = part.field("alias").map(|alias| walk.text(alias));
                import_from_use(walk, node, &path, alias, reexport);
            }
        }
    }
    walk.import_statements.push(node);
}

pub fn written_path<'t>(walk: &mut Walk<'t>, node: Node<'t>) {
    let is_in_longer_path = walk.parent_kind(0).starts_with("scoped_");
    let is_in_use = walk.import_statements.last().is_some_and(|statement| statement.encloses(node));
    if !is_in_longer_path && !is_in_use {
        import_from_code(walk, node, segments(walk.text(node)).collect());
    }
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    let before_generics = path.split('<').next().unwrap_or_default();
    before_generics.split("::").map(str::trim).filter(|segment| !segment.is_empty())
}

pub fn import_from_code(walk: &mut Walk, node: Node, mut path: Vec<&str>) {
    // In `cart::Item::new`, what is taken is the type.
    if let Some(first_type) = path.iter().position(|segment| segment.starts_with(char::is_uppercase)) {
        path.truncate(first_type + 1);
    }
    let Some((name, module)) = path.split_last() else { return };
    let Some(innermost_module) = module.last() else { return };
    let is_known = walk.imports.iter().any(|known| {
        known.bindings.iter().any(|binding| binding.name == *name) && known.specifier.ends_with(innermost_module)
    });
    if !is_known {
        import(walk, node, module, name, name, false);
    }
}

fn import_from_use(walk: &mut Walk, node: Node, path: &[&str], alias: Option<&str>, reexport: bool) {
    let Some((name, module)) = path.split_last() else { return };
    let alias = alias.unwrap_or(name);
    import(walk, node, module, name, alias, reexport);
    // It may be a module itself.
    if name.starts_with(char::is_lowercase) {
        import(walk, node, path, "*", alias, reexport);
    }
}

fn import(walk: &mut Walk, node: Node, module: &[&str], name: &str, alias: &str, reexport: bool) {
    // From inside an inline module, `super` is still this file.
    let inline_depth = walk.ancestors.iter().filter(|ancestor| ancestor.kind() == "mod_item").count();
    let within_file = module.iter().take(inline_depth).take_while(|segment| **segment == "super").count();
    if within_file < module.len() && !matches!(module[0], "std" | "core" | "alloc") {
        walk.import(node, &module[within_file..].join("::"), vec![binding(name, alias)], reexport);
    }
}
