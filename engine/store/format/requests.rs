//! What a run was asked to do, as it is stored.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{stored_enum, stored_struct};
use crate::model::convert::Convert;
use crate::model::request::{self, Gate};
use crate::model::{agent, change, task};

/// The gate is told by which of the later fields are set.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pipeline: String,
    target: Option<Target>,
    only_step: Option<String>,
    skip: Vec<String>,
    agents: Option<Vec<AgentName>>,
    quiet: bool,
    in_place: bool,
    checkout: Option<PathBuf>,
    branch: Option<String>,
    analysis_only: Option<String>,
    from_hook: bool,
    background: bool,
    session: Option<SessionStart>,
    task: Option<Task>,
    task_file: Option<PathBuf>,
    push: Option<Push>,
    yes: bool,
}

impl Convert<Request> for request::Request {
    fn convert(self) -> Request {
        let common = Request {
            pipeline: self.pipeline,
            target: self.target.convert(),
            only_step: self.only_step,
            skip: self.skip,
            agents: self.agents.convert(),
            quiet: self.quiet,
            in_place: self.in_place,
            checkout: self.checkout,
            branch: self.branch,
            ..Request::default()
        };
        match self.gate {
            Gate::Run => common,
            Gate::Check { reason } => Request { analysis_only: Some(reason), ..common },
            Gate::PostCommit { background } => Request { from_hook: true, background, ..common },
            Gate::Stop(start) => Request { session: Some(start.convert()), ..common },
            Gate::Task(task) => Request { task: Some(task.convert()), ..common },
            Gate::TaskFile { path, common: task } => {
                Request { task: Some(task.convert()), task_file: Some(path), ..common }
            }
            Gate::Push { push, approves_all } => Request { push: Some(push.convert()), yes: approves_all, ..common },
        }
    }
}

impl Convert<request::Request> for Request {
    fn convert(self) -> request::Request {
        let gate = if let Some(reason) = self.analysis_only {
            Gate::Check { reason }
        } else if let Some(task) = self.task {
            match self.task_file {
                Some(path) => Gate::TaskFile { path, common: Box::new(task.convert()) },
                None => Gate::Task(Box::new(task.convert())),
            }
        } else if let Some(push) = self.push {
            Gate::Push { push: Box::new(push.convert()), approves_all: self.yes }
        } else if let Some(start) = self.session {
            Gate::Stop(Box::new(start.convert()))
        } else if self.from_hook {
            Gate::PostCommit { background: self.background }
        } else {
            Gate::Run
        };
        request::Request {
            gate,
            pipeline: self.pipeline,
            target: self.target.convert(),
            only_step: self.only_step,
            skip: self.skip,
            agents: self.agents.convert(),
            quiet: self.quiet,
            in_place: self.in_place,
            checkout: self.checkout,
            branch: self.branch,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Revision(String),
    Staged,
    Worktree,
}

impl Convert<Target> for change::Target {
    fn convert(self) -> Target {
        match self {
            Self::Revision(revision) => Target::Revision(revision),
            Self::Staged => Target::Staged,
            Self::Worktree => Target::Worktree,
        }
    }
}

impl Convert<change::Target> for Target {
    fn convert(self) -> change::Target {
        match self {
            Self::Revision(revision) => change::Target::Revision(revision),
            Self::Staged => change::Target::Staged,
            Self::Worktree => change::Target::Worktree,
        }
    }
}

stored_enum!(agent::AgentName => #[serde(rename_all = "lowercase")] AgentName {
    Claude, Codex, Gemini, Opencode, Pi, Acp, Command
});

stored_struct!(request::SessionStart => SessionStart {
    commit: Option<String>,
    tree: String,
    objects: PathBuf,
    dependencies: Option<u64>,
});

stored_struct!(request::Push => Push {
    remote: String,
    branch: String,
    local_name: Option<String>,
    commit: String,
    base_branch: String,
    base: String,
    remote_tip: Option<String>,
    intent: Option<String>,
});

stored_struct!(task::Task => Task {
    id: String,
    title: String,
    text: String,
    objective: Option<String>,
    exit_criteria: Vec<String>,
    reflections: Vec<Reflection>,
    gates: Vec<String>,
    timeout: Option<Duration>,
    options: Options,
    rules: SessionStart,
    own_files: Vec<String>,
    parent: Option<String>,
});

stored_struct!(task::Options => Options {
    validate: bool,
    review: bool,
    commit: bool,
    max_iterations: u32,
    review_rounds: u32,
    parallel: u32,
});

stored_struct!(task::Reflection => Reflection {
    title: String,
    summary: String,
    files: Vec<String>,
});
