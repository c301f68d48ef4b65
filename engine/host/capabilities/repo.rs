//! The `repo` capability.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use wasmtime::Result;

use crate::git::snapshot::Snapshot;
use crate::git::{TreeEntry, compare};
use crate::host::bindings::repo::{self, Change, ChangedFile, Commit, Entry, MatchedFile, Matching, ReadError, Tree};
use crate::host::guest::{Guest, MEMORY_CAP};
use crate::host::results::Call;
use crate::model::change::{self, EntryKind};
use crate::model::convert::Convert;
use crate::model::error::{self, ensure};
use crate::syntax;
use crate::util::globs::Globs;

impl repo::Host for Guest {
    fn current_change(&mut self) -> Result<Change> {
        self.serve_traced(Call::CurrentChange(), |context| {
            let change = &context.indexed.change;
            Ok(Change {
                base: change.base_id.map(|id| id.to_string()),
                head: change.head_id.map(|id| id.to_string()),
                commits: change.commits()?.convert(),
            })
        })
    }

    fn compare(&mut self, old: Tree, new: Tree) -> Result<Vec<ChangedFile>> {
        self.serve_traced(Call::Compare(old, new), |context| {
            let old_files = context.snapshot(old)?;
            let new_files = context.snapshot(new)?;
            let changed = if old == Tree::Base && new == Tree::Head && !context.judges_draft {
                context.indexed.change.files()?.to_vec()
            } else {
                compare::changed_files(&old_files, &new_files)?
            };
            check_code_is_there(&old_files, &new_files, &changed)?;
            Ok(changed.convert())
        })
    }

    fn files(&mut self, tree: Tree, globs: Vec<String>) -> Result<Vec<String>> {
        self.serve_traced(Call::Files(tree, globs.clone()), |context| {
            context.indexed.index.files(&context.snapshot(tree)?, &Globs::new(globs)?)
        })
    }

    fn stat(&mut self, tree: Tree, paths: Vec<String>) -> Result<Vec<Option<Entry>>> {
        self.serve_traced(Call::Stat(tree, paths.clone()), |context| {
            let snapshot = context.snapshot(tree)?;
            paths.iter().map(|path| Ok(snapshot.entry(path)?.map(describe))).collect()
        })
    }

    fn follow(&mut self, tree: Tree, path: String) -> Result<Option<String>> {
        self.serve_traced(Call::Follow(tree, path.clone()), |context| context.snapshot(tree)?.follow(&path))
    }

    fn read(&mut self, tree: Tree, paths: Vec<String>) -> Result<Vec<Result<String, ReadError>>> {
        self.serve_traced(Call::Read(tree, paths.clone()), |context| {
            let snapshot = context.snapshot(tree)?;
            let total = AtomicUsize::new(0);
            let read = |path: &String| {
                let text = syntax::text_of(&snapshot, path)?;
                let so_far = total.fetch_add(text.as_ref().map_or(0, String::len), Ordering::Relaxed);
                ensure!(so_far <= MEMORY_CAP, "it asked for more text at once than its memory cap holds");
                Ok(text.map_err(Convert::convert))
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
        self.serve_traced(Call::Search(tree, words.clone(), how, globs.clone()), |context| {
            let snapshot = context.snapshot(tree)?;
            Ok(context.indexed.index.search(&snapshot, &words, how.convert(), &Globs::new(globs)?)?.convert())
        })
    }

    fn history(&mut self, paths: Vec<String>, limit: u32) -> Result<Vec<Vec<Commit>>> {
        self.serve_traced(Call::History(paths.clone(), limit), |context| {
            Ok(context.indexed.change.history()?.of(&paths, limit as usize).convert())
        })
    }
}

fn describe(entry: TreeEntry) -> Entry {
    let id = if entry.kind() == EntryKind::Directory { String::new() } else { entry.id.to_string() };
    Entry { kind: entry.kind().convert(), id }
}

/// Fails if a changed file is unreadable because it is code that a partial clone lacks.
fn check_code_is_there(old: &Snapshot, new: &Snapshot, changed: &[change::ChangedFile]) -> error::Result<()> {
    for file in changed.iter().filter(|file| file.unreadable.is_some() && syntax::can_parse(&file.path)) {
        let _ = syntax::text_of(old, file.old_path.as_ref().unwrap_or(&file.path))?;
        let _ = syntax::text_of(new, &file.path)?;
    }
    Ok(())
}
