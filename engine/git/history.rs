//! Which files recent commits changed.

use std::collections::BinaryHeap;
use std::sync::Arc;

use git2::Oid;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Repo;
use super::objects::entries_of;
use super::snapshot::diff_trees;
use crate::cache::Cache;
use crate::model::change::Commit;
use crate::model::error::Result;

const MAX_COMMITS: usize = 1500;
/// A commit of more files says little about which belong together.
const MAX_PATHS: usize = 100;
/// How many commits may be worked out afresh on each run before the cache is rewritten.
const SAVE_AFTER: usize = 8;

/// An `Oid` in a form that can be cached.
type CommitId = Vec<u8>;

#[derive(Serialize, Deserialize)]
struct Details {
    time: i64,
    parents: Vec<CommitId>,
    subject: String,
    /// Empty for a merge, a first commit or a large change.
    paths: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct PastCommit {
    id: CommitId,
    details: Details,
}

/// The latest commits up to some commit.
pub struct History {
    /// Newest first.
    commits: Vec<PastCommit>,
}

impl History {
    pub fn load(repo: &Repo, newest: Option<Oid>) -> Result<Self> {
        let key = Cache::facts_key("history", &repo.cache_name());
        let cached = repo.cache.get_value(&key).unwrap_or_default();
        let mut uncached = FxHashSet::default();
        let mut commits = walk_back(repo, newest, cached, &mut uncached)?;
        commits.par_iter_mut().for_each(|PastCommit { id, details }| {
            if details.parents.len() == 1 && uncached.contains(id) {
                // A treeless clone lacks old trees, and fetching them one by one would take minutes.
                details.paths = paths_of_small_change(repo, id).unwrap_or_default();
            }
        });
        if commits.iter().filter(|commit| uncached.contains(&commit.id)).count() > SAVE_AFTER {
            repo.cache.put_value(&key, &commits);
        }
        Ok(Self { commits })
    }

    /// For each path, the latest commits that changed it, up to `limit`.
    pub fn of(&self, paths: &[String], limit: usize) -> Vec<Vec<Commit>> {
        let mut found: FxHashMap<&str, Vec<Commit>> = paths.iter().map(|path| (path.as_str(), Vec::new())).collect();
        for PastCommit { id, details } in &self.commits {
            for path in &details.paths {
                if let Some(commits) = found.get_mut(path.as_str())
                    && commits.len() < limit
                {
                    let message = details.subject.clone();
                    commits.push(Commit { id: hex::encode(id), message, paths: details.paths.clone() });
                }
            }
        }
        paths.iter().map(|path| found[path.as_str()].clone()).collect()
    }
}

/// Follows parents, always from the newest commit that is waiting. Those that had to be read from the repository have
/// no paths yet, and are added to `uncached`.
fn walk_back(
    repo: &Repo,
    newest: Option<Oid>,
    cached: Vec<PastCommit>,
    uncached: &mut FxHashSet<CommitId>,
) -> Result<Vec<PastCommit>> {
    let mut known: FxHashMap<CommitId, Details> =
        cached.into_iter().map(|commit| (commit.id, commit.details)).collect();
    let mut commits = Vec::new();
    let mut waiting_by_time = BinaryHeap::new();
    let mut seen = FxHashSet::default();
    let mut just_reached = Vec::from_iter(newest.map(|id| id.as_bytes().to_vec()));
    while commits.len() < MAX_COMMITS {
        for id in just_reached {
            if !seen.insert(id.clone()) {
                continue;
            }
            // A commit without parents may be the edge of a shallow clone that was since deepened.
            if known.get(&id).is_none_or(|details| details.parents.is_empty()) {
                let Some(details) = read_details(repo, Oid::from_bytes(&id)?)? else { continue };
                known.insert(id.clone(), details);
                uncached.insert(id.clone());
            }
            waiting_by_time.push((known[&id].time, id));
        }
        let Some((_time, id)) = waiting_by_time.pop() else { break };
        let Some(details) = known.remove(&id) else { break };
        just_reached = details.parents.clone();
        commits.push(PastCommit { id, details });
    }
    Ok(commits)
}

fn read_details(repo: &Repo, id: Oid) -> Result<Option<Details>> {
    repo.with(|git| {
        let Ok(commit) = git.find_commit(id) else { return Ok(None) };
        Ok(Some(Details {
            time: commit.time().seconds(),
            parents: commit.parent_ids().map(|parent| parent.as_bytes().to_vec()).collect(),
            subject: String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into(),
            paths: Vec::new(),
        }))
    })
}

fn paths_of_small_change(repo: &Repo, id: &[u8]) -> Result<Vec<String>> {
    repo.with(|git| {
        let commit = git.find_commit(Oid::from_bytes(id)?)?;
        // Not `Repo::folder`, which would keep every old tree in memory.
        let read = |id| Ok(Arc::new(entries_of(&git.find_tree(id)?)));
        let mut found = Vec::new();
        diff_trees(&read, "", Some(commit.parent(0)?.tree_id()), Some(commit.tree_id()), &mut found)?;
        if found.len() > MAX_PATHS {
            return Ok(Vec::new());
        }
        Ok(found.into_iter().map(|difference| difference.path).collect())
    })
}
