//! `hook stop` and `hook session-start`, whose input and exit statuses are set by the agent's program.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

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

/// What any of the agents' programs sends.
#[derive(Deserialize)]
struct Payload {
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    stop_hook_active: Option<bool>,

    // Copilot sends the first for its own settings, and the others for Claude Code's.
    #[serde(rename = "sessionId")]
    copilots_session_id: Option<String>,
    timestamp: Option<Value>,
    stop_reason: Option<Value>,

    // Cursor sends these.
    conversation_id: Option<String>,
    #[serde(default)]
    workspace_roots: Vec<PathBuf>,
    loop_count: Option<u32>,
    status: Option<Value>,
}

/// How an agent's program is told that its agent must go on.
#[derive(Clone, Copy)]
enum Host {
    /// It obeys exit status 2.
    Usual,
    Copilot,
    Cursor,
}

impl Payload {
    fn host(&self) -> Host {
        if self.conversation_id.is_some() && !self.workspace_roots.is_empty() {
            Host::Cursor
        } else if self.copilots_session_id.is_some() || (self.timestamp.is_some() && self.stop_reason.is_some()) {
            Host::Copilot
        } else {
            Host::Usual
        }
    }

    fn session(&self) -> &str {
        let ids = [&self.conversation_id, &self.copilots_session_id, &self.session_id];
        ids.into_iter().find_map(Option::as_deref).unwrap_or_default()
    }
}

pub fn session_start() -> u8 {
    answer_with(|repo, payload| {
        stop::start_session(repo, payload.session())?;
        Ok(Answer::Allow(None))
    })
}

pub fn stop() -> u8 {
    answer_with(|repo, payload| {
        // Cursor also asks when its user has stopped the agent, which must then stay stopped.
        if payload.status.as_ref().is_some_and(|status| status == "aborted" || status == "error") {
            return Ok(Answer::Allow(None));
        }
        let was_sent_back = payload.stop_hook_active == Some(true) || payload.loop_count > Some(0);
        stop::answer(repo, payload.session(), was_sent_back)
    })
}

type Handler = fn(&Arc<Repo>, &Payload) -> Result<Answer>;

fn answer_with(handler: Handler) -> u8 {
    let payload = read_payload();
    let host = payload.as_ref().map_or(Host::Usual, Payload::host);
    match payload.and_then(|payload| handle(&payload, handler)) {
        Ok(answer) => reply(host, answer),
        // With no session to count in, a block could repeat for ever.
        Err(error) => reply(host, Answer::Allow(Some(format!("tidegate checked nothing: {error}")))),
    }
}

fn read_payload() -> Result<Payload> {
    let mut input = String::new();
    std::io::stdin().take(MAX_PAYLOAD_BYTES).read_to_string(&mut input)?;
    serde_json::from_str(&text::normalise(&input)).context("the hook's input is not an agent's JSON payload")
}

fn handle(payload: &Payload, handler: Handler) -> Result<Answer> {
    // An agent that a run started is judged by that run.
    if std::env::var_os(RUN_VARIABLE).is_some() {
        return Ok(Answer::Allow(None));
    }
    // Cursor starts a project's hook in that project, which is one of its roots.
    let here = std::env::current_dir().unwrap_or_default();
    let root = payload.workspace_roots.iter().find(|root| here.starts_with(root)).or(payload.workspace_roots.first());
    let repo = match root.or(payload.cwd.as_ref()) {
        Some(folder) => Repo::discover(folder)?,
        None => current_repo()?,
    };
    handler(&repo, payload)
}

/// Gives the exit status.
fn reply(host: Host, answer: Answer) -> u8 {
    let message = match (host, answer) {
        (_, Answer::Allow(None)) => return ALLOW,
        (Host::Usual, Answer::Block(feedback)) => {
            eprint!("{feedback}");
            return BLOCK;
        }
        (Host::Copilot, Answer::Block(feedback)) => json!({"decision": "block", "reason": feedback}),
        (Host::Cursor, Answer::Block(feedback)) => json!({"followup_message": feedback}),
        // These are shown to the user, and not to the model.
        (Host::Usual, Answer::Allow(Some(line))) => json!({"systemMessage": printable(&line)}),
        (Host::Copilot, Answer::Allow(Some(line))) => json!({"type": "progress", "message": printable(&line)}),
        (Host::Cursor, Answer::Allow(Some(line))) => {
            eprintln!("{}", printable(&line));
            json!({})
        }
    };
    let _ = print(&format!("{message}\n"));
    ALLOW
}
