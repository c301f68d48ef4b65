//! Bringing delivered commits onto the current branch.

use anyhow::{Context, Result};
use git2::Oid;

use crate::git::Repo;

/// Replays `from..to` onto `HEAD`, and gives how many commits that made.
///
/// The commits are made without a working tree, so a conflict leaves the checkout as it was.
pub fn replay_onto_head(repo: &Repo, from: &str, to: Oid) -> Result<usize> {
    repo.checkout()?;
    let head = repo.commit_id("HEAD")?;
    let (mut tip, mut made) = (head, 0);
    let signs = repo.git().args(["config", "--type=bool", "commit.gpgSign"]).text().is_ok_and(|value| value == "true");
    for commit in repo.git().args(["rev-list", "--reverse", "--no-merges", &format!("{from}..{to}")]).text()?.lines() {
        let parent = repo.commit_id(&format!("{commit}^"))?;
        if parent == tip {
            (tip, made) = (repo.oid(commit)?, made + 1);
            continue;
        }
        let merge = repo.git().args([
            "merge-tree",
            "--write-tree",
            "--name-only",
            &format!("--merge-base={parent}"),
            &tip.to_string(),
            commit,
        ]);
        let tree = merge.text().with_context(|| {
            format!("{commit:.7} conflicts with your branch, so nothing was changed\nhint: resolve it with `git cherry-pick {from:.12}..{to:.12}`\n")
        })?;
        if repo.oid(&tree)? != repo.tree_of(tip)? {
            let message = repo.git().args(["log", "-1", "--format=%B", commit]).text()?;
            let create = repo.git().args(["commit-tree", &tree, "-p", &tip.to_string()]).args(signs.then_some("-S"));
            (tip, made) = (repo.oid(&create.stdin(message).text()?)?, made + 1);
        }
    }
    if tip != head {
        let forward = repo.git().args([
            "merge",
            "--quiet",
            "--ff-only",
            "--no-autostash",
            "--no-overwrite-ignore",
            &tip.to_string(),
        ]);
        forward.run().context("your checkout cannot take the commits as it stands, so nothing was changed")?;
    }
    Ok(made)
}
