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
        if secrets.leaked(repo, Some(base), "", &repo.message_of(commit)?) {
            found.push(format!("the message of {commit:.7}"));
        }
        let after = Snapshot::of_commit(repo, Some(commit))?;
        for Difference { path, old, .. } in before.differences(&after)? {
            let text = |files: &Snapshot| {
                anyhow::Ok(
                    String::from_utf8_lossy(&files.bytes(&path, 16 * MAX_FILE_BYTES)?.unwrap_or_default()).into_owned(),
                )
            };
            let is_new_env = old.is_none() && paths::is_env_file(&path) && !paths::is_env_template(&path);
            if is_new_env && (path.ends_with(".local") || sets_a_credential(&text(&after)?))
                || secrets.leaked(repo, Some(base), &text(&before)?, &text(&after)?)
            {
                found.push(format!("{path}, in {commit:.7}"));
            }
        }
    }
    Ok(found)
}

/// Once a file is committed, its values are no longer known as the user's own.
fn sets_a_credential(env_file: &str) -> bool {
    let mut settings = env_file.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once('='));
    settings.any(|(name, value)| {
        ["SECRET", "TOKEN", "PASSWORD", "KEY"].iter().any(|it| name.contains(it)) && value.trim().len() >= 12
    })
}
