//! Tasks: one that was typed, or the many of a file.

pub mod file;
pub mod live;
mod progress;
pub mod set;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::hooks::session::Start;
pub use progress::MIRROR;

pub const PIPELINE: &str = "task";
const VALIDATE_STEP: &str = "validate";
const REVIEW_STEP: &str = "review";

#[derive(Clone, Serialize, Deserialize)]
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
    pub rules: Start,
    /// The files that tidegate itself keeps up to date meanwhile.
    pub own_files: Vec<String>,
    /// The run of its file.
    pub parent: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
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

impl Task {
    pub fn wants(&self, step: &str) -> bool {
        match step {
            VALIDATE_STEP => self.options.validate || !self.gates.is_empty(),
            REVIEW_STEP => self.options.review,
            _ => true,
        }
    }

    pub fn is_checked(&self) -> bool {
        self.wants(VALIDATE_STEP) || self.wants(REVIEW_STEP)
    }

    pub fn redo_limit(&self, step: &str) -> u32 {
        let rounds = if step == REVIEW_STEP { self.options.review_rounds } else { self.options.max_iterations };
        rounds.saturating_sub(1)
    }

    pub fn as_param(&self) -> String {
        let facts = serde_json::json!({
            "text": self.text, "objective": self.objective, "exit_criteria": self.exit_criteria,
            "reflections": self.reflections, "gates": self.gates, "validate": self.options.validate,
        });
        facts.to_string()
    }
}
