//! `hook stop` and `hook session-start`, whose input and exit statuses are set by the agent's program.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;

use super::current_repo;
use super::output::print;
use crate::gates::stop::{self, Answer};
use crate::git::Repo;
use crate::model::error::{Context, Result};
use crate::process::RUN_VARIABLE;
use crate::util::text::{self, printable};

const ALLOW: u8 = 0;
const BLOCK: u8 = 2;
const MAX_PAYLOAD_BYTES: u64 = 16 << 20;

#[derive(Deserialize)]
struct Payload {
    #[serde(default)]
    session_id: String,
    cwd: Option<PathBuf>,
    stop_hook_active: Option<bool>,
}

pub fn session_start() -> u8 {
    answer_with(|repo, payload| {
        stop::start_session(repo, &payload.session_id)?;
        Ok(Answer::Allow(None))
    })
}

pub fn stop() -> u8 {
    answer_with(|repo, payload| stop::answer(repo, &payload.session_id, payload.stop_hook_active == Some(true)))
}

type Handler = fn(&Arc<Repo>, &Payload) -> Result<Answer>;

fn answer_with(handler: Handler) -> u8 {
    match handle_input(handler) {
        Ok(Answer::Allow(None)) => ALLOW,
        Ok(Answer::Allow(Some(line))) => allow_and_tell(&line),
        Ok(Answer::Block(feedback)) => {
            eprint!("{feedback}");
            BLOCK
        }
        // With no session to count in, a block could repeat for ever.
        Err(error) => allow_and_tell(&format!("tidegate checked nothing: {error}")),
    }
}

fn handle_input(handler: Handler) -> Result<Answer> {
    let mut input = String::new();
    std::io::stdin().take(MAX_PAYLOAD_BYTES).read_to_string(&mut input)?;
    let payload: Payload =
        serde_json::from_str(&text::normalise(&input)).context("the hook's input is not an agent's JSON payload")?;
    // An agent that a run started is judged by that run.
    if std::env::var_os(RUN_VARIABLE).is_some() {
        return Ok(Answer::Allow(None));
    }
    let repo = match &payload.cwd {
        Some(folder) => Repo::discover(folder)?,
        None => current_repo()?,
    };
    handler(&repo, &payload)
}

/// An agent's program shows this key to the user, and not to the model.
fn allow_and_tell(line: &str) -> u8 {
    let _ = print(&format!("{}\n", serde_json::json!({"systemMessage": printable(line)})));
    ALLOW
}
