//! What a push starts from, and asking the remote how it stands.

use git2::Oid;

use super::address::without_login;
use crate::git::Repo;
use crate::git::cli::Git;
use crate::model::error::{Context, Hint, Result, ensure, failure};
use crate::model::request::Push;

/// The remote that starts the push gate. The gate itself never pushes there.
pub const GATE_REMOTE: &str = "tidegate";

/// The remote as it is now.
pub struct Heads {
    pub base_branch: String,
    pub base: Oid,
    pub branch: Option<Oid>,
}

/// Asks the remote how it stands, and says where the branch would be pushed.
pub fn plan_push(repo: &Repo, branch: &str, commit: Oid, intent: Option<String>) -> Result<Push> {
    let remote = remote_of(repo, branch)?;
    let mut remote_name = name_on_remote(repo, &remote, branch);
    let mut heads = heads(repo, &remote, &remote_name)?;
    // A branch made from the default one tracks it, and is still not meant to be pushed there.
    if remote_name != branch && remote_name == heads.base_branch {
        remote_name = branch.into();
        heads = self::heads(repo, &remote, branch)?;
    }
    let base_branch = heads.base_branch;
    if base_branch == branch {
        return Err(failure!("{branch} is the default branch of {remote}, and the gate never merges")
            .hint("make a branch with `git switch --create NAME`"));
    }
    ensure!(!repo.is_ancestor(commit, heads.base)?, "{branch} has nothing that {remote}/{base_branch} lacks");
    Ok(Push {
        remote,
        local_name: (remote_name != branch).then(|| branch.into()),
        branch: remote_name,
        commit: commit.to_string(),
        base_branch,
        base: heads.base.to_string(),
        remote_tip: heads.branch.map(|id| id.to_string()),
        intent: intent.filter(|intent| !intent.trim().is_empty()),
    })
}

/// What `git push` would call the branch there.
fn name_on_remote(repo: &Repo, remote: &str, branch: &str) -> String {
    let setting = |key: &str| repo.git().args(["config", key]).text().unwrap_or_default();
    let by_refspec = repo.git().args(["for-each-ref", "--format=%(push:remoteref)", &format!("refs/heads/{branch}")]);
    let mut name = by_refspec.text().unwrap_or_default();
    let follows_upstream = ["upstream", "tracking"].contains(&setting("push.default").as_str());
    if name.is_empty() && follows_upstream && setting(&format!("branch.{branch}.remote")) == remote {
        name = setting(&format!("branch.{branch}.merge"));
    }
    name.strip_prefix("refs/heads/").unwrap_or(branch).into()
}

/// Where `git push` would send the branch.
fn remote_of(repo: &Repo, branch: &str) -> Result<String> {
    let keys = [format!("branch.{branch}.pushRemote"), "remote.pushDefault".into(), format!("branch.{branch}.remote")];
    let configured = keys.iter().filter_map(|key| repo.git().args(["config", key]).text().ok());
    let listed = repo.git().arg("remote").text()?;
    let known: Vec<&str> = listed.lines().filter(|name| *name != GATE_REMOTE).collect();
    let only = known.first().filter(|_| known.len() == 1).map(|name| name.to_string());
    let found = configured.chain(["origin".into()]).chain(only).find(|name| known.contains(&name.as_str()));
    found.context("there is no remote to push to").hint("add one with `git remote add origin URL`")
}

/// A transfer that stalls is ended.
pub fn network(repo: &Repo) -> Git {
    repo.git().config("http.lowSpeedLimit=1").config("http.lowSpeedTime=120").tied_to_us()
}

/// Fetches the commits, and moves none of the user's refs: a bare `--force-with-lease` relies on those.
pub fn heads(repo: &Repo, remote: &str, branch: &str) -> Result<Heads> {
    let fetched_from = heads_at(repo, remote, branch)?;
    match repo.git().args(["config", &format!("remote.{remote}.pushurl")]).text() {
        Ok(pushed_to) => Ok(Heads { branch: heads_at(repo, &pushed_to, branch)?.branch, ..fetched_from }),
        Err(_) => Ok(fetched_from),
    }
}

fn heads_at(repo: &Repo, remote: &str, branch: &str) -> Result<Heads> {
    let name = format!("refs/heads/{branch}");
    let shown = without_login(remote);
    let listed = network(repo).args(["ls-remote", "--symref", "--", remote, "HEAD", &name]).text();
    let listed = listed.with_context(|| format!("cannot reach {shown}"))?;
    let values = |wanted: &str| -> Vec<&str> {
        listed.lines().filter_map(|line| line.split_once('\t')).filter(|it| it.1 == wanted).map(|it| it.0).collect()
    };
    let id = |wanted: &str| {
        values(wanted).into_iter().find(|it| !it.starts_with("ref: ")).map(|id| repo.oid(id)).transpose()
    };
    let default = values("HEAD").into_iter().find_map(|value| value.strip_prefix("ref: refs/heads/"));
    let (base_branch, base) = default
        .zip(id("HEAD")?)
        .with_context(|| format!("{shown} has no default branch to take the rules from"))
        .hint("push its first branch with git")?;
    let heads = Heads { base_branch: base_branch.into(), base, branch: id(&name)? };

    let sources = [format!("refs/heads/{base_branch}")].into_iter().chain(heads.branch.map(|_| name));
    let quietly =
        ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune", "--refmap="];
    let fetched = network(repo).arg("fetch").args(quietly).args(["--", remote]).args(sources).run();
    fetched.with_context(|| format!("cannot fetch from {shown}")).map(|()| heads)
}
