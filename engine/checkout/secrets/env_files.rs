//! Finding the user's untracked env files, and saying which of them tests get.

use std::path::{Path, PathBuf};

use git2::Oid;

use crate::checkout::untracked;
use crate::files::read_limited;
use crate::git::cli::Git;
use crate::git::{MAX_FILE_BYTES, Repo};
use crate::model::error::Result;
use crate::syntax::languages;
use crate::util::globs::Globs;
use crate::util::{paths, text};

/// An untracked folder may be a data set, so only this much of each is searched.
const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 2000;
/// A file whose name has only these words is for this machine or for tests.
const LOCAL_WORDS: [&str; 9] = ["env", "vars", "local", "test", "testing", "e2e", "ci", "dev", "development"];

pub struct EnvFile {
    /// From the root of its checkout.
    pub path: String,
    pub on_disk: PathBuf,
    pub content: Vec<u8>,
    place: Place,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    AmongTrackedFiles,
    InUntrackedFolder,
    /// The checkout is a linked worktree, and the file is in the main one.
    InMainCheckout,
}

#[derive(Default)]
pub(super) struct Found {
    pub untracked: Vec<EnvFile>,
    /// Their paths.
    pub tracked: Vec<String>,
}

impl EnvFile {
    /// `chosen` is what the user has named, if anything.
    pub(super) fn is_lent(&self, chosen: Option<&Globs>) -> bool {
        if self.place == Place::InMainCheckout {
            return false;
        }
        match chosen {
            Some(globs) => globs.matches(&self.path),
            None => self.place == Place::AmongTrackedFiles && is_local(&self.path),
        }
    }
}

fn is_local(path: &str) -> bool {
    let name = paths::file_name(path).to_lowercase();
    name.split(['.', '-', '_']).all(|word| word.is_empty() || LOCAL_WORDS.contains(&word))
}

pub(super) fn find(repo: &Repo) -> Result<Found> {
    let mut found = Found::default();
    let Some(checkout) = &repo.checkout else { return Ok(found) };
    add_those_of(checkout, &mut found)?;
    if let Some(main) = main_checkout(repo) {
        let own = found.untracked.len();
        add_those_of(main, &mut found)?;
        for file in &mut found.untracked[own..] {
            file.place = Place::InMainCheckout;
        }
    }
    Ok(found)
}

/// None unless the checkout is a linked worktree of a repository that has one.
pub fn main_checkout(repo: &Repo) -> Option<&Path> {
    let is_linked = repo.git_dir != repo.common_dir;
    if is_linked && repo.common_dir.ends_with(".git") { repo.common_dir.parent() } else { None }
}

fn add_those_of(checkout: &Path, found: &mut Found) -> Result<()> {
    for line in Git::at(checkout).args(["ls-files", "-z", "-t", "--cached", "--others", "--directory"]).fields()? {
        let Some((tag, path)) = line.split_once(' ') else { continue };
        if tag != "?" {
            if paths::is_env_file(path) {
                found.tracked.push(path.into());
            }
        } else if path.ends_with('/') {
            for inside in search_folder(checkout, path) {
                found.untracked.extend(read(checkout, &inside, Place::InUntrackedFolder));
            }
        } else if paths::is_env_file(path) {
            found.untracked.extend(read(checkout, path, Place::AmongTrackedFiles));
        }
    }
    for submodule in untracked::submodule_paths(checkout) {
        let folder = checkout.join(&submodule);
        if paths::check_relative(&submodule).is_ok() && !folder.is_symlink() && folder.join(".git").exists() {
            let mut inside = Found::default();
            add_those_of(&folder, &mut inside)?;
            for file in inside.untracked {
                found.untracked.push(EnvFile { path: format!("{submodule}/{}", file.path), ..file });
            }
        }
    }
    Ok(())
}

fn search_folder(checkout: &Path, folder: &str) -> Vec<String> {
    let is_the_users = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_installed = || languages::ALL.iter().any(|language| (language.is_environment)(entry.path()));
        !entry.file_type().is_dir() || !(name == ".git" || languages::is_replaceable_folder(&name) || is_installed())
    };
    // Files come before folders, so a large folder inside does not use up the limit first.
    let walk = walkdir::WalkDir::new(checkout.join(folder)).max_depth(MAX_DEPTH);
    let entries = walk.sort_by_key(|entry| entry.file_type().is_dir()).into_iter().filter_entry(is_the_users);
    let mut files = Vec::new();
    for entry in entries.take(MAX_ENTRIES).flatten() {
        if let Some(path) = entry.path().strip_prefix(checkout).ok().and_then(Path::to_str)
            && paths::is_env_file(path)
            && !paths::is_env_template(path)
        {
            files.push(path.into());
        }
    }
    files
}

fn read(checkout: &Path, path: &str, place: Place) -> Option<EnvFile> {
    let on_disk = checkout.join(path);
    // A secrets manager may serve one as a pipe, and reading that would wait.
    if !on_disk.is_file() {
        return None;
    }
    let content = read_limited(&on_disk, MAX_FILE_BYTES).ok()?;
    Some(EnvFile { path: path.into(), on_disk, content, place })
}

/// Of those that the commit has.
pub(super) fn contents_in(repo: &Repo, commit: Oid, paths: &[String]) -> Result<Vec<Vec<u8>>> {
    repo.with(|git| {
        let tree = git.find_commit(commit)?.tree()?;
        let mut contents = Vec::new();
        for path in paths {
            if let Ok(blob) = tree.get_path(Path::new(path)).and_then(|entry| git.find_blob(entry.id())) {
                contents.push(blob.content().to_vec());
            }
        }
        Ok(contents)
    })
}

pub(super) fn text_of(content: &[u8]) -> String {
    text::normalise(&String::from_utf8_lossy(content))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_or_test_file_is_lent_by_default() {
        for path in [".env", "api/.env.local", ".env.test.local", ".env.development", ".dev.vars", "test.env"] {
            assert!(is_local(path), "{path}");
        }
        for path in [".env.production", ".env.prd", ".env.staging.local", ".env.bak", "app.env", ".envrc"] {
            assert!(!is_local(path), "{path}");
        }
    }
}
