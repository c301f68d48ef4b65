//! Any agent that speaks the Agent Client Protocol.

use std::path::{Component, Path};
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    ContentBlock, InitializeRequest, NewSessionRequest, PermissionOptionKind, PromptRequest, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, SelectedPermissionOutcome, SessionNotification, SessionUpdate,
    StopReason, TextContent, ToolKind,
};
use agent_client_protocol::{Agent, ByteStreams, Client, on_receive_notification, on_receive_request};
use tokio::io::AsyncReadExt;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};

use super::attempt::{Attempt, Ended, Failure};
use crate::model::agent::{AgentName, Usage};
use crate::process::{self, Ending, Group, Output, Pipes, Tail};
use crate::util::sync::Locked;

/// What the agent has said so far.
struct Heard {
    reply: Tail,
    cost_usd: Option<f64>,
    at: Instant,
}

/// What ended the wait for the agent.
enum End {
    Answered(StopReason),
    ProtocolError(agent_client_protocol::Error),
    /// Its process ended first, or is to be ended.
    NoAnswer(Ending),
}

pub async fn ask(attempt: &Attempt<'_>, agent: AgentName) -> Ended {
    let argv = command_line(attempt, agent);
    let Some(program) = argv.first() else {
        return Failure::lasting("`agent.acp` is not set").into();
    };
    let launch = attempt.launch(&argv);
    let (mut group, stdin, stdout, mut stderr) = match Group::spawn(&launch, Stdio::piped()) {
        Ok((group, Pipes { stdin: Some(stdin), stdout, stderr })) => (group, stdin, stdout, stderr),
        Ok(_) => unreachable!("stdin is piped"),
        Err(error) => return Failure::lasting(process::start_failure(program, &error)).into(),
    };

    let heard = Arc::new(Mutex::new(Heard { reply: Tail::default(), cost_usd: None, at: Instant::now() }));
    let mut errors = Tail::default();
    let read_errors = async {
        let mut piece = Vec::with_capacity(8 << 10);
        while stderr.read_buf(&mut piece).await.is_ok_and(|read| read > 0) {
            errors.push(&piece);
            piece.clear();
        }
        let exit_code = group.wait().await.ok().and_then(|status| status.code());
        exit_code.map_or(Ending::Signalled, Ending::Exited)
    };
    let silence = async {
        let due = || heard.locked().at + attempt.limits.idle.unwrap_or(attempt.limits.total);
        while due() > Instant::now() {
            sleep_until(due()).await;
        }
    };
    let transport = ByteStreams::new(stdin.compat_write(), stdout.compat());
    let end = tokio::select! {
        biased;
        ending = read_errors => End::NoAnswer(ending),
        answer = send_prompt(attempt, transport, heard.clone()) => answer.map_or_else(End::ProtocolError, End::Answered),
        () = sleep(attempt.limits.total) => End::NoAnswer(Ending::TimedOut),
        () = silence => End::NoAnswer(Ending::Idle),
        () = attempt.job.cancel.cancelled() => End::NoAnswer(Ending::Stopped),
    };
    group.end().await;

    let mut heard = heard.locked();
    let reply = match end {
        End::Answered(StopReason::EndTurn) => Ok(std::mem::take(&mut heard.reply).text()),
        End::Answered(other) => Err(Failure::lasting(format!("it stopped early: {other:?}"))),
        End::ProtocolError(error) => Err(Failure::said(&format!("{}\n{error}", errors.text()))),
        End::NoAnswer(ending) => Err(attempt.failure(&Output { ending, stdout: String::new(), stderr: errors.text() })),
    };
    Ended { reply, usage: Usage { cost_usd: heard.cost_usd, ..Usage::default() } }
}

fn command_line(attempt: &Attempt<'_>, agent: AgentName) -> Vec<String> {
    let words = match (agent, attempt.model) {
        (AgentName::Gemini, Some(model)) => vec!["gemini", "--acp", "--skip-trust", "--model", model],
        (AgentName::Gemini, None) => vec!["gemini", "--acp", "--skip-trust"],
        (AgentName::Opencode, _) => vec!["opencode", "acp"],
        (AgentName::Pi, _) => vec!["pi-acp"],
        _ => return attempt.job.config.acp.clone(),
    };
    words.into_iter().map(String::from).collect()
}

/// Opens a session, and waits for the answer to one prompt.
async fn send_prompt(
    attempt: &Attempt<'_>,
    transport: impl agent_client_protocol::ConnectTo<Client> + 'static,
    heard: Arc<Mutex<Heard>>,
) -> Result<StopReason, agent_client_protocol::Error> {
    let root = attempt.job.root.to_path_buf();
    let may_edit = attempt.job.may_edit;
    let on_update = async move |notification: SessionNotification, _| {
        process::note_output();
        heard.locked().note(notification.update);
        Ok(())
    };
    let client = Client.v1().on_receive_notification(on_update, on_receive_notification!()).on_receive_request(
        async move |request: RequestPermissionRequest, responder, _| {
            responder.respond(RequestPermissionResponse::new(decide(&request, &root, may_edit)))
        },
        on_receive_request!(),
    );
    let converse = async |agent: ConnectionTo<Agent>| {
        agent.send_request(InitializeRequest::new(ProtocolVersion::V1)).block_task().await?;
        let session = agent.send_request(NewSessionRequest::new(attempt.job.root)).block_task().await?;
        let prompt =
            PromptRequest::new(session.session_id, vec![ContentBlock::Text(TextContent::new(attempt.job.prompt))]);
        Ok(agent.send_request(prompt).block_task().await?.stop_reason)
    };
    client.connect_with(transport, converse).await
}

impl Heard {
    fn note(&mut self, update: SessionUpdate) {
        self.at = Instant::now();
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => {
                if let ContentBlock::Text(text) = chunk.content {
                    self.reply.push(text.text.as_bytes());
                }
            }
            // The reply is what it says after its last use of a tool.
            SessionUpdate::ToolCall(_) => self.reply = Tail::default(),
            SessionUpdate::UsageUpdate(usage) => {
                if let Some(cost) = usage.cost
                    && cost.currency == "USD"
                {
                    self.cost_usd = Some(cost.amount);
                }
            }
            _ => {}
        }
    }
}

/// Allows reading, and editing where the step may, inside the agent's own tree. Nothing else.
fn decide(request: &RequestPermissionRequest, root: &Path, may_edit: bool) -> RequestPermissionOutcome {
    let call = &request.tool_call.fields;
    let is_inside =
        |path: &Path| root.join(path).starts_with(root) && path.components().all(|part| part != Component::ParentDir);
    let stays_inside = call.locations.iter().flatten().all(|location| is_inside(&location.path));
    let is_allowed_kind = match call.kind {
        Some(ToolKind::Read | ToolKind::Search | ToolKind::Think) => true,
        Some(ToolKind::Edit | ToolKind::Delete | ToolKind::Move) => may_edit,
        _ => false,
    };
    let wanted = if stays_inside && is_allowed_kind {
        PermissionOptionKind::AllowOnce
    } else {
        PermissionOptionKind::RejectOnce
    };
    match request.options.iter().find(|option| option.kind == wanted) {
        Some(option) => RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone())),
        None => RequestPermissionOutcome::Cancelled,
    }
}
