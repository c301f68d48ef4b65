//! What a change is about, as weighted words, and which tests or docs use those words.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use tidegate_sdk::repo::{self, MatchedFile, Matching, Tree};
use tidegate_text::{paths, words};

use crate::change::File;
use crate::languages;

const MAX_TERMS: usize = 80;

/// Words of prose, commit messages and paths that say nothing of a topic.
const FILLER: &[&str] = &[
    "the", "a", "an", "and", "or", "not", "of", "to", "in", "on", "for", "with", "from", "by", "as", "at", "is", "are",
    "be", "it", "its", "this", "that", "when", "if", "else", "then", "add", "adds", "added", "fix", "fixes", "fixed",
    "feat", "use", "uses", "make", "allow", "support", "new", "now", "should", "also", "into", "via", "all", "any",
    "can", "do", "does", "test", "spec", "src", "lib", "index",
];

/// The distinct terms of a text, without filler, keywords and numbers.
pub fn significant(text: &str) -> Vec<String> {
    static IGNORED: LazyLock<HashSet<&str>> =
        LazyLock::new(|| FILLER.iter().copied().chain(languages::vocabulary(|words| words.keywords)).collect());
    let mut terms = words::terms(text);
    terms.retain(|term| {
        term.len() > 1 && !IGNORED.contains(term.as_str()) && !term.starts_with(|first: char| first.is_ascii_digit())
    });
    // Most file names have one term, and there are thousands of them.
    if terms.len() > 1 { words::distinct(terms) } else { terms }
}

type Weights = BTreeMap<String, f32>;

#[derive(Default)]
pub struct Topic {
    /// Parts of words.
    terms: Weights,
    /// Whole compound names.
    names: Weights,
}

impl Topic {
    pub fn of(file: &File) -> Self {
        let mut topic = Self::default();
        for message in file.parsed_messages().take(5) {
            topic.add(message.subject, 2.0);
            topic.add(message.scope, 2.0);
        }
        for symbol in file.class.symbols.iter().take(10) {
            topic.add(&symbol.name, 1.5);
        }
        topic.add(paths::module_name(file.path()), 1.0);
        for text in file.edited_text() {
            topic.add(&text, 0.5);
        }
        topic
    }

    fn add(&mut self, text: &str, weight: f32) {
        for term in significant(text) {
            add_weight(&mut self.terms, term, weight);
        }
        for word in words::distinct(words::words(text)) {
            if words::is_compound(word) {
                add_weight(&mut self.names, word.into(), weight);
            }
        }
    }

    /// How well the words of each of the sorted `paths` match, from 0 to 1. Rare words count most.
    pub fn matches(&self, paths: &[String], globs: &[String]) -> Vec<Option<f32>> {
        let mut scores = vec![None; paths.len()];
        let mut population = 1;
        for (weights, matching) in [(&self.terms, Matching::Part), (&self.names, Matching::Exact)] {
            let query: Vec<String> = weights.keys().cloned().collect();
            let files = positioned(repo::search(Tree::Head, &query, matching, globs), paths);
            population = population.max(files.len());
            add_scores(&mut scores, &files, weights, population);
        }
        let best = scores.iter().flatten().copied().fold(f32::MIN_POSITIVE, f32::max);
        for score in scores.iter_mut().flatten() {
            *score /= best;
        }
        scores
    }

    /// How much of a file's name the topic covers, from 0 to 1.
    pub fn names_file(&self, path: &str) -> f32 {
        self.covers(&significant(paths::module_name(path)))
    }

    pub fn covers(&self, terms: &[String]) -> f32 {
        let weights = terms.iter().filter_map(|term| self.terms.get(term));
        let covered: f32 = weights.map(|weight| (weight / 2.0).min(1.0)).sum();
        covered / terms.len().max(1) as f32
    }
}

fn add_weight(weights: &mut Weights, word: String, weight: f32) {
    if weights.len() < MAX_TERMS || weights.contains_key(&word) {
        *weights.entry(word).or_default() += weight;
    }
}

struct Positioned {
    /// Its index among the paths that are being scored.
    position: usize,
    file: MatchedFile,
}

/// Keeps the files that are among the sorted `paths`.
fn positioned(files: Vec<MatchedFile>, paths: &[String]) -> Vec<Positioned> {
    let mut found = Vec::new();
    let mut next = 0;
    for file in files {
        // A search answers in order, and a common word is in one file after another.
        let position = if paths.get(next) == Some(&file.path) { Ok(next) } else { paths.binary_search(&file.path) };
        let Ok(position) = position else { continue };
        next = position + 1;
        found.push(Positioned { position, file });
    }
    found
}

/// Scores files by Okapi BM25, as if they were chosen from `population` files.
fn add_scores(scores: &mut [Option<f32>], files: &[Positioned], weights: &Weights, population: usize) {
    let mut holders = vec![0.0_f32; weights.len()];
    let mut total_vocabulary = 0.0;
    for Positioned { file, .. } in files {
        total_vocabulary += file.vocabulary as f32;
        for hit in &file.hits {
            holders[hit.word as usize] += 1.0;
        }
    }
    let usual_vocabulary = total_vocabulary / files.len().max(1) as f32;
    let mut worths = Vec::new();
    for (weight, held) in weights.values().zip(holders) {
        let rarity = (1.0 + (population as f32 - held + 0.5) / (held + 0.5)).ln();
        worths.push(weight * rarity);
    }
    for Positioned { position, file } in files {
        let damping = 1.2 * (0.4 + 0.6 * file.vocabulary as f32 / usual_vocabulary);
        let mut score = 0.0;
        for hit in &file.hits {
            score += worths[hit.word as usize] * hit.count as f32 / (hit.count as f32 + damping);
        }
        *scores[*position].get_or_insert(0.0) += score;
    }
}
