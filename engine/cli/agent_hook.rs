//! `hook stop` and `hook session-start`, whose exit codes are their host's.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;

use super::print;
use crate::gates::stop::session::Session;
use crate::gates::stop::{self, Answer, starting_errors};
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
    in_session(|repo, mut session, _| {
        session.begin(repo)?;
        starting_errors::record_in_background(repo, &session)?;
        Ok(ALLOW)
    })
}

pub fn stop() -> u8 {
    in_session(|repo, session, was_blocked| match stop::answer(repo, session, was_blocked)? {
        Answer::Allow(None) => Ok(ALLOW),
        Answer::Allow(Some(line)) => Ok(allow_and_tell(&line)),
        Answer::Block(feedback) => {
            eprint!("{feedback}");
            Ok(BLOCK)
        }
    })
}

fn in_session(act: impl FnOnce(&Arc<Repo>, Session, bool) -> Result<u8>) -> u8 {
    let attempt = || {
        let mut input = String::new();
        std::io::stdin().take(MAX_PAYLOAD_BYTES).read_to_string(&mut input)?;
        let payload: Payload = serde_json::from_str(&text::normalise(&input))
            .context("the hook's input is not an agent's JSON payload")?;
        if std::env::var_os(RUN_VARIABLE).is_some() {
            return Ok(ALLOW);
        }
        let repo = Repo::discover(&payload.cwd.map_or_else(std::env::current_dir, Ok)?)?;
        act(&repo, Session::open(&repo, &payload.session_id)?, payload.stop_hook_active == Some(true))
    };
    // With no session to count in, a block could repeat for ever.
    attempt().unwrap_or_else(|error| allow_and_tell(&format!("tidegate checked nothing: {error}")))
}

/// Hosts show this key to the user, and not to the model.
fn allow_and_tell(line: &str) -> u8 {
    let _ = print(&format!("{}\n", serde_json::json!({"systemMessage": printable(line)})));
    ALLOW
}
