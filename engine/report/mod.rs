//! A run's result, made from its events, and the forms that it is shown in.

pub mod human;
mod json;
mod markdown;
pub mod progress;
pub mod terminal;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::run::events::{AgentCall, Ending, Event, Handover, Planned, PlannedStep, Stamped};
use crate::run::outcome::{self, StepOutcome, StepStatus};
use crate::wit::report::{ClassifiedFile, Finding, RecordedFinding};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Human,
    Json,
    Markdown,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    Clean,
    NeedsAttention,
    Error,
    Aborted,
    Running,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Clean => "CLEAN",
            Self::NeedsAttention => "NEEDS_ATTENTION",
            Self::Error => "ERROR",
            Self::Aborted => "ABORTED",
            Self::Running => "RUNNING",
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Clean => 0,
            Self::NeedsAttention => 1,
            Self::Error | Self::Aborted => 2,
            Self::Running => 3,
        }
    }
}

pub struct Report {
    pub run: String,
    pub status: Status,
    /// Why the run as a whole failed or stopped.
    pub reason: Option<String>,
    /// None before anything is recorded.
    pub planned: Option<Planned>,
    pub steps: Vec<StepRow>,
    pub changes: Vec<ClassifiedFile>,
    pub findings: Vec<RecordedFinding>,
    pub agent_usage: Vec<AgentCall>,
    pub artifacts: Option<PathBuf>,
    pub handover: Option<Handover>,
    pub ms: u64,
    /// What other runs put off and nothing has closed since, each with its run. Only `status` fills it.
    pub deferred_earlier: Vec<(String, RecordedFinding)>,
}

pub struct StepRow {
    pub planned: PlannedStep,
    pub outcome: Arc<StepOutcome>,
    /// Since the run began.
    pub started_ms: Option<u64>,
}

impl Report {
    /// `alive` says whether a process is still at work on a run that has not ended.
    pub fn from_events(run: &str, events: &[Stamped], alive: bool) -> Self {
        let began = events.first().map_or(0, |first| first.at_ms);
        let (mut planned, mut ending, mut artifacts, mut handover) = (None, None, None, None);
        let (mut outcomes, mut started, mut agent_usage) = (HashMap::new(), HashMap::new(), Vec::new());
        for Stamped { at_ms, event } in events {
            match event {
                Event::Planned(plan) => (planned, ending) = (Some(plan.clone()), None),
                Event::StepStarted { step } => {
                    let status = if alive { StepStatus::Running } else { StepStatus::Pending };
                    outcomes.insert(step, Arc::new(StepOutcome::new(step, status, None)));
                    started.insert(step, at_ms.saturating_sub(began));
                }
                Event::StepFinished(outcome) => drop(outcomes.insert(&outcome.id, outcome.clone())),
                Event::AgentCalled(call) => agent_usage.push(call.clone()),
                Event::ArtifactsWritten { folder } => artifacts = Some(folder.clone()),
                Event::HandedOver(latest) => handover = Some(latest.clone()),
                Event::Ended(end) => ending = Some(end.clone()),
                Event::Log { .. } => {}
            }
        }
        let row = |step: &PlannedStep| StepRow {
            planned: step.clone(),
            outcome: outcomes
                .get(&step.id)
                .cloned()
                .unwrap_or_else(|| Arc::new(StepOutcome::new(&step.id, StepStatus::Pending, None))),
            started_ms: started.get(&step.id).copied(),
        };
        let steps: Vec<StepRow> = planned.iter().flat_map(|planned| &planned.steps).map(row).collect();
        let outcomes: Vec<_> = steps.iter().map(|step| step.outcome.clone()).collect();
        let findings = outcome::findings(&outcomes);
        let any = |status| outcomes.iter().any(|outcome| outcome.status == status);
        let (status, reason) = match ending {
            None if alive => (Status::Running, None),
            None => (Status::Aborted, Some("its process died".into())),
            Some(Ending::Aborted(reason)) => (Status::Aborted, Some(reason)),
            Some(Ending::Failed(reason)) => (Status::Error, Some(reason)),
            Some(Ending::Finished) if any(StepStatus::Error) => (Status::Error, None),
            Some(Ending::Finished) if any(StepStatus::Failed) || findings.iter().any(outcome::blocks) => {
                (Status::NeedsAttention, None)
            }
            Some(Ending::Finished) => (Status::Clean, None),
        };
        let (changes, ms) =
            (outcome::classified(&outcomes), events.last().map_or(0, |last| last.at_ms.saturating_sub(began)));
        Self {
            run: run.into(),
            status,
            reason,
            planned,
            steps,
            changes,
            findings,
            agent_usage,
            artifacts,
            handover,
            ms,
            deferred_earlier: Vec::new(),
        }
    }

    pub fn pipeline(&self) -> &str {
        self.planned.as_ref().map_or("", |planned| &planned.pipeline)
    }

    pub fn title(&self) -> &str {
        self.planned.as_ref().map_or("", |planned| &planned.title)
    }

    pub fn branch(&self) -> Option<&str> {
        self.handover.as_ref()?.branch.as_deref()
    }

    /// The steps that a resumed run need not repeat.
    pub fn reusable_outcomes(&self) -> HashMap<String, Arc<StepOutcome>> {
        let done = |it: &&Arc<StepOutcome>| matches!(it.status, StepStatus::Passed | StepStatus::Skipped) && !it.blocks;
        self.steps.iter().map(|step| &step.outcome).filter(done).map(|it| (it.id.clone(), it.clone())).collect()
    }

    /// `detailed` adds what a short human report leaves out: every step and every change.
    pub fn render(&self, format: Format, detailed: bool) -> String {
        match format {
            Format::Human => human::render(self, detailed),
            Format::Markdown => markdown::render(self),
            Format::Json => format!("{:#}\n", json::value(self)),
        }
    }
}

/// `path:line`, or as much of that as the finding has.
pub fn place(finding: &Finding) -> String {
    format!("{}{}", finding.path, finding.line.map(|line| format!(":{line}")).unwrap_or_default())
}
