//! Codex, as `codex exec`.

use serde_json::Value;

use super::attempt::{Answer, Attempt, Failure};
use crate::run::events::Usage;

pub async fn ask(attempt: &Attempt<'_>) -> Answer {
    let mut command = attempt.command(&["codex".into()]);
    command.args(["exec", "--json", "--ephemeral", "--config", "features.hooks=false"]);
    command.args(["--sandbox", if attempt.job.may_edit { "workspace-write" } else { "read-only" }]);
    command.args(attempt.model.into_iter().flat_map(|model| ["--model", model])).arg("-");

    let (mut message, mut end) = (String::new(), None);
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
            let [input_tokens, output_tokens] = ["input_tokens", "output_tokens"].map(|key| end["usage"][key].as_u64());
            Answer { reply: Ok(message), usage: Usage { input_tokens, output_tokens, cost_usd: None } }
        }
        (_, Some(end)) => Failure::said(end["error"]["message"].as_str().unwrap_or("the turn failed")).into(),
        (Ok(output), None) => attempt.failure(&output).into(),
        (Err(failure), None) => failure.into(),
    }
}
