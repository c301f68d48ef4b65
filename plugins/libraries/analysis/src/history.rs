//! Which tests or docs have changed along with a file in the past.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tidegate_sdk::repo::{self, Commit};

use crate::change::File;
use crate::topic::significant;

const MAX_COMMITS: u32 = 60;
/// Each older commit counts this much of the one after it.
const DECAY: f32 = 0.93;
/// Added to the total, so that one or two commits cannot give a whole share.
const PRIOR_WEIGHT: f32 = 0.5;

/// How often other files changed along with one file.
#[derive(Default)]
pub struct CoChange {
    /// From 0 to 1, favouring recent and focused commits.
    pub shares: BTreeMap<String, f32>,
    counts: BTreeMap<String, usize>,
    /// All of the file's commits.
    commits: usize,
    /// Those that also had a file of the wanted sort.
    pub accompanied: usize,
}

impl CoChange {
    /// For each file. Only the other files that are `wanted` count.
    pub fn of(files: &[&File], wanted: impl Fn(&str) -> bool) -> Vec<Self> {
        if files.is_empty() {
            return Vec::new();
        }
        let paths: Vec<String> = files.iter().map(|file| file.diff.base_path().into()).collect();
        let histories = repo::history(&paths, MAX_COMMITS);
        let mut is_wanted: HashMap<&str, bool> = HashMap::new();
        for path in histories.iter().flatten().flat_map(|commit| &commit.paths) {
            is_wanted.entry(path).or_insert_with(|| wanted(path));
        }
        histories.iter().zip(files).map(|(commits, file)| Self::count(commits, file, &is_wanted)).collect()
    }

    fn count(commits: &[Commit], file: &File, is_wanted: &HashMap<&str, bool>) -> Self {
        let subject: BTreeSet<String> =
            file.parsed_messages().flat_map(|message| significant(message.subject)).collect();
        let mut found = Self { commits: commits.len(), ..Self::default() };
        let mut total = PRIOR_WEIGHT;
        let mut recency = 1.0;
        for commit in commits {
            let others: Vec<&String> = commit.paths.iter().filter(|path| is_wanted[path.as_str()]).collect();
            if others.is_empty() {
                continue;
            }
            // A commit on the same subject says more.
            let shared_terms = significant(&commit.message).iter().filter(|term| subject.contains(*term)).count();
            let weight = recency * (1.0 + shared_terms.min(3) as f32) / (commit.paths.len() as f32).sqrt();
            for path in &others {
                *found.shares.entry(path.to_string()).or_default() += weight / (others.len() as f32).sqrt();
                *found.counts.entry(path.to_string()).or_default() += 1;
            }
            total += weight;
            recency *= DECAY;
            found.accompanied += 1;
        }
        for share in found.shares.values_mut() {
            *share /= total;
        }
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
