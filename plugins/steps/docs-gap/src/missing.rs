//! NEW_DOC_NEEDED and README_NEEDED: something new for users that no doc names.

use std::collections::BTreeSet;

use tidegate_analysis::change::{Change, File, full_name};
use tidegate_analysis::kinds::{NEW_DOC_NEEDED, README_NEEDED, ROUTE};
use tidegate_analysis::modules::Modules;
use tidegate_analysis::roles;
use tidegate_analysis::routes::Routes;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{ChangedSymbol, Finding, Priority, SymbolChange};
use tidegate_text::{paths, words};

use crate::docs::{Docs, Mention, names_of};
use crate::new_items::{self, ForUsers, MAX_PEERS};
use crate::placement::{self, Page};
use crate::public::Interface;

const MAX_PER_FILE: usize = 5;
/// Pages are weighed for this many files of a change; the rest are given a new page.
const MAX_WEIGHED_FILES: usize = 25;
/// The classifier is surer than this only of what a commit's message states.
const GUESSED_CONFIDENCE: u8 = 70;

/// A new symbol that the nearest README does not name.
struct Item<'a> {
    symbol: &'a ChangedSymbol,
    is_surely_for_users: bool,
    is_in_other_docs: bool,
}

/// One changed file's items, of which there is at least one.
struct FileGap<'a> {
    file: &'a File,
    items: Vec<Item<'a>>,
    /// Where the docs mention older things of the same sort.
    peers: Vec<Mention>,
    /// Its commits did write some docs, perhaps without using the names.
    came_with_docs: bool,
    /// Existing pages are looked at, which is slow.
    is_weighed: bool,
}

pub fn find(change: &Change, docs: &mut Docs) -> Vec<Finding> {
    let mut interface = Interface::new();
    let all_added = new_items::added_symbols(change, docs, &mut interface);
    let edited_docs = change.files.iter().filter(|file| roles::describes_product(file.path()));
    let commits_with_docs = words::distinct(edited_docs.map(|doc| &doc.messages));
    let mut findings = Vec::new();
    let mut seen = BTreeSet::new();
    for (number, in_file) in all_added.chunk_by(|a, b| a.file.path() == b.file.path()).enumerate() {
        let file = in_file[0].file;
        let is_weighed = number < MAX_WEIGHED_FILES;
        let readme = docs.readme_for(file.path()).cloned();
        let mut items = Vec::new();
        for added in in_file {
            let for_users = added.is_for_users(is_weighed, docs, &mut interface);
            let is_in_readme = added.mentions.iter().any(|mention| Some(&mention.path) == readme.as_ref());
            if for_users != ForUsers::No && seen.insert(&added.symbol.name) && !is_in_readme {
                items.push(Item {
                    symbol: added.symbol,
                    is_surely_for_users: for_users == ForUsers::Surely,
                    is_in_other_docs: !added.mentions.is_empty(),
                });
            }
        }
        let Some(first) = items.first() else { continue };
        let mut peers = Vec::new();
        if is_weighed {
            let names = peer_names(file, first.symbol, &mut interface.modules);
            peers.extend(docs.mentioning(&names).into_iter().flatten());
        }
        let came_with_docs = commits_with_docs.contains(&&file.messages);
        let gap = FileGap { file, items, peers, came_with_docs, is_weighed };

        let folder = docs.folder_for(file.path()).map(String::from);
        if let Some(folder) = &folder {
            findings.extend(gap.page_findings(folder, docs));
        }
        if let Some(readme) = &readme {
            findings.extend(gap.readme_finding(readme, folder.is_some()));
        }
    }
    findings
}

impl FileGap<'_> {
    fn starts_with_a_route(&self) -> bool {
        self.items[0].symbol.kind == ROUTE
    }

    fn priority(&self, is_certain: bool) -> Priority {
        let is_surely_new =
            self.file.class.confidence > GUESSED_CONFIDENCE || self.file.is_added() || self.starts_with_a_route();
        if is_certain && is_surely_new && !self.came_with_docs { Priority::High } else { Priority::Medium }
    }

    fn page_findings(&self, folder: &str, docs: &mut Docs) -> Vec<Finding> {
        let undocumented: Vec<&Item> = self.items.iter().filter(|item| !item.is_in_other_docs).collect();
        if undocumented.is_empty() {
            return Vec::new();
        }
        let (path, evidence) = match self.existing_page(docs) {
            Some(page) => (page.path, page.evidence),
            None => (
                format!("{folder}/{}.md", words::kebab(paths::module_name(self.file.path()))),
                vec![format!("No page in {folder} covers this file yet.")],
            ),
        };
        let mut findings = Vec::new();
        for item in undocumented.into_iter().take(MAX_PER_FILE) {
            let name = full_name(item.symbol);
            let message = format!("The {} `{name}` is new, and no doc names it.", item.symbol.kind);
            findings.push(
                Finding::new(NEW_DOC_NEEDED, self.priority(item.is_surely_for_users), self.file.path(), message)
                    .line(item.symbol.line)
                    .symbol(name)
                    .confidence(80)
                    .evidence(evidence.clone())
                    .advice(format!("Describe it in {path}."))
                    .suggest(&path),
            );
        }
        findings
    }

    fn existing_page(&self, docs: &mut Docs) -> Option<Page> {
        let is_new_topic = self.file.is_added() && !self.starts_with_a_route() && self.peers.len() < 2;
        if !self.is_weighed || is_new_topic {
            return None;
        }
        placement::pages_for(&[self.file], &self.peers, docs).into_iter().find(|page| page.is_tied)
    }

    fn readme_finding(&self, readme: &str, has_docs_folder: bool) -> Option<Finding> {
        let listed = names_of(self.peers.iter().filter(|mention| mention.path == readme));
        // With a docs folder, the README is the place only if it lists most things of this sort.
        if has_docs_folder && (listed.len() < 2 || listed.len() * 2 < names_of(&self.peers).len()) {
            return None;
        }
        let is_wanted = |item: &&Item| item.is_surely_for_users && (has_docs_folder || !item.is_in_other_docs);
        let symbols: Vec<&ChangedSymbol> = self.items.iter().filter(is_wanted).map(|item| item.symbol).collect();
        let first = symbols.first()?;
        let names: Vec<String> = symbols.iter().map(|symbol| full_name(symbol)).collect();
        let message = format!("{readme} does not mention {}, which users can now use.", words::listed(&names));
        let why = if listed.is_empty() {
            "The project has no docs folder, so its README is its manual.".into()
        } else {
            format!("It already lists {}.", words::listed(&listed))
        };
        let is_certain = !listed.is_empty() || self.file.is_added() || first.kind == ROUTE;
        Some(
            Finding::new(README_NEEDED, self.priority(is_certain), self.file.path(), message)
                .line(first.line)
                .symbol(&names[0])
                .confidence(70)
                .evidence([why])
                .advice(format!("Add it to {readme}."))
                .suggest(readme),
        )
    }
}

/// The names of older things of the same sort, in the same file or else beside it.
fn peer_names(file: &File, like: &ChangedSymbol, modules: &mut Modules) -> Vec<String> {
    let own = older_names_in(&[file.path().into()], file, like, modules);
    if !own.is_empty() {
        return own;
    }
    let glob = paths::join(&paths::as_glob(paths::folder(file.path())), "*");
    let beside = repo::files(Tree::Head, &[glob]).into_iter().filter(|path| roles::is_source(path));
    older_names_in(&beside.take(MAX_PEERS).collect::<Vec<_>>(), file, like, modules)
}

fn older_names_in(paths: &[String], changed: &File, like: &ChangedSymbol, modules: &mut Modules) -> Vec<String> {
    let mut names = Vec::new();
    if like.kind == ROUTE {
        names.extend(Routes::new(Tree::Head).under(paths).iter().map(|route| route.endpoint.to_string()));
    } else {
        modules.load(paths);
        for path in paths {
            for symbol in &modules.get(path).symbols {
                if symbol.exported && symbol.parent == like.parent && symbol.kind != "type" {
                    names.push(symbol.name.clone());
                }
            }
        }
    }
    let is_older = |name: &String| changed.symbols(SymbolChange::Added).all(|symbol| symbol.name != *name);
    words::distinct(names).into_iter().filter(is_older).take(MAX_PEERS).collect()
}
