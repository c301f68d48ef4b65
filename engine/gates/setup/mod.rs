//! First steps: what a repository has, and whether tidegate can work in it.

pub mod agent_commands;
pub mod doctor;
pub mod starter;

use std::sync::Arc;

use serde::Deserialize;

use crate::git::Repo;
use crate::host::Host;
use crate::model::agent::AgentName;
use crate::model::error::{Context, Result};
use crate::model::request::Gate;
use crate::run::journal::Journal;
use crate::run::plan::{self, Plan};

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
    pub fn detect(repo: &Arc<Repo>, host: &Arc<Host>) -> Result<Self> {
        let request = plan::request(repo, "detect", Gate::Check { reason: "detection runs nothing".into() });
        let report = crate::gates::execute(Plan::new(repo, request)?, host.clone(), Journal::unrecorded())?;
        report.required_output("project").context("cannot tell what the project uses")
    }
}

/// None of them is started to find out.
pub fn installed_agents() -> Vec<AgentName> {
    AGENTS.into_iter().filter(|(_, program)| which::which(program).is_ok()).map(|it| it.0).collect()
}
