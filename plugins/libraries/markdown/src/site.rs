//! Which renderer shows a page, and from which root.

use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

#[derive(Clone, Copy, PartialEq)]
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
        paths::ancestors(&page)
            .find_map(|above| Self::rooted_at(tree, above, &page))
            .unwrap_or(Self { renderer: Renderer::GitHub, root: String::new() })
    }

    fn rooted_at(tree: Tree, folder: &str, page: &str) -> Option<Self> {
        let has_any = |folder: &str, names: &[&str]| {
            repo::stat(tree, &names.iter().map(|name| paths::join(folder, name)).collect::<Vec<_>>())
                .iter()
                .any(Option::is_some)
        };
        let site = |renderer, root: &str| paths::is_under(page, root).then(|| Self { renderer, root: root.into() });
        let configured = |names: &[&str]| names.iter().find_map(|name| repo::text(tree, &paths::join(folder, name)));
        let setting = |text: &str, key: &str| {
            let value = text.lines().find_map(|line| line.trim().strip_prefix(key)?.strip_prefix(':'))?;
            paths::resolve(folder, value.trim().trim_matches(['"', '\'', ',']))
        };
        if let Some(config) = configured(&["mkdocs.yml", "mkdocs.yaml"]) {
            let root = setting(&config, "docs_dir").unwrap_or_else(|| paths::join(folder, "docs"));
            if let Some(site) =
                site(if config.contains("slugify") { Renderer::Unknown } else { Renderer::MkDocs }, &root)
            {
                return Some(site);
            }
        }
        if has_any(folder, &[".vitepress"]) {
            // It is one file, or a folder of them.
            let (stem, files) = (paths::join(folder, ".vitepress/config"), ["**/.vitepress/config{.*,/**}".into()]);
            let parts = repo::files(tree, &files).into_iter().filter(|path| path.starts_with(&stem));
            let config: String = parts.filter_map(|path| repo::text(tree, &path)).collect();
            let renderer = if config.contains("slugify") { Renderer::Unknown } else { Renderer::VitePress };
            return site(renderer, &setting(&config, "srcDir").unwrap_or_else(|| folder.into()));
        }
        let in_docs = paths::is_under(page, &paths::join(folder, "docs"));
        if in_docs && (has_any(folder, &DOCUSAURUS) || has_any(&paths::join(folder, "website"), &DOCUSAURUS)) {
            return site(Renderer::Docusaurus, folder);
        }
        // At the root, such a file says nothing about the README beside it.
        let applies = !folder.is_empty() || !paths::folder(page).is_empty();
        (applies && (has_any(folder, &OTHER_GENERATORS) || !folder.is_empty() && has_any(folder, &DOCUSAURUS)))
            .then(|| site(Renderer::Unknown, folder))?
    }
}
