//! What an agent is asked, what it answers, and what that costs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, clap::ValueEnum, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AgentName {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Pi,
    /// The program in `agent.acp`.
    Acp,
    /// The program in `agent.command`.
    Command,
}

impl AgentName {
    /// As users write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Pi => "pi",
            Self::Acp => "acp",
            Self::Command => "command",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    /// What is wanted: `tests`, `docs`, `api`, `implement`, `fix`, `review`
    /// or another word.
    pub role: String,
    /// A repository overrides the template with `.tidegate/prompts/NAME.md`.
    pub name: String,
    /// A Jinja template. It gets `values`, `diff` and `guardrails`.
    pub template: String,
    /// A JSON object.
    pub values: String,
    /// The changed files to show in `diff`, most important first.
    pub diff_paths: Vec<String>,
    /// Globs that narrow `grant.write` for this prompt, if any are given.
    pub scope: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub text: String,
    /// The files whose edits were accepted.
    pub edited: Vec<String>,
    /// The files whose edits were out of scope, and were dropped.
    pub refused: Vec<String>,
}

pub enum Answer {
    Replied(Reply),
    /// None is configured, or a cap is reached.
    Unavailable(String),
    /// Every configured agent failed or ran out of time.
    Failed(String),
}

#[derive(Clone, Serialize)]
pub struct AgentCall {
    pub step: String,
    pub role: String,
    pub agent: String,
    pub ms: u64,
    #[serde(flatten)]
    pub usage: Usage,
    pub error: Option<String>,
}

/// As the agent reports it. Not all report all of it.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Usage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Copy, Default)]
pub struct Spent {
    pub calls: u32,
    pub cost_usd: f64,
}
