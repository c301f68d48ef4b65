//! Which existing pages cover some changed code.

use std::collections::{BTreeMap, BTreeSet};

use tidegate_analysis::change::File;
use tidegate_analysis::relevance::{CoChange, Topic};
use tidegate_text::{paths, words};

use crate::docs::{self, Docs, Mention};

/// A page that scores less than this share of the best is no contender.
const CONTENDER: f32 = 0.5;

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
    pub confidence: u8,
    score: f32,
}

/// Best first. `peers` are the docs' mentions of what is like the changed code.
pub fn pages_for(files: &[&File], peers: &[(&str, &Mention)], docs: &mut Docs) -> Vec<Page> {
    let mut best: BTreeMap<String, Page> = BTreeMap::new();
    for (file, history) in files.iter().zip(CoChange::of(files, docs::describes_product)) {
        let topic = Topic::of(file);
        let wording = topic.matches(docs.all(), &docs::globs());
        let names: Vec<String> =
            file.present_symbols().filter(|it| it.exported).take(10).map(|it| it.name.clone()).collect();
        let subjects = file.parsed_messages().flat_map(|it| {
            words::words(it.subject).filter(|word| words::is_compound(word)).map(String::from).collect::<Vec<_>>()
        });
        let names = words::distinct(names.into_iter().chain(subjects).chain(names_that_came_or_went(file)));
        let mentions = docs.naming(&names);
        let own: Vec<(&str, &Mention)> =
            names.iter().zip(&mentions).flat_map(|(name, all)| all.iter().map(move |it| (name.as_str(), it))).collect();
        let pages = docs.all();
        let tied = history.shares.keys().chain(own.iter().chain(peers).map(|it| &it.1.path));
        let worded = (0..pages.len()).filter(|at| wording[*at].is_some());
        let candidates: BTreeSet<usize> =
            worded.chain(tied.filter_map(|path| pages.binary_search(path).ok())).collect();
        for (path, wording) in candidates.into_iter().map(|at| (&pages[at], wording[at])) {
            if docs::is_about_the_past(path) {
                continue;
            }
            let share = |all: &[(&str, &Mention)]| {
                let here = all.iter().filter(|it| it.1.path == *path).count() as f32;
                here / words::distinct(all.iter().map(|it| it.0)).len().max(1) as f32
            };
            let (history_share, title) = (history.share(path), topic.names_file(path));
            let score = 3.0 * history_share + 2.5 * wording.unwrap_or(0.0) + 1.5 * title + share(&own) + share(peers);
            let naming = own.iter().chain(peers).find(|it| it.1.path == *path);
            let mut evidence: Vec<String> =
                naming.map(|(name, it)| format!("{path}:{} names `{name}`.", it.lines[0])).into_iter().collect();
            evidence.extend(history.evidence(file.path(), path));
            let is_tied = !evidence.is_empty() || title > 0.4 || history_share > 0.1;
            evidence.extend(
                evidence
                    .is_empty()
                    .then(|| format!("Its name and wording are close to the change in {}.", paths::name(file.path()))),
            );
            let page = Page {
                path: path.clone(),
                source: file.path().into(),
                line: naming.map(|it| it.1.lines[0]),
                evidence,
                is_tied,
                is_close: own.iter().any(|it| it.1.path == *path)
                    && history_share > CLOSE_HISTORY
                    && history.accompanied > 1,
                confidence: (score * 8.0).min(50.0) as u8,
                score,
            };
            if best.get(path).is_none_or(|known| known.score < score) {
                best.insert(path.clone(), page);
            }
        }
    }
    let mut pages: Vec<Page> = best.into_values().collect();
    pages.sort_by(|a, b| b.score.total_cmp(&a.score));
    let bar = pages.first().map_or(0.0, |first| first.score * CONTENDER);
    pages.retain(|page| page.score >= bar);
    pages
}

/// The compound names that only one side of the edit has.
fn names_that_came_or_went(file: &File) -> Vec<String> {
    let [removed, added] = file.edited_text();
    let only_in = |ours: &str, theirs: &str| -> Vec<String> {
        let code = ours.lines().filter(|line| !line.trim_start().starts_with(['/', '*', '#'])).flat_map(words::words);
        words::distinct(code.filter(|word| words::is_compound(word)))
            .into_iter()
            .filter(|word| !words::contains(theirs, word))
            .take(MAX_NAMES)
            .map(String::from)
            .collect()
    };
    [only_in(&added, &removed), only_in(&removed, &added)].concat()
}
