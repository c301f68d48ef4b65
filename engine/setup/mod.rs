//! First steps: what a repository has, and whether tidegate can work in it.

pub mod agent_commands;
pub mod doctor;
pub mod starter;

use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::config::AgentName;
use crate::git::Repo;
use crate::run::Run;
use crate::run::journal::Journal;
use crate::run::plan::{Plan, Request};
use crate::sandbox::Sandbox;

/// Each agent that can be found on `PATH`, and the program that it is started by.
pub const AGENTS: [(AgentName, &str); 5] = [
    (AgentName::Claude, "claude"),
    (AgentName::Codex, "codex"),
    (AgentName::Gemini, "gemini"),
    (AgentName::Opencode, "opencode"),
    (AgentName::Pi, "pi-acp"),
];

/// What the `detect` pipeline finds.
#[derive(Deserialize)]
pub struct Project {
    pub stacks: Vec<String>,
    pub commands: Vec<FoundCommand>,
    /// Where the commands come from.
    pub source: String,
    /// Putting the commands into the configuration would change nothing.
    pub can_be_pinned: bool,
}

#[derive(Deserialize)]
pub struct FoundCommand {
    pub name: String,
    pub shell: String,
    pub dir: String,
}

impl Project {
    pub fn detect(repo: &Arc<Repo>, sandbox: &Arc<Sandbox>) -> Result<Self> {
        let request = Request { analysis_only: Some("detection runs nothing".into()), ..Request::new(repo, "detect") };
        let report = Run::new(Plan::new(repo, request)?, sandbox.clone(), Journal::unrecorded()).execute()?;
        report.required_output("project").context("cannot tell what the project uses")
    }
}

/// None of them is started to find out.
pub fn installed_agents() -> Vec<AgentName> {
    AGENTS.into_iter().filter(|(_, program)| which::which(program).is_ok()).map(|it| it.0).collect()
}
