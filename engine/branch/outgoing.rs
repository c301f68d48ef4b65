//! Looking for the user's secrets in each commit that is about to be shared.

use anyhow::Result;
use git2::Oid;

use super::replay::commits;
use crate::git::MAX_FILE_BYTES;
use crate::git::snapshot::{Difference, Snapshot};
use crate::paths;
use crate::run::Run;

/// Each file that brings one in, with its commit. A later commit that takes it out again is no help.
pub fn leaks(run: &Run, base: Oid, head: Oid, shared: Option<Oid>) -> Result<Vec<String>> {
    let (repo, secrets, mut found) = (&run.plan.repo, run.secrets()?, Vec::new());
    let known: Vec<Oid> = [base].into_iter().chain(shared).collect();
    for commit in commits(repo, &[head], &known)? {
        let before = Snapshot::of_commit(repo, repo.commit_id(&format!("{commit}^")).ok())?;
        let after = Snapshot::of_commit(repo, Some(commit))?;
        for Difference { path, old, .. } in before.differences(&after)? {
            let is_private = old.is_none() && paths::is_env_file(&path) && path.ends_with(".local");
            let text = |files: &Snapshot| {
                anyhow::Ok(
                    String::from_utf8_lossy(&files.bytes(&path, 16 * MAX_FILE_BYTES)?.unwrap_or_default()).into_owned(),
                )
            };
            if is_private || secrets.leaked(repo, Some(base), &text(&before)?, &text(&after)?) {
                found.push(format!("{path}, in {commit:.7}"));
            }
        }
    }
    Ok(found)
}
