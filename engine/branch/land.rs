//! Bringing a task's work to where the task began, around whatever the user has lying there.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use git2::{Oid, RepositoryState};
use tempfile::TempDir;

use super::commit::NewCommit;
use super::replay::{self, Replay};
use super::{Cause, Tip, conflict};
use crate::git::Repo;
use crate::git::cli::Git;
use crate::git::snapshot::Snapshot;
use crate::git::subject::copy_index;
use crate::paths;
use crate::run::Run;
use crate::run::events::Event;
use crate::run::plan::Request;
use crate::tasks::Task;
use crate::wit::branch::Obstacle;

/// The commit that a task's work has to go on top of now. Without `commit`, that is the working tree.
pub fn ground(repo: &Repo, request: &Request, task: &Task) -> Result<Oid> {
    let place = request.branch.as_ref().map_or("HEAD".into(), |branch| format!("refs/heads/{branch}"));
    let committed = repo.commit_id(&place).context("a task needs a commit to start from")?;
    if task.options.commit {
        return Ok(committed);
    }
    let copy = IndexCopy::of(repo)?;
    let listed = copy.git().args(["ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard"]).fields()?;
    let is_wanted = |(tag, path): &(&str, &str)| {
        let is_secret = *tag == "?" && paths::is_env_file(path) && !paths::is_env_template(path);
        !is_secret && !task.own_files.iter().any(|own| own == path)
    };
    copy.take_in(listed.iter().filter_map(|line| line.split_once(' ')).filter(is_wanted).map(|it| it.1))?;
    copy.as_commit(committed)
}

/// Lands the tip, or gives the tip that has to be checked first because the ground has moved.
pub fn land(run: &Run, step: &str) -> Result<Result<Option<Tip>, Obstacle>> {
    let (repo, request, tip) = (&run.plan.repo, &run.plan.request, run.tip()?);
    let task = request.task.as_ref().context("only a task has a place to merge into")?;
    let turn = run.take_turn()?;
    let (base, head, now) = (tip.base(repo)?, tip.head(repo)?, ground(repo, request, task)?);
    let has_moved = if task.options.commit { now != base } else { repo.tree_of(now)? != repo.tree_of(base)? };
    if repo.is_ancestor(head, now)? {
        // A run that was killed just after it had merged.
    } else if repo.tree_of(head)? == repo.tree_of(base)? {
        return Ok(Err(Obstacle::Refused("the agent has undone all of its work".into())));
    } else if has_moved {
        match Replay::new(repo, &|found| conflict::resolve(run, step, found)).onto(now, &[head])? {
            Err(conflict) => return Ok(Err(Obstacle::Conflict(conflict.paths))),
            Ok(moved) if moved == now => run.log(step, "all of the work is there already"),
            Ok(moved) => {
                return Ok(Ok(Some(Tip {
                    base: now.to_string(),
                    head: moved.to_string(),
                    cause: Cause::Rebase,
                    ..tip
                })));
            }
        }
    } else {
        let landed = if task.options.commit {
            commit(repo, request, base, head, turn)
        } else {
            uncommitted(repo, request, base, head, turn)
        };
        if let Err(error) = landed {
            return Ok(Err(Obstacle::Refused(format!("your checkout cannot take the work as it stands: {error:#}"))));
        }
    }
    run.emit(Event::Published { commit: tip.head });
    Ok(Ok(None))
}

fn commit(repo: &Arc<Repo>, request: &Request, base: Oid, head: Oid, turn: File) -> Result<()> {
    if let Some(branch) = request.branch.as_ref().filter(|_| repo.branch() != request.branch) {
        // git refuses this if it is no fast-forward, or if some worktree has the branch.
        let update = ["fetch", "--quiet", "--no-write-fetch-head", ".", &format!("{head}:refs/heads/{branch}")];
        return repo.git().args(update).uninterruptible(turn).run();
    }
    check_place(repo, request)?;
    let Err(refusal) = fast_forward(repo, head).uninterruptible(turn.try_clone()?).run() else { return Ok(()) };
    ensure!(repo.commit_id("HEAD")? == base, refusal);

    // The user has edits in the same files. They stay, and stay uncommitted.
    let staged = IndexCopy::of(repo)?.as_commit(base)?;
    let (new_staged, files) = (merged(repo, base, staged, head)?, FileUpdate::prepare(repo, base, head)?);
    let stage =
        |from: Oid, to: Oid| repo.git().args(["read-tree", "-m", "-i", &from.to_string(), &to.to_string()]).run();
    stage(staged, new_staged)?;
    files.write(turn).inspect_err(|_| drop(stage(new_staged, staged)))?;
    repo.git().args(["update-ref", "-m", "tidegate: task", "HEAD", &head.to_string(), &base.to_string()]).run()
}

pub fn fast_forward(repo: &Repo, to: Oid) -> Git {
    repo.git().args(["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", &to.to_string()])
}

fn uncommitted(repo: &Arc<Repo>, request: &Request, base: Oid, head: Oid, turn: File) -> Result<()> {
    check_place(repo, request)?;
    FileUpdate::prepare(repo, base, head)?.write(turn)
}

fn check_place(repo: &Repo, request: &Request) -> Result<()> {
    ensure!(repo.branch() == request.branch, "it is on another branch now");
    ensure!(repo.with(|git| Ok(git.state()))? == RepositoryState::Clean, "a merge or a rebase is unfinished");
    Ok(())
}

fn merged(repo: &Repo, base: Oid, users: Oid, head: Oid) -> Result<Oid> {
    match replay::merge_trees(repo, Some(base), users, head)? {
        Ok(tree) => Ok(tree),
        Err(conflict) => bail!("your own edits conflict with it in {}", conflict.paths.join(", ")),
    }
}

/// A change to the checkout's files alone, merged with the edits that they have.
struct FileUpdate<'a> {
    copy: IndexCopy<'a>,
    from: Oid,
    to: Oid,
}

impl<'a> FileUpdate<'a> {
    fn prepare(repo: &'a Arc<Repo>, base: Oid, head: Oid) -> Result<Self> {
        let touched = Snapshot::of_commit(repo, Some(base))?.differences(&Snapshot::of_commit(repo, Some(head))?)?;
        let copy = IndexCopy::of(repo)?;
        copy.take_in(touched.iter().map(|it| it.path.as_str()))?;
        let from = copy.as_commit(base)?;
        Ok(Self { to: merged(repo, base, from, head)?, from, copy })
    }

    /// git checks first that no file has changed again.
    fn write(&self, turn: File) -> Result<()> {
        self.copy
            .git()
            .args(["read-tree", "-m", "-u", &self.from.to_string(), &self.to.to_string()])
            .uninterruptible(turn)
            .run()
    }
}

/// The user's index, to change without touching theirs.
struct IndexCopy<'a> {
    repo: &'a Repo,
    file: PathBuf,
    _folder: TempDir,
}

impl<'a> IndexCopy<'a> {
    fn of(repo: &'a Repo) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        Ok(Self { repo, file: copy_index(repo, folder.path())?, _folder: folder })
    }

    fn git(&self) -> Git {
        self.repo.git().with_index(&self.file)
    }

    /// Records these files as they are on disk.
    fn take_in<'p>(&self, paths: impl Iterator<Item = &'p str>) -> Result<()> {
        let checkout = self.repo.checkout()?;
        let files = paths.filter(|path| !checkout.join(path).symlink_metadata().is_ok_and(|it| it.is_dir()));
        let update =
            ["update-index", "--add", "--remove", "--replace", "--ignore-skip-worktree-entries", "-z", "--stdin"];
        self.git().args(update).stdin(files.map(|path| format!("{path}\0")).collect::<String>()).run()
    }

    fn as_commit(&self, parent: Oid) -> Result<Oid> {
        let tree = self.git().args(["write-tree", "--missing-ok"]).text().context("is a merge unfinished?")?;
        let message = b"Uncommitted work, as a task found it\n";
        NewCommit { tree: self.repo.oid(&tree)?, parents: &[parent], message, author_of: None }
            .create_unsigned(self.repo)
    }
}
