//! `push` and `respond`.

use std::sync::Arc;

use clap::Args;

use super::gate::AgentChoice;
use super::output::Output;
use crate::gates::push;
use crate::gates::respond::{self, Answer, Response};
use crate::git::Repo;
use crate::model::error::Result;

#[derive(Args)]
#[command(after_help = "Examples:
  tidegate push --intent \"charge for every unit\"
  tidegate push --skip document,lint --format json")]
pub struct PushBranch {
    /// What the branch is for [default: its commit messages]
    #[arg(long, value_name = "TEXT")]
    intent: Option<String>,
    /// Leave out these steps
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    skip: Vec<String>,
    /// Approve each finding that would park this run. A failed check still stops it
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    agent: AgentChoice,
    #[command(flatten)]
    output: Output,
}

impl PushBranch {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let asked =
            push::Asked { intent: self.intent, skip: self.skip, approves_all: self.yes, agents: self.agent.agents() };
        self.output.show(&push::run(repo, asked, self.output.verbosity())?)
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  tidegate respond 3f2a approve
  tidegate respond 3f2a fix --findings 9c1e07 --instructions \"default to 1\"
  tidegate respond 3f2a skip")]
pub struct Respond {
    /// A run's id, or the start of one
    run: String,
    answer: Answer,
    /// Answer only these findings, each by its id or the start of it
    #[arg(long, value_name = "IDS", value_delimiter = ',', alias = "finding")]
    findings: Vec<String>,
    /// For `fix`, what to tell the agent. For `approve`, the reason
    #[arg(long, value_name = "TEXT")]
    instructions: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Respond {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let Self { run, answer, findings, instructions, output } = self;
        let response = Response { run, answer, findings, instructions };
        output.show(&respond::run(repo, response, output.verbosity())?)
    }
}
