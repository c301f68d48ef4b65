//! First steps: what a repository has, and whether tidegate can work in it.

mod agent_commands;
pub mod doctor;
pub mod init;
mod starter;

use std::sync::Arc;

use serde::Deserialize;

use super::execute::execute;
use crate::git::Repo;
use crate::host::Host;
use crate::model::agent::AgentName;
use crate::model::error::{Context, Result};
use crate::model::request::Gate;
use crate::run::journal::Journal;
use crate::run::plan::{self, Plan};

/// The agents that can be found on `PATH`.
pub const AGENTS: [KnownAgent; 5] = [
    KnownAgent { name: AgentName::Claude, program: "claude" },
    KnownAgent { name: AgentName::Codex, program: "codex" },
    KnownAgent { name: AgentName::Gemini, program: "gemini" },
    KnownAgent { name: AgentName::Opencode, program: "opencode" },
    KnownAgent { name: AgentName::Pi, program: "pi" },
];

pub struct KnownAgent {
    pub name: AgentName,
    program: &'static str,
}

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
        let state = execute(Plan::new(repo, request)?, host.clone(), Journal::unrecorded())?;
        state.required_output("project").context("cannot tell what the project uses")
    }

    fn shell_lines(&self) -> Vec<&str> {
        self.commands.iter().map(|command| command.shell.as_str()).collect()
    }
}

/// None of them is started to find out.
fn installed_agents() -> Vec<AgentName> {
    AGENTS.iter().filter(|agent| which::which(agent.program).is_ok()).map(|agent| agent.name).collect()
}

fn names_of(agents: &[AgentName]) -> Vec<&'static str> {
    agents.iter().map(|agent| agent.name()).collect()
}
