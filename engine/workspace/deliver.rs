//! Handing accepted files to the user: on a branch to review, or in place.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::update::Update;
use crate::files::put_file;
use crate::git::Repo;
use crate::git::cli::Git;
use crate::git::snapshot::Edits;
use crate::paths;
use crate::run::Run;
use crate::run::events::{Event, Handover};
use crate::run::outcome::Delivery;
use crate::wit::repo::EntryKind;

/// Marks the gate's own commits, so that they start no run.
pub const TRAILER: &str = "Tidegate-Run";

pub fn deliver(run: &Run, deliveries: &[&Delivery]) -> Result<()> {
    let files: Edits = deliveries.iter().flat_map(|delivery| delivery.files.clone()).collect();
    if files.is_empty() {
        return Ok(());
    }
    let mut handover = Handover { files: files.keys().cloned().collect(), ..Handover::default() };
    let subject = &run.stage().subject;
    if run.plan.request.in_place || subject.head_id.is_none() {
        let edited = edited_by_user(run, &files)?;
        if edited.is_empty() {
            write_in_place(&run.plan.repo, &files)?;
            run.emit(Event::HandedOver(handover));
            return Ok(());
        }
        handover.note = Some(format!("Not written in place, since you have edited {}.", edited.join(", ")));
    }

    let start = subject.head_id.or(subject.base_id).context("there is no commit to start a branch from")?.to_string();
    let (branch, worktree) = match half_delivered(run, &files)? {
        Some(names) => names,
        None => unused_names(run, &start[..7])?,
    };
    // Said first, so that the worktree is named whatever happens next.
    run.emit(Event::HandedOver(Handover {
        branch: Some(branch.clone()),
        worktree: Some(worktree.clone()),
        ..handover.clone()
    }));
    if !worktree.exists() {
        let add = run.plan.repo.git().args(["worktree", "add", "--quiet", "-b", &branch]).arg(&worktree).arg(&start);
        add.uninterruptible(run.take_turn()?)
            .run()
            .inspect_err(|_| run.emit(Event::HandedOver(Handover::default())))?;
    }
    files.iter().try_for_each(|(path, content)| put_file(&worktree, path, content.as_deref().map(str::as_bytes)))?;
    copy_artifacts(run, &worktree)?;
    for delivery in deliveries {
        commit(run, &worktree, delivery)
            .with_context(|| format!("the accepted files are kept in {}", worktree.display()))?;
    }
    let publish = publish_commands(run, &branch, &start[..7]);
    run.emit(Event::HandedOver(Handover { branch: Some(branch), worktree: Some(worktree), publish, ..handover }));
    Ok(())
}

/// The branch and worktree of a delivery that was cut short, unless someone has edited its files since.
fn half_delivered(run: &Run, files: &Edits) -> Result<Option<(String, PathBuf)>> {
    let Some((branch, worktree)) = run.report().handover.and_then(|it| it.branch.zip(it.worktree)) else {
        return Ok(None);
    };
    // A git that outlived the run holds this until it is done.
    run.take_turn()?;
    let head = run.stage().subject.head()?;
    let is_untouched = |(path, ours): (&String, &Option<String>)| {
        let found = std::fs::read_to_string(worktree.join(path)).ok();
        found == *ours || found.as_deref() == Some("") || head.text(path).is_ok_and(|text| text.ok() == found)
    };
    let is_whole = Repo::discover(&worktree).is_ok_and(|there| there.branch().as_ref() == Some(&branch));
    Ok((is_whole && files.iter().all(is_untouched)).then_some((branch, worktree)))
}

fn commit(run: &Run, worktree: &Path, delivery: &Delivery) -> Result<()> {
    Git::at(worktree).args(["add", "--force", "--sparse"]).paths(delivery.files.keys()).run()?;
    if !Git::at(worktree).args(["diff", "--cached", "--name-only"]).bytes()?.is_empty() {
        let message = format!("{}\n\n{TRAILER}: {}\n", delivery.message.trim(), run.id);
        Git::at(worktree).args(["commit", "--quiet", "--message", &message]).uninterruptible(run.take_turn()?).run()?;
    }
    Ok(())
}

/// The files whose content in the checkout is not what the edits were made on.
fn edited_by_user(run: &Run, files: &Edits) -> Result<Vec<String>> {
    let (repo, head) = (&run.plan.repo, run.stage().subject.head()?);
    let mut edited = Vec::new();
    for path in files.keys() {
        let expected =
            head.entry(path)?.filter(|entry| entry.kind() == EntryKind::File).map(|entry| entry.id.to_string());
        let present = repo.checkout()?.join(path).symlink_metadata().is_ok();
        let actual = present.then(|| repo.git().args(["hash-object", "--", path]).text().unwrap_or_default());
        if actual != expected {
            edited.push(path.clone());
        }
    }
    Ok(edited)
}

fn write_in_place(repo: &Repo, files: &Edits) -> Result<()> {
    let mut update = Update::begin(repo)?;
    for (path, content) in files {
        // git may have given the checkout other line ends than it stores.
        let original = std::fs::read_to_string(repo.checkout()?.join(path)).unwrap_or_default();
        let content = content.as_ref().map(|content| crate::git::text::styled_like(&original, content));
        update.put(path, content.as_deref().map(str::as_bytes))?;
    }
    update.commit()
}

/// An earlier attempt's branch and folder are never reused, since they may hold work.
pub fn unused_names(run: &Run, hash: &str) -> Result<(String, PathBuf)> {
    let (repo, pipeline) = (&run.plan.repo, &run.plan.pipeline);
    let home = repo.home();
    let name = home.file_name().unwrap_or_default().to_string_lossy();
    let values = [("{pipeline}", &*pipeline.name), ("{hash}", hash), ("{run}", &run.id), ("{repo}", &name)];
    let fill = |pattern: &str| values.iter().fold(pattern.to_string(), |text, (key, value)| text.replace(key, value));
    let (branch, folder) = (fill(&pipeline.deliver.branch), fill(&pipeline.deliver.worktree));
    paths::check_relative(&folder)?;
    let parent = home.parent().context("the repository has no parent folder for a worktree")?;
    let suffixes = std::iter::once(String::new()).chain((2..).map(|number| format!("-{number}")));
    let mut names = suffixes.map(|suffix| (format!("{branch}{suffix}"), parent.join(format!("{folder}{suffix}"))));
    names
        .find(|(branch, folder)| !folder.exists() && repo.commit_id(&format!("refs/heads/{branch}")).is_err())
        .context("no name is free")
}

/// The copies ignore themselves, and never replace a file that the repository tracks.
fn copy_artifacts(run: &Run, worktree: &Path) -> Result<()> {
    let Some(folder) = &run.plan.pipeline.deliver.artifacts else { return Ok(()) };
    let ignore = (".gitignore".to_string(), b"*\n".to_vec());
    for (name, content) in run.artifacts()?.into_iter().chain([ignore]) {
        let path = format!("{folder}/{name}");
        if !worktree.join(&path).exists() {
            put_file(worktree, &path, Some(&content))?;
        }
    }
    Ok(())
}

/// How to push the branch and open a pull request on the remote's host.
fn publish_commands(run: &Run, branch: &str, hash: &str) -> Vec<String> {
    let repo = &run.plan.repo;
    let base = run.plan.request.branch.clone();
    let configured =
        base.as_ref().and_then(|base| repo.git().args(["config", &format!("branch.{base}.remote")]).text().ok());
    let remote = configured.filter(|remote| remote != ".").unwrap_or_else(|| "origin".into());
    let Ok(url) = repo.git().args(["remote", "get-url", "--", &remote]).text() else { return Vec::new() };
    let title = format!("test/docs: {} quality gate for {hash}", run.plan.pipeline.name);
    let [remote, head, title] = [remote.as_str(), branch, &title].map(paths::shell_word);
    let host = url.split_once("://").map_or(url.as_str(), |it| it.1).split(['/']).next().unwrap_or_default();
    let onto =
        |flag: &str| base.as_ref().map(|base| format!(" {flag} {}", paths::shell_word(base))).unwrap_or_default();
    let request = if host.contains("github") {
        Some(format!("gh pr create --head {head}{} --title {title} --fill", onto("--base")))
    } else if host.contains("gitlab") {
        Some(format!("glab mr create --source-branch {head}{} --title {title}", onto("--target-branch")))
    } else if host.contains("dev.azure.com") || host.contains("visualstudio.com") {
        Some(format!("az repos pr create --source-branch {head}{} --title {title}", onto("--target-branch")))
    } else {
        None
    };
    [format!("git push --set-upstream {remote} {head}")].into_iter().chain(request).collect()
}
