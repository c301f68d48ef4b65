//! What a file takes from other modules, by `use` or by a path written in its code.

use tree_sitter::Node;

use crate::syntax::nodes::Syntax;
use crate::syntax::walk::Walk;

pub fn use_declaration<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let reexport = node.child_of_kind("visibility_modifier").is_some();
    let mut pending = vec![(Vec::new(), node.field("argument")?)];
    while let Some((mut path, part)) = pending.pop() {
        match part.kind() {
            "use_list" => pending.extend(part.parts().into_iter().map(|inner| (path.clone(), inner))),
            "scoped_use_list" => {
                path.extend(part.field("path").into_iter().flat_map(|it| segments(walk.text(it))));
                pending.push((path, part.field("list")?));
            }
            _ => {
                let is_renamed = part.kind() == "use_as_clause";
                path.extend(segments(walk.text(part.field("path").filter(|_| is_renamed).unwrap_or(part))));
                path.pop_if(|last| *last == "self");
                take(walk, node, &path, part.field("alias").map(|alias| walk.text(alias)), reexport);
            }
        }
    }
    walk.wiring.push(node);
    None
}

pub fn written_path<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let is_part = walk.parent_kind(0).starts_with("scoped_")
        || walk.wiring.last().is_some_and(|statement| statement.encloses(node));
    (!is_part).then(|| in_code(walk, node, segments(walk.text(node)).collect()))
}

/// A macro's arguments are not parsed, so paths and calls are picked from their tokens.
pub fn in_macro<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let tokens: Vec<Node> = node.children(&mut node.walk()).collect();
    let mut path = Vec::new();
    for (at, token) in
        tokens.iter().enumerate().filter(|(_, token)| matches!(token.kind(), "identifier" | "crate" | "super" | "self"))
    {
        path.push(walk.text(*token));
        let next = tokens.get(at + 1)?;
        if next.kind() == "::" {
            continue;
        }
        in_code(walk, *token, std::mem::take(&mut path));
        if walk.text(*next).starts_with('(') {
            walk.unparsed_call(*token, *next);
        }
    }
    None
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('<').next().unwrap_or_default().split("::").map(str::trim).filter(|segment| !segment.is_empty())
}

/// In `cart::Item::new`, what is taken is the type.
fn in_code(walk: &mut Walk, node: Node, mut path: Vec<&str>) {
    path.truncate(
        path.iter().position(|segment| segment.starts_with(char::is_uppercase)).map_or(path.len(), |at| at + 1),
    );
    if let [module @ .., name] = &path[..]
        && !module.is_empty()
        && !walk.imports.iter().any(|it| {
            it.bindings.iter().any(|binding| binding.name == *name) && it.specifier.ends_with(module[module.len() - 1])
        })
    {
        import(walk, node, module, name, name, false);
    }
}

fn take(walk: &mut Walk, node: Node, path: &[&str], alias: Option<&str>, reexport: bool) -> Option<()> {
    let (name, module) = path.split_last()?;
    import(walk, node, module, name, alias.unwrap_or(name), reexport);
    // It may be a module itself.
    name.starts_with(char::is_lowercase).then(|| import(walk, node, path, "*", alias.unwrap_or(name), reexport))
}

fn import(walk: &mut Walk, node: Node, module: &[&str], name: &str, alias: &str, reexport: bool) {
    // From inside an inline module, `super` is still this file.
    let depth = walk.ancestors.iter().filter(|it| it.kind() == "mod_item").count();
    let within = module.iter().take(depth).take_while(|segment| **segment == "super").count();
    if within < module.len() && !matches!(module[0], "std" | "core" | "alloc") {
        walk.import(node, &module[within..].join("::"), vec![(name.into(), alias.into())], reexport);
    }
}
