//! The git remote `tidegate`: a repository inside the user's git directory, whose hooks start the push gate.
//!
//! It borrows the user's objects and keeps no ref, so pushing to it copies nothing and never needs force.

use std::path::PathBuf;
use std::sync::Arc;

use super::launcher;
use crate::gates::{background, push};
use crate::git::Repo;
use crate::git::cli::Git;
use crate::git::remote::GATE_REMOTE as NAME;
use crate::model::error::{Context, Result, ensure, failure};
use crate::store::Store;

const FORGET_REFS: &str = "#!/bin/sh\nwhile read -r _ _ ref; do git update-ref -d \"$ref\"; done\n";

fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("gate.git")
}

/// The remote's address, if the repository has one of that name.
fn url(repo: &Repo) -> Option<String> {
    repo.git().args(["config", &format!("remote.{NAME}.url")]).text().ok()
}

fn is_ours(url: &str) -> bool {
    url.ends_with("/tidegate/gate.git")
}

pub fn install(repo: &Repo) -> Result<()> {
    if let Some(url) = url(repo).filter(|url| !is_ours(url)) {
        return Err(
            failure!("there is a remote named {NAME} already, for {url}").hint("rename it with `git remote rename`")
        );
    }
    let folder = folder(repo);
    std::fs::create_dir_all(&folder)?;
    let git = || Git::at(&folder).env("GIT_DIR", &folder);
    git().args(["init", "--quiet", "--bare", "--template=", repo.format_flag()]).run()?;
    std::fs::write(folder.join("objects/info/alternates"), "../../../objects\n")?;
    for setting in [
        ["core.hooksPath", "hooks"],
        ["receive.advertisePushOptions", "true"],
        ["receive.shallowUpdate", "true"],
        ["receive.autogc", "false"],
    ] {
        git().arg("config").args(setting).run()?;
    }
    launcher::write_launcher(&folder.join("hooks/pre-receive"), "-C ../.. hook receive")?;
    launcher::write_script(&folder.join("hooks/post-receive"), FORGET_REFS)?;
    repo.git().args(["config", &format!("remote.{NAME}.url")]).arg(&folder).run()?;
    repo.git().args(["config", &format!("remote.{NAME}.skipFetchAll"), "true"]).run()
}

/// Whether it is installed. An error says why it will not work all the same.
pub fn check(repo: &Repo) -> Result<bool> {
    let Some(url) = url(repo).filter(|url| is_ours(url)) else { return Ok(false) };
    let works =
        folder(repo) == std::path::Path::new(&url) && launcher::launches(&folder(repo).join("hooks/pre-receive"));
    if !works {
        return Err(failure!("it will not start the gate: the repository or tidegate has moved")
            .hint("run `tidegate hook install push` again"));
    }
    Ok(true)
}

/// False if there was nothing to take out.
pub fn uninstall(repo: &Repo) -> Result<bool> {
    let is_installed = url(repo).is_some_and(|url| is_ours(&url));
    if is_installed {
        repo.git().args(["remote", "remove", NAME]).run()?;
    }
    Ok(std::fs::remove_dir_all(folder(repo)).is_ok() || is_installed)
}

/// Starts a run for each line of a pre-receive hook's input, or for none. Gives what to tell the user.
pub fn receive(repo: &Arc<Repo>, updates: &str) -> Result<Vec<String>> {
    let (store, (intent, skip)) = (Store::open(repo)?, options()?);
    let mut plans = Vec::new();
    for line in updates.lines() {
        let [_, commit, name] =
            line.split(' ').collect::<Vec<_>>().try_into().ok().context("this is no pre-receive hook's input")?;
        let branch = name
            .strip_prefix("refs/heads/")
            .with_context(|| format!("the gate takes only branches, and {name} is none"))?;
        ensure!(commit.bytes().any(|digit| digit != b'0'), "the gate deletes no branch");
        let home = checkout_of(repo, name)?;
        let asked = push::Asked { intent: intent.clone(), skip: skip.clone(), ..push::Asked::default() };
        plans.push((branch, push::plan(&home, &store, branch, home.commit_id(commit)?, asked)?));
    }
    let start = |(branch, plan)| {
        let id = background::start(&plan, &store)?;
        Ok(format!("tidegate: checking {branch} in the background; follow it with `tidegate status {id} --wait`"))
    };
    plans.into_iter().map(start).collect()
}

/// `yes` is none of them, since git can take push options from a file.
fn options() -> Result<(Option<String>, Vec<String>)> {
    let (mut intent, mut skip) = (None, Vec::new());
    for option in (0..).map_while(|number| std::env::var(format!("GIT_PUSH_OPTION_{number}")).ok()) {
        match option.trim_start_matches("tidegate.").split_once('=') {
            Some(("intent", text)) => intent = Some(text.into()),
            Some(("skip", ids)) => skip.extend(ids.split(',').map(String::from)),
            _ => {
                return Err(failure!("`{option}` is no push option of the gate")
                    .hint("there are `-o intent=TEXT` and `-o skip=IDS`"));
            }
        }
    }
    Ok((intent, skip))
}

/// The worktree that has the branch, whose `.env` files its commands get.
fn checkout_of(repo: &Arc<Repo>, name: &str) -> Result<Arc<Repo>> {
    let path = repo.git().args(["for-each-ref", "--format=%(worktreepath)", name]).text()?;
    if path.is_empty() { Ok(repo.clone()) } else { Repo::discover(path.as_ref()) }
}
