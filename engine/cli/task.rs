//! `task`.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::gate::AgentChoice;
use super::output::{Output, Terminal};
use crate::gates::task;
use crate::git::Repo;
use crate::model::error::Result;

#[derive(Args)]
#[command(after_help = "Examples:
  tidegate task \"add a discount code\" --validate --commit
  tidegate task \"add a discount code\" --validate --review
  tidegate task --file tasks/README.md --validate --review")]
pub struct DoTask {
    /// What the agent is to do
    #[arg(required_unless_present = "file", conflicts_with = "file")]
    text: Option<String>,
    /// Do the tasks of a Markdown, YAML or PRD JSON file
    #[arg(long, short, value_name = "F")]
    file: Option<PathBuf>,
    /// Run the validation commands, and send a failure back to the agent
    #[arg(long, overrides_with = "no_validate")]
    validate: bool,
    /// Do not validate, whatever is configured
    #[arg(long)]
    no_validate: bool,
    /// Merge only what a review passes. It implies --commit
    #[arg(long, overrides_with = "no_review")]
    review: bool,
    /// Do not review, whatever is configured
    #[arg(long)]
    no_review: bool,
    /// Commit what passes
    #[arg(long, overrides_with = "no_commit")]
    commit: bool,
    /// Leave what passes uncommitted in the checkout
    #[arg(long)]
    no_commit: bool,
    /// The agent's attempts at each task [default: 10]
    #[arg(long, value_name = "N")]
    max_iterations: Option<NonZeroU32>,
    /// How many tasks run at once [default: 3]
    #[arg(long, value_name = "N", conflicts_with = "text")]
    parallel: Option<NonZeroU32>,
    /// Ask nothing
    #[arg(long)]
    auto: bool,
    #[command(flatten)]
    agent: AgentChoice,
    #[command(flatten)]
    output: Output,
}

impl DoTask {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let asked = task::Asked {
            text: self.text.unwrap_or_default(),
            file: self.file,
            validate: switch(self.validate, self.no_validate),
            review: switch(self.review, self.no_review),
            commit: switch(self.commit, self.no_commit),
            max_iterations: self.max_iterations,
            parallel: self.parallel,
            is_automatic: self.auto,
            agents: self.agent.agents(),
        };
        self.output.show(&task::run(repo, asked, &Terminal, self.output.verbosity())?)
    }
}

/// What a pair such as `--review` and `--no-review` says. None if neither was given.
fn switch(on: bool, off: bool) -> Option<bool> {
    if on {
        Some(true)
    } else if off {
        Some(false)
    } else {
        None
    }
}
