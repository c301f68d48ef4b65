//! What a private copy keeps between runs: dependencies that it borrowed from the checkout, or installed itself.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::mirror;
use super::private_copy::PrivateCopy;
use super::untracked::{digest_of_all, submodule_paths};
use crate::files::replace_file;
use crate::model::command::Setup;
use crate::model::error::Result;
use crate::syntax::languages;
use crate::util::paths;
use crate::util::sync::Locked;

const FILE: &str = ".git/tidegate-kept.json";

#[derive(Default, Serialize, Deserialize)]
struct Kept {
    borrowed: Vec<String>,
    /// Of the checkout's files, when they were borrowed.
    borrowed_digest: u64,
    /// By a hash of the command.
    setups: BTreeMap<String, DoneSetup>,
}

#[derive(Serialize, Deserialize)]
struct DoneSetup {
    dir: String,
    key: String,
    /// The untracked paths that were there when it ended.
    left: Vec<String>,
}

impl PrivateCopy {
    fn kept(&self) -> Kept {
        let json = std::fs::read(self.root.join(FILE)).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }

    fn keep(&self, kept: &Kept) -> Result<()> {
        replace_file(&self.root.join(FILE), &serde_json::to_vec(kept)?)
    }

    /// The ignore patterns for what cleaning must leave.
    pub(super) fn kept_patterns(&self) -> Vec<String> {
        let kept = self.kept();
        let paths = kept.borrowed.iter().chain(kept.setups.values().flat_map(|setup| &setup.left));
        let escaped = |path: &String| path.replace('\\', "\\\\").replace('[', "\\[").replace('*', "\\*");
        let mut patterns: Vec<String> = paths.map(|path| format!("/{}", escaped(path))).collect();
        for folder in languages::all_of(|language| language.build_caches) {
            if self.root.join(folder).join("CACHEDIR.TAG").exists() {
                patterns.push(format!("/{folder}"));
            }
        }
        patterns
    }

    /// Once is enough for each lease.
    pub fn has_borrowed(&self) -> bool {
        self.state.locked().has_borrowed
    }

    /// Copies in these of the checkout's untracked paths. `install` is the command that is to run, if that is one.
    pub fn borrow(&self, checkout: &Path, paths: &[String], install: Option<&Setup>) -> Result<()> {
        self.state.locked().has_borrowed = true;
        let mut kept = self.kept();
        let digest = if install.is_some() { digest_of_all(checkout, paths) } else { 0 };
        // Borrowing again would undo an install that is still right.
        if install.is_some_and(|setup| self.is_set_up(setup))
            && kept.borrowed == paths
            && kept.borrowed_digest == digest
        {
            return Ok(());
        }
        let mut stale: Vec<&String> = kept.borrowed.iter().filter(|path| !paths.contains(path)).collect();
        for setup in kept.setups.values() {
            stale.extend(paths.iter().filter(|path| Path::new(path).starts_with(&setup.dir)));
        }
        let tracked = self.git().args(["ls-files", "-z"]).fields()?;
        let is_tracked = |path: &str| tracked.iter().any(|file| Path::new(file).starts_with(path));
        for path in stale.iter().filter(|path| !is_tracked(path)) {
            mirror::remove(&self.root.join(path))?;
        }
        kept.setups.retain(|_, setup| !stale.iter().any(|path| Path::new(path).starts_with(&setup.dir)));
        kept.borrowed = paths.into();
        kept.borrowed_digest = digest;
        self.keep(&kept)?;
        // What the commit itself has outranks the checkout's file of that name.
        for path in paths.iter().filter(|path| !is_tracked(path) && checkout.join(path).exists()) {
            mirror::mirror(checkout, &self.root, path)?;
        }
        Ok(())
    }

    /// Gives each submodule the files that it has in the checkout, committed or not, for as long as the copy is held.
    pub fn mirror_submodules(&self, checkout: &Path) -> Result<()> {
        self.state.locked().has_mirrored_submodules = true;
        for path in submodule_paths(checkout) {
            if paths::check_relative(&path).is_ok() && checkout.join(&path).join(".git").exists() {
                mirror::mirror(checkout, &self.root, &path)?;
            }
        }
        Ok(())
    }

    pub fn is_set_up(&self, setup: &Setup) -> bool {
        self.kept().setups.get(&setup.name).is_some_and(|done| done.key == setup.key)
    }

    pub fn forget_setup(&self, setup: &Setup) -> Result<()> {
        let mut kept = self.kept();
        kept.setups.remove(&setup.name);
        self.keep(&kept)
    }

    pub fn record_setup(&self, setup: &Setup) -> Result<()> {
        let placed = self.placed();
        let mut left = self.git().args(["ls-files", "-z", "--others", "--directory"]).fields()?;
        left.retain(|path| !placed.iter().any(|file| file.starts_with(path)));
        let mut kept = self.kept();
        kept.setups.insert(setup.name.clone(), DoneSetup { dir: setup.dir.clone(), key: setup.key.clone(), left });
        self.keep(&kept)
    }
}
