//! All that happens in a run. The store keeps these, and every report is made from them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::outcome::StepOutcome;
use super::plan::Request;
use crate::branch::Tip;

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
    /// The run's own branch has moved, and all steps but these are to run again.
    Moved {
        tip: Tip,
        standing: Vec<Arc<StepOutcome>>,
    },
    /// The branch was merged or pushed.
    Published {
        commit: String,
    },
    FixOrdered(FixOrder),
    /// The agent is asked to mend the branch for a step.
    Mending {
        step: String,
        /// Counting the work that it mends as the first.
        attempt: usize,
    },
    /// A later one replaces an earlier one for the same task.
    TaskChanged(TaskRow),
    Ended(Ending),
}

/// A person's answer that the agent is to mend these findings.
#[derive(Clone, Serialize, Deserialize)]
pub struct FixOrder {
    pub step: String,
    pub findings: Vec<String>,
    pub instructions: Option<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskRow {
    pub id: String,
    pub title: String,
    /// The step that it is at, or how it ended.
    pub stage: String,
    pub attempts: usize,
    pub cost_usd: Option<f64>,
    pub run: Option<String>,
    /// Where its work is, if that was not merged.
    pub branch: Option<String>,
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
    #[serde(default)]
    pub stall_after: Option<Duration>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PlannedStep {
    pub id: String,
    pub title: String,
    pub needs: Vec<String>,
    #[serde(default)]
    pub part_of: Option<String>,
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
    /// For a run's own branch: the commit that its work starts from, and the one that it ends at.
    #[serde(default)]
    pub range: Option<[String; 2]>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Finished,
    /// The engine itself could not go on, and why.
    Failed(String),
    Aborted(String),
    /// A check still fails, and why the agent is not asked again.
    GaveUp(String),
    Parked {
        step: String,
        /// Why the agent is not asked again, if it was to be.
        note: Option<String>,
    },
}

pub fn now_ms() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}
