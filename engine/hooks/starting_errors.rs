//! Running the checkers on a session's starting tree, once and in the background, so that no stop waits for it.

use std::fs::File;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::background;
use super::session::Session;
use crate::git::Repo;
use crate::run::Run;
use crate::run::journal::Journal;
use crate::run::plan::{Plan, Request};
use crate::sandbox::Sandbox;

/// Is there once the recording has run to its end.
const DONE: &str = "recorded";

/// Does nothing if they are recorded, or are being recorded.
pub fn record_in_background(repo: &Repo, session: &Session) -> Result<()> {
    let Some(start) = &session.start else { return Ok(()) };
    if !session.folder.join(DONE).exists()
        && let Some(lock) = start.claim_recording()
    {
        let log = File::create(session.folder.join(background::LOG))?;
        background::spawn(repo.home(), &["hook", "record-start", "--", &session.id], &lock, log)?;
    }
    Ok(())
}

/// In the background process, which has the recording's lock as stdin.
pub fn record(repo: &Arc<Repo>, session: &Session) -> Result<()> {
    let start = session.start.clone().context("the session has no start")?;
    let asked = Request::new(repo, super::stop::PIPELINE);
    let request = Request { session: Some(Box::new(start)), quiet: true, agents: Some(Vec::new()), ..asked };
    let plan = Plan { records_start: true, ..Plan::new(repo, request)? };
    plan.stage.subject.leave_unchanged();
    Run::new(plan, Sandbox::silent(repo)?, Journal::unrecorded()).execute()?;
    File::create(session.folder.join(DONE))?;
    Ok(())
}
