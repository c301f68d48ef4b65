//! Which tests or docs have changed along with a file in the past.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tidegate_sdk::repo::{self, Commit};

use crate::change::File;
use crate::message::Message;
use crate::topic::significant;

const MAX_COMMITS: u32 = 60;
/// Each older commit counts this much of the one after it.
const DECAY: f32 = 0.93;
/// Added to the total, so that one or two commits cannot give a whole share.
const PRIOR_WEIGHT: f32 = 0.5;

const MIN_HABIT_COMMITS: usize = 7;
/// For each file. Habits change, so only the newest count.
const MAX_HABIT_COMMITS: usize = 20;

/// How often earlier changes of behaviour came with some other file, such as a test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Habit {
    /// There were too few changes to say.
    Unknown,
    Rarely,
    Sometimes,
    /// More than half did.
    Often,
    /// Two thirds or more did.
    Usually,
}

impl Habit {
    pub fn of(paths: &[String], is_wanted: impl Fn(&str) -> bool) -> Self {
        let mut by_id = BTreeMap::new();
        for commits in repo::history(paths, MAX_COMMITS) {
            let changes = commits.into_iter().filter(|commit| !Message::parse(&commit.message).is_a_tidy_up());
            for commit in changes.take(MAX_HABIT_COMMITS) {
                by_id.insert(commit.id, commit.paths.iter().any(|path| is_wanted(path)));
            }
        }
        Self::from_counts(by_id.values().filter(|came_with_one| **came_with_one).count(), by_id.len())
    }

    pub fn is_the_rule(self) -> bool {
        matches!(self, Self::Often | Self::Usually)
    }

    /// Whether the lack of such a file may block: the project insists on one, or has not shown otherwise.
    pub fn may_block(self) -> bool {
        matches!(self, Self::Usually | Self::Unknown)
    }

    fn from_counts(accompanied: usize, all: usize) -> Self {
        if all < MIN_HABIT_COMMITS {
            Self::Unknown
        } else if accompanied * 6 < all {
            Self::Rarely
        } else if accompanied * 3 >= all * 2 {
            Self::Usually
        } else if accompanied * 2 > all {
            Self::Often
        } else {
            Self::Sometimes
        }
    }
}

/// The earlier commits of some sort that touched any of these files.
pub fn earlier_commits(files: &[&File], is_wanted: impl Fn(&Message) -> bool) -> Vec<Commit> {
    let paths: Vec<String> = files.iter().map(|file| file.diff.base_path().into()).collect();
    let mut by_id = BTreeMap::new();
    for commit in repo::history(&paths, MAX_COMMITS).into_iter().flatten() {
        if is_wanted(&Message::parse(&commit.message)) {
            by_id.insert(commit.id.clone(), commit);
        }
    }
    by_id.into_values().collect()
}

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
