//! Delivering the files that steps accepted.
//!
//! Work goes to a ref, as commits that are made without a working tree. The review worktree is only a view of that ref.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use git2::Oid;

use super::Run;
use super::branch::save;
use super::plan::Plan;
use crate::checkout::in_place;
use crate::files::put_file;
use crate::git::Repo;
use crate::git::commit::{self, NewCommit};
use crate::git::snapshot::Snapshot;
use crate::model::branch::{BranchPosition, Cause};
use crate::model::change::Edits;
use crate::model::error::{Context, Error, Result, failure};
use crate::model::events::{DeliveredWork, Event};
use crate::model::outcome::{Delivery, StepOutcome};
use crate::pipeline::{Pipeline, forges};
use crate::util::paths;

/// Marks the gate's own commits, so that they start no run.
pub const TRAILER: &str = "Tidegate-Run";

pub struct Names {
    pub branch: String,
    worktree: PathBuf,
}

pub struct GateCommit {
    pub id: Oid,
    /// Why it could not be made as the user's commits are. It is then unsigned, and only keeps the work from being lost.
    pub failure: Option<Error>,
}

/// For a task or a push: commits each delivery on the run's own branch, and gives the new position.
pub fn to_own_branch(run: &Run, outcomes: &[Arc<StepOutcome>]) -> Result<BranchPosition> {
    for delivery in deliveries(&run.plan.pipeline, outcomes)? {
        let head = run.branch.change().change.head()?;
        let tree = commit::tree_of(&head.edited(delivery.files.clone()))?;
        if Some(tree) != head.tree {
            run.branch.move_to(save::commit(run, tree, Some(&delivery.message), Cause::Delivery)?)?;
        }
    }
    Ok(BranchPosition { cause: Cause::Delivery, ..run.branch.position()? })
}

/// For any other run: writes the files in the checkout if that is wanted and safe, and else on a branch to review.
pub fn to_user(run: &Run, outcomes: &[Arc<StepOutcome>]) -> Result<()> {
    let deliveries = deliveries(&run.plan.pipeline, outcomes)?;
    let files: Edits = deliveries.iter().flat_map(|delivery| delivery.files.clone()).collect();
    if files.is_empty() {
        return Ok(());
    }
    let mut work = DeliveredWork { files: files.keys().cloned().collect(), ..DeliveredWork::default() };
    let change = &run.plan.indexed.change;
    if run.plan.request.in_place || change.head_id.is_none() {
        let edited = in_place::edited_by_user(&change.head()?, &files)?;
        if edited.is_empty() {
            in_place::write(&run.plan.repo, &files)?;
            run.journal.emit(Event::Delivered(work));
            return Ok(());
        }
        work.note = Some(format!("Not written in place, since you have edited {}.", edited.join(", ")));
    }
    let start = change.head_id.or(change.base_id).context("there is no commit to start a branch from")?;
    to_review_branch(run, start, &deliveries, work)
}

/// In running order. Two steps may change one file only if the later one has seen the other's edit.
fn deliveries<'a>(pipeline: &Pipeline, outcomes: &'a [Arc<StepOutcome>]) -> Result<Vec<&'a Delivery>> {
    let mut all = Vec::new();
    for (index, later) in outcomes.iter().enumerate() {
        for delivery in &later.gathered.deliveries {
            let needed = pipeline.upstream(pipeline.step(&later.id)?);
            for earlier in outcomes[..index].iter().filter(|earlier| needed.iter().all(|step| step.id != earlier.id)) {
                if let Some(path) = earlier.gathered.deliveries.iter().find_map(|theirs| clash(delivery, theirs)) {
                    let error = failure!("steps {} and {} both changed {path}", earlier.id, later.id);
                    return Err(error.hint("have one of them need the other"));
                }
            }
            all.push(delivery);
        }
    }
    Ok(all)
}

/// A file that the two give different content.
fn clash<'a>(one: &'a Delivery, other: &Delivery) -> Option<&'a String> {
    one.files.keys().find(|path| other.files.get(*path).is_some_and(|theirs| *theirs != one.files[*path]))
}

fn to_review_branch(run: &Run, start: Oid, deliveries: &[&Delivery], mut work: DeliveredWork) -> Result<()> {
    let repo = &run.plan.repo;
    let mut head = GateCommit { id: start, failure: None };
    for delivery in deliveries {
        let before = Snapshot::of_commit(repo, Some(head.id))?;
        let tree = commit::tree_of(&before.edited(delivery.files.clone()))?;
        if Some(tree) != before.tree {
            let next = commit_tree(repo, tree, head.id, &with_trailer(&delivery.message, &run.id))?;
            head = GateCommit { id: next.id, failure: head.failure.or(next.failure) };
        }
    }

    // A git that outlived an earlier try holds this lock until it is done.
    run.branch.take_merge_lock()?;
    let git = || Result::<_>::Ok(repo.git().uninterruptible(run.branch.take_merge_lock()?));
    let Names { branch, worktree } = match names_of_earlier_try(run, head.id) {
        Some(names) => names,
        None => unused_names(&run.plan, &run.id, &start.to_string())?,
    };
    // Recorded first, so that the branch and its worktree are named whatever happens next.
    work.branch = Some(branch.clone());
    work.worktree = Some(worktree.clone());
    run.journal.emit(Event::Delivered(work.clone()));
    if repo.commit_id(&format!("refs/heads/{branch}")).is_err()
        && let Err(error) = git()?.args(["branch", "--", &branch, &head.id.to_string()]).run()
    {
        run.journal.emit(Event::Delivered(DeliveredWork::default()));
        return Err(error);
    }
    if !worktree.exists()
        && let Err(error) = git()?.args(["worktree", "add", "--quiet"]).arg(&worktree).arg(&branch).run()
    {
        run.journal.emit(Event::Delivered(DeliveredWork { worktree: None, ..work }));
        return Err(error.context(format!("the accepted files are on {branch}, which has no worktree")));
    }
    copy_artifacts(run, &worktree)?;
    if let Some(error) = head.failure {
        return Err(
            error.context(format!("the accepted files are kept in {}, in an unsigned commit", worktree.display()))
        );
    }
    work.publish = publish_commands(&run.plan, &branch, start);
    run.journal.emit(Event::Delivered(work));
    Ok(())
}

/// The branch and worktree of a delivery that was cut short, if they hold just this work.
fn names_of_earlier_try(run: &Run, head: Oid) -> Option<Names> {
    let repo = &run.plan.repo;
    let work = run.journal.state().delivered?;
    let names = Names { branch: work.branch?, worktree: work.worktree? };
    let made = repo.commit_id(&format!("refs/heads/{}", names.branch)).ok()?;
    // An earlier try that could not sign its commits is not taken for a whole one.
    let is_signed = |commit: Oid| repo.with(|git| Ok(git.extract_signature(&commit, None).is_ok())).ok();
    let is_the_same = repo.tree_of(made).ok()? == repo.tree_of(head).ok()? && is_signed(made) == is_signed(head);
    let has_no_other_view = !names.worktree.exists()
        || Repo::discover(&names.worktree).is_ok_and(|there| there.branch().as_ref() == Some(&names.branch));
    if is_the_same && has_no_other_view { Some(names) } else { None }
}

pub fn with_trailer(message: &str, run_id: &str) -> Vec<u8> {
    // git refuses a NUL, and an agent's reply may have one.
    format!("{}\n\n{TRAILER}: {run_id}\n", message.replace('\0', "").trim()).into_bytes()
}

pub fn commit_tree(repo: &Repo, tree: Oid, parent: Oid, message: &[u8]) -> Result<GateCommit> {
    let new = NewCommit { tree, parents: &[parent], message, author_of: None };
    Ok(match new.create(repo) {
        Ok(id) => GateCommit { id, failure: None },
        Err(error) => GateCommit { id: new.create_unsigned(repo)?, failure: Some(error) },
    })
}

/// An earlier run's branch and folder are never reused, since they may hold work.
pub fn unused_names(Plan { repo, pipeline, .. }: &Plan, run_id: &str, commit: &str) -> Result<Names> {
    let home = repo.home();
    let fill_in = |pattern: &str| {
        pattern
            .replace("{pipeline}", &pipeline.name)
            .replace("{hash}", &commit[..7])
            .replace("{run}", run_id)
            .replace("{repo}", &home.file_name().unwrap_or_default().to_string_lossy())
    };
    let branch = fill_in(&pipeline.deliver.branch);
    let folder = fill_in(&pipeline.deliver.worktree);
    paths::check_relative(&folder)?;
    let parent = home.parent().context("the repository has no parent folder for a worktree")?;
    let mut names = Names { branch: branch.clone(), worktree: parent.join(&folder) };
    let mut number = 1;
    while names.worktree.exists() || repo.commit_id(&format!("refs/heads/{}", names.branch)).is_ok() {
        number += 1;
        names = Names { branch: format!("{branch}-{number}"), worktree: parent.join(format!("{folder}-{number}")) };
    }
    Ok(names)
}

/// The copies ignore themselves, and never replace a file that the repository tracks.
fn copy_artifacts(run: &Run, worktree: &Path) -> Result<()> {
    let Some(folder) = &run.plan.pipeline.deliver.artifacts else { return Ok(()) };
    let mut artifacts = run.records.artifacts()?;
    artifacts.push((".gitignore".into(), b"*\n".to_vec()));
    for (name, content) in artifacts {
        let path = format!("{folder}/{name}");
        if !worktree.join(&path).exists() {
            put_file(worktree, &path, Some(&content))?;
        }
    }
    Ok(())
}

/// How to push the branch and open a pull request on the remote's host.
fn publish_commands(Plan { repo, request, pipeline, .. }: &Plan, branch: &str, start: Oid) -> Vec<String> {
    let base = request.branch.as_deref();
    let mut remote = "origin".to_string();
    if let Some(base) = base
        && let Ok(configured) = repo.git().args(["config", &format!("branch.{base}.remote")]).text()
        && configured != "."
    {
        remote = configured;
    }
    let Ok(url) = repo.git().args(["remote", "get-url", "--", &remote]).text() else { return Vec::new() };
    let mut commands =
        vec![format!("git push --set-upstream {} {}", paths::shell_word(&remote), paths::shell_word(branch))];
    if let Some(forge) = forges::of_address(&url) {
        let title = format!("test/docs: {} quality gate for {start:.7}", pipeline.name);
        commands.push(forge.pull_request_command(branch, base, &title));
    }
    commands
}
