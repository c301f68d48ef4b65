//! What the post-commit hook decides before it starts a run.

use git2::Oid;

use super::background;
use crate::git::Repo;
use crate::model::error::Result;
use crate::model::request::Gate;
use crate::model::state::Status;
use crate::run::TRAILER;
use crate::store::{Flag, Store};

pub const PIPELINE: &str = "post-commit";
pub const SWITCH: &str = "RALPH_POST_COMMIT";
pub const BACKGROUND_SWITCH: &str = "RALPH_POST_COMMIT_ASYNC";

/// git fires the hook for each commit that a rebase replays.
pub fn is_rebasing(repo: &Repo) -> bool {
    ["rebase-merge", "rebase-apply"].iter().any(|folder| repo.git_dir.join(folder).exists())
}

/// A commit that is not meant to stay as it is, or that is the gate's own.
pub fn is_exempt(message: &str) -> bool {
    let first_word = message.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()).unwrap_or_default();
    ["fixup! ", "squash! ", "amend! "].iter().any(|mark| message.starts_with(mark))
        || first_word.eq_ignore_ascii_case("wip")
        || message.lines().any(|line| line.starts_with(&format!("{TRAILER}: ")))
}

/// Stops the runs whose commit this branch no longer has, as after an amend.
pub fn supersede(repo: &Repo, store: &Store, head: Oid) -> Result<()> {
    for row in store.running()?.into_iter().filter(|row| row.pipeline == PIPELINE) {
        let Some(theirs) = row.head.as_deref().map(|id| repo.oid(id)).transpose()? else { continue };
        if repo.is_ancestor(theirs, head)? {
            continue;
        }
        let request = store.state(&row.id)?.planned.map(|planned| planned.request).unwrap_or_default();
        if matches!(request.gate, Gate::PostCommit { .. })
            && request.checkout == repo.checkout
            && request.branch == repo.branch()
        {
            store.set_flag(&row.id, Flag::Unseen, false)?;
            background::stop(store, &row.id, &format!("it was superseded by {head:.7}"))?;
        }
    }
    Ok(())
}

/// One line on the background runs that ended since the user last looked.
pub fn unseen_results(store: &Store) -> Result<Option<String>> {
    let mut ended = Vec::new();
    for row in store.flagged(Flag::Unseen)?.into_iter().filter(|row| row.status != Status::Running) {
        store.set_flag(&row.id, Flag::Unseen, false)?;
        ended.push(store.state(&row.id)?);
    }
    ended.sort_by_key(|report| (report.status == Status::Clean, report.branch().is_none()));
    Ok(ended.first().map(|report| {
        let delivery = report.branch().map(|branch| format!(", with work to review on {branch}")).unwrap_or_default();
        let others =
            if ended.len() > 1 { format!("; `tidegate runs` has {} more", ended.len() - 1) } else { String::new() };
        format!(
            "tidegate: {:.60} ended {}{delivery} (`tidegate status {}`{others})",
            report.title(),
            report.status.name(),
            report.run
        )
    }))
}
