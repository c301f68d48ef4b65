//! `abort`: stopping a run, or the watcher of its pull request.

use super::background;
use crate::git::Repo;
use crate::model::error::{Context, Result, bail};
use crate::model::state::Status;
use crate::store::Store;

/// With no `run`, it is the newest that is running. Gives what to tell the user.
pub fn run(repo: &Repo, run: Option<&str>) -> Result<String> {
    let store = Store::open(repo)?;
    let id = match run {
        Some(typed) => store.find(Some(typed))?,
        None => store.running()?.first().context("no run is running")?.id.clone(),
    };
    let status_before = store.state(&id)?.status;
    if !background::end(&store, &id, "it was aborted")? {
        bail!("run {id} is not running: it is {}", status_before.name());
    }
    if status_before == Status::Clean {
        return Ok(format!("The pull request of run {id} is no longer watched."));
    }
    Ok(format!("Run {id} is aborted. `tidegate resume {id}` goes on with it."))
}
