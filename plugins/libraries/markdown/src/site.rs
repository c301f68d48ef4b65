//! Which renderer shows a page, and from which root.

use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Renderer {
    GitHub,
    MkDocs,
    Docusaurus,
    VitePress,
    /// Some other site generator, or a known one with rules of the project's own.
    Unknown,
}

#[derive(Clone)]
pub struct Site {
    pub renderer: Renderer,
    /// The folder that a link starting with `/` starts from.
    pub root: String,
}

/// Files that show a folder to belong to a site whose routes are not modelled.
const OTHER_GENERATORS: [&str; 14] = [
    ".vuepress",
    "book.toml",
    "conf.py",
    "_config.yml",
    "hugo.toml",
    "hugo.yaml",
    "_index.md",
    "_sidebar.md",
    "astro.config.mjs",
    "docs.json",
    "mint.json",
    "_meta.json",
    "config.toml",
    "nuxt.config.ts",
];
const DOCUSAURUS: [&str; 3] = ["docusaurus.config.js", "docusaurus.config.ts", "docusaurus.config.mjs"];

impl Site {
    /// The site that the pages in a folder belong to.
    pub fn of_folder(tree: Tree, folder: &str) -> Self {
        let page = paths::join(folder, "page");
        for above in paths::ancestors(&page) {
            if let Some(site) = Self::configured_in(tree, above, &page) {
                return site;
            }
        }
        Self { renderer: Renderer::GitHub, root: String::new() }
    }

    /// The site that is set up in a folder above a page, if the page is part of it.
    fn configured_in(tree: Tree, folder: &str, page: &str) -> Option<Self> {
        if let Some(site) = mkdocs_site(tree, folder)
            && paths::is_under(page, &site.root)
        {
            return Some(site);
        }
        if let Some(site) = vitepress_site(tree, folder) {
            return if paths::is_under(page, &site.root) { Some(site) } else { None };
        }
        if paths::is_under(page, &paths::join(folder, "docs")) && has_docusaurus(tree, folder) {
            return Some(Self { renderer: Renderer::Docusaurus, root: folder.into() });
        }
        // The pages of a Docusaurus site that is set up in another repository.
        if paths::name(folder) == "docs" && has_categories(tree, folder) {
            return Some(Self { renderer: Renderer::Docusaurus, root: paths::folder(folder).into() });
        }
        // At the root, a generator's file says nothing about the README beside it.
        if paths::folder(page).is_empty() {
            return None;
        }
        if has_any(tree, folder, &OTHER_GENERATORS) || (!folder.is_empty() && has_any(tree, folder, &DOCUSAURUS)) {
            return Some(Self { renderer: Renderer::Unknown, root: folder.into() });
        }
        None
    }
}

fn mkdocs_site(tree: Tree, folder: &str) -> Option<Site> {
    let config = ["mkdocs.yml", "mkdocs.yaml"].iter().find_map(|name| repo::text(tree, &paths::join(folder, name)))?;
    let renderer = if has_own_anchors(&config) { Renderer::Unknown } else { Renderer::MkDocs };
    let root = path_setting(&config, "docs_dir", folder).unwrap_or_else(|| paths::join(folder, "docs"));
    Some(Site { renderer, root })
}

fn vitepress_site(tree: Tree, folder: &str) -> Option<Site> {
    if !has_any(tree, folder, &[".vitepress"]) {
        return None;
    }
    // The configuration is one file, or a folder of them.
    let stem = paths::join(folder, ".vitepress/config");
    let mut config = String::new();
    for path in repo::files(tree, &["**/.vitepress/config{.*,/**}".into()]) {
        if path.starts_with(&stem) {
            config += &repo::text(tree, &path).unwrap_or_default();
        }
    }
    let renderer = if has_own_anchors(&config) { Renderer::Unknown } else { Renderer::VitePress };
    let root = path_setting(&config, "srcDir", folder).unwrap_or_else(|| folder.into());
    Some(Site { renderer, root })
}

/// Its configuration is beside `docs`, or in `website` beside that.
fn has_docusaurus(tree: Tree, folder: &str) -> bool {
    has_any(tree, folder, &DOCUSAURUS) || has_any(tree, &paths::join(folder, "website"), &DOCUSAURUS)
}

fn has_categories(tree: Tree, folder: &str) -> bool {
    !repo::files(tree, &[paths::join(&paths::as_glob(folder), "*/_category_.{json,yml}")]).is_empty()
}

fn has_own_anchors(config: &str) -> bool {
    config.contains("slugify")
}

/// Where a `key: path` line of a configuration in `folder` points.
fn path_setting(config: &str, key: &str, folder: &str) -> Option<String> {
    let value = config.lines().find_map(|line| line.trim().strip_prefix(key)?.strip_prefix(':'))?;
    paths::resolve(folder, value.trim().trim_matches(['"', '\'', ',']))
}

fn has_any(tree: Tree, folder: &str, names: &[&str]) -> bool {
    let wanted: Vec<String> = names.iter().map(|name| paths::join(folder, name)).collect();
    repo::stat(tree, &wanted).iter().any(Option::is_some)
}
