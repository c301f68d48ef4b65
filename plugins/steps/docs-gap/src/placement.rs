//! Which existing pages cover some changed code.

use std::collections::{BTreeMap, BTreeSet};

use tidegate_analysis::change::File;
use tidegate_analysis::history::CoChange;
use tidegate_analysis::languages::in_vocabulary;
use tidegate_analysis::roles;
use tidegate_analysis::topic::Topic;
use tidegate_text::{paths, words};

use crate::docs::{Docs, Mention, names_of};

/// A page that scores less than this share of the best is dropped.
const MIN_SHARE_OF_BEST: f32 = 0.5;
const CLOSE_HISTORY: f32 = 0.08;
const MAX_NAMES: usize = 15;

pub struct Page {
    pub path: String,
    /// The changed file that ties it in most.
    pub source: String,
    pub line: Option<u32>,
    pub evidence: Vec<String>,
    /// More than shared words speaks for it.
    pub is_tied: bool,
    /// It names what the changed lines name, and has changed along with them.
    pub is_close: bool,
    score: f32,
}

impl Page {
    pub fn confidence(&self) -> u8 {
        (self.score * 8.0).min(50.0) as u8
    }
}

/// Best first. `peers` are the docs' mentions of what is like the changed code.
pub fn pages_for(files: &[&File], peers: &[Mention], docs: &mut Docs) -> Vec<Page> {
    let mut best: BTreeMap<String, Page> = BTreeMap::new();
    for (file, history) in files.iter().zip(CoChange::of(files, roles::describes_product)) {
        let topic = Topic::of(file);
        let wording = topic.matches(docs.all(), &roles::prose_globs());
        let own = docs.naming(&names_of_change(file)).into_iter().flatten().collect();
        let clues = Clues { file, history, topic, wording, own, peers };
        for index in clues.candidates(docs.all()) {
            let page = clues.weigh(&docs.all()[index], index);
            if best.get(&page.path).is_none_or(|known| known.score < page.score) {
                best.insert(page.path.clone(), page);
            }
        }
    }
    let mut pages: Vec<Page> = best.into_values().collect();
    pages.sort_by(|a, b| b.score.total_cmp(&a.score));
    let least = pages.first().map_or(0.0, |first| first.score * MIN_SHARE_OF_BEST);
    pages.retain(|page| page.score >= least);
    pages
}

/// What ties one changed file to pages.
struct Clues<'a> {
    file: &'a File,
    history: CoChange,
    topic: Topic,
    /// For each of the project's docs.
    wording: Vec<Option<f32>>,
    /// The docs' mentions of the changed code.
    own: Vec<Mention>,
    peers: &'a [Mention],
}

impl Clues<'_> {
    /// The indexes of the docs that any clue leads to.
    fn candidates(&self, docs: &[String]) -> BTreeSet<usize> {
        let mut found: BTreeSet<usize> = (0..docs.len()).filter(|index| self.wording[*index].is_some()).collect();
        let mentioning = self.own.iter().chain(self.peers).map(|mention| &mention.path);
        for path in self.history.shares.keys().chain(mentioning) {
            if let Ok(index) = docs.binary_search(path) {
                found.insert(index);
            }
        }
        found.retain(|index| !roles::is_about_the_past(&docs[*index]));
        found
    }

    fn weigh(&self, path: &str, index: usize) -> Page {
        let source = self.file.path();
        let history = self.history.share(path);
        let title = self.topic.names_file(path);
        let wording = self.wording[index].unwrap_or(0.0);
        let own_share = share_named(path, &self.own);
        let score = 3.0 * history + 2.5 * wording + 1.5 * title + own_share + share_named(path, self.peers);

        let mention = self.own.iter().chain(self.peers).find(|mention| mention.path == path);
        let mut evidence = Vec::new();
        if let Some(mention) = mention {
            evidence.push(format!("{path}:{} names `{}`.", mention.lines[0], mention.name));
        }
        evidence.extend(self.history.evidence(source, path));
        let is_tied = !evidence.is_empty() || title > 0.4 || history > 0.1;
        if evidence.is_empty() {
            evidence.push(format!("Its name and wording are close to the change in {}.", paths::name(source)));
        }
        Page {
            path: path.into(),
            source: source.into(),
            line: mention.map(|mention| mention.lines[0]),
            evidence,
            is_tied,
            is_close: own_share > 0.0 && history > CLOSE_HISTORY && self.history.accompanied > 1,
            score,
        }
    }
}

/// Of the things that any doc mentions, the share that this page does.
fn share_named(page: &str, mentions: &[Mention]) -> f32 {
    let here = mentions.iter().filter(|mention| mention.path == page).count();
    here as f32 / names_of(mentions).len().max(1) as f32
}

/// The changed exports, and the compound names that the commits' subjects have or that the edit brought or took away.
fn names_of_change(file: &File) -> Vec<String> {
    let exports = file.present_symbols().filter(|symbol| symbol.exported).take(10);
    let mut names: Vec<String> = exports.map(|symbol| symbol.name.clone()).collect();
    for message in file.parsed_messages() {
        names.extend(words::words(message.subject).filter(|word| words::is_compound(word)).map(String::from));
    }
    let [removed, added] = file.edited_text();
    names.extend(compound_names_only_in(&added, &removed));
    names.extend(compound_names_only_in(&removed, &added));
    words::distinct(names)
}

fn compound_names_only_in(ours: &str, theirs: &str) -> Vec<String> {
    let code = ours.lines().filter(|line| !line.trim_start().starts_with(['/', '*', '#']));
    let names = words::distinct(code.flat_map(words::words).filter(|word| words::is_compound(word)));
    let is_the_projects = |name: &str| !in_vocabulary(name, |words| words.built_ins);
    names
        .into_iter()
        .filter(|name| !words::contains(theirs, name) && is_the_projects(name))
        .take(MAX_NAMES)
        .map(String::from)
        .collect()
}
