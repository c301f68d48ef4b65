//! Claude Code, as `claude -p`.

use serde_json::Value;

use super::attempt::{Attempt, Ended, Failure};
use crate::model::agent::Usage;

const DEFAULT_MODEL: &str = "sonnet";
const READ_TOOLS: &str = "Read,Glob,Grep";

pub async fn ask(attempt: &Attempt<'_>) -> Ended {
    let chosen = std::env::var("RALPH_CLAUDE_MODEL").ok().filter(|model| !model.is_empty());
    // `acceptEdits` approves edits inside the starting folder only, and nobody is there to approve more.
    let mode = if attempt.job.may_edit { "acceptEdits" } else { "dontAsk" };
    let tools = if attempt.job.may_edit { format!("{READ_TOOLS},Edit,Write") } else { READ_TOOLS.into() };
    let command = attempt
        .launch(&["claude".into()])
        .args(["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"])
        .args(["--model", chosen.as_deref().or(attempt.model).unwrap_or(DEFAULT_MODEL)])
        .args(["--permission-mode", mode, "--tools", &tools, "--strict-mcp-config"])
        // The commit under test must not configure the agent.
        .args(["--setting-sources", "user", "--settings", r#"{"disableAllHooks":true}"#])
        .args(["--max-budget-usd", &format!("{:.4}", attempt.budget_usd.max(0.0001))])
        // Set when the commit came from a Claude Code session, where a nested one refuses to start.
        .without_env("CLAUDECODE");

    let mut result = None;
    let keep_result = |line: Value| {
        let is_result = line["type"] == "result";
        if is_result {
            result = Some(line);
        }
        is_result
    };
    match (attempt.converse(command, keep_result).await, result) {
        (_, Some(result)) => read_result(&result),
        (Ok(output), None) => attempt.failure(&output).into(),
        (Err(failure), None) => failure.into(),
    }
}

fn read_result(result: &Value) -> Ended {
    let tokens = |keys: &[&str]| keys.iter().filter_map(|key| result["usage"][key].as_u64()).reduce(|a, b| a + b);
    let usage = Usage {
        input_tokens: tokens(&["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]),
        output_tokens: tokens(&["output_tokens"]),
        cost_usd: result["total_cost_usd"].as_f64(),
    };
    let text = result["result"].as_str().unwrap_or_default();
    // A `success` can be an error too.
    let reply = match (result["subtype"].as_str(), result["is_error"].as_bool()) {
        (Some("success"), Some(false)) => Ok(text.into()),
        (Some("success"), _) => {
            let mut failure = Failure::said(text);
            if let Some(http_status) = result["api_error_status"].as_u64() {
                failure.is_transient = http_status == 429 || http_status >= 500;
            }
            Err(failure)
        }
        (subtype, _) => Err(Failure::said(&format!("{}: {}", subtype.unwrap_or("error"), result["errors"]))),
    };
    Ended { reply, usage }
}
