//! Listing and searching a snapshot without reading it.
//!
//! One tree per repository is indexed: the anchor. Any snapshot is answered
//! from the anchor and the few files that differ from it.

mod anchor;
mod words;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use git2::Oid;
use rayon::prelude::*;

use crate::cache::Cache;
use crate::git::snapshot::{Difference, Snapshot};
use crate::model::change::{Hit, MatchedFile, Matching};
use crate::model::error::{Context, Result};
use crate::util::globs::Globs;
use crate::util::sync::{Locked, Memo};
use anchor::Anchor;
use words::WordCounts;

/// Once more files than this differ from the anchor, it is moved.
const MAX_DRIFT: usize = 128;

/// A change, with an index that can search either side of it.
pub struct IndexedChange {
    pub change: crate::git::change::Change,
    pub index: Index,
}

impl IndexedChange {
    pub fn new(change: crate::git::change::Change) -> Result<Arc<Self>> {
        let committed = Snapshot::of_commit(&change.repo, change.head_id.or(change.base_id))?;
        Ok(Arc::new(Self { change, index: Index::new(committed) }))
    }
}

pub struct Index {
    /// The tree to anchor at. A committed one, since others do not outlive the run.
    committed: Snapshot,
    anchor: Memo<Arc<Anchor>>,
    words: Mutex<HashMap<Oid, Arc<WordCounts>>>,
}

impl Index {
    pub fn new(committed: Snapshot) -> Self {
        Self { committed, anchor: Memo::default(), words: Mutex::default() }
    }

    pub fn files(&self, snapshot: &Snapshot, globs: &Globs) -> Result<Vec<String>> {
        let anchor = self.anchor()?;
        let drift = anchor.snapshot(snapshot).differences(snapshot)?;
        let kept = anchor.paths().filter(|path| globs.admits(path) && !drifted(&drift, path));
        let added = drift.iter().filter(|it| it.new.is_some() && globs.admits(&it.path)).map(|it| it.path.as_str());
        let mut paths: Vec<String> = kept.chain(added).map(String::from).collect();
        paths.sort();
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
            None => {
                anchor = Arc::new(Anchor::build(&self.committed, None, &self.key())?);
                self.anchor.set(anchor.clone());
                look_up(&anchor).context("the word index cannot be read after rebuilding it")?
            }
        };

        let drift = anchor.snapshot(snapshot).differences(snapshot)?;
        let mut verdicts = vec![None; anchor.file_count()];
        let mut is_wanted = |file: usize| {
            *verdicts[file]
                .get_or_insert_with(|| globs.admits(anchor.path(file)) && !drifted(&drift, anchor.path(file)))
        };
        let mut hits: Vec<(usize, Hit)> = Vec::new();
        for (word, postings) in (0..).zip(postings) {
            let all = postings.into_iter().map(|it| (it.file as usize, Hit { word, count: it.count.into() }));
            hits.extend(all.filter(|hit| is_wanted(hit.0)));
        }
        hits.sort_by_key(|hit| hit.0);
        let mut matched: Vec<MatchedFile> = hits
            .chunk_by(|a, b| a.0 == b.0)
            .map(|hits| MatchedFile {
                path: anchor.path(hits[0].0).into(),
                vocabulary: anchor.vocabulary(hits[0].0),
                hits: hits.iter().map(|hit| hit.1).collect(),
            })
            .collect();

        let positions: HashMap<_, Vec<u32>> = (0..).zip(&hashes).fold(HashMap::new(), |mut all, (index, hash)| {
            all.entry(*hash).or_default().push(index);
            all
        });
        let search_one = |(path, id): (&String, Oid)| {
            let counts = self.words_of(snapshot, path, id)?;
            let present = counts.iter().filter_map(|(hash, count)| Some((positions.get(hash)?, u32::from(*count))));
            let mut hits: Vec<_> =
                present.flat_map(|(at, count)| at.iter().map(move |&word| Hit { word, count })).collect();
            hits.sort_by_key(|hit| hit.word);
            Ok(MatchedFile { path: path.clone(), vocabulary: counts.len() as u32, hits })
        };
        let added = drift
            .par_iter()
            .filter(|it| globs.admits(&it.path) && !anchor::is_media(&it.path))
            .filter_map(|it| Some((&it.path, it.new?.id)));
        matched.extend(added.map(search_one).collect::<Result<Vec<_>>>()?.into_iter().filter(|it| !it.hits.is_empty()));
        matched.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(matched)
    }

    fn key(&self) -> String {
        Cache::facts_key("index", &self.committed.repo.cache_name())
    }

    fn anchor(&self) -> Result<Arc<Anchor>> {
        self.anchor.get_or(|| {
            let stored = Anchor::load(&self.committed.repo, &self.key());
            // Its tree may have been pruned from the repository since.
            let drift = |anchor: &Anchor| anchor.snapshot(&self.committed).differences(&self.committed).ok();
            Ok(Arc::new(match stored.and_then(|anchor| Some((drift(&anchor)?.len(), anchor))) {
                Some((drift, anchor)) if drift <= MAX_DRIFT => anchor,
                far => Anchor::build(&self.committed, far.as_ref().map(|far| &far.1), &self.key())?,
            }))
        })
    }

    fn words_of(&self, snapshot: &Snapshot, path: &str, id: Oid) -> Result<Arc<WordCounts>> {
        if let Some(counts) = self.words.locked().get(&id) {
            return Ok(counts.clone());
        }
        let (cache, key) = (&snapshot.repo.cache, Cache::facts_key("words", &id.to_string()));
        let counts = Arc::new(match cache.get_value(&key) {
            Some(counts) => counts,
            None if !snapshot.edits.contains_key(path) && !snapshot.repo.prefetch([id])?.is_empty() => Vec::new(),
            None => anchor::words_of(snapshot, path).inspect(|counts| cache.put_value(&key, counts))?,
        });
        self.words.locked().insert(id, counts.clone());
        Ok(counts)
    }
}

fn drifted(drift: &[Difference], path: &str) -> bool {
    drift.binary_search_by(|difference| difference.path.as_str().cmp(path)).is_ok()
}
