//! A run's events, as they are stored.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::outcomes::{BranchPosition, StepOutcome};
use super::requests::Request;
use super::stored_struct;
use crate::model::convert::Convert;
use crate::model::{agent, events, outcome, sandbox};

stored_struct!(events::Stamped => Stamped {
    at_ms: u64,
    event: Event,
});

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Planned(Box<Planned>),
    StepStarted { step: String },
    Log { step: String, line: String },
    AgentCalled(AgentCall),
    Confined(Confinement),
    StepFinished(Box<StepOutcome>),
    ArtifactsWritten { folder: PathBuf },
    HandedOver(DeliveredWork),
    Moved { tip: BranchPosition, standing: Vec<StepOutcome> },
    Published { commit: String },
    FixOrdered(FixOrder),
    Mending { step: String, attempt: usize },
    TaskChanged(TaskRow),
    Ended(Ending),
}

impl Convert<Event> for events::Event {
    fn convert(self) -> Event {
        let stored = |outcome: Arc<outcome::StepOutcome>| -> StepOutcome { Arc::unwrap_or_clone(outcome).convert() };
        match self {
            Self::Planned(planned) => Event::Planned(Box::new(planned.convert())),
            Self::StepStarted { step } => Event::StepStarted { step },
            Self::Log { step, line } => Event::Log { step, line },
            Self::AgentCalled(call) => Event::AgentCalled(call.convert()),
            Self::Confined(confinement) => Event::Confined(confinement.convert()),
            Self::StepFinished(outcome) => Event::StepFinished(Box::new(stored(outcome))),
            Self::ArtifactsWritten { folder } => Event::ArtifactsWritten { folder },
            Self::Delivered(work) => Event::HandedOver(work.convert()),
            Self::Moved { to, standing } => {
                Event::Moved { tip: to.convert(), standing: standing.into_iter().map(stored).collect() }
            }
            Self::Published { commit } => Event::Published { commit },
            Self::FixOrdered(order) => Event::FixOrdered(order.convert()),
            Self::Repairing { step, attempt } => Event::Mending { step, attempt },
            Self::TaskChanged(task) => Event::TaskChanged(task.convert()),
            Self::Ended(ending) => Event::Ended(ending.convert()),
        }
    }
}

impl Convert<events::Event> for Event {
    fn convert(self) -> events::Event {
        let shared = |outcome: StepOutcome| -> Arc<outcome::StepOutcome> { Arc::new(outcome.convert()) };
        match self {
            Self::Planned(planned) => events::Event::Planned(planned.convert()),
            Self::StepStarted { step } => events::Event::StepStarted { step },
            Self::Log { step, line } => events::Event::Log { step, line },
            Self::AgentCalled(call) => events::Event::AgentCalled(call.convert()),
            Self::Confined(confinement) => events::Event::Confined(confinement.convert()),
            Self::StepFinished(outcome) => events::Event::StepFinished(shared(*outcome)),
            Self::ArtifactsWritten { folder } => events::Event::ArtifactsWritten { folder },
            Self::HandedOver(work) => events::Event::Delivered(work.convert()),
            Self::Moved { tip, standing } => {
                events::Event::Moved { to: tip.convert(), standing: standing.into_iter().map(shared).collect() }
            }
            Self::Published { commit } => events::Event::Published { commit },
            Self::FixOrdered(order) => events::Event::FixOrdered(order.convert()),
            Self::Mending { step, attempt } => events::Event::Repairing { step, attempt },
            Self::TaskChanged(task) => events::Event::TaskChanged(task.convert()),
            Self::Ended(ending) => events::Event::Ended(ending.convert()),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Finished,
    Failed(String),
    Aborted(String),
    GaveUp(String),
    Parked { step: String, note: Option<String> },
}

impl Convert<Ending> for events::Ending {
    fn convert(self) -> Ending {
        match self {
            Self::Finished => Ending::Finished,
            Self::Failed(reason) => Ending::Failed(reason),
            Self::Aborted(reason) => Ending::Aborted(reason),
            Self::GaveUp(reason) => Ending::GaveUp(reason),
            Self::Parked { step, note } => Ending::Parked { step, note },
        }
    }
}

impl Convert<events::Ending> for Ending {
    fn convert(self) -> events::Ending {
        match self {
            Self::Finished => events::Ending::Finished,
            Self::Failed(reason) => events::Ending::Failed(reason),
            Self::Aborted(reason) => events::Ending::Aborted(reason),
            Self::GaveUp(reason) => events::Ending::GaveUp(reason),
            Self::Parked { step, note } => events::Ending::Parked { step, note },
        }
    }
}

stored_struct!(events::Planned => Planned {
    pipeline: String,
    request: Request,
    base: Option<String>,
    head: Option<String>,
    title: String,
    steps: Vec<PlannedStep>,
    stall_after: Option<Duration>,
});

stored_struct!(events::PlannedStep => PlannedStep {
    id: String,
    title: String,
    needs: Vec<String>,
    part_of: Option<String>,
});

stored_struct!(agent::AgentCall => AgentCall {
    step: String,
    role: String,
    agent: String,
    ms: u64,
    #[serde(flatten)]
    usage: Usage,
    error: Option<String>,
});

stored_struct!(sandbox::Confinement => Confinement {
    method: String,
    notes: Vec<String>,
});

stored_struct!(agent::Usage => Usage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cost_usd: Option<f64>,
});

stored_struct!(events::DeliveredWork => DeliveredWork {
    files: Vec<String>,
    branch: Option<String>,
    worktree: Option<PathBuf>,
    publish: Vec<String>,
    note: Option<String>,
    range: Option<[String; 2]>,
});

stored_struct!(events::FixOrder => FixOrder {
    step: String,
    findings: Vec<String>,
    instructions: Option<String>,
});

stored_struct!(events::TaskRow => TaskRow {
    id: String,
    title: String,
    stage: String,
    attempts: usize,
    cost_usd: Option<f64>,
    run: Option<String>,
    branch: Option<String>,
});
