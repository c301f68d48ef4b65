//! Looking for the user's secrets in each commit that is about to be shared.

use std::sync::Arc;

use git2::Oid;

use crate::checkout::secrets::Secrets;
use crate::git::replay::commits;
use crate::git::snapshot::{Difference, Snapshot};
use crate::git::{MAX_FILE_BYTES, Repo};
use crate::model::error::Result;
use crate::util::paths;

const MAX_SEARCHED_BYTES: usize = 16 * MAX_FILE_BYTES;
const CREDENTIAL_WORDS: [&str; 4] = ["SECRET", "TOKEN", "PASSWORD", "KEY"];
const MIN_CREDENTIAL_BYTES: usize = 12;

/// Each file that brings one in, with its commit. A later commit that takes it out again is no help.
pub fn leaks(repo: &Arc<Repo>, secrets: &Secrets, base: Oid, head: Oid, on_remote: Option<Oid>) -> Result<Vec<String>> {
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
            if is_private_env_file || secrets.leaked(repo, Some(base), &text_of(&before, &path)?, &text) {
                found.push(format!("{path}, in {commit:.7}"));
            }
        }
    }
    Ok(found)
}

fn text_of(files: &Snapshot, path: &str) -> Result<String> {
    Ok(String::from_utf8_lossy(&files.bytes(path, MAX_SEARCHED_BYTES)?.unwrap_or_default()).into())
}

/// Once a file is committed, its values are no longer known as the user's own, so this goes by the names.
fn sets_a_credential(env_file: &str) -> bool {
    let mut settings = env_file.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once('='));
    settings.any(|(name, value)| {
        CREDENTIAL_WORDS.iter().any(|word| name.contains(word)) && value.trim().len() >= MIN_CREDENTIAL_BYTES
    })
}
