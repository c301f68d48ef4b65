//! Starting each agent that speaks the protocol so that it has no shell, whatever its settings say.

use serde_json::json;

use crate::agent::attempt::{Attempt, Failure};
use crate::model::agent::AgentName;
use crate::process::Launch;

const GEMINI_POLICY: &str = r#"[[rule]]
toolName = "run_shell_command"
decision = "deny"
priority = 999
"#;

pub fn launch(attempt: &Attempt<'_>) -> Result<Launch, Failure> {
    match attempt.agent {
        AgentName::Gemini => gemini(attempt),
        AgentName::Opencode => Ok(opencode(attempt)),
        _ if attempt.job.config.acp.is_empty() => Err(Failure::lasting("`agent.acp` is not set")),
        _ => Ok(attempt.launch(&attempt.job.config.acp)),
    }
}

fn gemini(attempt: &Attempt<'_>) -> Result<Launch, Failure> {
    let policy = attempt.job.temporary.join("policy.toml");
    std::fs::write(&policy, GEMINI_POLICY)
        .map_err(|error| Failure::lasting(format!("cannot write its policy: {error}")))?;
    let mut launch = attempt.launch(&["gemini".into()]).args(["--acp", "--skip-trust", "--admin-policy"]).arg(policy);
    if let Some(model) = attempt.model {
        launch = launch.args(["--model", model]);
    }
    Ok(launch)
}

/// It never asks for permission, so it is given only the tools that it may use. The last rule that matches decides.
fn opencode(attempt: &Attempt<'_>) -> Launch {
    let mut permission = json!({"*": "deny", "read": "allow", "glob": "allow", "grep": "allow"});
    if attempt.job.may_edit {
        permission["edit"] = json!({"*": "allow", "*.opencode/*": "deny", "*opencode.json*": "deny"});
    }
    let settings = json!({
        "default_agent": "tidegate",
        "agent": {"tidegate": {"mode": "primary", "permission": permission}},
        "formatter": false,
        "lsp": false,
        "snapshot": false,
        "share": "disabled",
        "autoupdate": false,
    });
    let mut launch =
        attempt.launch(&["opencode".into()]).arg("acp").env("OPENCODE_CONFIG_CONTENT", settings.to_string());
    for switch in ["OPENCODE_PURE", "OPENCODE_DISABLE_PROJECT_CONFIG", "OPENCODE_DISABLE_EXTERNAL_SKILLS"] {
        launch = launch.env(switch, "1");
    }
    launch
}
