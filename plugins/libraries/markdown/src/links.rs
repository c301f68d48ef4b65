//! Where a link leads.

use percent_encoding::percent_decode_str;
use tidegate_analysis::roles::among;
use tidegate_sdk::repo::{self, EntryKind};
use tidegate_text::paths;

use crate::site::Site;
use crate::{Library, Link, Renderer, anchors};

pub enum Resolution {
    /// With the file or folder that it leads to.
    Found(String),
    Broken(Broken),
    /// It may be a route that the site makes. It would be broken if it had led to a file before.
    Unverified,
    /// It leaves the repository, or is filled in later.
    External,
}

pub enum Broken {
    /// With the path that it names.
    NoFile(String),
    NoAnchor {
        page: String,
        anchor: String,
    },
}

/// A target's path, and the query and fragment after it.
pub fn split_target(target: &str) -> (&str, &str) {
    target.split_at(target.find(['?', '#']).unwrap_or(target.len()))
}

impl Library {
    pub fn resolve(&mut self, page: &str, link: &Link) -> Resolution {
        let (written, rest) = split_target(link.target.trim());
        let has_scheme = written.split('/').next().is_some_and(|first| first.contains(':'));
        if has_scheme
            || written.starts_with("//")
            || link.target.contains(['{', '<', '$'])
            || written.starts_with(['@', '~'])
        {
            return Resolution::External;
        }
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (written, site) = (decoded(written), self.site(page));
        let found = if written.is_empty() { Ok(page.into()) } else { self.locate(page, &written, link.in_html, &site) };
        match (found, rest.split_once('#')) {
            (Err(resolution), _) => resolution,
            (Ok(path), None) => Resolution::Found(path),
            (Ok(path), Some((_, fragment))) => self.with_anchor(path, decoded(fragment), &site),
        }
    }

    fn locate(&self, page: &str, written: &str, in_html: bool, site: &Site) -> Result<String, Resolution> {
        let from = if written.starts_with('/') { &site.root } else { paths::folder(page) };
        // Above the root are the forge's own pages, such as `../../issues`.
        let plain = paths::resolve(from, written).ok_or(Resolution::External)?;
        let mut stems = vec![plain.clone()];
        if site.renderer != Renderer::GitHub {
            let elsewhere: Vec<String> = match written.starts_with('/') {
                true => ["public", "static", "docs", "src/pages"]
                    .iter()
                    .map(|it| paths::join(&site.root, it))
                    .chain([String::new()])
                    .collect(),
                // A page is served as a folder of its own.
                false => vec![page.rsplit_once('.').map_or(page, |it| it.0).into(), paths::join(&site.root, "docs")],
            };
            let by_url = in_html
                || !among("md mdx", paths::extension(written))
                || written.starts_with('/')
                || site.renderer == Renderer::Docusaurus;
            stems.extend(elsewhere.iter().filter(|_| by_url).filter_map(|folder| paths::resolve(folder, written)));
        }
        let spellings = |stem: &String| {
            let page = stem.strip_suffix(".html").unwrap_or(stem);
            let pages = [".md", ".mdx", "/index.md", "/index.mdx", "/README.md", "/_index.md"]
                .map(|ending| format!("{page}{ending}"));
            pages
                .into_iter()
                .filter(|_| site.renderer != Renderer::GitHub)
                .map(|it| it.trim_start_matches('/').into())
                .chain([stem.clone()])
        };
        let candidates: Vec<String> = stems.iter().flat_map(spellings).collect();
        if let Some(at) = repo::stat(self.tree, &candidates).iter().position(Option::is_some) {
            return Ok(candidates[at].clone());
        }
        let through: Vec<String> = paths::ancestors(&plain).map(String::from).collect();
        if repo::stat(self.tree, &through)
            .iter()
            .flatten()
            .any(|it| matches!(it.kind, EntryKind::Symlink | EntryKind::Submodule))
        {
            return Err(Resolution::External);
        }
        let names_a_file =
            among("md mdx png jpg jpeg gif svg webp pdf", paths::extension(written)) && !written.starts_with('/');
        let firm = match site.renderer {
            Renderer::GitHub => true,
            // A folder that is absent altogether is generated when the site is built.
            Renderer::VitePress => {
                names_a_file || repo::exists(self.tree, paths::folder(&plain)) && !written.ends_with('/')
            }
            Renderer::MkDocs | Renderer::Docusaurus | Renderer::Unknown => names_a_file,
        };
        Err(if firm { Resolution::Broken(Broken::NoFile(plain)) } else { Resolution::Unverified })
    }

    fn with_anchor(&mut self, path: String, anchor: String, from: &Site) -> Resolution {
        let page = if among("md mdx markdown", paths::extension(&path)) {
            path.clone()
        } else {
            paths::join(&path, "README.md")
        };
        let Some(document) = self.document(&page) else { return Resolution::Found(path) };
        // A page of a site is also shown by the forge, to whoever comes from outside the site.
        let renderer = if self.site(&page).renderer == from.renderer { from.renderer } else { Renderer::Unknown };
        match anchors::has(&document, renderer, &anchor) {
            true => Resolution::Found(path),
            false if document.has_includes => Resolution::Unverified,
            false => Resolution::Broken(Broken::NoAnchor { page, anchor }),
        }
    }
}
