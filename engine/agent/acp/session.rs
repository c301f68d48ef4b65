//! One prompt in version 1 of the protocol, which is JSON-RPC with a message on each line.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};

use super::permission;
use crate::agent::attempt::Attempt;
use crate::process::{self, Ending, Tail};

const PROTOCOL_VERSION: u32 = 1;
const METHOD_NOT_FOUND: i32 = -32601;
/// A message may hold a whole file and its edit.
const MAX_MESSAGE_BYTES: u64 = 64 << 20;
/// An agent whose output has closed is about to exit, and its exit status says more.
const TIME_TO_EXIT: Duration = Duration::from_secs(5);

/// Why the agent gave no answer.
pub enum Interruption {
    Protocol(String),
    /// It went on after it had spent its share of the caps.
    OverBudget,
    /// Its process ended first, or is to be ended.
    Process(Ending),
}

pub struct Session<'a> {
    attempt: &'a Attempt<'a>,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    last_id: u32,
    /// What the agent has said since its last use of a tool.
    pub reply: Tail,
    pub cost_usd: Option<f64>,
}

impl<'a> Session<'a> {
    pub fn new(attempt: &'a Attempt<'a>, input: ChildStdin, output: ChildStdout) -> Self {
        Self { attempt, input, output: BufReader::new(output), last_id: 0, reply: Tail::default(), cost_usd: None }
    }

    /// Gives the reason that the agent stopped for.
    pub async fn send_prompt(&mut self) -> Result<String, Interruption> {
        let job = self.attempt.job;
        // The agent reads and writes files by itself, and gets no terminal from us.
        let capabilities = json!({"fs": {"readTextFile": false, "writeTextFile": false}, "terminal": false});
        self.request("initialize", json!({"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": capabilities}))
            .await?;
        let session = self.request("session/new", json!({"cwd": job.root.to_string_lossy(), "mcpServers": []})).await?;
        let prompt = json!({"sessionId": session["sessionId"], "prompt": [{"type": "text", "text": job.prompt}]});
        let result = self.request("session/prompt", prompt).await?;
        Ok(result["stopReason"].as_str().unwrap_or("it gave no reason").into())
    }

    /// Sends a request, and serves the agent's own messages until it is answered.
    async fn request(&mut self, method: &str, params: Value) -> Result<Value, Interruption> {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params})).await;
        loop {
            let mut message = self.receive().await?;
            if message["method"].is_string() {
                // An agent may say what it cost just before it answers, and that answer is paid for.
                if self.cost_usd.is_some_and(|cost| cost > self.attempt.budget_usd) {
                    return Err(Interruption::OverBudget);
                }
                self.serve(&message).await;
            } else if message["id"] == self.last_id {
                let error = &message["error"];
                if error.is_null() {
                    return Ok(message["result"].take());
                }
                let text = error["message"].as_str().unwrap_or("it answered with an error");
                let details = if error["data"].is_null() { String::new() } else { format!(": {}", error["data"]) };
                return Err(Interruption::Protocol(format!("{text}{details}")));
            }
        }
    }

    async fn serve(&mut self, message: &Value) {
        let Value::Object(fields) = message else { return };
        let job = self.attempt.job;
        match (message["method"].as_str(), fields.get("id")) {
            (Some("session/update"), None) => self.take_in(&message["params"]["update"]),
            (Some("session/request_permission"), Some(id)) => {
                let outcome = permission::decide(&message["params"], job.root, job.may_edit);
                self.send(json!({"id": id, "result": {"outcome": outcome}})).await;
            }
            (_, Some(id)) => {
                self.send(json!({"id": id, "error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}})).await;
            }
            (_, None) => {}
        }
    }

    fn take_in(&mut self, update: &Value) {
        match update["sessionUpdate"].as_str() {
            Some("agent_message_chunk") => {
                self.reply.push(update["content"]["text"].as_str().unwrap_or_default().as_bytes())
            }
            Some("tool_call") => self.reply = Tail::default(),
            Some("usage_update") if update["cost"]["currency"] == "USD" => {
                self.cost_usd = update["cost"]["amount"].as_f64()
            }
            _ => {}
        }
    }

    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        // If the agent has stopped reading, its exit status or its silence says why.
        let _ = self.input.write_all(format!("{message}\n").as_bytes()).await;
    }

    /// Null for a line that is not JSON, such as one of the agent's log lines.
    async fn receive(&mut self) -> Result<Value, Interruption> {
        let limits = self.attempt.limits;
        let mut line = Vec::new();
        let mut output = (&mut self.output).take(MAX_MESSAGE_BYTES);
        match tokio::time::timeout(limits.idle.unwrap_or(limits.total), output.read_until(b'\n', &mut line)).await {
            Err(_) => Err(Interruption::Process(Ending::Idle)),
            Ok(Ok(0) | Err(_)) => {
                tokio::time::sleep(TIME_TO_EXIT).await;
                Err(Interruption::Protocol("it closed its output".into()))
            }
            Ok(Ok(_)) => {
                process::note_output();
                Ok(serde_json::from_slice(&line).unwrap_or_default())
            }
        }
    }
}
