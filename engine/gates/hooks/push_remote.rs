//! The git remote `tidegate`: a repository inside the user's git directory, whose hooks start the push gate.
//!
//! It borrows the user's objects and keeps no ref, so pushing to it copies nothing and never needs force.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::launcher;
use crate::gates::{background, push};
use crate::git::Repo;
use crate::git::cli::Git;
use crate::git::remote::GATE_REMOTE as NAME;
use crate::model::error::{Context, Result, bail, ensure, failure};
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
    if let Some(url) = url(repo)
        && !is_ours(&url)
    {
        let error = failure!("there is a remote named {NAME} already, for {url}");
        return Err(error.hint("rename it with `git remote rename`"));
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
    let Some(url) = url(repo) else { return Ok(false) };
    if !is_ours(&url) {
        return Ok(false);
    }
    let folder = folder(repo);
    let works = folder == Path::new(&url) && launcher::launches(&folder.join("hooks/pre-receive"));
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
    let store = Store::open(repo)?;
    let asked = push_options()?;
    let mut plans = Vec::new();
    for line in updates.lines() {
        let fields: Vec<&str> = line.split(' ').collect();
        let [_old_commit, commit, name] = fields[..] else { bail!("this is no pre-receive hook's input") };
        let branch = name
            .strip_prefix("refs/heads/")
            .with_context(|| format!("the gate takes only branches, and {name} is none"))?;
        ensure!(commit.bytes().any(|digit| digit != b'0'), "the gate deletes no branch");
        let home = checkout_of(repo, name)?;
        plans.push((branch, push::plan(&home, &store, branch, home.commit_id(commit)?, asked.clone())?));
    }
    let mut lines = Vec::new();
    for (branch, plan) in plans {
        let id = background::start(&plan, &store)?;
        lines.push(format!(
            "tidegate: checking {branch} in the background; follow it with `tidegate status {id} --wait`"
        ));
    }
    Ok(lines)
}

/// What `git push -o` asked for. There is no option for `--yes`, since git can take push options from a file.
fn push_options() -> Result<push::Asked> {
    let mut asked = push::Asked::default();
    for number in 0.. {
        let Ok(option) = std::env::var(format!("GIT_PUSH_OPTION_{number}")) else { break };
        match option.trim_start_matches("tidegate.").split_once('=') {
            Some(("intent", text)) => asked.intent = Some(text.into()),
            Some(("skip", ids)) => asked.skip.extend(ids.split(',').map(String::from)),
            _ => {
                let error = failure!("`{option}` is no push option of the gate");
                return Err(error.hint("there are `-o intent=TEXT` and `-o skip=IDS`"));
            }
        }
    }
    Ok(asked)
}

/// The worktree that has the branch, whose `.env` files its commands get.
fn checkout_of(repo: &Arc<Repo>, name: &str) -> Result<Arc<Repo>> {
    let path = repo.git().args(["for-each-ref", "--format=%(worktreepath)", name]).text()?;
    if path.is_empty() { Ok(repo.clone()) } else { Repo::discover(path.as_ref()) }
}
