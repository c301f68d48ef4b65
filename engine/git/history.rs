//! Which files recent commits changed.

use std::collections::{BinaryHeap, HashMap, HashSet};
use std::sync::Arc;

use git2::Oid;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::snapshot::diff_trees;
use super::{Repo, TreeEntry};
use crate::cache::Cache;
use crate::model::change::Commit;
use crate::model::error::Result;

const WINDOW: usize = 1500;
/// A commit of more files says little about which belong together.
const MAX_PATHS: usize = 100;
/// How many commits may be worked out afresh on each run before the cache is rewritten.
const SAVE_AFTER: usize = 8;

#[derive(Serialize, Deserialize)]
struct Node {
    time: i64,
    parents: Vec<Vec<u8>>,
    subject: String,
    paths: Vec<String>,
}

/// The window of commits up to some commit, newest first.
pub struct History(Vec<(Vec<u8>, Node)>);

impl History {
    pub fn load(repo: &Repo, tip: Option<Oid>) -> Result<Self> {
        let key = Cache::facts_key("history", &repo.cache_name());
        let cached: Vec<(Vec<u8>, Node)> = repo.cache.get_value(&key).unwrap_or_default();
        let mut known: HashMap<Vec<u8>, Node> = cached.into_iter().collect();
        let (mut window, mut fresh) = (Vec::new(), HashSet::new());
        let (mut queue, mut seen) = (BinaryHeap::new(), HashSet::new());
        let mut next: Vec<Vec<u8>> = tip.iter().map(|tip| tip.as_bytes().to_vec()).collect();
        while window.len() < WINDOW {
            for id in next.drain(..).filter(|id| seen.insert(id.clone())) {
                // A commit without parents may be the edge of a shallow clone that was since deepened.
                if known.get(&id).is_none_or(|node| node.parents.is_empty()) {
                    let Some(node) = read_node(repo, Oid::from_bytes(&id)?)? else { continue };
                    known.insert(id.clone(), node);
                    fresh.insert(id.clone());
                }
                queue.push((known[&id].time, id));
            }
            let Some((id, node)) = queue.pop().and_then(|(_, id)| known.remove_entry(&id)) else { break };
            next = node.parents.clone();
            window.push((id, node));
        }
        let unknown = window.par_iter_mut().filter(|(id, node)| node.parents.len() == 1 && fresh.contains(id));
        // A treeless clone lacks old trees, and fetching them one by one would take minutes.
        unknown.for_each(|(id, node)| node.paths = small_change(repo, id).unwrap_or_default());
        if window.iter().filter(|(id, _)| fresh.contains(id)).count() > SAVE_AFTER {
            repo.cache.put_value(&key, &window);
        }
        Ok(Self(window))
    }

    pub fn of(&self, paths: &[String], limit: usize) -> Vec<Vec<Commit>> {
        let mut found: HashMap<&str, Vec<Commit>> = paths.iter().map(|path| (path.as_str(), Vec::new())).collect();
        for (id, node) in &self.0 {
            for path in &node.paths {
                if let Some(commits) = found.get_mut(path.as_str()).filter(|commits| commits.len() < limit) {
                    commits.push(Commit {
                        id: hex::encode(id),
                        message: node.subject.clone(),
                        paths: node.paths.clone(),
                    });
                }
            }
        }
        paths.iter().map(|path| found[path.as_str()].clone()).collect()
    }
}

fn read_node(repo: &Repo, id: Oid) -> Result<Option<Node>> {
    repo.with(|git| {
        Ok(git.find_commit(id).ok().map(|commit| Node {
            time: commit.time().seconds(),
            parents: commit.parent_ids().map(|parent| parent.as_bytes().to_vec()).collect(),
            subject: String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into(),
            paths: Vec::new(),
        }))
    })
}

fn small_change(repo: &Repo, id: &[u8]) -> Result<Vec<String>> {
    repo.with(|git| {
        let commit = git.find_commit(Oid::from_bytes(id)?)?;
        // Not `Repo::folder`, which would keep every old tree in memory.
        let read = |id| Ok(Arc::new(TreeEntry::all_of(&git.find_tree(id)?)));
        let mut found = Vec::new();
        diff_trees(&read, "", Some(commit.parent(0)?.tree_id()), Some(commit.tree_id()), &mut found)?;
        let small = found.len() <= MAX_PATHS;
        Ok(found.into_iter().filter(|_| small).map(|difference| difference.path).collect())
    })
}
