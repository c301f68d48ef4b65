//! Reading trees and blobs, and fetching those that a partial clone lacks.

use std::collections::BTreeMap;
use std::sync::Arc;

use git2::{ErrorCode, Oid, Repository, Tree};

use super::Repo;
use crate::model::change::EntryKind;
use crate::model::error::{Context, ErrorKind, Result, failure};
use crate::util::sync::Locked;

pub const FILE_MODE: i32 = 0o100644;
pub const FOLDER_MODE: i32 = 0o040000;
const SYMLINK_MODE: i32 = 0o120000;
const SUBMODULE_MODE: i32 = 0o160000;

#[derive(Clone, Copy, PartialEq)]
pub struct TreeEntry {
    pub id: Oid,
    pub mode: i32,
}

impl TreeEntry {
    pub fn kind(self) -> EntryKind {
        match self.mode {
            FOLDER_MODE => EntryKind::Directory,
            SYMLINK_MODE => EntryKind::Symlink,
            SUBMODULE_MODE => EntryKind::Submodule,
            _ => EntryKind::File,
        }
    }
}

/// A tree's entries, by name.
pub type Folder = BTreeMap<String, TreeEntry>;

pub fn entries_of(tree: &Tree) -> Folder {
    let with_name = |entry: git2::TreeEntry| {
        let name = String::from_utf8_lossy(entry.name_bytes()).into_owned();
        (name, TreeEntry { id: entry.id(), mode: entry.filemode() })
    };
    tree.iter().map(with_name).collect()
}

impl Repo {
    /// Each is read once, and then kept in memory.
    pub fn folder(&self, id: Oid) -> Result<Arc<Folder>> {
        if let Some(folder) = self.folders.locked().get(&id) {
            return Ok(folder.clone());
        }
        let folder = Arc::new(self.read_or_fetch(id, |git| Ok(entries_of(&git.find_tree(id)?)))?);
        self.folders.locked().insert(id, folder.clone());
        Ok(folder)
    }

    /// A blob's bytes, unless it has more than `limit`.
    pub fn blob(&self, id: Oid, limit: usize) -> Result<Option<Vec<u8>>> {
        self.read_or_fetch(id, |git| {
            let objects = git.odb()?;
            let (size, _kind) = objects.read_header(id)?;
            if size > limit {
                return Ok(None);
            }
            Ok(Some(objects.read(id)?.data().to_vec()))
        })
    }

    pub fn missing(&self, ids: impl IntoIterator<Item = Oid>) -> Result<Vec<Oid>> {
        self.with(|git| {
            let objects = git.odb()?;
            Ok(ids.into_iter().filter(|id| !objects.exists(*id)).collect())
        })
    }

    /// Has git fetch, in one go, those of the objects that a partial clone lacks. Gives those that it could not.
    pub fn prefetch(&self, ids: impl IntoIterator<Item = Oid>) -> Result<Vec<Oid>> {
        let missing = self.missing(ids)?;
        if missing.is_empty() {
            return Ok(missing);
        }
        // It is held while git fetches, so that another thread does not take an object on its way for a lost one.
        let mut asked_for = self.asked_for.locked();
        let mut request = String::new();
        for id in &missing {
            let is_first_try = asked_for.insert(*id);
            if is_first_try {
                request += &format!("{id}\n");
            }
        }
        if !request.is_empty() {
            // git fetches what it is asked to pack. Whether that worked shows in what is still missing.
            let _ = self.git().args(["pack-objects", "--stdout", "--window=0", "--quiet"]).stdin(request).run();
        }
        self.missing(missing)
    }

    fn read_or_fetch<T>(&self, id: Oid, read: impl Fn(&Repository) -> Result<T, git2::Error>) -> Result<T> {
        let first_try = self.with(|git| Ok(read(git)))?;
        let is_absent = first_try.as_ref().is_err_and(|error| error.code() == ErrorCode::NotFound);
        if !is_absent {
            return first_try.with_context(|| format!("cannot read git object {id}"));
        }
        if !self.prefetch([id])?.is_empty() {
            let error = failure!("the object {id:.12} is missing from this repository, and git could not fetch it");
            return Err(error.of_kind(ErrorKind::MissingObject));
        }
        self.with(|git| Ok(read(git)?))
    }
}
