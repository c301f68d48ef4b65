//! Putting commits on top of others, without a working tree, so that a conflict leaves nothing half done.

use git2::Oid;

use super::commit::{self, NewCommit};
use crate::git::Repo;
use crate::model::error::Result;

pub struct Conflict {
    /// What was being put on `onto`.
    pub commit: Oid,
    pub onto: Oid,
    /// The merged files, with conflict markers.
    pub tree: Oid,
    pub paths: Vec<String>,
}

pub type Merged = Result<Oid, Conflict>;

pub struct Replay<'a> {
    repo: &'a Repo,
    /// Gives the tree that settles a conflict, if it can.
    resolve: &'a dyn Fn(&Conflict) -> Result<Option<Oid>>,
    /// Each commit that was made, and the one that it is a copy of.
    pub copies: Vec<(Oid, Oid)>,
}

impl<'a> Replay<'a> {
    pub fn new(repo: &'a Repo, resolve: &'a dyn Fn(&Conflict) -> Result<Option<Oid>>) -> Self {
        Self { repo, resolve, copies: Vec::new() }
    }

    pub fn without_agent(repo: &'a Repo) -> Self {
        Self::new(repo, &|_| Ok(None))
    }

    /// `commits` are oldest first. If one is a merge, the last is merged in, since a copy would lose what that merge did.
    pub fn onto(&mut self, mut tip: Oid, commits: &[Oid]) -> Result<Merged> {
        let parents = commits.iter().map(|id| self.repo.parents_of(*id)).collect::<Result<Vec<_>>>()?;
        if let Some(&last) = commits.last().filter(|_| parents.iter().any(|it| it.len() != 1)) {
            return self.merge(last, tip);
        }
        for (&commit, parents) in commits.iter().zip(parents) {
            if parents[0] == tip {
                tip = commit;
                continue;
            }
            let tree = match self.resolved(merge_trees(self.repo, Some(parents[0]), tip, commit)?)? {
                // Its change is there already. One that was empty all along is meant to be.
                Ok(tree)
                    if tree == self.repo.tree_of(tip)?
                        && self.repo.tree_of(commit)? != self.repo.tree_of(parents[0])? =>
                {
                    continue;
                }
                Ok(tree) => tree,
                conflict => return Ok(conflict),
            };
            let message = commit::raw_message(self.repo, commit)?;
            tip = NewCommit { tree, parents: &[tip], message: &message, author_of: Some(commit) }.create(self.repo)?;
            self.copies.push((tip, commit));
        }
        Ok(Ok(tip))
    }

    fn merge(&self, ours: Oid, theirs: Oid) -> Result<Merged> {
        if self.repo.is_ancestor(theirs, ours)? {
            return Ok(Ok(ours));
        }
        let message = format!("Merge commit '{theirs:.12}'\n");
        let (parents, message) = (&[ours, theirs], message.as_bytes());
        match self.resolved(merge_trees(self.repo, None, ours, theirs)?)? {
            Ok(tree) => NewCommit { tree, parents, message, author_of: None }.create(self.repo).map(Ok),
            conflict => Ok(conflict),
        }
    }

    fn resolved(&self, merged: Merged) -> Result<Merged> {
        merged.map_or_else(|conflict| Ok((self.resolve)(&conflict)?.ok_or(conflict)), |tree| Ok(Ok(tree)))
    }
}

/// The tree of a three-way merge. Without a `base`, git finds it.
pub fn merge_trees(repo: &Repo, base: Option<Oid>, onto: Oid, commit: Oid) -> Result<Merged> {
    let merge = repo.git().args(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"]);
    let merge =
        merge.args(base.map(|base| format!("--merge-base={base}"))).args([onto, commit].map(|it| it.to_string()));
    let (is_clean, output) = merge.yes_or_no()?;
    let output = String::from_utf8_lossy(&output);
    let mut fields = output.split_terminator('\0');
    let tree = repo.oid(fields.next().unwrap_or_default())?;
    Ok(if is_clean {
        Ok(tree)
    } else {
        Err(Conflict { commit, onto, tree, paths: fields.map(String::from).collect() })
    })
}

/// The commits that lead to any of `wanted` and to none of `known`, oldest first.
pub fn commits(repo: &Repo, wanted: &[Oid], known: &[Oid]) -> Result<Vec<Oid>> {
    let lines = wanted.iter().map(|id| format!("{id}\n")).chain(known.iter().map(|id| format!("^{id}\n")));
    let list = repo.git().args(["rev-list", "--reverse", "--topo-order", "--stdin"]).stdin(lines.collect::<String>());
    list.text()?.lines().map(|id| repo.oid(id)).collect()
}
