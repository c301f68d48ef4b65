//! Looking for the user's secrets in each commit that is about to be shared.

use std::sync::Arc;

use git2::Oid;

use crate::checkout::secrets::{Secrets, sets_a_credential};
use crate::git::Repo;
use crate::git::replay::commits;
use crate::git::snapshot::{Difference, Snapshot};
use crate::model::error::Result;
use crate::pipeline::config::Waiver;
use crate::util::paths;

/// The kind of finding that a step makes of a leak.
const SECRET_COMMITTED: &str = "SECRET_COMMITTED";

/// Each file that brings one in, with its commit. A later commit that takes it out again is no help.
///
/// A waiver lets a file hold what only looks like a secret, such as a key for tests, and never one of the user's own.
pub fn leaks(
    repo: &Arc<Repo>,
    secrets: &Secrets,
    waivers: &[Waiver],
    base: Oid,
    head: Oid,
    on_remote: Option<Oid>,
) -> Result<Vec<String>> {
    let shared: Vec<Oid> = [base].into_iter().chain(on_remote).collect();
    let mut found = Vec::new();
    for commit in commits(repo, &[head], &shared)? {
        if secrets.leaked(repo, Some(base), "", &repo.message_of(commit)?) {
            found.push(format!("the message of {commit:.7}"));
        }
        let before = Snapshot::of_commit(repo, repo.commit_id(&format!("{commit}^")).ok())?;
        let after = Snapshot::of_commit(repo, Some(commit))?;
        for Difference { path, old, .. } in before.differences(&after)? {
            let text = text_of(&after, &path)?;
            let is_new_env_file = old.is_none() && paths::is_env_file(&path) && !paths::is_env_template(&path);
            let is_private_env_file = is_new_env_file && (path.ends_with(".local") || sets_a_credential(&text));
            let old_text = text_of(&before, &path)?;
            let mut own_waivers: Vec<&Waiver> = waivers.iter().collect();
            own_waivers.retain(|waiver| waiver.covers_all(SECRET_COMMITTED, &path));
            // Once it is committed, an env file's values are no longer known as the user's own.
            let has_leak = if is_private_env_file && !own_waivers.iter().any(|waiver| waiver.names_just(&path)) {
                true
            } else if own_waivers.is_empty() {
                secrets.leaked(repo, Some(base), &old_text, &text)
            } else {
                secrets.leaked_own_value(repo, Some(base), &old_text, &text)
            };
            if has_leak {
                found.push(format!("{path}, in {commit:.7}"));
            }
        }
    }
    Ok(found)
}

/// Of any size, since a dump or a log is just where a secret slips in.
fn text_of(files: &Snapshot, path: &str) -> Result<String> {
    Ok(String::from_utf8_lossy(&files.bytes(path, usize::MAX)?.unwrap_or_default()).into())
}
