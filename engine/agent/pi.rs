//! pi, as `pi --mode json`.

use serde_json::Value;

use super::attempt::{Attempt, Ended, Failure};
use crate::model::agent::Usage;

const READ_TOOLS: &str = "read,grep,find,ls";

pub async fn ask(attempt: &Attempt<'_>) -> Ended {
    let tools = if attempt.job.may_edit { format!("{READ_TOOLS},edit,write") } else { READ_TOOLS.into() };
    let command = attempt
        .launch(&["pi".into()])
        .args(["--mode", "json", "--no-session", "--offline", "--tools", &tools])
        // The commit under test must not configure the agent.
        .args(["--no-approve", "--no-extensions", "--no-mcp", "--no-skills", "--no-prompt-templates"]);

    let mut last_message = None;
    let mut usage = Usage::default();
    let follow = |line: Value| {
        if line["type"] == "message_end" && line["message"]["role"] == "assistant" {
            add_usage(&mut usage, &line["message"]["usage"]);
            last_message = Some(line["message"].clone());
        }
        line["type"] == "agent_settled" || usage.cost_usd.is_some_and(|cost| cost > attempt.budget_usd)
    };
    let reply = match (attempt.converse(command, follow).await, last_message) {
        // It exits with 0 after a refusal too.
        (_, Some(message)) if message["stopReason"] == "stop" => Ok(text_of(&message)),
        _ if usage.cost_usd.is_some_and(|cost| cost > attempt.budget_usd) => Err(attempt.over_budget()),
        (_, Some(message)) if message["errorMessage"].is_string() => {
            Err(Failure::said(message["errorMessage"].as_str().unwrap_or_default()))
        }
        (Ok(output), _) => Err(attempt.failure(&output)),
        (Err(failure), _) => Err(failure),
    };
    Ended { reply, usage }
}

fn add_usage(total: &mut Usage, of_message: &Value) {
    let tokens = |keys: &[&str]| keys.iter().filter_map(|key| of_message[key].as_u64()).sum::<u64>();
    *total.input_tokens.get_or_insert(0) += tokens(&["input", "cacheRead", "cacheWrite"]);
    *total.output_tokens.get_or_insert(0) += tokens(&["output"]);
    *total.cost_usd.get_or_insert(0.0) += of_message["cost"]["total"].as_f64().unwrap_or(0.0);
}

fn text_of(message: &Value) -> String {
    message["content"].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str()).collect()
}
