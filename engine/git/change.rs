//! The change that a run judges.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use git2::{Oid, Sort};
use tempfile::TempDir;

use super::history::History;
use super::snapshot::Snapshot;
use super::{Repo, cli, compare};
use crate::model::change::{ChangedFile, Commit, Target};
use crate::model::error::{Context, Hint, Result, failure};
use crate::util::sync::Memo;

/// Older commits of a longer range lend no message to their files.
const MAX_RANGE_COMMITS: usize = 5000;

pub struct Change {
    pub repo: Arc<Repo>,
    pub target: Target,
    pub base_id: Option<Oid>,
    /// None for uncommitted work.
    pub head_id: Option<Oid>,
    pub base: Snapshot,
    head: Memo<(Snapshot, Option<Arc<TempDir>>)>,
    files: Memo<Arc<Vec<ChangedFile>>>,
    commits: Memo<Vec<Commit>>,
    history: Memo<Arc<History>>,
}

impl Change {
    pub fn resolve(repo: &Arc<Repo>, target: &Target) -> Result<Self> {
        let Target::Revision(revision) = target else {
            repo.checkout()?;
            return Self::new(repo, target.clone(), repo.commit_id("HEAD").ok(), None);
        };
        let Some((from, to)) = ends(repo, revision)? else {
            let head = repo.commit_id(revision)?;
            return Self::between(repo, first_parent(repo, head)?, head);
        };
        let base = repo.with(|git| {
            let found = git.merge_base(from, to);
            if git.is_shallow() {
                let found = found.with_context(|| format!("this shallow clone lacks the start of {revision}"));
                return found.hint("run `git fetch --unshallow`");
            }
            found.with_context(|| format!("the two ends of {revision} have no commit in common"))
        })?;
        Self::between(repo, Some(base), to)
    }

    pub fn between(repo: &Arc<Repo>, base: Option<Oid>, head: Oid) -> Result<Self> {
        let pinned = base.map_or_else(|| head.to_string(), |base| format!("{base}..{head}"));
        Self::new(repo, Target::Revision(pinned), base, Some(head))
    }

    fn new(repo: &Arc<Repo>, target: Target, base_id: Option<Oid>, head_id: Option<Oid>) -> Result<Self> {
        Ok(Self {
            repo: repo.clone(),
            target,
            base_id,
            head_id,
            base: Snapshot::of_commit(repo, base_id)?,
            head: Memo::default(),
            files: Memo::default(),
            commits: Memo::default(),
            history: Memo::default(),
        })
    }

    /// Uncommitted work is only read once something asks, so a pipeline of commands never pays for it.
    pub fn head(&self) -> Result<Snapshot> {
        let (snapshot, _objects) = self.head.get_or(|| {
            if self.head_id.is_some() {
                return Ok((Snapshot::of_commit(&self.repo, self.head_id)?, None));
            }
            let objects = crate::files::temporary_folder()?;
            let tree = write_uncommitted(&self.repo, objects.path(), self.target == Target::Worktree, &[])?;
            Ok((Snapshot::of_tree(&self.repo, Some(tree)), Some(Arc::new(objects))))
        })?;
        Ok(snapshot)
    }

    /// Has `head` be the same files as `base`, whatever the checkout holds by now.
    pub fn leave_unchanged(&self) {
        self.head.set((self.base.clone(), None));
    }

    /// The change in a few words.
    pub fn title(&self) -> Result<String> {
        let Some(head) = self.head_id else {
            return Ok(if self.target == Target::Staged { "staged changes" } else { "uncommitted changes" }.into());
        };
        let parent = self.repo.parents_of(head)?.first().copied();
        Ok(match self.base_id.filter(|base| parent != Some(*base)) {
            Some(base) => format!("{base:.7}..{head:.7}"),
            None => format!("{head:.7} {}", self.repo.summary_of(head)?),
        })
    }

    /// The same commits, as they look once everything up to `tip` has been added.
    pub fn continued_to(&self, tip: Oid) -> Result<Self> {
        let continued = Self::between(&self.repo, self.base_id, tip)?;
        continued.commits.set(self.commits()?);
        Ok(continued)
    }

    pub fn files(&self) -> Result<Arc<Vec<ChangedFile>>> {
        self.files.get_or(|| Ok(Arc::new(compare::changed_files(&self.base, &self.head()?)?)))
    }

    pub fn history(&self) -> Result<Arc<History>> {
        self.history.get_or(|| Ok(Arc::new(History::load(&self.repo, self.base_id)?)))
    }

    pub fn commits(&self) -> Result<Vec<Commit>> {
        self.commits.get_or(|| {
            let Some(head) = self.head_id else { return Ok(Vec::new()) };
            self.commit_ids(head)?.into_iter().rev().map(|id| self.describe(id)).collect()
        })
    }

    fn commit_ids(&self, head: Oid) -> Result<Vec<Oid>> {
        self.repo.with(|git| {
            // A walk would read far more history than one commit needs.
            if git.find_commit(head)?.parent_ids().eq(self.base_id) {
                return Ok(vec![head]);
            }
            let mut walk = git.revwalk()?;
            walk.set_sorting(Sort::TOPOLOGICAL)?;
            walk.push(head)?;
            self.base_id.map(|base| walk.hide(base)).transpose()?;
            Ok(walk.take(MAX_RANGE_COMMITS).collect::<Result<_, _>>()?)
        })
    }

    fn describe(&self, id: Oid) -> Result<Commit> {
        let parents = self.repo.parents_of(id)?;
        let mut paths = Vec::new();
        if parents.len() < 2 {
            let parent = Snapshot::of_commit(&self.repo, parents.first().copied())?;
            let differences = parent.differences(&Snapshot::of_commit(&self.repo, Some(id))?)?;
            paths.extend(differences.into_iter().map(|difference| difference.path));
        }
        Ok(Commit { id: id.to_string(), message: self.repo.message_of(id)?, paths })
    }
}

/// The two ends of a range. None if it is no range.
pub fn ends(repo: &Repo, revision: &str) -> Result<Option<(Oid, Oid)>> {
    let end = |side: &str| repo.commit_id(if side.is_empty() { "HEAD" } else { side });
    revision
        .split_once("...")
        .or_else(|| revision.split_once(".."))
        .map(|(from, to)| Ok((end(from)?, end(to)?)))
        .transpose()
}

fn first_parent(repo: &Repo, id: Oid) -> Result<Option<Oid>> {
    repo.with(|git| {
        let commit = git.find_commit(id)?;
        let parent = commit.parent_ids().next();
        // At the edge of a shallow clone, only the raw commit still names its parent.
        if parent.is_none() && commit.header_field_bytes("parent").is_ok() {
            let error = failure!("this shallow clone lacks the parent of {id:.7}, so what it changed is unknown");
            return Err(error.hint("run `git fetch --deepen=1`, or fetch with a depth of at least 2 in CI"));
        }
        Ok(parent)
    })
}

/// Stores the index, or with `worktree` all uncommitted work, as a tree whose new objects go into `objects`.
/// The `forced` paths are taken even if git ignores them.
pub fn write_uncommitted(repo: &Repo, objects: &Path, worktree: bool, forced: &[&str]) -> Result<Oid> {
    let folder = tempfile::tempdir_in(objects)?;
    let index = copy_index(repo, folder.path())?;
    std::fs::create_dir_all(objects.join("info"))?;
    std::fs::write(objects.join("info/alternates"), repo.common_dir.join("objects").as_os_str().as_encoded_bytes())?;
    let git = || repo.git().with_index(&index).env("GIT_OBJECT_DIRECTORY", objects).config("core.compression=0");
    if worktree {
        super::index_copy::stop_overlooking(repo.checkout()?, git, |_| true)?;
        if git().args(["add", "--all", "--sparse"]).run().is_err() {
            add_all_but_nested_repositories(git).context("cannot read the working tree")?;
        }
    }
    let is_ignored = |path: &&&str| {
        let exists = repo.checkout.as_ref().is_some_and(|root| root.join(path).exists());
        exists && repo.with(|git| Ok(git.is_path_ignored(path)?)).unwrap_or(true)
    };
    for path in forced.iter().filter(is_ignored) {
        git().args(["add", "--force", "--", path]).run()?;
    }
    let tree =
        git().args(["write-tree", "--missing-ok"]).text().context("cannot read the index; is a merge unfinished?")?;
    repo.add_objects(objects)?;
    repo.oid(&tree)
}

/// `git add` gives up on a nested repository that has no commit yet.
fn add_all_but_nested_repositories(git: impl Fn() -> cli::Git) -> Result<()> {
    git().args(["add", "--update", "--sparse"]).run()?;
    let mut new_files = git().args(["ls-files", "-z", "--others", "--exclude-standard"]).fields()?;
    new_files.retain(|path| !path.ends_with('/'));
    if !new_files.is_empty() {
        git().args(["add", "--sparse"]).paths(new_files).run()?;
    }
    Ok(())
}

/// Copies the user's index into a folder.
pub fn copy_index(repo: &Repo, folder: &Path) -> Result<PathBuf> {
    let real = cli::hook_index().filter(|index| index.starts_with(&repo.git_dir));
    let (real, copy) = (real.map_or_else(|| repo.git_dir.join("index"), Path::to_path_buf), folder.join("index"));
    if let Ok(metadata) = real.metadata() {
        std::fs::copy(&real, &copy)?;
        // git trusts a file's recorded size and time only if the index is newer.
        std::fs::File::open(&copy)?.set_modified(metadata.modified()?)?;
    }
    Ok(copy)
}
