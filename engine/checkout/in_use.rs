//! A private copy while a command or an agent runs in it.
//!
//! Afterwards the lent env files are taken out, and git's settings are put back: tidegate runs git there unconfined,
//! and a setting can make git start any program. Both are first recorded beside the copy, so that the next command
//! does it if this one is killed.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::private_copy::PrivateCopy;
use super::secrets::env_files::EnvFile;
use super::{clone, copies, mirror};
use crate::cache::disk_use::list;
use crate::files::{put_file, replace_file};
use crate::git::Repo;
use crate::model::error::{Result, ensure};
use crate::process::orphans::OnDeath;

const RECORD: &str = "in-use";
const GIT_SETTINGS: [&str; 2] = [".git/config", clone::ALTERNATES];
/// The first would have git read its settings elsewhere. In the second, a script keeps lent files from a generator.
const UNWANTED: [&str; 2] = [".git/commondir", ".git/lent"];

#[derive(Default, Serialize, Deserialize)]
struct Record {
    lent: Vec<String>,
    repositories: Vec<Repository>,
}

/// The copy itself, or a submodule.
#[derive(Serialize, Deserialize)]
struct Repository {
    root: PathBuf,
    /// The content of each of `GIT_SETTINGS`.
    settings: Vec<String>,
}

/// The copy is put back when this is dropped.
pub struct InUse {
    root: PathBuf,
    /// The paths of the env files that it got.
    pub lent: Vec<String>,
    _if_killed: Vec<OnDeath>,
}

impl PrivateCopy {
    /// Lends those of the files whose names the commit does not have.
    pub fn start_using(&self, mut env_files: Vec<&EnvFile>) -> Result<InUse> {
        env_files.retain(|file| self.root.join(&file.path).symlink_metadata().is_err());
        let lent: Vec<String> = env_files.iter().map(|file| file.path.clone()).collect();
        let mut record = Record { lent: lent.clone(), ..Record::default() };
        add_repositories(&self.root, &mut record.repositories)?;
        replace_file(&self.root.with_extension(RECORD), &serde_json::to_vec(&record)?)?;

        let _if_killed = lent.iter().map(|path| OnDeath::remove(&self.root.join(path))).collect();
        let in_use = InUse { root: self.root.clone(), lent, _if_killed };
        for file in env_files {
            put_file(&self.root, &file.path, Some(&file.content))?;
        }
        Ok(in_use)
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        put_back(&self.root);
    }
}

fn add_repositories(root: &Path, found: &mut Vec<Repository>) -> Result<()> {
    let settings =
        GIT_SETTINGS.iter().map(|file| std::fs::read_to_string(root.join(file))).collect::<Result<_, _>>()?;
    found.push(Repository { root: root.into(), settings });
    for submodule in clone::submodules(root)? {
        let inner = root.join(submodule.path);
        if inner.join(clone::ALTERNATES).exists() {
            add_repositories(&inner, found)?;
        }
    }
    Ok(())
}

/// Does nothing to a copy that was not left in use. The caller holds its lock.
pub(super) fn put_back(root: &Path) {
    let file = root.with_extension(RECORD);
    let Ok(json) = std::fs::read(&file) else { return };
    let record: Record = serde_json::from_slice(&json).unwrap_or_default();
    for path in &record.lent {
        let _ = put_file(root, path, None);
    }
    if record.repositories.iter().any(|repository| restore_settings(repository).is_err()) {
        // git cannot be trusted there, so the copy is made anew.
        let _ = mirror::remove(&root.join(".git"));
        let _ = mirror::remove(root);
    }
    let _ = std::fs::remove_file(file);
}

fn restore_settings(Repository { root, settings }: &Repository) -> Result<()> {
    for (path, content) in GIT_SETTINGS.iter().zip(settings) {
        let file = root.join(path);
        let existing = file.ancestors().find(|above| above.symlink_metadata().is_ok()).unwrap_or(root);
        ensure!(existing.canonicalize()? == existing, "{path} leads through a link");
        if !file.is_file() || std::fs::read(&file)? != content.as_bytes() {
            replace_file(&file, content.as_bytes())?;
        }
    }
    for path in UNWANTED {
        mirror::remove(&root.join(path))?;
    }
    for entry in std::fs::read_dir(root.join(".git"))? {
        let path = entry?.path();
        if path.is_symlink() {
            mirror::remove(&path)?;
        }
    }
    Ok(())
}

pub fn tidy_after_killed_runs(repo: &Repo) {
    let Some(folder) = copies::folder(repo) else { return };
    for entry in list(&folder.join(repo.cache_name())) {
        if entry.path.extension().is_some_and(|extension| extension == RECORD)
            && let Ok(lock) = File::open(entry.path.with_extension("lock"))
            && lock.try_lock().is_ok()
        {
            put_back(&entry.path.with_extension(""));
        }
    }
}
