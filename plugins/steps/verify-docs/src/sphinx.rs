//! Whether Sphinx's cross-references in new text lead anywhere, such as ``:ref:`install` `` and ``{doc}`api` ``.

use tidegate_sdk::repo::{self, Tree};
use tidegate_text::{paths, words};

use crate::accuracy::is_in_source;
use crate::claims;

const ROLES_OF_CODE: [&str; 9] = ["attr", "class", "const", "data", "exc", "func", "meth", "mod", "obj"];
const BUILT_IN_LABELS: [&str; 3] = ["genindex", "modindex", "search"];
const PAGE_EXTENSIONS: [&str; 2] = ["rst", "md"];

#[derive(Debug, PartialEq)]
struct Reference<'a> {
    role: &'a str,
    target: &'a str,
}

/// A sentence for each reference that leads nowhere. `lines` are those that were written on `page`, with their numbers.
pub fn broken_references(page: &str, lines: &[(&str, u32)]) -> Vec<String> {
    let mut details = Vec::new();
    for (text, line) in lines {
        for Reference { role, target } in references_in(text) {
            let leads_somewhere = match role {
                "doc" => page_exists(page, target),
                "ref" => label_exists(target),
                _ if ROLES_OF_CODE.contains(&role) => symbol_exists(target),
                _ => true,
            };
            if !leads_somewhere && !was_referred_to(role, target) {
                details.push(format!("Line {line} refers to the {role} `{target}`, which the project does not have."));
            }
        }
    }
    details
}

fn references_in(line: &str) -> Vec<Reference<'_>> {
    let pieces: Vec<&str> = line.split('`').collect();
    let mut references = Vec::new();
    // The last piece has no backtick after it.
    for around in pieces.windows(3) {
        let Some(before) = around[0].strip_suffix([':', '}']) else { continue };
        let Some((_, role)) = before.rsplit_once([':', '{']) else { continue };
        let titled = around[1].strip_suffix('>').and_then(|inner| inner.rsplit_once('<'));
        let target = titled.map_or(around[1], |(_title, target)| target);
        // With `!`, Sphinx makes no link.
        if !target.is_empty() && !target.starts_with('!') {
            references.push(Reference { role, target });
        }
    }
    references
}

fn page_exists(page: &str, target: &str) -> bool {
    PAGE_EXTENSIONS.iter().any(|extension| {
        let file = format!("{target}.{extension}");
        match file.strip_prefix('/') {
            // It starts at the site's folder, which is one of those above the page.
            Some(from_site) => {
                paths::ancestors(page).any(|folder| repo::exists(Tree::Draft, &paths::join(folder, from_site)))
            }
            None => paths::resolve(paths::folder(page), &file).is_some_and(|path| repo::exists(Tree::Draft, &path)),
        }
    })
}

fn label_exists(label: &str) -> bool {
    let label = label.to_lowercase();
    let mut definitions = vec![format!(".. _{label}:"), format!("({label})="), format!(":name: {label}")];
    // That extension makes a label of each section's title, which may come after its page's name.
    if texts(Tree::Draft, "**/conf.py").iter().any(|settings| settings.contains("autosectionlabel")) {
        definitions.extend(label.rsplit(':').next().map(String::from));
    }
    let defines_it = |line: &str| definitions.contains(&line.trim().trim_start_matches(['#', ' ']).to_lowercase());
    BUILT_IN_LABELS.contains(&label.as_str()) || pages(Tree::Draft).iter().any(|text| text.lines().any(defines_it))
}

fn symbol_exists(target: &str) -> bool {
    let Some(name) = words::words(target).last() else { return true };
    claims::is_built_in(name)
        || is_in_source(name)
        || !repo::files(Tree::Head, &[format!("**/{name}.py"), format!("**/{name}/*.py")]).is_empty()
}

/// What another site has cannot be looked up here. If a page referred to it before, it is taken to be there.
fn was_referred_to(role: &str, target: &str) -> bool {
    let wanted = Reference { role, target };
    pages(Tree::Head).iter().flat_map(|text| text.lines()).any(|line| references_in(line).contains(&wanted))
}

fn pages(tree: Tree) -> Vec<String> {
    texts(tree, &format!("**/*.{{{}}}", PAGE_EXTENSIONS.join(",")))
}

fn texts(tree: Tree, glob: &str) -> Vec<String> {
    repo::read(tree, &repo::files(tree, &[glob.into()])).into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_is_read_with_or_without_a_title() {
        let line = "See :ref:`the setup <install>`, {doc}`api`, :py:class:`~shop.Cart`, :func:`!gone` and ``code``.";
        let found: Vec<_> = references_in(line).iter().map(|reference| (reference.role, reference.target)).collect();
        assert_eq!(found, [("ref", "install"), ("doc", "api"), ("class", "~shop.Cart")]);
    }
}
