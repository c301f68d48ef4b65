//! Reading a repository. git2 reads objects; the git CLI does whatever touches
//! a working tree, an index or a remote.

pub mod address;
pub mod change;
pub mod cli;
pub mod commit;
pub mod compare;
pub mod history;
pub mod index_copy;
pub mod remote;
pub mod replay;
pub mod snapshot;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use git2::{ErrorCode, ObjectFormat, Oid, Repository};

use crate::cache::Cache;
use crate::model::change::EntryKind;
use crate::model::error::{Context, Result, failure};
use crate::util::sync::Locked;
use cli::Git;

/// A larger file is listed as not analysed.
pub const MAX_FILE_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub struct TreeEntry {
    pub id: Oid,
    pub mode: i32,
}

impl TreeEntry {
    fn all_of(tree: &git2::Tree) -> Folder {
        let named = |entry: git2::TreeEntry| {
            (String::from_utf8_lossy(entry.name_bytes()).into_owned(), Self { id: entry.id(), mode: entry.filemode() })
        };
        tree.iter().map(named).collect()
    }

    pub fn kind(self) -> EntryKind {
        match self.mode {
            0o040000 => EntryKind::Directory,
            0o120000 => EntryKind::Symlink,
            0o160000 => EntryKind::Submodule,
            _ => EntryKind::File,
        }
    }
}

pub type Folder = BTreeMap<String, TreeEntry>;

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
        let checkout = handle.workdir().filter(|it| it.join(".git").exists()).map(Path::canonicalize).transpose()?;
        Ok(Arc::new(Self {
            git_dir: handle.path().canonicalize()?,
            common_dir: handle.commondir().canonicalize()?,
            format: handle.object_format(),
            cache: if cache.root().is_some_and(|root| tracks(checkout.as_deref(), root)) {
                Cache::at(None)
            } else {
                cache
            },
            checkout,
            handles: Mutex::new(vec![handle]),
            folders: Mutex::default(),
            asked_for: Mutex::default(),
            extra_objects: Mutex::default(),
        }))
    }

    pub fn with<T>(&self, read: impl FnOnce(&Repository) -> Result<T>) -> Result<T> {
        let idle = self.handles.locked().pop();
        let handle = match idle {
            Some(handle) => handle,
            None => {
                let handle = Repository::open(&self.git_dir)?;
                for objects in self.extra_objects.locked().iter() {
                    handle.odb()?.add_disk_alternate(&objects.to_string_lossy())?;
                }
                handle
            }
        };
        let result = read(&handle);
        self.handles.locked().push(handle);
        result
    }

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
        Git::at(self.home())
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
        format!("{:016x}", xxhash_rust::xxh3::xxh3_64(self.common_dir.as_os_str().as_encoded_bytes()))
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
            let commit = git.revparse_single(revision).and_then(|object| object.peel_to_commit());
            commit.map(|commit| commit.id()).map_err(|error| match error.code() {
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
        self.with(
            |git| Ok(String::from_utf8_lossy(git.find_commit(commit)?.summary_bytes().unwrap_or_default()).into()),
        )
    }

    /// The branch that is checked out, if HEAD is on one.
    pub fn branch(&self) -> Option<String> {
        let target = self.with(|git| Ok(git.find_reference("HEAD")?.symbolic_target_bytes().map(<[u8]>::to_vec)));
        Some(String::from_utf8_lossy(&target.ok()??).strip_prefix("refs/heads/")?.into())
    }

    pub fn is_ancestor(&self, ancestor: Oid, of: Oid) -> Result<bool> {
        self.with(|git| Ok(ancestor == of || git.graph_descendant_of(of, ancestor)?))
    }

    pub fn folder(&self, id: Oid) -> Result<Arc<Folder>> {
        if let Some(folder) = self.folders.locked().get(&id) {
            return Ok(folder.clone());
        }
        let folder = Arc::new(self.fetching(id, |git| Ok(TreeEntry::all_of(&git.find_tree(id)?)))?);
        self.folders.locked().insert(id, folder.clone());
        Ok(folder)
    }

    /// A blob's bytes, unless it has more than `limit`.
    pub fn blob(&self, id: Oid, limit: usize) -> Result<Option<Vec<u8>>> {
        self.fetching(id, |git| {
            let objects = git.odb()?;
            let fits = objects.read_header(id)?.0 <= limit;
            fits.then(|| Ok(objects.read(id)?.data().to_vec())).transpose()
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
        let untried: String =
            missing.iter().filter(|id| self.asked_for.locked().insert(**id)).map(|id| format!("{id}\n")).collect();
        if !untried.is_empty() {
            // Whether it worked shows in what is still missing.
            let _ = self.git().args(["pack-objects", "--stdout", "--window=0", "--quiet"]).stdin(untried).run();
        }
        self.missing(missing)
    }

    fn fetching<T>(&self, id: Oid, read: impl Fn(&Repository) -> Result<T, git2::Error>) -> Result<T> {
        let first = self.with(|git| Ok(read(git)))?;
        if first.as_ref().is_err_and(|error| error.code() == ErrorCode::NotFound) {
            return if self.prefetch([id])?.is_empty() {
                self.with(|git| Ok(read(git)?))
            } else {
                let error = failure!("the object {id:.12} is missing from this repository, and git could not fetch it");
                Err(error.of_kind(crate::model::error::ErrorKind::MissingObject))
            };
        }
        first.with_context(|| format!("cannot read git object {id}"))
    }
}

/// Whether the repository could plant files in `folder`. Compiled code must never come from there.
fn tracks(checkout: Option<&Path>, folder: &Path) -> bool {
    let Some(checkout) = checkout else { return false };
    let real = folder.canonicalize().unwrap_or_else(|_| folder.into());
    [folder, &real].iter().filter_map(|folder| folder.strip_prefix(checkout).ok()).any(|inside| {
        let linked = inside.ancestors().any(|ancestor| checkout.join(ancestor).is_symlink());
        linked || Git::at(checkout).args(["ls-files", "--"]).arg(inside).bytes().map_or(true, |files| !files.is_empty())
    })
}
