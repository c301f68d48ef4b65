//! `status`: how a stored run stands.

use std::sync::Arc;

use crate::git::Repo;
use crate::model::error::Result;
use crate::model::state::{RunState, Status};
use crate::run::later_commits;
use crate::store::{Flag, Liveness, Store};

/// `run` is an id or the start of one, and None means the newest. With `wait`, the run first ends or parks.
pub fn look_up(repo: &Arc<Repo>, run: Option<&str>, wait: bool) -> Result<RunState> {
    let store = Store::open(repo)?;
    let id = store.find(run)?;
    if wait {
        Liveness::of(&store, &id).wait()?;
    }
    let mut state = store.state(&id)?;
    if state.status != Status::Running {
        store.set_flag(&id, Flag::Unseen, false)?;
    }
    state.deferred_earlier = later_commits::still_deferred(repo, &store, &id)?;
    Ok(state)
}
