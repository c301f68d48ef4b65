//! Whether Sphinx's cross-references in new text lead anywhere, such as ``:ref:`install` `` and ``{doc}`api` ``.

use std::cell::LazyCell;
use std::ops::RangeInclusive;

use tidegate_sdk::repo::{self, ChangedFile, Tree};
use tidegate_text::{paths, words};

use crate::accuracy::is_in_source;
use crate::claims;

const ROLES_OF_CODE: [&str; 9] = ["attr", "class", "const", "data", "exc", "func", "meth", "mod", "obj"];
const BUILT_IN_LABELS: [&str; 3] = ["genindex", "modindex", "search"];
const PAGES: &str = "**/*.{rst,md}";
const SETTINGS: &str = "**/conf.py";

struct Reference<'a> {
    role: &'a str,
    target: String,
    lines: RangeInclusive<u32>,
}

/// A sentence for each reference that an edit wrote, and that leads nowhere. `text` is the whole page.
pub fn broken_references(page: &ChangedFile, text: &str) -> Vec<String> {
    let settings = texts(Tree::Draft, SETTINGS);
    if paths::extension(&page.path) != "rst" && settings.is_empty() {
        return Vec::new();
    }
    let labels_titles = settings.iter().any(|text| text.contains("autosectionlabel"));
    let pages = LazyCell::new(|| texts(Tree::Draft, PAGES));
    let older_pages = LazyCell::new(|| texts(Tree::Head, PAGES));

    let mut details = Vec::new();
    for Reference { role, target, lines } in references_in(text) {
        if !lines.clone().any(|line| page.adds_line(line)) {
            continue;
        }
        let leads_somewhere = match role {
            "doc" => page_exists(&page.path, &target),
            "ref" => label_exists(&target, &pages, labels_titles),
            _ if ROLES_OF_CODE.contains(&role) => symbol_exists(&target),
            _ => true,
        };
        // What another site has cannot be looked up here. If a page referred to it before, it is taken to be there.
        let is_the_same = |older: Reference| older.role == role && older.target == target;
        if !leads_somewhere && !older_pages.iter().flat_map(|older| references_in(older)).any(is_the_same) {
            let line = lines.start();
            details.push(format!("Line {line} refers to the {role} `{target}`, which the project does not have."));
        }
    }
    details
}

fn references_in(text: &str) -> Vec<Reference<'_>> {
    let line_at = |offset: usize| text[..offset].matches('\n').count() as u32 + 1;
    let mut references = Vec::new();
    let mut next = 0;
    while let Some(opening) = text[next..].find('`').map(|offset| next + offset) {
        let start = text.len() - text[opening..].trim_start_matches('`').len();
        let backticks = &text[opening..start];
        next = start;
        let Some(end) = text[start..].find(backticks).map(|offset| start + offset) else { continue };
        let inner = &text[start..end];
        // Only a code block goes on past a blank line.
        if backticks.len() < 3 && inner.contains("\n\n") {
            continue;
        }
        next = end + backticks.len();
        // With `!`, Sphinx makes no link.
        if backticks.len() == 1
            && !inner.starts_with('!')
            && let Some(role) = role_at_end_of(&text[..opening])
        {
            let titled = inner.strip_suffix('>').and_then(|rest| rest.rsplit_once('<'));
            let target: Vec<&str> = titled.map_or(inner, |(_title, target)| target).split_whitespace().collect();
            references.push(Reference { role, target: target.join(" "), lines: line_at(start)..=line_at(end) });
        }
    }
    references
}

fn role_at_end_of(text: &str) -> Option<&str> {
    let (_, role) = text.strip_suffix([':', '}'])?.rsplit_once([':', '{'])?;
    Some(role)
}

fn page_exists(page: &str, target: &str) -> bool {
    let places: Vec<String> = match target.strip_prefix('/') {
        // It starts at the site's folder, which is one of those above the page.
        Some(from_site) => paths::ancestors(page).map(|folder| paths::join(folder, from_site)).collect(),
        None => paths::resolve(paths::folder(page), target).into_iter().collect(),
    };
    // A page may be a notebook, or have any other ending that the site is set to read.
    places.iter().any(|place| !repo::files(Tree::Draft, &[format!("{}.*", paths::as_glob(place))]).is_empty())
}

fn label_exists(label: &str, pages: &[String], labels_titles: bool) -> bool {
    let label = label.to_lowercase();
    let mut definitions =
        vec![format!(".. _{label}:"), format!(".. _`{label}`:"), format!("({label})="), format!(":name: {label}")];
    if labels_titles {
        // The title may come after its page's name.
        definitions.extend(label.rsplit(':').next().map(String::from));
    }
    let defines_it = |line: &str| definitions.contains(&line.trim().trim_start_matches(['#', ' ']).to_lowercase());
    BUILT_IN_LABELS.contains(&label.as_str()) || pages.iter().any(|text| text.lines().any(defines_it))
}

fn symbol_exists(target: &str) -> bool {
    let Some(name) = words::words(target).last() else { return true };
    let as_a_module = [format!("**/{name}.py"), format!("**/{name}/*.py")];
    claims::is_built_in(name) || is_in_source(name) || !repo::files(Tree::Head, &as_a_module).is_empty()
}

fn texts(tree: Tree, glob: &str) -> Vec<String> {
    repo::read(tree, &repo::files(tree, &[glob.into()])).into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_is_read_with_or_without_a_title_and_never_in_code() {
        let text = "See :ref:`the\nsetup <install>`, {doc}`api`, :py:class:`~shop.Cart`, :func:`!gone` and ``code``.\n\n\
                    The key `sale-{ref}` is made from `amount`.\n\n```\n\n:ref:`sample`\n```\n";
        let found: Vec<String> =
            references_in(text).iter().map(|one| format!("{} {} {:?}", one.role, one.target, one.lines)).collect();
        assert_eq!(found, ["ref install 1..=2", "doc api 2..=2", "class ~shop.Cart 2..=2"]);
    }
}
