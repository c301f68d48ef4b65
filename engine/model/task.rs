//! A task for the agent: one that was typed, or one of a file's.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::request::SessionStart;

#[derive(Clone)]
pub struct Task {
    /// Empty unless it is from a file.
    pub id: String,
    pub title: String,
    pub text: String,
    pub objective: Option<String>,
    pub exit_criteria: Vec<String>,
    pub reflections: Vec<Reflection>,
    /// Shell lines that must pass, whatever `options` says.
    pub gates: Vec<String>,
    /// For each of the agent's attempts.
    pub timeout: Option<Duration>,
    pub options: Options,
    /// The working tree when the command was given. The rules are read from it.
    pub rules: SessionStart,
    /// The files that tidegate itself keeps up to date meanwhile.
    pub own_files: Vec<String>,
    /// The run of its file.
    pub parent: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Options {
    pub validate: bool,
    pub review: bool,
    pub commit: bool,
    pub max_iterations: u32,
    pub review_rounds: u32,
    pub parallel: u32,
}

/// What a finished task tells the later ones.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reflection {
    pub title: String,
    pub summary: String,
    pub files: Vec<String>,
}

/// A check that a flag of `tidegate task` turns on. It governs the step that is named as the flag is, if there is one.
pub struct CheckFlag {
    pub name: &'static str,
    pub is_on: bool,
    /// How often the work may fail this check before the task is given up.
    pub rounds: u32,
}

impl Task {
    fn check_flags(&self) -> [CheckFlag; 2] {
        let Options { validate, review, max_iterations, review_rounds, .. } = self.options;
        [
            CheckFlag { name: "validate", is_on: validate || !self.gates.is_empty(), rounds: max_iterations },
            CheckFlag { name: "review", is_on: review, rounds: review_rounds },
        ]
    }

    pub fn flag_for(&self, step: &str) -> Option<CheckFlag> {
        self.check_flags().into_iter().find(|flag| flag.name == step)
    }

    pub fn is_checked(&self) -> bool {
        self.check_flags().iter().any(|flag| flag.is_on)
    }

    /// How often the agent may repair its work for a step.
    pub fn repair_limit(&self, step: &str) -> u32 {
        let rounds = self.flag_for(step).map_or(self.options.max_iterations, |flag| flag.rounds);
        rounds.saturating_sub(1)
    }
}
