//! Running the checkers on a session's starting tree, once and in the background, so that no stop waits for it.

use std::fs::File;
use std::sync::Arc;

use super::PIPELINE;
use super::session::Session;
use crate::checkout::session_start::Results;
use crate::gates::background;
use crate::gates::execute::execute;
use crate::gates::plugin::installed;
use crate::git::Repo;
use crate::host::Host;
use crate::model::error::{Context, Result};
use crate::model::request::{Gate, Request};
use crate::run::journal::Journal;
use crate::run::plan::{self, Plan};

/// A file in the session's folder, which names the tree whose recording has run to its end.
const DONE: &str = "recorded";

/// Does nothing if they are recorded, or are being recorded.
pub fn record_in_background(repo: &Repo, session: &Session) -> Result<()> {
    let Some(start) = session.compared_start() else { return Ok(()) };
    if std::fs::read_to_string(session.folder.join(DONE)).unwrap_or_default() != start.tree
        && let Some(lock) = Results::of(start).claim_recording()
    {
        let log = File::create(session.folder.join(background::LOG))?;
        background::spawn(repo.home(), &["hook", "record-start", "--", &session.id], &lock, log)?;
    }
    Ok(())
}

/// In the background process, which has the recording's lock as stdin.
pub fn record(repo: &Arc<Repo>, session_id: &str) -> Result<()> {
    let session = Session::open(repo, session_id)?;
    let start = session.compared_start().context("the session has no start")?;
    let asked = plan::request(repo, PIPELINE, Gate::Stop(Box::new(start.clone())));
    let request = Request { quiet: true, agents: Some(Vec::new()), ..asked };
    let plan = Plan { only_records_session_start: true, ..installed::plan_after_fetching(repo, request)? };
    plan.indexed.change.set_head(plan.indexed.change.base.clone());
    execute(plan, Host::silent(repo)?, Journal::unrecorded())?;
    Ok(std::fs::write(session.folder.join(DONE), &start.tree)?)
}
