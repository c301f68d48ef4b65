//! Reading a repository. git2 reads objects; the git CLI does whatever touches
//! a working tree, an index or a remote.

pub mod address;
pub mod change;
pub mod cli;
pub mod commit;
pub mod compare;
pub mod diff_parts;
pub mod history;
pub mod index_copy;
mod objects;
pub mod others_commits;
pub mod remote;
pub mod replay;
pub mod snapshot;
pub mod stacked;
pub mod uncommitted;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use git2::{ErrorCode, ObjectFormat, Oid, Repository};
use xxhash_rust::xxh3::xxh3_64;

use crate::cache::Cache;
use crate::model::error::{Context, Result, failure};
use crate::util::sync::Locked;
use cli::Git;
pub use objects::{Folder, TreeEntry};

/// A larger file is listed as not analysed.
pub const MAX_FILE_BYTES: usize = 1 << 20;

pub struct Repo {
    pub git_dir: PathBuf,
    /// The git directory that linked worktrees share.
    pub common_dir: PathBuf,
    pub checkout: Option<PathBuf>,
    pub format: ObjectFormat,
    pub cache: Cache,
    /// A `Repository` serves one thread at a time.
    handles: Mutex<Vec<Repository>>,
    folders: Mutex<HashMap<Oid, Arc<Folder>>>,
    /// The objects that git was asked to fetch, which it is not asked for twice.
    asked_for: Mutex<HashSet<Oid>>,
    /// Folders outside the repository that hold snapshots of uncommitted work.
    extra_objects: Mutex<Vec<PathBuf>>,
    /// Where the git CLI puts new objects, if not among the user's.
    new_objects: Option<PathBuf>,
}

/// Must run before any thread starts, since libgit2's options are global.
pub fn initialise() -> Result<()> {
    // SAFETY: no other thread exists yet.
    unsafe {
        git2::opts::strict_hash_verification(false);
        git2::opts::set_extensions(&["partialclone", "relativeworktrees"])?;
    }
    Ok(())
}

impl Repo {
    /// The repository that holds a folder, with the user's cache.
    pub fn discover(folder: &Path) -> Result<Arc<Self>> {
        Self::with_cache(folder, Cache::at(Cache::user_dir()))
    }

    pub fn with_cache(folder: &Path, cache: Cache) -> Result<Arc<Self>> {
        let handle = Repository::discover(folder).map_err(|error| match error.code() {
            ErrorCode::NotFound => failure!("{} is not in a git repository", folder.display()),
            _ => failure!("cannot open the repository at {}: {}", folder.display(), error.message()),
        })?;
        // libgit2 takes the folder above a git directory with no configuration for its checkout, and git does not.
        let checkout = match handle.workdir() {
            Some(folder) if folder.join(".git").exists() => Some(folder.canonicalize()?),
            _ => None,
        };
        Ok(Arc::new(Self {
            git_dir: handle.path().canonicalize()?,
            common_dir: handle.commondir().canonicalize()?,
            format: handle.object_format(),
            cache: unless_plantable(cache, checkout.as_deref()),
            checkout,
            handles: Mutex::new(vec![handle]),
            folders: Mutex::default(),
            asked_for: Mutex::default(),
            extra_objects: Mutex::default(),
            new_objects: None,
        }))
    }

    /// The same repository, for making trees that are not to stay in it. `write_uncommitted` has prepared the folder.
    pub fn storing_objects_in(&self, objects: &Path) -> Result<Arc<Self>> {
        let opened = Arc::into_inner(Self::with_cache(self.home(), Cache::at(None))?).context("it is in use")?;
        opened.add_objects(objects)?;
        Ok(Arc::new(Self { new_objects: Some(objects.into()), ..opened }))
    }

    /// Lends a git2 handle that no other thread is using.
    pub fn with<T>(&self, read: impl FnOnce(&Repository) -> Result<T>) -> Result<T> {
        let idle = self.handles.locked().pop();
        let handle = match idle {
            Some(handle) => handle,
            None => self.open_handle()?,
        };
        let result = read(&handle);
        self.handles.locked().push(handle);
        result
    }

    fn open_handle(&self) -> Result<Repository> {
        let handle = Repository::open(&self.git_dir)?;
        for objects in self.extra_objects.locked().iter() {
            handle.odb()?.add_disk_alternate(&objects.to_string_lossy())?;
        }
        Ok(handle)
    }

    /// Has later reads also look in this folder of objects.
    pub fn add_objects(&self, objects: &Path) -> Result<()> {
        self.extra_objects.locked().push(objects.into());
        for handle in self.handles.locked().iter() {
            handle.odb()?.add_disk_alternate(&objects.to_string_lossy())?;
        }
        Ok(())
    }

    /// The checkout, or the git directory where there is none.
    pub fn home(&self) -> &Path {
        self.checkout.as_ref().unwrap_or(&self.git_dir)
    }

    pub fn git(&self) -> Git {
        match &self.new_objects {
            Some(objects) => Git::at(self.home()).env("GIT_OBJECT_DIRECTORY", objects),
            None => Git::at(self.home()),
        }
    }

    pub fn checkout(&self) -> Result<&Path> {
        self.checkout.as_deref().context("this repository has no working tree")
    }

    /// Where tidegate keeps what it knows about this repository.
    pub fn state_dir(&self) -> PathBuf {
        self.common_dir.join("tidegate")
    }

    /// Tells this repository from the user's others in the cache.
    pub fn cache_name(&self) -> String {
        format!("{:016x}", xxh3_64(self.common_dir.as_os_str().as_encoded_bytes()))
    }

    /// Has `git init` make a repository that can borrow this one's objects.
    pub fn format_flag(&self) -> &'static str {
        if self.format == ObjectFormat::Sha256 { "--object-format=sha256" } else { "--object-format=sha1" }
    }

    pub fn oid(&self, hex: &str) -> Result<Oid> {
        Ok(Oid::from_str_ext(hex, self.format)?)
    }

    pub fn commit_id(&self, revision: &str) -> Result<Oid> {
        self.with(|git| {
            let error = match git.revparse_single(revision).and_then(|object| object.peel_to_commit()) {
                Ok(commit) => return Ok(commit.id()),
                Err(error) => error,
            };
            Err(match error.code() {
                _ if revision == "HEAD" => failure!("HEAD has no commit yet").hint("use `check --worktree`"),
                ErrorCode::NotFound if git.is_shallow() => {
                    failure!("no commit `{revision}` in this shallow clone").hint("run `git fetch --unshallow`")
                }
                ErrorCode::NotFound => failure!("no commit `{revision}` in this repository"),
                _ => failure!("`{revision}` does not name one commit: {}", error.message()),
            })
        })
    }

    pub fn tree_of(&self, commit: Oid) -> Result<Oid> {
        self.with(|git| Ok(git.find_commit(commit)?.tree_id()))
    }

    pub fn parents_of(&self, commit: Oid) -> Result<Vec<Oid>> {
        self.with(|git| Ok(git.find_commit(commit)?.parent_ids().collect()))
    }

    pub fn message_of(&self, commit: Oid) -> Result<String> {
        self.with(|git| Ok(String::from_utf8_lossy(git.find_commit(commit)?.message_bytes()).into()))
    }

    pub fn summary_of(&self, commit: Oid) -> Result<String> {
        self.with(|git| {
            let commit = git.find_commit(commit)?;
            Ok(String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into())
        })
    }

    /// The branch that is checked out, if HEAD is on one.
    pub fn branch(&self) -> Option<String> {
        let target = self.with(|git| Ok(git.find_reference("HEAD")?.symbolic_target_bytes().map(<[u8]>::to_vec)));
        let Ok(Some(target)) = target else { return None };
        Some(String::from_utf8_lossy(&target).strip_prefix("refs/heads/")?.into())
    }

    pub fn is_ancestor(&self, ancestor: Oid, of: Oid) -> Result<bool> {
        self.with(|git| Ok(ancestor == of || git.graph_descendant_of(of, ancestor)?))
    }
}

/// No cache at all, if the repository could plant files in it. Compiled code must never come from there.
fn unless_plantable(cache: Cache, checkout: Option<&Path>) -> Cache {
    if let Some(root) = cache.root()
        && let Some(checkout) = checkout
        && can_plant_files(checkout, root)
    {
        return Cache::at(None);
    }
    cache
}

fn can_plant_files(checkout: &Path, folder: &Path) -> bool {
    let real_folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
    for folder in [folder, &real_folder] {
        let Ok(inside) = folder.strip_prefix(checkout) else { continue };
        if inside.ancestors().any(|ancestor| checkout.join(ancestor).is_symlink()) {
            return true;
        }
        // If git cannot say, the folder is not trusted.
        let Ok(tracked) = Git::at(checkout).args(["ls-files", "--"]).arg(inside).bytes() else { return true };
        if !tracked.is_empty() {
            return true;
        }
    }
    false
}
