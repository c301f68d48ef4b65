//! Evidence that a test or doc has to do with a changed file: shared history and shared words.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use tidegate_sdk::repo::{self, Commit, MatchedFile, Matching, Tree};

use crate::change::File;
use tidegate_text::{paths, words};

const MAX_COMMITS: u32 = 60;
/// Each older commit counts this much of the one after it.
const DECAY: f32 = 0.93;
const MAX_TERMS: usize = 80;
const FILLER: &str = "the a an and or not of to in on for with from by as at is are be it its this that when if else then \
    add adds added fix fixes fixed feat use uses make allow support new now should also into via all any can do does \
    const let var function return import export def self func err nil none null true false undefined pub fn mut \
    type string str int bool async await class test spec src lib index";

/// How often other files changed along with one file.
#[derive(Default)]
pub struct CoChange {
    /// From 0 to 1, favouring recent and focused commits.
    pub shares: BTreeMap<String, f32>,
    pub counts: BTreeMap<String, usize>,
    /// All of the file's commits, and those with a file of the wanted sort.
    pub commits: usize,
    pub accompanied: usize,
}

impl CoChange {
    pub fn of(files: &[&File], wanted: impl Fn(&str) -> bool) -> Vec<Self> {
        let paths: Vec<String> = files.iter().map(|file| file.diff.base_path().into()).collect();
        let histories = if paths.is_empty() { Vec::new() } else { repo::history(&paths, MAX_COMMITS) };
        let mut verdicts: HashMap<String, bool> = HashMap::new();
        let mut wanted = |path: &String| *verdicts.entry(path.clone()).or_insert_with(|| wanted(path));
        histories.iter().zip(files).map(|(commits, file)| Self::count(commits, file, &mut wanted)).collect()
    }

    fn count(commits: &[Commit], file: &File, wanted: &mut impl FnMut(&String) -> bool) -> Self {
        let subject: BTreeSet<String> = file.parsed_messages().flat_map(|it| significant(it.subject)).collect();
        let (mut found, mut total, mut recency) = (Self { commits: commits.len(), ..Self::default() }, 0.5, 1.0);
        for commit in commits {
            let others: Vec<&String> = commit.paths.iter().filter(|path| wanted(path)).collect();
            if others.is_empty() {
                continue;
            }
            // A commit on the same subject says more.
            let alike = significant(&commit.message).iter().filter(|term| subject.contains(*term)).count();
            let weight = recency * (1.0 + alike.min(3) as f32) / (commit.paths.len() as f32).sqrt();
            for path in &others {
                *found.shares.entry(path.to_string()).or_default() += weight / (others.len() as f32).sqrt();
                *found.counts.entry(path.to_string()).or_default() += 1;
            }
            (total, recency, found.accompanied) = (total + weight, recency * DECAY, found.accompanied + 1);
        }
        found.shares.values_mut().for_each(|share| *share /= total);
        found
    }

    pub fn share(&self, path: &str) -> f32 {
        self.shares.get(path).copied().unwrap_or(0.0)
    }

    pub fn evidence(&self, source: &str, other: &str) -> Option<String> {
        let count = self.counts.get(other).filter(|count| **count > 1)?;
        Some(format!("{other} changed in {count} of the last {} commits to {source}.", self.commits))
    }
}

pub fn significant(text: &str) -> Vec<String> {
    static FILLERS: LazyLock<HashSet<&str>> = LazyLock::new(|| FILLER.split(' ').collect());
    let mut terms = words::terms(text);
    terms
        .retain(|term| term.len() > 1 && !FILLERS.contains(&**term) && !term.starts_with(|c: char| c.is_ascii_digit()));
    // Most file names have one term, and there are thousands of them.
    if terms.len() > 1 { words::distinct(terms) } else { terms }
}

/// What a change is about, as weighted words.
pub struct Topic {
    /// Parts of words.
    pub terms: BTreeMap<String, f32>,
    /// Whole compound names.
    pub names: BTreeMap<String, f32>,
}

impl Topic {
    pub fn of(file: &File) -> Self {
        let mut topic = Self { terms: BTreeMap::new(), names: BTreeMap::new() };
        for message in file.parsed_messages().take(5) {
            topic.add(message.subject, 2.0);
            topic.add(message.scope, 2.0);
        }
        file.class.symbols.iter().take(10).for_each(|symbol| topic.add(&symbol.name, 1.5));
        topic.add(paths::module_name(file.path()), 1.0);
        file.edited_text().iter().for_each(|text| topic.add(text, 0.5));
        topic
    }

    pub fn add(&mut self, text: &str, weight: f32) {
        let names =
            words::distinct(words::words(text)).into_iter().filter(|word| words::is_compound(word)).map(String::from);
        for (known, fresh) in [(&mut self.terms, significant(text)), (&mut self.names, names.collect())] {
            for word in fresh {
                if known.len() < MAX_TERMS || known.contains_key(&word) {
                    *known.entry(word).or_default() += weight;
                }
            }
        }
    }

    /// How well the words of each of the sorted `paths` match, from 0 to 1. Rare words count most.
    pub fn matches(&self, paths: &[String], globs: &[String]) -> Vec<Option<f32>> {
        let mut scores = vec![None; paths.len()];
        let mut population = 1;
        for (weights, matching) in [(&self.terms, Matching::Part), (&self.names, Matching::Exact)] {
            let (query, weights): (Vec<String>, Vec<f32>) =
                weights.iter().map(|(word, weight)| (word.clone(), *weight)).unzip();
            let files = positioned(repo::search(Tree::Head, &query, matching, globs), paths);
            population = files.len().max(population);
            let mut holders = vec![0.0_f32; query.len()];
            files.iter().flat_map(|it| &it.1.hits).for_each(|hit| holders[hit.word as usize] += 1.0);
            let usual = files.iter().map(|it| it.1.vocabulary as f32).sum::<f32>() / files.len().max(1) as f32;
            // Okapi BM25.
            let worth =
                |(weight, held): (&f32, &f32)| weight * (1.0 + (population as f32 - held + 0.5) / (held + 0.5)).ln();
            let worths: Vec<f32> = weights.iter().zip(&holders).map(worth).collect();
            for (at, file) in files {
                let damping = 1.2 * (0.4 + 0.6 * file.vocabulary as f32 / usual);
                let score =
                    |hit: &repo::Hit| worths[hit.word as usize] * hit.count as f32 / (hit.count as f32 + damping);
                *scores[at].get_or_insert(0.0) += file.hits.iter().map(score).sum::<f32>();
            }
        }
        let best = scores.iter().flatten().copied().fold(f32::MIN_POSITIVE, f32::max);
        scores.iter_mut().flatten().for_each(|score| *score /= best);
        scores
    }

    /// How much of a file's name the topic covers, from 0 to 1.
    pub fn names_file(&self, path: &str) -> f32 {
        self.covers(&significant(paths::module_name(path)))
    }

    pub fn covers(&self, terms: &[String]) -> f32 {
        let covered: f32 =
            terms.iter().filter_map(|term| self.terms.get(term)).map(|weight| (weight / 2.0).min(1.0)).sum();
        covered / terms.len().max(1) as f32
    }
}

/// The files that are among the sorted `paths`, each with its position there.
fn positioned(files: Vec<MatchedFile>, paths: &[String]) -> Vec<(usize, MatchedFile)> {
    let mut next = 0;
    let locate = |file: MatchedFile| {
        // A search answers in order, and a common word is in one file after another.
        let at = if paths.get(next) == Some(&file.path) { next } else { paths.binary_search(&file.path).ok()? };
        next = at + 1;
        Some((at, file))
    };
    files.into_iter().filter_map(locate).collect()
}
