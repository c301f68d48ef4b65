//! One state of the repository's files: a git tree, with edits held in memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use git2::{ObjectType, Oid};

use super::{Folder, MAX_FILE_BYTES, Missing, Repo, TreeEntry, text};
use crate::wit::repo::{EntryKind, ReadError};

const FILE_MODE: i32 = 0o100644;
/// Linux has the same two limits.
const MAX_LINKS: usize = 40;
const MAX_LINK_BYTES: usize = 4096;

/// Each edited path's new content as it is to be stored, or none if it is deleted.
pub type Edits = BTreeMap<String, Option<String>>;

#[derive(Clone)]
pub struct Snapshot {
    pub repo: Arc<Repo>,
    /// None is the empty tree.
    pub tree: Option<Oid>,
    pub edits: Arc<Edits>,
}

/// A path whose entry differs between two snapshots. Never a directory.
pub struct Difference {
    pub path: String,
    pub old: Option<TreeEntry>,
    pub new: Option<TreeEntry>,
}

impl Snapshot {
    pub fn of_tree(repo: &Arc<Repo>, tree: Option<Oid>) -> Self {
        Self { repo: repo.clone(), tree, edits: Arc::default() }
    }

    pub fn of_commit(repo: &Arc<Repo>, commit: Option<Oid>) -> Result<Self> {
        Ok(Self::of_tree(repo, commit.map(|commit| repo.tree_of(commit)).transpose()?))
    }

    pub fn edited(&self, edits: Edits) -> Self {
        let mut edited = self.clone();
        Arc::make_mut(&mut edited.edits).extend(edits);
        edited
    }

    pub fn entry(&self, path: &str) -> Result<Option<TreeEntry>> {
        let stored = self.stored_entry(path)?;
        match self.edits.get(path) {
            Some(None) => Ok(None),
            Some(Some(content)) => {
                let id = Oid::hash_object_ext(ObjectType::Blob, content.as_bytes(), self.repo.format)?;
                let file = stored.filter(|entry| entry.kind() == EntryKind::File);
                Ok(Some(TreeEntry { id, mode: file.map_or(FILE_MODE, |entry| entry.mode) }))
            }
            None => Ok(stored.or_else(|| {
                let inside = |edited: &str| edited.strip_prefix(path).is_some_and(|rest| rest.starts_with('/'));
                let created = self.edits.iter().any(|(edited, content)| content.is_some() && inside(edited));
                created.then_some(TreeEntry { id: Oid::ZERO_SHA1, mode: 0o040000 })
            })),
        }
    }

    fn stored_entry(&self, path: &str) -> Result<Option<TreeEntry>> {
        let mut entry = self.tree.map(|id| TreeEntry { id, mode: 0o040000 });
        for name in path.split('/').filter(|_| !path.is_empty()) {
            let Some(folder) = entry.filter(|entry| entry.kind() == EntryKind::Directory) else { return Ok(None) };
            entry = self.repo.folder(folder.id)?.get(name).copied();
        }
        Ok(entry)
    }

    /// Where a path leads through its links. None if that is outside the tree, or never ends.
    pub fn follow(&self, path: &str) -> Result<Option<String>> {
        let backwards = |path: &str| path.rsplit('/').map(String::from).collect::<Vec<_>>();
        let (mut walked, mut ahead, mut links) = (Vec::new(), backwards(path), 0);
        while let Some(name) = ahead.pop() {
            match name.as_str() {
                "" | "." => continue,
                ".." if walked.pop().is_none() => return Ok(None),
                ".." => continue,
                _ => walked.push(name),
            }
            if let Some(link) = self.entry(&walked.join("/"))?.filter(|entry| entry.kind() == EntryKind::Symlink) {
                let target = self.repo.blob(link.id, MAX_LINK_BYTES)?.unwrap_or_default();
                links += 1;
                if target.first().is_none_or(|first| *first == b'/') || links > MAX_LINKS {
                    return Ok(None);
                }
                walked.pop();
                ahead.extend(backwards(&String::from_utf8_lossy(&target)));
            }
        }
        Ok(Some(walked.join("/")))
    }

    /// A regular file's bytes, if it has no more than `limit`.
    pub fn bytes(&self, path: &str, limit: usize) -> Result<Result<Vec<u8>, ReadError>> {
        let unreadable = |reason: &str| Err(ReadError::Unreadable(reason.into()));
        let Some(entry) = self.entry(path)? else { return Ok(Err(ReadError::Absent)) };
        let bytes = match (entry.kind(), self.edits.get(path)) {
            (EntryKind::Directory, _) => return Ok(Err(ReadError::Absent)),
            (EntryKind::Symlink, _) => return Ok(unreadable("symbolic link")),
            (EntryKind::Submodule, _) => return Ok(unreadable("submodule")),
            (EntryKind::File, Some(Some(content))) => (content.len() <= limit).then(|| content.clone().into_bytes()),
            (EntryKind::File, _) => match self.repo.blob(entry.id, limit) {
                // Without its code a change cannot be judged, but other files can be listed as unread.
                Err(error) if error.is::<Missing>() && !crate::syntax::can_parse(path) => {
                    return Ok(unreadable(&error.to_string()));
                }
                bytes => bytes.with_context(|| format!("cannot read {path}"))?,
            },
        };
        Ok(bytes.map_or_else(|| unreadable(&format!("larger than the limit of {} MiB", limit >> 20)), Ok))
    }

    pub fn text(&self, path: &str) -> Result<Result<String, ReadError>> {
        Ok(self.bytes(path, MAX_FILE_BYTES)?.and_then(|bytes| text::decode(&bytes).map_err(ReadError::Unreadable)))
    }

    /// What differs from here to `new`, by path. The work follows the size of the difference.
    pub fn differences(&self, new: &Self) -> Result<Vec<Difference>> {
        let mut found = Vec::new();
        diff_trees(&|id| self.repo.folder(id), "", self.tree, new.tree, &mut found)?;
        let mut edited: Vec<&String> = self.edits.keys().chain(new.edits.keys()).collect();
        edited.sort();
        edited.dedup();
        found.retain(|difference| edited.binary_search(&&difference.path).is_err());
        for path in edited {
            let (old, new) = (self.entry(path)?, new.entry(path)?);
            if old != new {
                found.push(Difference { path: path.clone(), old, new });
            }
        }
        found.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(found)
    }
}

pub fn diff_trees(
    read: &dyn Fn(Oid) -> Result<Arc<Folder>>,
    prefix: &str,
    old: Option<Oid>,
    new: Option<Oid>,
    found: &mut Vec<Difference>,
) -> Result<()> {
    if old == new {
        return Ok(());
    }
    let open = |id: Option<Oid>| id.map_or_else(|| Ok(Arc::default()), read);
    let (old, new) = (open(old)?, open(new)?);
    for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
        let sides = [old.get(name).copied(), new.get(name).copied()];
        if sides[0] == sides[1] {
            continue;
        }
        let is_folder = |entry: &TreeEntry| entry.kind() == EntryKind::Directory;
        let [old_folder, new_folder] = sides.map(|side| side.filter(is_folder).map(|entry| entry.id));
        diff_trees(read, &format!("{prefix}{name}/"), old_folder, new_folder, found)?;
        let [old, new] = sides.map(|side| side.filter(|entry| !is_folder(entry)));
        if old != new {
            found.push(Difference { path: format!("{prefix}{name}"), old, new });
        }
    }
    Ok(())
}
