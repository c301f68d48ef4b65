//! Codex, as `codex exec`.

use serde_json::Value;

use super::attempt::{Attempt, Ended, Failure};
use crate::model::agent::Usage;

pub async fn ask(attempt: &Attempt<'_>) -> Ended {
    let mut command = attempt
        .launch(&["codex".into()])
        .args(["exec", "--json", "--ephemeral", "--config", "features.hooks=false"])
        .args(["--sandbox", if attempt.job.may_edit { "workspace-write" } else { "read-only" }]);
    if let Some(model) = attempt.model {
        command = command.args(["--model", model]);
    }
    let command = command.arg("-");

    let mut message = String::new();
    let mut end = None;
    let follow = |line: Value| {
        match line["type"].as_str() {
            Some("item.completed") if line["item"]["type"] == "agent_message" => {
                message = line["item"]["text"].as_str().unwrap_or_default().into();
            }
            Some("turn.completed" | "turn.failed") => end = Some(line),
            _ => {}
        }
        end.is_some()
    };
    match (attempt.converse(command, follow).await, end) {
        (_, Some(end)) if end["type"] == "turn.completed" => {
            let input_tokens = end["usage"]["input_tokens"].as_u64();
            let output_tokens = end["usage"]["output_tokens"].as_u64();
            Ended { reply: Ok(message), usage: Usage { input_tokens, output_tokens, cost_usd: None } }
        }
        (_, Some(end)) => Failure::said(end["error"]["message"].as_str().unwrap_or("the turn failed")).into(),
        (Ok(output), None) => attempt.failure(&output).into(),
        (Err(failure), None) => failure.into(),
    }
}
