//! What commands rest on that git does not record: installed dependencies, other ignored files, and programs.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

use crate::files::Stamp;
use crate::git::Repo;
use crate::model::error::Result;
use crate::pipeline::config::EnvConfig;
use crate::syntax::languages;
use crate::util::paths;
use crate::util::sync::{Locked, side_by_side};

/// Tools rewrite these whenever they run, and check them against their sources.
const CACHES: [&str; 2] = [".cache", ".tmp"];
/// A larger ignored folder is a build's output or a data set, and no generated source.
const MAX_GENERATED_FILES: usize = 2000;
const MAX_GENERATED_BYTES: u64 = 50 << 20;

/// The checkout's untracked files and folders, by their paths.
#[derive(Default)]
pub struct Untracked {
    pub dependencies: Vec<String>,
    /// The other ignored ones, less caches.
    ignored: Vec<String>,
    /// All but dependencies and caches, whether or not git ignores them.
    pub private: Vec<String>,
    checkout: PathBuf,
    /// By the `PATH` that each was made for.
    surroundings: Mutex<HashMap<OsString, String>>,
}

impl Untracked {
    pub fn of(repo: &Repo) -> Result<Self> {
        let Some(checkout) = &repo.checkout else { return Ok(Self::default()) };
        let list = |flags: &[&str]| repo.git().args(["ls-files", "-z", "--others", "--directory"]).args(flags).fields();
        let mut found = Self { checkout: checkout.clone(), ..Self::default() };
        let (all, ignored) = side_by_side(|| list(&[]), || list(&["--ignored", "--exclude-standard"]));
        // An environment of installed packages is often not ignored.
        for entry in all? {
            let path = entry.trim_end_matches('/');
            if languages::ALL.iter().any(|language| (language.is_environment)(&checkout.join(path))) {
                found.dependencies.push(path.into());
            } else if !is_cache(paths::file_name(path)) {
                found.private.push(path.into());
            }
        }
        for entry in ignored? {
            let path = entry.trim_end_matches('/');
            let mut known = found.dependencies.iter().chain(&found.ignored);
            if known.any(|folder| Path::new(path).starts_with(folder)) {
                continue;
            }
            let name = paths::file_name(path);
            if languages::ALL.iter().any(|language| (language.is_installed)(path)) {
                found.dependencies.push(path.into());
            } else if !is_cache(name) && !checkout.join(path).join("CACHEDIR.TAG").exists() {
                found.ignored.push(path.into());
            }
        }
        Ok(found)
    }

    /// The ignored files that a checker may read, such as generated code. `Secrets` deals with environment files.
    pub fn generated(&self) -> Vec<String> {
        let is_small = |path: &&String| {
            let files = walkdir::WalkDir::new(self.checkout.join(path)).into_iter().take(MAX_GENERATED_FILES + 1);
            let sizes: Vec<u64> = files.flatten().map(|file| file.metadata().map_or(0, |found| found.len())).collect();
            sizes.len() <= MAX_GENERATED_FILES && sizes.iter().sum::<u64>() <= MAX_GENERATED_BYTES
        };
        self.ignored.iter().filter(is_small).flat_map(|path| self.without_env_files(path)).collect()
    }

    /// The path itself, or if it holds an env file, each of its other files.
    fn without_env_files(&self, path: &str) -> Vec<String> {
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(self.checkout.join(path)).into_iter().flatten() {
            if let Ok(inside) = entry.path().strip_prefix(&self.checkout)
                && !entry.file_type().is_dir()
            {
                files.push(inside.to_string_lossy().into_owned());
            }
        }
        if !files.iter().any(|file| paths::is_env_file(file)) {
            return vec![path.into()];
        }
        files.retain(|file| !paths::is_env_file(file));
        files
    }

    /// Of what is installed, and of the submodules.
    pub fn dependencies_digest(&self) -> u64 {
        digest_of_all(&self.checkout, &[self.dependencies.clone(), submodule_paths(&self.checkout)].concat())
    }

    /// Changes with any dependency, ignored file, submodule or program on `PATH`.
    pub fn surroundings_digest(&self, env: &EnvConfig) -> String {
        let search_path = env.search_path(Some(&self.checkout));
        self.surroundings.locked().entry(search_path).or_insert_with_key(|path| self.digest_with(path)).clone()
    }

    fn digest_with(&self, search_path: &OsStr) -> String {
        let submodules = submodule_paths(&self.checkout);
        let mut hasher = Xxh3::new();
        for list in [&self.dependencies, &self.ignored, &submodules] {
            digest_of_all(&self.checkout, list).hash(&mut hasher);
        }
        for folder in std::env::split_paths(search_path) {
            for program in std::fs::read_dir(folder).into_iter().flatten().flatten() {
                let path = program.path();
                let stamp = path.metadata().ok().as_ref().map(Stamp::of);
                (path, stamp).hash(&mut hasher);
            }
        }
        format!("{:016x}", hasher.finish())
    }
}

pub(super) fn submodule_paths(checkout: &Path) -> Vec<String> {
    let mut paths = Vec::new();
    if let Ok(gitmodules) = git2::Config::open(&checkout.join(".gitmodules"))
        && let Ok(entries) = gitmodules.entries(Some(r"^submodule\..*\.path$"))
    {
        let _ = entries.for_each(|entry| paths.push(String::from_utf8_lossy(entry.value_bytes()).into()));
    }
    paths
}

fn is_cache(name: &str) -> bool {
    CACHES.contains(&name) || languages::ALL.iter().any(|language| (language.is_cache)(name))
}

pub fn digest_of_all(checkout: &Path, paths: &[String]) -> u64 {
    // A dependency folder may itself be a link to somewhere else.
    let real = |path: &String| checkout.join(path).canonicalize().unwrap_or_default();
    paths.par_iter().map(|path| digest(&real(path))).reduce(|| 0, u64::wrapping_add)
}

/// It reads no content, only each file's stamp.
fn digest(path: &Path) -> u64 {
    let Ok(found) = path.symlink_metadata() else { return 0 };
    if !found.is_dir() {
        let mut hasher = std::hash::DefaultHasher::new();
        (path, Stamp::of(&found)).hash(&mut hasher);
        return hasher.finish();
    }
    let mut entries: Vec<_> = std::fs::read_dir(path).into_iter().flatten().flatten().collect();
    entries.retain(|entry| entry.file_name() != ".git" && !is_cache(&entry.file_name().to_string_lossy()));
    entries.par_iter().map(|entry| digest(&entry.path())).reduce(|| 0, u64::wrapping_add)
}
