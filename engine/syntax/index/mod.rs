//! Listing and searching a snapshot without reading it.
//!
//! One tree per repository is indexed: the anchor. Any snapshot is answered from the anchor and the few files that
//! differ from it, which are called its drift.

mod anchor;
mod build;
mod by_tree;
mod words;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use git2::Oid;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::grammar::Resolver;
use crate::cache::Cache;
use crate::git::change::Change;
use crate::git::snapshot::{Difference, Snapshot};
use crate::model::change::{Hit, MatchedFile, Matching};
use crate::model::error::{Context, Result};
use crate::util::globs::Globs;
use crate::util::sync::{Locked, Memo};
use anchor::{Anchor, Posting};
use by_tree::ByTree;
use words::{WordCounts, WordHash};

/// Once more files than this differ from the anchor, it is moved.
const MAX_DRIFT: usize = 128;

/// A change, with an index that can search either side of it.
pub struct IndexedChange {
    pub change: Change,
    pub index: Index,
}

impl IndexedChange {
    pub fn new(change: Change) -> Result<Arc<Self>> {
        let committed = Snapshot::of_commit(&change.repo, change.head_id.or(change.base_id))?;
        Ok(Arc::new(Self { change, index: Index::new(committed) }))
    }
}

pub struct Index {
    /// The tree to anchor at. A committed one, since others do not outlive the run.
    committed: Snapshot,
    anchor: Memo<Arc<Anchor>>,
    words: Mutex<HashMap<Oid, Arc<WordCounts>>>,
    /// By the anchor's tree.
    drifts: ByTree<Option<Oid>, Vec<Difference>>,
    /// By language, and by whether it is for any name.
    pub(super) resolvers: ByTree<(&'static str, bool), Resolver>,
}

impl Index {
    pub fn new(committed: Snapshot) -> Self {
        Self {
            committed,
            anchor: Memo::default(),
            words: Mutex::default(),
            drifts: ByTree::default(),
            resolvers: ByTree::default(),
        }
    }

    fn drift(&self, anchor: &Anchor, snapshot: &Snapshot) -> Result<Arc<Vec<Difference>>> {
        let anchored = anchor.snapshot(snapshot);
        self.drifts.get_or(snapshot, anchored.tree, || anchored.differences(snapshot))
    }

    pub fn files(&self, snapshot: &Snapshot, globs: &Globs) -> Result<Vec<String>> {
        let anchor = self.anchor()?;
        let drift = self.drift(&anchor, snapshot)?;
        let kept =
            anchor.paths_starting(globs.shared_start()).filter(|path| globs.admits(path) && !drifted(&drift, path));
        let mut paths: Vec<String> = kept.map(String::from).collect();
        let anchored = paths.len();
        let first = drift.partition_point(|difference| difference.path.as_str() < globs.shared_start());
        for difference in drift[first..].iter().take_while(|next| next.path.starts_with(globs.shared_start())) {
            if difference.new.is_some() && globs.admits(&difference.path) {
                paths.push(difference.path.clone());
            }
        }
        if paths.len() > anchored {
            paths.sort();
        }
        Ok(paths)
    }

    pub fn search(
        &self,
        snapshot: &Snapshot,
        words: &[String],
        how: Matching,
        globs: &Globs,
    ) -> Result<Vec<MatchedFile>> {
        let hashes: Vec<_> = words.iter().map(|word| words::hash(word, how)).collect();
        let look_up = |anchor: &Anchor| hashes.iter().map(|&word| anchor.postings(word)).collect::<Option<Vec<_>>>();
        let mut anchor = self.anchor()?;
        let postings = match look_up(&anchor) {
            Some(postings) => postings,
            // The stored index is damaged.
            None => {
                anchor = Arc::new(build::anchor(&self.committed, None, &self.key())?);
                self.anchor.set(anchor.clone());
                look_up(&anchor).context("the word index cannot be read after rebuilding it")?
            }
        };

        let drift = self.drift(&anchor, snapshot)?;
        let mut matched = matches_in_anchor(&anchor, postings, |path| globs.admits(path) && !drifted(&drift, path));
        matched.extend(self.matches_in_drift(snapshot, &drift, &hashes, globs)?);
        matched.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(matched)
    }

    fn matches_in_drift(
        &self,
        snapshot: &Snapshot,
        drift: &[Difference],
        hashes: &[WordHash],
        globs: &Globs,
    ) -> Result<Vec<MatchedFile>> {
        // Several of the words that were asked for may have the same hash.
        let mut words_by_hash: HashMap<WordHash, Vec<u32>> = HashMap::new();
        for (word, hash) in (0..).zip(hashes) {
            words_by_hash.entry(*hash).or_default().push(word);
        }
        let search_file = |Difference { path, new, .. }: &Difference| {
            let Some(entry) = new else { return Ok(None) };
            if !globs.admits(path) || build::is_media(path) {
                return Ok(None);
            }
            let counts = self.words_of(snapshot, path, entry.id)?;
            let mut hits = Vec::new();
            for (hash, count) in counts.iter() {
                if let Some(words) = words_by_hash.get(hash) {
                    hits.extend(words.iter().map(|&word| Hit { word, count: u32::from(*count) }));
                }
            }
            if hits.is_empty() {
                return Ok(None);
            }
            hits.sort_by_key(|hit| hit.word);
            Ok(Some(MatchedFile { path: path.clone(), vocabulary: counts.len() as u32, hits }))
        };
        let searched = drift.par_iter().map(search_file).collect::<Result<Vec<_>>>()?;
        Ok(searched.into_iter().flatten().collect())
    }

    /// Does now what the first listing or search would.
    pub fn load(&self) -> Result<()> {
        self.anchor().map(drop)
    }

    fn key(&self) -> String {
        Cache::facts_key("index", &self.committed.repo.cache_name())
    }

    fn anchor(&self) -> Result<Arc<Anchor>> {
        self.anchor.get_or(|| Ok(Arc::new(self.load_or_build_anchor()?)))
    }

    fn load_or_build_anchor(&self) -> Result<Anchor> {
        let Some(stored) = Anchor::load(&self.committed.repo, &self.key()) else {
            return build::anchor(&self.committed, None, &self.key());
        };
        match self.drift(&stored, &self.committed) {
            Ok(drift) if drift.len() <= MAX_DRIFT => Ok(stored),
            Ok(_) => build::anchor(&self.committed, Some(&stored), &self.key()),
            // Its tree may have been pruned from the repository since.
            Err(_) => build::anchor(&self.committed, None, &self.key()),
        }
    }

    fn words_of(&self, snapshot: &Snapshot, path: &str, id: Oid) -> Result<Arc<WordCounts>> {
        if let Some(counts) = self.words.locked().get(&id) {
            return Ok(counts.clone());
        }
        let counts = Arc::new(cached_words(snapshot, path, id)?);
        self.words.locked().insert(id, counts.clone());
        Ok(counts)
    }
}

fn cached_words(snapshot: &Snapshot, path: &str, id: Oid) -> Result<WordCounts> {
    let cache = &snapshot.repo.cache;
    let key = Cache::facts_key("words", &id.to_string());
    if let Some(counts) = cache.get_value(&key) {
        return Ok(counts);
    }
    // A blob that cannot be fetched now may be later, so its lack of words is not cached.
    if !snapshot.edits.contains_key(path) && !snapshot.repo.prefetch([id])?.is_empty() {
        return Ok(Vec::new());
    }
    let counts = build::words_of(snapshot, path)?;
    cache.put_value(&key, &counts);
    Ok(counts)
}

/// `postings` has a list for each word that was asked for.
fn matches_in_anchor(
    anchor: &Anchor,
    postings: Vec<Vec<Posting>>,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<MatchedFile> {
    // Matching globs is slow, so each file is judged only once.
    let mut wanted_files = vec![None; anchor.file_count()];
    let mut hits_by_file: FxHashMap<usize, Vec<Hit>> = FxHashMap::default();
    for (word, postings) in (0..).zip(postings) {
        for posting in postings {
            let file = posting.file as usize;
            if *wanted_files[file].get_or_insert_with(|| is_wanted(anchor.path(file))) {
                hits_by_file.entry(file).or_default().push(Hit { word, count: posting.count.into() });
            }
        }
    }
    let mut found = Vec::from_iter(hits_by_file);
    found.sort_unstable_by_key(|(file, _)| *file);

    let mut matched = Vec::with_capacity(found.len());
    for (file, hits) in found {
        matched.push(MatchedFile { path: anchor.path(file).into(), vocabulary: anchor.vocabulary(file), hits });
    }
    matched
}

fn drifted(drift: &[Difference], path: &str) -> bool {
    drift.binary_search_by(|difference| difference.path.as_str().cmp(path)).is_ok()
}
