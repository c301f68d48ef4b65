//! Where a link leads.

use percent_encoding::percent_decode_str;
use tidegate_sdk::repo::{self, EntryKind};
use tidegate_text::paths;

use crate::site::Site;
use crate::{Library, Link, Renderer, anchors};

/// What a site may leave off a page's path to make its URL.
const PAGE_ENDINGS: [&str; 6] = [".md", ".mdx", "/index.md", "/index.mdx", "/README.md", "/_index.md"];
/// The folders whose files a site may serve from `/`.
const SERVED_FOLDERS: [&str; 4] = ["public", "static", "docs", "src/pages"];
/// A link with one of these extensions names a file of the repository, and no route that a site makes.
const FILE_EXTENSIONS: [&str; 9] = ["md", "mdx", "png", "jpg", "jpeg", "gif", "svg", "webp", "pdf"];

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

/// As `/owner/project/blob/main/README.md` is, which starts at the forge's own root.
fn is_on_the_forge(path: &str) -> bool {
    let names: Vec<&str> = path.split('/').collect();
    matches!(names[..], ["", _, _, "blob" | "tree", _, ..])
}

/// A target's path, and the query and fragment after it.
pub fn split_target(target: &str) -> (&str, &str) {
    target.split_at(target.find(['?', '#']).unwrap_or(target.len()))
}

impl Library {
    pub fn resolve(&mut self, page: &str, link: &Link) -> Resolution {
        let (written, rest) = split_target(link.target.trim());
        let has_placeholder = link.target.contains(['{', '<', '$']);
        if has_placeholder || is_external(written) || is_on_the_forge(written) {
            return Resolution::External;
        }
        let written = percent_decoded(written);
        let site = self.site(page);
        let mut path = page.to_string();
        if !written.is_empty() {
            let from = if written.starts_with('/') { &site.root } else { paths::folder(page) };
            // Above the root are the forge's own pages, such as `../../issues`.
            let Some(literal) = paths::resolve(from, &written) else { return Resolution::External };
            let target = Target { page, written: &written, literal, in_html: link.in_html, site: &site };
            let found = self.first_existing(target.candidates()).or_else(|| self.numbered_page(&target));
            let Some(found) = found else { return self.judge_missing(target) };
            path = found;
        }
        match rest.split_once('#') {
            Some((_, fragment)) => self.check_anchor(path, percent_decoded(fragment), &site),
            None => Resolution::Found(path),
        }
    }

    fn first_existing(&self, mut candidates: Vec<String>) -> Option<String> {
        let index = repo::stat(self.tree, &candidates).iter().position(Option::is_some)?;
        Some(candidates.swap_remove(index))
    }

    /// Some sites order their pages by numbers in the files' names, and leave those out of the routes.
    fn numbered_page(&self, target: &Target) -> Option<String> {
        if !target.is_from_root() || !paths::extension(target.written).is_empty() {
            return None;
        }
        let route = target.written.trim_end_matches('/');
        let pages = repo::files(self.tree, &["**/[0-9]*.{md,mdx}".into(), "**/[0-9]*/**/*.{md,mdx}".into()]);
        pages.into_iter().find(|page| {
            let names: Vec<&str> = page.split('/').map(without_number).collect();
            let unnumbered = format!("/{}", names.join("/"));
            PAGE_ENDINGS.iter().any(|ending| unnumbered.ends_with(&format!("{route}{ending}")))
        })
    }

    /// For a link that leads to no file.
    fn judge_missing(&self, target: Target) -> Resolution {
        // What is behind a symbolic link or in a submodule cannot be seen.
        let folders: Vec<String> = paths::ancestors(&target.literal).map(String::from).collect();
        for entry in repo::stat(self.tree, &folders).into_iter().flatten() {
            if matches!(entry.kind, EntryKind::Symlink | EntryKind::Submodule) {
                return Resolution::External;
            }
        }
        let names_a_file = FILE_EXTENSIONS.contains(&paths::extension(target.written)) && !target.is_from_root();
        let is_surely_broken = match target.site.renderer {
            Renderer::GitHub => true,
            _ if names_a_file => true,
            // A folder that is absent altogether is generated when the site is built.
            Renderer::VitePress => {
                repo::exists(self.tree, paths::folder(&target.literal)) && !target.written.ends_with('/')
            }
            Renderer::MkDocs | Renderer::Docusaurus | Renderer::Unknown => false,
        };
        if is_surely_broken { Resolution::Broken(Broken::NoFile(target.literal)) } else { Resolution::Unverified }
    }

    /// `from` is the site of the page that has the link.
    fn check_anchor(&mut self, path: String, anchor: String, from: &Site) -> Resolution {
        let is_page = matches!(paths::extension(&path), "md" | "mdx" | "markdown");
        let page = if is_page { path.clone() } else { paths::join(&path, "README.md") };
        let Some(document) = self.document(&page) else { return Resolution::Found(path) };
        // A page of a site is also shown by the forge, to whoever comes from outside the site.
        let renderer = if self.site(&page).renderer == from.renderer { from.renderer } else { Renderer::Unknown };
        if anchors::has(&document, renderer, &anchor) {
            Resolution::Found(path)
        } else if document.has_includes {
            Resolution::Unverified
        } else {
            Resolution::Broken(Broken::NoAnchor { page, anchor })
        }
    }
}

/// Whether a path names another host, or starts with an alias that a bundler fills in.
fn is_external(path: &str) -> bool {
    let has_scheme = path.split('/').next().is_some_and(|first| first.contains(':'));
    has_scheme || path.starts_with("//") || path.starts_with(['@', '~'])
}

fn without_number(name: &str) -> &str {
    let rest = name.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() < name.len() { rest.strip_prefix(['.', '-', '_']).unwrap_or(name) } else { name }
}

fn percent_decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The path of a link within the repository.
struct Target<'a> {
    /// The page that has the link, and its site.
    page: &'a str,
    site: &'a Site,
    written: &'a str,
    /// Where it leads if it is read as a file's path.
    literal: String,
    in_html: bool,
}

impl Target<'_> {
    fn is_from_root(&self) -> bool {
        self.written.starts_with('/')
    }

    /// The files that it may lead to, the likeliest first.
    fn candidates(&self) -> Vec<String> {
        let mut readings = vec![self.literal.clone()];
        if self.site.renderer == Renderer::GitHub {
            return readings;
        }
        if self.may_be_a_url() {
            for folder in self.url_bases() {
                readings.extend(paths::resolve(&folder, self.written));
            }
        }
        let mut candidates = Vec::new();
        for reading in readings {
            let stem = reading.strip_suffix(".html").unwrap_or(&reading);
            for ending in PAGE_ENDINGS {
                candidates.push(format!("{stem}{ending}").trim_start_matches('/').to_string());
            }
            candidates.push(reading);
        }
        candidates
    }

    /// A generator rewrites a relative Markdown link to a page's file. It may leave any other for the browser.
    fn may_be_a_url(&self) -> bool {
        let names_a_page = matches!(paths::extension(self.written), "md" | "mdx");
        self.in_html || !names_a_page || self.is_from_root() || self.site.renderer == Renderer::Docusaurus
    }

    /// The folders that it may start from as a URL of the built site.
    fn url_bases(&self) -> Vec<String> {
        if self.is_from_root() {
            let mut bases: Vec<String> = SERVED_FOLDERS.iter().map(|name| paths::join(&self.site.root, name)).collect();
            // The repository's root.
            bases.push(String::new());
            return bases;
        }
        // A page is served as a folder of its own.
        let page_as_folder = self.page.rsplit_once('.').map_or(self.page, |(stem, _)| stem);
        vec![page_as_folder.into(), paths::join(&self.site.root, "docs")]
    }
}
