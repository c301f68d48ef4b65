//! `apply`: bringing a run's delivered commits onto the current branch.

use std::sync::Arc;

use super::clean;
use crate::checkout::apply;
use crate::git::Repo;
use crate::model::error::{Context, Result};
use crate::model::events::Planned;
use crate::model::state::RunState;
use crate::store::{Flag, Store};
use crate::util::text::counted;

/// With no `run`, it is the newest that delivered a branch. Gives what to tell the user.
pub fn run(repo: &Arc<Repo>, run: Option<&str>) -> Result<Vec<String>> {
    let store = Store::open(repo)?;
    let id = match run {
        Some(typed) => store.find(Some(typed))?,
        None => store.flagged(Flag::Delivered)?.first().context("no run has a delivered branch waiting")?.id.clone(),
    };
    let state = store.state(&id)?;
    let branch = state.branch().with_context(|| format!("run {id} delivered no branch"))?;
    let planned = state.planned.as_ref().context("the run was never planned")?;
    let start = repo.oid(start_of_work(&state, planned).context("the run has no commit")?)?;
    let end = repo.commit_id(&format!("refs/heads/{branch}"))?;
    let applied = match planned.request.push() {
        Some(push) => apply::take_over(repo, push.local_branch(), start, end)?,
        None => apply::replay_onto_head(repo, start, end)?,
    };
    store.set_flag(&id, Flag::Unseen, false)?;

    let mut lines = Vec::new();
    if applied == 0 {
        lines.push(format!("You already have all of {branch}."));
    } else {
        lines.push(format!("Applied {} from {branch}.", counted(applied, "commit")));
    }
    lines.extend(clean::tidy(repo, &store, &state)?);
    Ok(lines)
}

/// The commit that the run's own commits come after.
fn start_of_work<'a>(state: &'a RunState, planned: &'a Planned) -> Option<&'a str> {
    if let Some(work) = &state.delivered
        && let Some([start, _end]) = &work.range
    {
        return Some(start);
    }
    planned.head.as_deref().or(planned.base.as_deref())
}
