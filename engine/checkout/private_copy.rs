//! Private copies of the repository, for one step at a time to run commands or an agent in.
//!
//! A copy is a repository of its own that borrows the user's objects, so nothing done in it can
//! reach the user's refs, index or stash. Copies are reused, which keeps dependencies installed.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::time::SystemTime;

use git2::Oid;
use tempfile::TempDir;

use super::copies;
use crate::files::put_file;
use crate::git::Repo;
use crate::git::change::Change;
use crate::git::cli::Git;
use crate::git::snapshot::Snapshot;
use crate::model::change::EntryKind;
use crate::model::error::{Context, Result};
use crate::process::orphans::OnDeath;
use crate::util::sync::Locked;

/// Lists the files put in by hand, which git may ignore and so not clean.
const PLACED: &str = ".git/tidegate-placed";
/// Says which files the last command ran on, and in which process.
const SHOWN: &str = ".git/tidegate-shown";

static PROCESS_START: LazyLock<SystemTime> = LazyLock::new(SystemTime::now);

/// Agents and commands never share a copy, so an agent meets no secret and cannot tamper with a test's tools.
#[derive(Clone, Copy, PartialEq)]
pub enum CopyUse {
    Commands,
    Agent,
    /// The programs that a push's rules name, as the default branch has them.
    Rules,
    /// Commands on what the working tree was, with the checkout's dependencies.
    OlderState,
}

pub struct PrivateCopy {
    pub root: PathBuf,
    used_for: CopyUse,
    pub(super) state: Mutex<LeaseState>,
    _lock: File,
    _temporary: Option<TempDir>,
}

#[derive(Default)]
pub(super) struct LeaseState {
    /// The files that it was last shown with, and that differ from its commit.
    pub edited: Vec<String>,
    pub has_borrowed: bool,
}

/// How much `git clean` takes away.
struct Cleaning {
    ignored_too: bool,
    kept: Vec<String>,
}

/// Takes the lent files away again when dropped.
pub struct LentFiles(Vec<(PathBuf, OnDeath)>);

impl Drop for LentFiles {
    fn drop(&mut self) {
        for (file, _) in &self.0 {
            let _ = std::fs::remove_file(file);
        }
    }
}

impl PrivateCopy {
    pub fn lease(repo: &Repo, used_for: CopyUse) -> Result<Self> {
        let shared = copies::folder(repo).map(|folder| folder.join(repo.cache_name()));
        if let Some(Ok(copy)) = shared.map(|folder| Self::first_free(&folder, used_for)) {
            return Ok(copy);
        }
        let temporary = crate::files::temporary_folder()?;
        let copy = Self::first_free(temporary.path(), used_for)?;
        Ok(Self { _temporary: Some(temporary), ..copy })
    }

    fn first_free(folder: &Path, used_for: CopyUse) -> Result<Self> {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let name = match used_for {
            CopyUse::Commands => "commands",
            CopyUse::Agent => "agent",
            CopyUse::Rules => "rules",
            CopyUse::OlderState => "older",
        };
        for number in 0.. {
            let root = folder.canonicalize()?.join(format!("{name}-{number}"));
            let lock = File::create(root.with_extension("lock"))?;
            match lock.try_lock() {
                Ok(()) => return Ok(Self { root, used_for, state: Mutex::default(), _lock: lock, _temporary: None }),
                Err(std::fs::TryLockError::WouldBlock) => {}
                Err(error) => return Err(error.into()),
            }
        }
        unreachable!("some number is free")
    }

    /// Makes the copy's files those of a snapshot of the change.
    ///
    /// What commands built stays only while the same process shows the same files, so nothing stale can pass a test.
    pub fn show(&self, change: &Change, files: &Snapshot) -> Result<()> {
        let commit = if files.tree == change.base.tree {
            change.base_id.or(change.head_id)
        } else {
            change.head_id.or(change.base_id)
        };
        let content = xxhash_rust::xxh3::xxh3_64(&crate::cache::encode(&*files.edits));
        let shown = format!("{:?} {:?} {content:x}", *PROCESS_START, files.tree);
        let is_as_before = std::fs::read_to_string(self.root.join(SHOWN)).is_ok_and(|before| before == shown);
        let cleaning = match self.used_for {
            CopyUse::Agent => Cleaning { ignored_too: true, kept: Vec::new() },
            _ => Cleaning { ignored_too: !is_as_before, kept: self.kept_patterns() },
        };
        let reset = || {
            for path in self.placed() {
                put_file(&self.root, &path, None)?;
            }
            check_out(&change.repo, &self.root, commit, self.used_for, &cleaning)
        };
        // Whatever a killed run or an agent left, a new copy mends it.
        reset().or_else(|_| {
            let _ = std::fs::remove_dir_all(&self.root);
            self.state.locked().has_borrowed = false;
            reset().context("cannot make a private copy of the repository")
        })?;

        let differences = Snapshot::of_commit(&change.repo, commit)?.differences(files)?;
        self.note_placed(differences.iter().filter(|it| it.old.is_none()).map(|it| it.path.as_str()), false)?;
        self.state.locked().edited = differences.iter().map(|it| it.path.clone()).collect();
        // Removals first: a file may have given way to a folder.
        for difference in differences.iter().filter(|it| it.old.is_some_and(|old| old.kind() != EntryKind::Submodule)) {
            std::fs::remove_file(self.root.join(&difference.path))?;
        }
        for (path, entry) in differences.iter().filter_map(|it| Some((&it.path, it.new?))) {
            let file = self.root.join(path);
            let _ = std::fs::remove_dir(&file);
            if let Ok(bytes) = files.bytes(path, usize::MAX)? {
                put_file(&self.root, path, Some(&bytes))?;
                std::fs::set_permissions(&file, PermissionsExt::from_mode(entry.mode as u32 & 0o777))?;
            } else if entry.kind() == EntryKind::Symlink {
                let target = change.repo.blob(entry.id, usize::MAX)?.unwrap_or_default();
                put_file(&self.root, path, Some(b"")).and_then(|()| put_file(&self.root, path, None))?;
                std::os::unix::fs::symlink(&*String::from_utf8_lossy(&target), &file)?;
            }
        }
        Ok(std::fs::write(self.root.join(SHOWN), shown)?)
    }

    /// Puts files in, where the copy has none of that name, for as long as the loan is held.
    pub fn lend<'a>(&self, files: impl Iterator<Item = (&'a str, &'a [u8])>) -> Result<LentFiles> {
        let files: Vec<_> = files.filter(|(path, _)| self.root.join(path).symlink_metadata().is_err()).collect();
        self.note_placed(files.iter().map(|file| file.0), true)?;
        let loan = LentFiles(
            files.iter().map(|file| self.root.join(file.0)).map(|it| (it.clone(), OnDeath::remove(&it))).collect(),
        );
        files.into_iter().try_for_each(|(path, content)| put_file(&self.root, path, Some(content)))?;
        Ok(loan)
    }

    fn note_placed<'a>(&self, paths: impl Iterator<Item = &'a str>, append: bool) -> Result<()> {
        let mut list =
            File::options().create(true).write(true).append(append).truncate(!append).open(self.root.join(PLACED))?;
        Ok(list.write_all(paths.map(|path| format!("{path}\0")).collect::<String>().as_bytes())?)
    }

    pub(super) fn placed(&self) -> Vec<String> {
        let list = std::fs::read_to_string(self.root.join(PLACED)).unwrap_or_default();
        list.split_terminator('\0').map(String::from).collect()
    }

    pub(super) fn submodules(&self) -> Result<Vec<(String, String)>> {
        submodules(&self.root)
    }

    pub(super) fn git(&self) -> Git {
        git_in(&self.root)
    }
}

/// Names the git directory, so that git never climbs to a repository above a broken copy.
fn git_in(root: &Path) -> Git {
    Git::at(root).env("GIT_DIR", root.join(".git")).env("GIT_WORK_TREE", root).config("core.safecrlf=false")
}

fn check_out(repo: &Repo, root: &Path, commit: Option<Oid>, used_for: CopyUse, cleaning: &Cleaning) -> Result<()> {
    if !root.join(".git/objects/info/alternates").exists() {
        std::fs::create_dir_all(root)?;
        Git::at(root).args(["init", "--quiet", "--template=", repo.format_flag()]).run()?;
        git_in(root).args(["config", "core.hooksPath", "/dev/null"]).run()?;
        git_in(root).args(["config", "lfs.storage"]).arg(repo.common_dir.join("lfs")).run()?;
        std::fs::write(
            root.join(".git/objects/info/alternates"),
            repo.common_dir.join("objects").as_os_str().as_encoded_bytes(),
        )?;
    }
    if std::fs::copy(repo.common_dir.join("shallow"), root.join(".git/shallow")).is_err() {
        let _ = std::fs::remove_file(root.join(".git/shallow"));
    }
    if used_for == CopyUse::Agent {
        let ignored = std::fs::read(repo.common_dir.join("info/exclude")).unwrap_or_default();
        put_file(&root.join(".git"), "info/exclude", Some(&ignored))?;
    }
    match commit {
        Some(commit) => git_in(root).args(["checkout", "--quiet", "--force", "--detach", &commit.to_string()]).run()?,
        None => git_in(root).args(["read-tree", "--empty"]).run()?,
    }
    let clean = git_in(root).args(["clean", "--quiet", if cleaning.ignored_too { "-ffdx" } else { "-ffd" }]);
    clean.args(cleaning.kept.iter().map(|pattern| format!("--exclude={pattern}"))).run()?;
    check_out_submodules(repo, root, used_for, cleaning)
}

/// Each one's pinned commit and path.
fn submodules(root: &Path) -> Result<Vec<(String, String)>> {
    let list = || git_in(root).args(["ls-files", "-z", "--stage"]).fields();
    let lines = if root.join(".gitmodules").exists() { list()? } else { Vec::new() };
    let links = lines.iter().filter_map(|line| line.strip_prefix("160000 ")?.split_once(" 0\t"));
    Ok(links.map(|(pinned, path)| (pinned.into(), path.into())).collect())
}

/// Fills each submodule that the user has filled, from the user's copy and without the network.
fn check_out_submodules(repo: &Repo, root: &Path, used_for: CopyUse, cleaning: &Cleaning) -> Result<()> {
    for (pinned, path) in &submodules(root)? {
        if let Some(theirs) = repo.checkout.as_ref().map(|it| it.join(path)).filter(|it| it.join(".git").exists()) {
            let submodule = Repo::discover(&theirs)?;
            check_out(&submodule, &root.join(path), Some(submodule.oid(pinned)?), used_for, cleaning).with_context(
                || format!("the submodule {path} lacks the commit {pinned:.7}; run `git submodule update`"),
            )?;
        }
    }
    Ok(())
}
