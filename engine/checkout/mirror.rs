//! Keeping a real copy of one of the checkout's folders in a private copy.
//!
//! A link would let a command write into the user's dependencies. After the first time only what differs is copied,
//! and a file that another private copy already has is shared with that one, by a hard link.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use aho_corasick::{AhoCorasick, MatchKind};
use rayon::prelude::*;

use crate::model::error::{Context, Result};

/// Launchers, editable installs and the like, which hold the checkout's path, are all smaller.
const MAX_RELOCATED_BYTES: u64 = 1 << 20;
/// What tools learnt from the checkout's code says nothing about the copy's.
const LEFT_OUT: [&str; 2] = [".cache", ".tmp"];

/// Makes `path` in the private copy what it is in the checkout. `other_copies` are those that it may share files with.
pub fn mirror(checkout: &Path, copy: &Path, path: &str, other_copies: &[PathBuf]) -> Result<()> {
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
    let mirror = Mirror { moves, finder, others: other_copies.iter().map(|other| other.join(path)).collect() };
    mirror.entry(&from, &to).with_context(|| format!("cannot copy {path} into a private copy"))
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
    /// The mirrored folder in each of the other copies.
    others: Vec<PathBuf>,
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
            if self.share(to, &source) { Ok(()) } else { self.file(from, to, &source) }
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

    /// Links to another copy's file, if one is as the checkout has it, and says whether it did.
    fn share(&self, to: &Path, source: &Metadata) -> bool {
        let [mirrored_folder, _] = &self.moves;
        let Ok(inside) = to.strip_prefix(&mirrored_folder.to) else { return false };
        if may_be_generated(inside, &mirrored_folder.to) {
            return false;
        }
        let is_fit = |file: &Path| {
            file.symlink_metadata().is_ok_and(|found| found.created().is_ok() && is_up_to_date(source, &found))
        };
        for theirs in self.others.iter().map(|folder| folder.join(inside)) {
            if is_fit(&theirs) && std::fs::hard_link(&theirs, to).is_ok() {
                // A command may be running in the other copy, and have put something else there just now.
                if is_fit(to) {
                    return true;
                }
                let _ = std::fs::remove_file(to);
            }
        }
        false
    }

    fn file(&self, from: &Path, to: &Path, source: &Metadata) -> io::Result<()> {
        if source.len() > MAX_RELOCATED_BYTES {
            std::fs::copy(from, to)?;
            return File::open(to)?.set_modified(source.modified()?);
        }
        let content = std::fs::read(from)?;
        let relocated = self.relocated(&content);
        let mut file = File::create_new(to)?;
        file.write_all(relocated.as_ref().unwrap_or(&content))?;
        file.set_permissions(source.permissions())?;
        // A changed file gets a new time, so that nothing compiled from the original is taken for it.
        if relocated.is_none() {
            file.set_modified(source.modified()?)?;
        }
        Ok(())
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

/// Generators write into hidden folders among the packages, and differently for each tree. A hidden folder that itself
/// holds packages, as pnpm's does, is none of those.
fn may_be_generated(inside: &Path, mirrored_folder: &Path) -> bool {
    let mut within_packages = inside.iter().rev().take_while(|name| Some(*name) != mirrored_folder.file_name());
    within_packages.any(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Some package managers give every file the same time, so the source must also be untouched since it was copied.
fn is_up_to_date(source: &Metadata, copied: &Metadata) -> bool {
    let looks = |file: &Metadata| (file.len(), file.mode(), file.mtime(), file.mtime_nsec());
    // Adding or removing a link counts as a change, so only a shared file's birth says when it was copied.
    let copied_at = copied.created().unwrap_or_else(|_| changed_at(copied));
    looks(source) == looks(copied) && changed_at(source) < copied_at
}

fn changed_at(file: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(file.ctime() as u64, file.ctime_nsec() as u32)
}

pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => std::fs::remove_dir_all(path),
        Ok(_) => std::fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PACKAGE: &str = "node_modules/tax/index.js";
    const GENERATED: &str = "node_modules/.client/index.js";

    struct Copies {
        folder: tempfile::TempDir,
    }

    impl Copies {
        fn new() -> Self {
            let copies = Self { folder: tempfile::tempdir().unwrap() };
            copies.install(PACKAGE, "rate = 1");
            copies.install(GENERATED, "client");
            copies.refresh("one");
            copies.refresh("two");
            copies
        }

        fn path(&self, root: &str, path: &str) -> PathBuf {
            self.folder.path().join(root).join(path)
        }

        /// With one time for every version, as some package managers do.
        fn install(&self, path: &str, text: &str) {
            let file = self.path("checkout", path);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(&file, text).unwrap();
            File::open(&file).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
            // A file system's clock is coarse.
            std::thread::sleep(Duration::from_millis(20));
        }

        fn refresh(&self, copy: &str) {
            let others = [self.path(if copy == "one" { "two" } else { "one" }, "")];
            mirror(&self.path("checkout", ""), &self.path(copy, ""), "node_modules", &others).unwrap();
        }

        fn read(&self, root: &str) -> String {
            std::fs::read_to_string(self.path(root, PACKAGE)).unwrap()
        }
    }

    #[test]
    fn copies_share_packages_with_each_other_and_never_with_the_checkout() {
        let copies = Copies::new();
        let links = |root, path| copies.path(root, path).metadata().unwrap().nlink();
        assert_eq!([links("checkout", PACKAGE), links("two", PACKAGE), links("two", GENERATED)], [1, 2, 1]);
    }

    #[test]
    fn each_copy_gets_a_new_version_of_the_same_size_and_time() {
        let copies = Copies::new();
        copies.install(PACKAGE, "rate = 2");
        copies.refresh("one");
        copies.refresh("two");
        assert_eq!([copies.read("one"), copies.read("two")], ["rate = 2", "rate = 2"]);
    }

    #[test]
    fn what_a_command_wrote_into_a_shared_file_is_gone_at_the_next_use() {
        let copies = Copies::new();
        std::fs::write(copies.path("one", PACKAGE), "rate = 9").unwrap();
        copies.refresh("two");
        assert_eq!([copies.read("checkout"), copies.read("two")], ["rate = 1", "rate = 1"]);
    }
}
