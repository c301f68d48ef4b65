//! Keeping a real copy of one of the checkout's folders in a private copy.
//!
//! A link would let a command write into the user's dependencies. After the first time only what differs is copied.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Component, Path, PathBuf};

use aho_corasick::{AhoCorasick, MatchKind};
use rayon::prelude::*;

use crate::model::error::{Context, Result};

/// Launchers, editable installs and the like, which hold the checkout's path, are all smaller.
const MAX_RELOCATED_BYTES: u64 = 1 << 20;
/// What tools learnt from the checkout's code says nothing about the copy's.
const LEFT_OUT: [&str; 2] = [".cache", ".tmp"];

/// Makes `path` in the private copy what it is in the checkout.
pub fn mirror(checkout: &Path, copy: &Path, path: &str) -> Result<()> {
    let from = checkout.join(path).canonicalize()?;
    let to = copy.join(path);
    // The commit may lack the folder that holds it, or have a link in its place.
    let parent = to.parent().unwrap_or(copy);
    if parent.ancestors().take_while(|above| *above != copy).any(|above| above.is_symlink() || above.is_file()) {
        return Ok(());
    }
    std::fs::create_dir_all(parent)?;
    let moves = [Move { from: from.clone(), to: to.clone() }, Move { from: checkout.into(), to: copy.into() }];
    let old_places = moves.iter().map(|moved| moved.from.as_os_str().as_encoded_bytes());
    let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(old_places)?;
    Mirror { moves, finder }.entry(&from, &to).with_context(|| format!("cannot copy {path} into a private copy"))
}

/// A place in the checkout, and where it is in the copy.
struct Move {
    from: PathBuf,
    to: PathBuf,
}

struct Mirror {
    /// Of the mirrored folder, then of the whole checkout.
    moves: [Move; 2],
    /// Finds the `from` of each move.
    finder: AhoCorasick,
}

impl Mirror {
    fn entry(&self, from: &Path, to: &Path) -> io::Result<()> {
        let source = match from.symlink_metadata() {
            // The user's tools go on working while this copies.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return remove(to),
            source => source?,
        };
        let copied = to.symlink_metadata().ok();
        if source.is_dir() {
            if !copied.is_some_and(|copied| copied.is_dir()) {
                remove(to)?;
                std::fs::create_dir(to)?;
            }
            self.folder(from, to)
        } else if source.is_symlink() {
            let target = self.link_target(from)?;
            if to.read_link().is_ok_and(|existing| existing == target) {
                return Ok(());
            }
            remove(to)?;
            symlink(target, to)
        } else if source.is_file() && !copied.is_some_and(|copied| is_up_to_date(&source, &copied)) {
            // Never written in place, since a package manager may have linked it to its store.
            remove(to)?;
            self.file(from, to, &source)
        } else {
            Ok(())
        }
    }

    fn folder(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut names = HashSet::new();
        for entry in std::fs::read_dir(from)? {
            names.insert(entry?.file_name());
        }
        let [mirrored_folder, _] = &self.moves;
        let is_top = from == mirrored_folder.from;
        // A submodule's `.git` leads to the user's git directory, and the copy has a repository of its own there.
        let is_git_link = |name: &OsStr| is_top && name == ".git";
        if is_top {
            names.retain(|name| LEFT_OUT.iter().all(|cache| name != cache) && !is_git_link(name));
        }
        for entry in std::fs::read_dir(to)? {
            let entry = entry?;
            if !names.contains(&entry.file_name()) && !is_git_link(&entry.file_name()) {
                remove(&entry.path())?;
            }
        }
        names.par_iter().try_for_each(|name| self.entry(&from.join(name), &to.join(name)))
    }

    /// A link into the checkout leads into the copy. Any other leads where it did.
    fn link_target(&self, link: &Path) -> io::Result<PathBuf> {
        let written = link.read_link()?;
        let mut absolute = link.parent().unwrap_or(link).to_path_buf();
        for part in written.components() {
            if part == Component::ParentDir {
                absolute.pop();
            } else {
                absolute.push(part);
            }
        }
        for Move { from, to } in &self.moves {
            if let Ok(inside) = absolute.strip_prefix(from) {
                return Ok(to.join(inside));
            }
        }
        Ok(absolute)
    }

    fn file(&self, from: &Path, to: &Path, source: &Metadata) -> io::Result<()> {
        if source.len() <= MAX_RELOCATED_BYTES
            && let Some(relocated) = self.relocated(&std::fs::read(from)?)
        {
            // It gets a new time, so that nothing compiled from the original is taken for it.
            let mut file = File::create_new(to)?;
            file.write_all(&relocated)?;
            return file.set_permissions(source.permissions());
        }
        // This shares the blocks where the file system can. A hard link would show one copy's writes to the others.
        std::fs::copy(from, to)?;
        File::open(to)?.set_modified(source.modified()?)
    }

    /// A text that names the checkout, with the copy in its place.
    fn relocated(&self, content: &[u8]) -> Option<Vec<u8>> {
        if !self.finder.is_match(content) || content.contains(&0) {
            return None;
        }
        let mut relocated = Vec::new();
        self.finder.replace_all_with_bytes(content, &mut relocated, |found, old, out| {
            let is_longer_name =
                content.get(found.end()).is_some_and(|next| next.is_ascii_alphanumeric() || b"._-".contains(next));
            let new = self.moves[found.pattern().as_usize()].to.as_os_str().as_encoded_bytes();
            out.extend(if is_longer_name { old } else { new });
            true
        });
        Some(relocated)
    }
}

/// Some package managers give every file the same time, so the source must also be untouched since it was copied.
fn is_up_to_date(source: &Metadata, copied: &Metadata) -> bool {
    let looks = |file: &Metadata| (file.len(), file.mode(), file.mtime(), file.mtime_nsec());
    looks(source) == looks(copied) && (source.ctime(), source.ctime_nsec()) < (copied.ctime(), copied.ctime_nsec())
}

pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => std::fs::remove_dir_all(path),
        Ok(_) => std::fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
