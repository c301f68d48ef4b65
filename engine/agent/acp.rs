//! Any agent that speaks the Agent Client Protocol.

use std::path::Path;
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

pub async fn ask(attempt: &Attempt<'_>, agent: AgentName) -> Ended {
    let argv: Vec<&str> = match agent {
        AgentName::Gemini => ["gemini", "--acp", "--skip-trust"]
            .into_iter()
            .chain(attempt.model.into_iter().flat_map(|it| ["--model", it]))
            .collect(),
        AgentName::Opencode => vec!["opencode", "acp"],
        AgentName::Pi => vec!["pi-acp"],
        _ => attempt.job.config.acp.iter().map(String::as_str).collect(),
    };
    let Some(program) = argv.first() else {
        return Failure::lasting("`agent.acp` is not set").into();
    };
    let launch = attempt.launch(&argv.iter().map(|word| word.to_string()).collect::<Vec<_>>());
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
            errors.push(&std::mem::replace(&mut piece, Vec::with_capacity(8 << 10)));
        }
        group.wait().await.ok().and_then(|status| status.code()).map_or(Ending::Signalled, Ending::Exited)
    };
    let silence = async {
        let due = || heard.locked().at + attempt.limits.idle.unwrap_or(attempt.limits.total);
        while due() > Instant::now() {
            sleep_until(due()).await;
        }
    };
    let transport = ByteStreams::new(stdin.compat_write(), stdout.compat());
    let ended = tokio::select! {
        biased;
        ending = read_errors => Err(ending),
        turn = one_turn(attempt, transport, heard.clone()) => Ok(turn),
        () = sleep(attempt.limits.total) => Err(Ending::TimedOut),
        () = silence => Err(Ending::Idle),
        () = attempt.job.cancel.cancelled() => Err(Ending::Stopped),
    };
    group.end().await;

    let mut heard = heard.locked();
    let reply = match ended {
        Ok(Ok(StopReason::EndTurn)) => Ok(std::mem::take(&mut heard.reply).text()),
        Ok(Ok(other)) => Err(Failure::lasting(format!("it stopped early: {other:?}"))),
        Ok(Err(error)) => Err(Failure::said(&format!("{}\n{error}", errors.text()))),
        Err(ending) => Err(attempt.failure(&Output { ending, stdout: String::new(), stderr: errors.text() })),
    };
    Ended { reply, usage: Usage { cost_usd: heard.cost_usd, ..Usage::default() } }
}

async fn one_turn(
    attempt: &Attempt<'_>,
    transport: impl agent_client_protocol::ConnectTo<Client> + 'static,
    heard: Arc<Mutex<Heard>>,
) -> Result<StopReason, agent_client_protocol::Error> {
    let (root, may_edit) = (attempt.job.root.to_path_buf(), attempt.job.may_edit);
    let on_update = async move |notification: SessionNotification, _| {
        crate::process::note_output();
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
                self.cost_usd =
                    usage.cost.filter(|cost| cost.currency == "USD").map(|cost| cost.amount).or(self.cost_usd);
            }
            _ => {}
        }
    }
}

/// Allows reading, and editing where the step may, inside the agent's own tree. Nothing else.
fn decide(request: &RequestPermissionRequest, root: &Path, may_edit: bool) -> RequestPermissionOutcome {
    let call = &request.tool_call.fields;
    let inside = |path: &Path| {
        root.join(path).starts_with(root) && path.components().all(|part| part != std::path::Component::ParentDir)
    };
    let allowed = call.locations.iter().flatten().all(|location| inside(&location.path))
        && match call.kind {
            Some(ToolKind::Read | ToolKind::Search | ToolKind::Think) => true,
            Some(ToolKind::Edit | ToolKind::Delete | ToolKind::Move) => may_edit,
            _ => false,
        };
    let wanted = if allowed { PermissionOptionKind::AllowOnce } else { PermissionOptionKind::RejectOnce };
    let option = request.options.iter().find(|option| option.kind == wanted);
    option.map_or(RequestPermissionOutcome::Cancelled, |it| {
        RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(it.option_id.clone()))
    })
}
