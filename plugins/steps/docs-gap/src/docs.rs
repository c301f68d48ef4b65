//! The project's docs, and where they mention things.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};

use tidegate_analysis::roles::{self, Role, among};
use tidegate_analysis::routes::Endpoint;
use tidegate_markdown::{Document, Library};
use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_text::{paths, words};

const DOCS_FOLDERS: &str = "docs doc documentation website site book guide guides manual wiki";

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

    /// The docs about the product.
    pub fn all(&self) -> &[String] {
        self.all.get_or_init(|| {
            repo::files(Tree::Head, &globs()).into_iter().filter(|path| describes_product(path)).collect()
        })
    }

    /// The folder of pages nearest to a source file.
    pub fn folder_for(&self, source: &str) -> Option<&str> {
        let folders = self.folders.get_or_init(|| {
            let folder_of = |doc| paths::ancestors(doc).find(|it| among(DOCS_FOLDERS, paths::name(it)));
            words::distinct(self.all().iter().filter_map(|doc| folder_of(doc))).into_iter().map(String::from).collect()
        });
        let distance = |folder: &&String| (std::cmp::Reverse(paths::shared_depth(source, folder)), folder.len());
        folders.iter().min_by_key(distance).map(String::as_str)
    }

    pub fn readme_for(&self, source: &str) -> Option<&String> {
        let readmes = self.readmes.get_or_init(|| {
            let mut all: Vec<_> =
                self.all().iter().filter(|doc| paths::stem(doc).eq_ignore_ascii_case("readme")).collect();
            // Of several in one folder, the shortest name is the untranslated one.
            all.sort_by_key(|doc| doc.len());
            all.into_iter().rev().map(|doc| (paths::folder(doc).into(), doc.clone())).collect()
        });
        paths::ancestors(source).find_map(|folder| readmes.get(folder))
    }

    /// For each name, the docs that use it as a name, not as an ordinary word.
    pub fn naming(&mut self, names: &[String]) -> Vec<Vec<Mention>> {
        self.scan(names, |name| words::words(name).max_by_key(|word| word.len()), Document::lines_naming)
    }

    /// For each route's name, the docs that show a request for it.
    pub fn showing(&mut self, routes: &[String]) -> Vec<Vec<Mention>> {
        let last_word = |route| words::words(str::split(route, '/').rfind(|it| !it.contains('{'))?).last();
        self.scan(routes, last_word, |document, route| document.lines_showing(&Endpoint::parse(route)))
    }

    fn scan<'a>(
        &mut self,
        things: &'a [String],
        word_of: impl Fn(&'a str) -> Option<&'a str>,
        lines: impl Fn(&Document, &str) -> Vec<u32>,
    ) -> Vec<Vec<Mention>> {
        let query: Vec<String> = things.iter().map(|thing| word_of(thing).unwrap_or_default().into()).collect();
        let mut found: BTreeMap<u32, Vec<Mention>> = BTreeMap::new();
        let matched =
            if query.is_empty() { Vec::new() } else { repo::search(Tree::Head, &query, Matching::Exact, &globs()) };
        for file in matched.iter().filter(|file| describes_product(&file.path)) {
            let Some(document) = self.library.document(&file.path) else { continue };
            for hit in &file.hits {
                let lines = lines(&document, &things[hit.word as usize]);
                found
                    .entry(hit.word)
                    .or_default()
                    .extend((!lines.is_empty()).then(|| Mention { path: file.path.clone(), lines }));
            }
        }
        (0..things.len() as u32).map(|at| found.remove(&at).unwrap_or_default()).collect()
    }

    pub fn quote(&mut self, path: &str, line: u32) -> String {
        format!(
            "{line}: {}",
            self.library.document(path).map(|it| words::quote_line(&it.text, line)).unwrap_or_default()
        )
    }
}

/// Other markup is searched as text, so that what it documents is not called missing.
pub fn globs() -> Vec<String> {
    roles::markdown_globs().into_iter().chain(["**/*.rst".into(), "**/*.adoc".into()]).collect()
}

pub fn describes_product(path: &str) -> bool {
    roles::role(path) == Role::Doc
        && roles::is_product_doc(&format!("{}.md", path.rsplit_once('.').map_or(path, |it| it.0)))
}

/// It tells of old versions on purpose.
pub fn is_about_the_past(path: &str) -> bool {
    words::parts(path)
        .iter()
        .any(|part| part.starts_with("migrat") || part.starts_with("upgrad") || part.starts_with("deprecat"))
}
