//! The project's docs, and where they mention things.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::HashMap;

use tidegate_analysis::roles;
use tidegate_analysis::routes::Endpoint;
use tidegate_markdown::{Document, Heading, Library};
use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_text::{paths, words};

/// What a folder of pages may be called.
const PAGE_FOLDERS: &[&str] =
    &["docs", "doc", "documentation", "website", "site", "book", "guide", "guides", "manual", "wiki"];

/// A section that sends its readers elsewhere is no longer than this.
const MAX_POINTER_LINES: usize = 16;
/// The text of a link or a heading with which a README sends its readers to the manual.
const TITLES_OF_A_MANUAL: &[&str] =
    &["documentation", "full documentation", "docs", "read the docs", "guide", "user guide", "api reference"];

/// Markup other than Markdown is searched as text, so that what it documents is not called missing.
pub struct Docs {
    pub library: Library,
    all: OnceCell<Vec<String>>,
    /// The folders of pages, in the order of their first page.
    folders: OnceCell<Vec<String>>,
    /// By folder.
    readmes: OnceCell<HashMap<String, String>>,
}

/// The lines of one doc that name one thing.
pub struct Mention {
    pub name: String,
    pub path: String,
    pub lines: Vec<u32>,
}

impl Docs {
    pub fn new() -> Self {
        Self {
            library: Library::new(Tree::Head),
            all: OnceCell::new(),
            folders: OnceCell::new(),
            readmes: OnceCell::new(),
        }
    }

    /// The docs about the product, sorted.
    pub fn all(&self) -> &[String] {
        self.all.get_or_init(|| {
            let mut docs = repo::files(Tree::Head, &roles::prose_globs());
            docs.retain(|path| roles::describes_product(path));
            docs
        })
    }

    /// The folder of pages nearest to a source file.
    pub fn folder_for(&self, source: &str) -> Option<&str> {
        let folders = self.folders.get_or_init(|| {
            let mut folders = Vec::new();
            for doc in self.all() {
                folders.extend(paths::ancestors(doc).find(|folder| PAGE_FOLDERS.contains(&paths::name(folder))));
            }
            words::distinct(folders).into_iter().map(String::from).collect()
        });
        let distance = |folder: &&String| (Reverse(paths::shared_depth(source, folder)), folder.len());
        folders.iter().min_by_key(distance).map(String::as_str)
    }

    /// That of the markup which most pages are written in.
    pub fn usual_extension(&self) -> &'static str {
        let in_rst = self.all().iter().filter(|doc| doc.ends_with(".rst")).count();
        if in_rst * 2 > self.all().len() { "rst" } else { "md" }
    }

    pub fn readme_for(&self, source: &str) -> Option<&String> {
        let readmes = self.readmes.get_or_init(|| {
            let mut all: Vec<&String> = self.all().iter().filter(|doc| roles::is_readme(doc)).collect();
            // Of several in one folder, the shortest name is the untranslated one.
            all.sort_by_key(|doc| doc.len());
            let mut by_folder = HashMap::new();
            for readme in all {
                by_folder.entry(paths::folder(readme).into()).or_insert_with(|| readme.clone());
            }
            by_folder
        });
        paths::ancestors(source).find_map(|folder| readmes.get(folder))
    }

    /// Whether a README links to a manual that is kept on another site.
    pub fn has_manual_elsewhere(&mut self, readme: &str) -> bool {
        let document = self.library.document(readme).unwrap_or_default();
        let text = document.text.to_lowercase();
        let only_links = |heading: &Heading| {
            let (first, last) = document.section_around(heading.line);
            let section = words::lines(&text, first, last);
            section.lines().count() <= MAX_POINTER_LINES && section.contains("http")
        };
        // In the midst of a sentence, it is as likely another project's.
        let has_line_of_link = |title: &str| {
            let link = format!("[{title}](http");
            text.lines().any(|line| line.trim_start_matches(['#', '-', '*', ' ']).starts_with(&link))
        };
        TITLES_OF_A_MANUAL.iter().any(|title| {
            let mut headings = document.headings.iter().filter(|heading| heading.text.eq_ignore_ascii_case(title));
            has_line_of_link(title) || headings.any(only_links)
        })
    }

    /// For each name, the docs that use it as a name, not as an ordinary word.
    pub fn naming(&mut self, names: &[String]) -> Vec<Vec<Mention>> {
        self.scan(names, longest_word, Document::lines_naming)
    }

    /// For each route's name, the docs that show a request for it.
    pub fn showing(&mut self, routes: &[String]) -> Vec<Vec<Mention>> {
        self.scan(routes, last_fixed_word, |document, route| document.lines_showing(&Endpoint::parse(route)))
    }

    /// `showing` for the names of routes, and `naming` for the rest.
    pub fn mentioning(&mut self, names: &[String]) -> Vec<Vec<Mention>> {
        let is_route = |name: &String| name.contains(" /");
        let (routes, others): (Vec<String>, Vec<String>) = names.iter().cloned().partition(is_route);
        let mut of_routes = self.showing(&routes).into_iter();
        let mut of_others = self.naming(&others).into_iter();
        let mut mentions = Vec::new();
        for name in names {
            mentions.extend(if is_route(name) { of_routes.next() } else { of_others.next() });
        }
        mentions
    }

    /// Searches the index for one word of each name, and reads only the docs that have it.
    fn scan(
        &mut self,
        names: &[String],
        word_of: fn(&str) -> Option<&str>,
        lines_with: fn(&Document, &str) -> Vec<u32>,
    ) -> Vec<Vec<Mention>> {
        if names.is_empty() {
            return Vec::new();
        }
        let query: Vec<String> = names.iter().map(|name| word_of(name).unwrap_or_default().into()).collect();
        let mut mentions: Vec<Vec<Mention>> = names.iter().map(|_| Vec::new()).collect();
        for file in repo::search(Tree::Head, &query, Matching::Exact, &roles::prose_globs()) {
            if !roles::describes_product(&file.path) {
                continue;
            }
            let Some(document) = self.library.document(&file.path) else { continue };
            for hit in &file.hits {
                let name = &names[hit.word as usize];
                let lines = lines_with(&document, name);
                if !lines.is_empty() {
                    mentions[hit.word as usize].push(Mention { name: name.clone(), path: file.path.clone(), lines });
                }
            }
        }
        mentions
    }
}

/// A line with its number, as evidence.
pub fn quote(document: &Document, line: u32) -> String {
    format!("{line}: {}", words::quote_line(&document.text, line))
}

pub fn longest_word(text: &str) -> Option<&str> {
    words::words(text).max_by_key(|word| word.len())
}

fn last_fixed_word(route: &str) -> Option<&str> {
    let segment = route.split('/').rfind(|segment| !segment.contains('{'))?;
    words::words(segment).last()
}

/// The distinct things that are mentioned.
pub fn names_of<'a>(mentions: impl IntoIterator<Item = &'a Mention>) -> Vec<&'a str> {
    words::distinct(mentions.into_iter().map(|mention| mention.name.as_str()))
}
