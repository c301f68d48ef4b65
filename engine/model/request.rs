//! What a run was asked to do.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::agent::AgentName;
use super::change::Target;
use super::task::Task;

#[derive(Clone, Default)]
pub struct Request {
    pub gate: Gate,
    /// A name or a path.
    pub pipeline: String,
    pub target: Option<Target>,
    pub only_step: Option<String>,
    /// The steps that the user has left out.
    pub skip: Vec<String>,
    /// Replaces the configured agents. Empty for none.
    pub agents: Option<Vec<AgentName>>,
    /// Nobody is to be notified of it.
    pub quiet: bool,
    /// Accepted files go into the checkout, not onto a branch.
    pub in_place: bool,
    /// The checkout and branch that it was started from.
    pub checkout: Option<PathBuf>,
    pub branch: Option<String>,
}

/// The moment in a change's life at which it is judged. This decides whose rules apply, and where work goes.
#[derive(Clone, Default)]
pub enum Gate {
    /// A pipeline as the checkout has it, with all its grants.
    #[default]
    Run,
    /// An analysis. Steps that need a grant are skipped, for this reason.
    Check {
        reason: String,
    },
    /// The post-commit hook, which may use only rules that the user has trusted.
    PostCommit {
        /// It waits its turn behind earlier background runs.
        background: bool,
    },
    /// The working tree is compared with the start of an agent's session, and judged by that start's rules.
    Stop(Box<SessionStart>),
    Task(Box<Task>),
    /// Each task of the file gets a run of its own, with the options of `common`.
    TaskFile {
        path: PathBuf,
        common: Box<Task>,
    },
    Push {
        push: Box<Push>,
        /// Findings that would park the run are approved.
        approves_all: bool,
    },
}

impl Request {
    /// For a file of tasks, what they all share.
    pub fn task(&self) -> Option<&Task> {
        match &self.gate {
            Gate::Task(task) | Gate::TaskFile { common: task, .. } => Some(task),
            _ => None,
        }
    }

    pub fn push(&self) -> Option<&Push> {
        match &self.gate {
            Gate::Push { push, .. } => Some(push),
            _ => None,
        }
    }

    pub fn session(&self) -> Option<&SessionStart> {
        match &self.gate {
            Gate::Stop(start) => Some(start),
            _ => None,
        }
    }
}

/// The working tree as an agent's session found it.
#[derive(Clone, Serialize, Deserialize)]
pub struct SessionStart {
    pub commit: Option<String>,
    pub tree: String,
    /// Holds what of the tree is in no commit.
    pub objects: PathBuf,
    /// A digest of what was installed.
    #[serde(default)]
    pub dependencies: Option<u64>,
}

/// What an agent has done since the Stop hook last sent it back.
#[derive(Serialize)]
pub struct SinceBlock {
    pub with_errors: Vec<String>,
    pub edited: Vec<String>,
}

#[derive(Clone)]
pub struct Push {
    pub remote: String,
    /// Its name on the remote.
    pub branch: String,
    /// Its name here, where that is another.
    pub local_name: Option<String>,
    /// The user's commit.
    pub commit: String,
    pub base_branch: String,
    /// The default branch's commit when the run began. The rules are read from it.
    pub base: String,
    /// The remote's commit of `branch` when the run began.
    pub remote_tip: Option<String>,
    pub intent: Option<String>,
}

impl Push {
    pub fn local_branch(&self) -> &str {
        self.local_name.as_ref().unwrap_or(&self.branch)
    }

    /// What decisions and passes are remembered under, from one push of this branch to the next.
    pub fn memory_scope(&self) -> String {
        format!("push:{}:{}", self.remote, self.branch)
    }
}
