//! The `repo` capability.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::ensure;
use rayon::prelude::*;
use wasmtime::Result;

use super::replay::Call;
use super::{Guest, MEMORY_CAP};
use crate::git::compare;
use crate::globs::Globs;
use crate::wit::repo::{self, Change, ChangedFile, Commit, Entry, EntryKind, MatchedFile, Matching, ReadError, Tree};

impl repo::Host for Guest {
    fn current_change(&mut self) -> Result<Change> {
        self.observe(Call::CurrentChange(), |host| {
            let subject = &host.stage.subject;
            let [base, head] = [subject.base_id, subject.head_id].map(|id| id.map(|id| id.to_string()));
            Ok(Change { base, head, commits: subject.commits()? })
        })
    }

    fn compare(&mut self, old: Tree, new: Tree) -> Result<Vec<ChangedFile>> {
        self.observe(Call::Compare(old, new), |host| match (old, new) {
            (Tree::Base, Tree::Head) if !host.judges_draft => Ok(host.stage.subject.files()?.to_vec()),
            _ => compare::changed_files(&host.snapshot(old)?, &host.snapshot(new)?),
        })
    }

    fn files(&mut self, tree: Tree, globs: Vec<String>) -> Result<Vec<String>> {
        self.observe(Call::Files(tree, globs.clone()), |host| {
            host.stage.index.files(&host.snapshot(tree)?, &Globs::new(globs)?)
        })
    }

    fn stat(&mut self, tree: Tree, paths: Vec<String>) -> Result<Vec<Option<Entry>>> {
        self.observe(Call::Stat(tree, paths.clone()), |host| {
            let snapshot = host.snapshot(tree)?;
            let describe = |entry: crate::git::TreeEntry| Entry {
                kind: entry.kind(),
                id: if entry.kind() == EntryKind::Directory { String::new() } else { entry.id.to_string() },
            };
            paths.iter().map(|path| Ok(snapshot.entry(path)?.map(describe))).collect()
        })
    }

    fn follow(&mut self, tree: Tree, path: String) -> Result<Option<String>> {
        self.observe(Call::Follow(tree, path.clone()), |host| host.snapshot(tree)?.follow(&path))
    }

    fn read(&mut self, tree: Tree, paths: Vec<String>) -> Result<Vec<Result<String, ReadError>>> {
        self.observe(Call::Read(tree, paths.clone()), |host| {
            let (snapshot, total) = (host.snapshot(tree)?, AtomicUsize::new(0));
            let read = |path: &String| {
                let text = snapshot.text(path)?;
                let so_far = total.fetch_add(text.as_ref().map_or(0, String::len), Ordering::Relaxed);
                ensure!(so_far <= MEMORY_CAP, "it asked for more text at once than its memory cap holds");
                Ok(text)
            };
            paths.par_iter().map(read).collect()
        })
    }

    fn search(
        &mut self,
        tree: Tree,
        words: Vec<String>,
        how: Matching,
        globs: Vec<String>,
    ) -> Result<Vec<MatchedFile>> {
        self.observe(Call::Search(tree, words.clone(), how, globs.clone()), |host| {
            host.stage.index.search(&host.snapshot(tree)?, &words, how, &Globs::new(globs)?)
        })
    }

    fn history(&mut self, paths: Vec<String>, limit: u32) -> Result<Vec<Vec<Commit>>> {
        self.observe(Call::History(paths.clone(), limit), |host| {
            Ok(host.stage.subject.history()?.of(&paths, limit as usize))
        })
    }
}
