//! The parameters that the engine gives as JSON.

use std::collections::BTreeSet;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tidegate_sdk::{Result, report};

/// A fact about the run, of type `T`.
pub struct Param<T> {
    name: &'static str,
    value: PhantomData<T>,
}

impl<T: DeserializeOwned> Param<T> {
    const fn named(name: &'static str) -> Self {
        Self { name, value: PhantomData }
    }

    /// It is an error if this run has no such parameter.
    pub fn get(&self) -> Result<T> {
        report::param_as(self.name)
    }

    pub fn is_set(&self) -> bool {
        report::param(self.name).is_some()
    }
}

/// Set under `tidegate task`. `implement` and `validate` read it.
pub const TASK: Param<Task> = Param::named("task");

/// What the agent is asked to do. These fields are also the values of the `implement` prompt.
#[derive(Default, Serialize, Deserialize)]
pub struct Task {
    pub text: String,
    /// What all the tasks of its file are for.
    pub objective: Option<String>,
    pub exit_criteria: Vec<String>,
    pub reflections: Vec<FinishedTask>,
    /// Shell lines that must pass.
    pub gates: Vec<String>,
    /// Whether the project's own commands must pass too.
    pub validate: bool,
}

/// What an earlier task of the same file tells this one.
#[derive(Serialize, Deserialize)]
pub struct FinishedTask {
    pub title: String,
    pub summary: String,
    pub files: Vec<String>,
}

/// Set under `tidegate push`. `intent` and `forge` read it.
pub const PUSH: Param<Push> = Param::named("push");

/// What is pushed where, with the user's `[push]` settings.
#[derive(Default, Deserialize)]
pub struct Push {
    pub branch: String,
    pub base_branch: String,
    /// Where a push really goes, then the address as the user wrote it.
    pub urls: Vec<String>,
    /// What the branch is for, if the user said so.
    pub intent: Option<String>,
    /// Whether the remote has the commit that is being checked.
    pub is_pushed: bool,
    pub forge: Option<String>,
    pub ignore_checks: Vec<String>,
    pub poll_ms: u64,
    pub checks_timeout_ms: u64,
    pub no_checks_timeout_ms: u64,
}

/// Set once the Stop hook has sent an agent back to work. `silencing` reads it.
pub const BLOCKED: Param<Blocked> = Param::named("blocked");

#[derive(Default, Deserialize)]
pub struct Blocked {
    /// The files that had errors when the agent was last sent back.
    pub with_errors: Vec<String>,
    /// The files that it has edited since.
    pub edited: Vec<String>,
}

/// The checkout's untracked files and folders that a private copy gets. Set for a step that may run commands.
pub const BORROWED: Param<Vec<String>> = Param::named("borrowed");

/// The files whose content in the checkout is not that of `head`. Set for a step that may run commands.
pub const DIFFERS_FROM_CHECKOUT: Param<BTreeSet<String>> = Param::named("differs-from-checkout");
