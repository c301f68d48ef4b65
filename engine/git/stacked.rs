//! Telling that a branch was started from another of the remote's, such as a release or an open pull request.

use super::Repo;
use super::remote::heads;
use crate::model::error::Result;
use crate::model::request::Push;

/// None if the branch has no commit of that other one which the default branch lacks.
///
/// Shared commits do not show which of two branches came first, so this goes by the reflog.
pub fn other_base(repo: &Repo, push: &Push) -> Result<Option<String>> {
    let local_ref = format!("refs/heads/{}", push.local_branch());
    let reflog = repo.git().args(["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", &local_ref, "--"]);
    let reflog = reflog.text().unwrap_or_default();
    let oldest = reflog.lines().last().unwrap_or_default();
    let Some((start, source)) = oldest.split_once(" branch: Created from ") else { return Ok(None) };
    let is_own_copy = source.ends_with(&format!("{}/{}", push.remote, push.branch));
    let start_id = repo.oid(start)?;
    if is_own_copy
        || repo.is_ancestor(start_id, repo.oid(&push.base)?)?
        || !repo.is_ancestor(start_id, repo.oid(&push.commit)?)?
    {
        return Ok(None);
    }

    let prefix = format!("refs/remotes/{}/", push.remote);
    let listed = repo.git().args(["for-each-ref", "--format=%(refname)", "--contains", start, &prefix]).text()?;
    for name in listed.lines().filter_map(|full_name| full_name.strip_prefix(&prefix)) {
        // The remote may have deleted it since the last fetch.
        if !["HEAD", &push.branch, &push.base_branch].contains(&name)
            && heads(repo, &push.remote, name)?.branch.is_some()
        {
            return Ok(Some(name.into()));
        }
    }
    Ok(None)
}
