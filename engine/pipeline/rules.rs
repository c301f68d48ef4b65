//! Where a run reads the configuration, pipelines, steps and prompts that judge a change.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use crate::cache::Cache;
use crate::files::read_limited;
use crate::git::Repo;
use crate::git::snapshot::Snapshot;
use crate::model::change::ReadError;
use crate::model::error::{Context, Result, bail};
use crate::pipeline::toml_file::{self, TomlFile};
use crate::util::{paths, text};

pub const CONFIG_FILE: &str = "tidegate.toml";
pub const RULES_FOLDER: &str = ".tidegate";
const STRAY_LINK: &str = "is a link to a file that is outside the repository or private";

pub enum Rules {
    Checkout { root: PathBuf, cache: Cache },
    Tree(Snapshot),
}

impl Rules {
    /// The checkout, or `HEAD` where nothing is checked out.
    pub fn local(repo: &Arc<Repo>) -> Result<Self> {
        let head = repo.commit_id("HEAD").ok();
        Ok(match &repo.checkout {
            Some(checkout) if head.is_none() || repo.git_dir.join("index").exists() => {
                Self::Checkout { root: checkout.clone(), cache: repo.cache.clone() }
            }
            _ => Self::Tree(Snapshot::of_commit(repo, head)?),
        })
    }

    pub fn bytes(&self, path: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        paths::check_relative(path)?;
        match self {
            Self::Tree(snapshot) => match snapshot.bytes(&followed(snapshot, path)?, limit)? {
                Ok(bytes) => Ok(Some(bytes)),
                Err(ReadError::Absent) => Ok(None),
                Err(ReadError::Unreadable(reason)) => bail!("cannot read {path}: {reason}"),
            },
            Self::Checkout { .. } => {
                let Some(file) = self.file(path)? else { return Ok(None) };
                let bytes = read_limited(&file, limit).with_context(|| format!("cannot read {path}"))?;
                Ok(Some(bytes))
            }
        }
    }

    /// Where a file is on disk, if it is.
    pub fn file(&self, path: &str) -> Result<Option<PathBuf>> {
        paths::check_relative(path)?;
        let Self::Checkout { root, .. } = self else { return Ok(None) };
        match root.join(path).canonicalize() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            // Errors and prompts quote these files, so a link must not bring in the user's others.
            Ok(real) if real != root.join(path) && !paths::is_plain_inside(root, &real) => {
                bail!("{path} {STRAY_LINK}")
            }
            real => Ok(Some(real.with_context(|| format!("cannot read {path}"))?)),
        }
    }

    pub fn text(&self, path: &str) -> Result<Option<String>> {
        let Some(bytes) = self.bytes(path, toml_file::MAX_BYTES)? else { return Ok(None) };
        Ok(Some(text::normalise(&String::from_utf8_lossy(&bytes))))
    }

    pub fn toml(&self, path: &str) -> Result<Option<TomlFile>> {
        let Some(bytes) = self.bytes(path, toml_file::MAX_BYTES)? else { return Ok(None) };
        Ok(Some(TomlFile::new(path, &bytes)?))
    }

    /// The names in a folder, sorted.
    pub fn names_in(&self, folder: &str) -> Result<Vec<String>> {
        let mut names: Vec<String> = match self {
            Self::Checkout { root, .. } => {
                let entries = std::fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
                entries.map(|entry| entry.file_name().to_string_lossy().into()).collect()
            }
            Self::Tree(snapshot) => match snapshot.entry(&followed(snapshot, folder)?)? {
                Some(entry) => snapshot.repo.folder(entry.id)?.keys().cloned().collect(),
                None => Vec::new(),
            },
        };
        names.sort();
        Ok(names)
    }
}

/// The path with its links followed. They must not lead out of the tree, or to an environment file.
fn followed(snapshot: &Snapshot, path: &str) -> Result<String> {
    match snapshot.follow(path)? {
        Some(real) if real == path || !paths::is_env_file(&real) => Ok(real),
        _ => bail!("{path} {STRAY_LINK}"),
    }
}
