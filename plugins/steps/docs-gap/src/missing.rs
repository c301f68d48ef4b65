//! NEW_DOC_NEEDED and README_NEEDED: something new for users that no doc names.

use std::collections::BTreeSet;
use std::rc::Rc;

use tidegate_analysis::change::{Change, File, full_name};
use tidegate_analysis::kinds::{NEW_DOC_NEEDED, README_NEEDED, ROUTE};
use tidegate_analysis::roles;
use tidegate_sdk::report::{ChangedSymbol, Finding, Priority};
use tidegate_text::{paths, words};

use crate::docs::{Docs, names_of};
use crate::new_items::{self, ForUsers};
use crate::peers::{PeerFinder, Peers};
use crate::placement::{self, Page};
use crate::public::Interface;

/// Peers and pages are weighed for this many files of a change.
const MAX_WEIGHED_FILES: usize = 25;
/// The classifier is surer than this only of what a commit's message states.
const GUESSED_CONFIDENCE: u8 = 70;

/// A new symbol that the nearest README does not name.
struct Item<'a> {
    symbol: &'a ChangedSymbol,
    for_users: ForUsers,
    peers: Rc<Peers>,
    is_in_other_docs: bool,
}

/// One changed file's items, the surest first.
struct FileGap<'a> {
    file: &'a File,
    items: Vec<Item<'a>>,
    /// Its commits did write some docs, perhaps without using the names.
    came_with_docs: bool,
    /// Existing pages are looked at, which is slow.
    is_weighed: bool,
}

pub fn find(change: &Change, docs: &mut Docs) -> Vec<Finding> {
    let mut interface = Interface::new();
    let mut peer_finder = PeerFinder::new();
    let all_added = new_items::added_symbols(change, docs, &mut interface);
    let edited_docs =
        change.files.iter().filter(|file| roles::describes_product(file.path()) || roles::is_change_note(file.path()));
    let commits_with_docs = words::distinct(edited_docs.map(|doc| &doc.messages));

    let mut findings = Vec::new();
    let mut seen = BTreeSet::new();
    for (number, in_file) in all_added.chunk_by(|a, b| a.file.path() == b.file.path()).enumerate() {
        let file = in_file[0].file;
        let is_weighed = number < MAX_WEIGHED_FILES;
        let readme = docs.readme_for(file.path()).cloned();
        let mut items = Vec::new();
        for added in in_file {
            let unknown = || Rc::new(Peers { count: 1, mentions: Vec::new() });
            let peers = if is_weighed { peer_finder.of(file, added.symbol, docs) } else { unknown() };
            let for_users = added.is_for_users(&peers, docs, &mut interface);
            let is_in_readme = added.mentions.iter().any(|mention| Some(&mention.path) == readme.as_ref());
            if for_users == ForUsers::InItsComment {
                findings.push(comment_finding(file, added.symbol));
            } else if for_users != ForUsers::No && seen.insert(&added.symbol.name) && !is_in_readme {
                items.push(Item {
                    symbol: added.symbol,
                    for_users,
                    peers,
                    is_in_other_docs: !added.mentions.is_empty(),
                });
            }
        }
        items.sort_by_key(|item| item.for_users as u8);
        let gap = FileGap { file, items, came_with_docs: commits_with_docs.contains(&&file.messages), is_weighed };
        let folder = docs.folder_for(file.path()).map(String::from);
        let for_readme = readme.and_then(|readme| {
            let has_other_manual = folder.is_some() || docs.has_manual_elsewhere(&readme);
            gap.readme_finding(&readme, has_other_manual)
        });
        findings.extend(for_readme.or_else(|| gap.page_finding(&folder?, docs)));
    }
    findings
}

fn comment_finding(file: &File, symbol: &ChangedSymbol) -> Finding {
    let name = full_name(symbol);
    let message = format!("The {} `{name}` is new, and has no doc comment for the site to publish.", symbol.kind);
    Finding::new(NEW_DOC_NEEDED, Priority::Medium, file.path(), message)
        .line(symbol.line)
        .symbol(name)
        .advice("Give it a doc comment, like those beside it.")
        .suggest(file.path())
}

impl FileGap<'_> {
    fn priority(&self, item: &Item) -> Priority {
        let is_surely_new =
            self.file.class.confidence > GUESSED_CONFIDENCE || self.file.is_added() || item.symbol.kind == ROUTE;
        match item.for_users {
            ForUsers::Surely if is_surely_new && !self.came_with_docs => Priority::High,
            ForUsers::Surely => Priority::Medium,
            ForUsers::Likely if !self.came_with_docs => Priority::Medium,
            _ => Priority::Low,
        }
    }

    /// The names of those that are as surely wanted as the first.
    fn names(&self, items: &[&Item]) -> Vec<String> {
        let is_shown = |item: &Item| self.priority(item) != Priority::Low;
        items.iter().filter(|item| is_shown(item) == is_shown(items[0])).map(|item| full_name(item.symbol)).collect()
    }

    fn page_finding(&self, folder: &str, docs: &mut Docs) -> Option<Finding> {
        let undocumented: Vec<&Item> = self.items.iter().filter(|item| !item.is_in_other_docs).collect();
        let first = *undocumented.first()?;
        let (path, mut evidence) = match self.existing_page(first, docs) {
            Some(page) => (page.path, page.evidence),
            None => (
                format!("{folder}/{}.{}", words::kebab(paths::module_name(self.file.path())), docs.usual_extension()),
                vec![format!("No page in {folder} covers this file yet.")],
            ),
        };
        let names = self.names(&undocumented);
        if names.len() > 1 {
            evidence.push(format!("The same goes for {}.", words::listed(&names[1..])));
        }
        let message = format!("The {} `{}` is new, and no doc names it.", first.symbol.kind, names[0]);
        Some(
            Finding::new(NEW_DOC_NEEDED, self.priority(first), self.file.path(), message)
                .line(first.symbol.line)
                .symbol(&names[0])
                .confidence(80)
                .evidence(evidence)
                .advice(format!("Describe it in {path}."))
                .suggest(&path),
        )
    }

    fn existing_page(&self, item: &Item, docs: &mut Docs) -> Option<Page> {
        let is_new_topic = self.file.is_added() && item.symbol.kind != ROUTE && item.peers.mentions.len() < 2;
        if !self.is_weighed || is_new_topic {
            return None;
        }
        placement::pages_for(&[self.file], &item.peers.mentions, docs).into_iter().find(|page| page.is_tied)
    }

    fn readme_finding(&self, readme: &str, has_other_manual: bool) -> Option<Finding> {
        let wanted: Vec<&Item> = self.items.iter().filter(|item| has_other_manual || !item.is_in_other_docs).collect();
        let first = *wanted.first()?;
        let peers = &first.peers.mentions;
        let listed = names_of(peers.iter().filter(|mention| mention.path == readme));
        // Beside another manual, the README is the place only if it lists most things of this sort.
        if has_other_manual && (listed.len() < 2 || listed.len() * 2 < names_of(peers).len()) {
            return None;
        }
        let names = self.names(&wanted);
        let message = format!("{readme} does not mention {}, which users can now use.", words::listed(&names));
        let why = if listed.is_empty() {
            "The project has no docs folder, so its README is its manual.".into()
        } else {
            format!("It already lists {}.", words::listed(&listed))
        };
        Some(
            Finding::new(README_NEEDED, self.priority(first), self.file.path(), message)
                .line(first.symbol.line)
                .symbol(&names[0])
                .confidence(70)
                .evidence([why])
                .advice(format!("Add it to {readme}."))
                .suggest(readme),
        )
    }
}
