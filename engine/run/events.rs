//! All that happens in a run. The store keeps these, and every report is made from them.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::outcome::StepOutcome;
use super::plan::Request;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// Comes first, and again when the run is resumed.
    Planned(Planned),
    StepStarted {
        step: String,
    },
    Log {
        step: String,
        line: String,
    },
    AgentCalled(AgentCall),
    StepFinished(Arc<StepOutcome>),
    ArtifactsWritten {
        folder: PathBuf,
    },
    /// A later one replaces an earlier one.
    HandedOver(Handover),
    Ended(Ending),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Stamped {
    /// Since the Unix epoch.
    pub at_ms: u64,
    pub event: Event,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Planned {
    pub pipeline: String,
    pub request: Request,
    pub base: Option<String>,
    pub head: Option<String>,
    /// The change in a few words.
    pub title: String,
    pub steps: Vec<PlannedStep>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PlannedStep {
    pub id: String,
    pub title: String,
    pub needs: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct AgentCall {
    pub step: String,
    pub role: String,
    pub agent: String,
    pub ms: u64,
    #[serde(flatten)]
    pub usage: Usage,
    pub error: Option<String>,
}

/// As the agent reports it. Not all report all of it.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Handover {
    pub files: Vec<String>,
    /// None where the files were written in place.
    pub branch: Option<String>,
    pub worktree: Option<PathBuf>,
    /// Commands that push the branch and open a pull request.
    pub publish: Vec<String>,
    pub note: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Finished,
    /// The engine itself could not go on, and why.
    Failed(String),
    Aborted(String),
}

pub fn now_ms() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}
