//! A run's result, made from its events, and the forms that it is shown in.

pub mod audit;
mod fold;
mod github;
mod html;
pub mod human;
pub mod json;
mod junit;
pub mod markdown;
pub mod progress;
mod sarif;
pub mod terminal;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::branch::{Cause, Tip};
use crate::git::Repo;
use crate::run::events::{AgentCall, FixOrder, Handover, Planned, PlannedStep, TaskRow, now_ms};
use crate::run::outcome::{self, StepOutcome, StepStatus};
use crate::wit::report::{ClassifiedFile, Finding, RecordedFinding, State};

const STALL_AFTER: Duration = Duration::from_mins(5);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Human,
    Json,
    Markdown,
    Sarif,
    Junit,
    /// Annotations for GitHub Actions
    Github,
    Html,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    Clean,
    NeedsAttention,
    /// Nothing blocking is open, but a check that applies could not be made.
    Incomplete,
    Error,
    Aborted,
    Parked,
    Running,
}

/// What a run's process is doing.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    Working,
    /// It is alive, but neither it nor any child has shown a sign of that for a while.
    Stalled,
    Parked,
    Dead,
    /// The run has ended, and its pull request is watched.
    Watching,
    Ended,
}

/// How far a run's own branch has come.
#[derive(Deserialize)]
pub struct Milestone {
    pub name: String,
    pub link: Option<String>,
    #[serde(default)]
    pub watch: bool,
}

/// How the tests ended. Each name is a file's path and a case's name.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TestSummary {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub older_failures: Vec<String>,
    pub flaky: Vec<String>,
}

impl TestSummary {
    pub fn counts(&self) -> String {
        format!("tests: {} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }
}

/// A list of what a verdict leaves open, which every form of report shows.
pub struct Caveat {
    pub title: &'static str,
    pub items: Vec<String>,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Clean => "CLEAN",
            Self::NeedsAttention => "NEEDS_ATTENTION",
            Self::Incomplete => "INCOMPLETE",
            Self::Error => "ERROR",
            Self::Aborted => "ABORTED",
            Self::Parked => "PARKED",
            Self::Running => "RUNNING",
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Clean => 0,
            Self::NeedsAttention => 1,
            Self::Error | Self::Aborted => 2,
            Self::Parked | Self::Running => 3,
            Self::Incomplete => 4,
        }
    }
}

pub struct Report {
    pub run: String,
    pub status: Status,
    pub activity: Activity,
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
    /// Each place that its own branch has moved to.
    pub tips: Vec<Tip>,
    /// The commit that it last merged or pushed.
    pub published: Option<String>,
    /// The step that waits for an answer.
    pub parked_at: Option<String>,
    /// An answer that has not been acted on yet.
    pub ordered_fix: Option<FixOrder>,
    /// Each finding that has been answered with `fix`.
    pub ordered_findings: Vec<String>,
    pub tasks: Vec<TaskRow>,
    pub audit: Option<audit::Audit>,
    pub ms: u64,
    /// Since the Unix epoch.
    pub last_sign_ms: u64,
    /// What other runs put off and nothing has closed since, each with its run. Only `status` fills it.
    pub deferred_earlier: Vec<(String, RecordedFinding)>,
}

#[derive(Clone)]
pub struct StepRow {
    pub planned: PlannedStep,
    pub outcome: Arc<StepOutcome>,
    /// Since the run began.
    pub started_ms: Option<u64>,
}

impl Report {
    /// Takes in what the events cannot tell.
    pub fn observe(&mut self, last_sign_ms: Option<u64>, is_watched: bool) {
        self.last_sign_ms = self.last_sign_ms.max(last_sign_ms.unwrap_or(0));
        let limit = self.planned.as_ref().and_then(|planned| planned.stall_after).unwrap_or(STALL_AFTER);
        self.activity = match self.activity {
            Activity::Working if u128::from(self.silent_ms()) > limit.as_millis() => Activity::Stalled,
            Activity::Ended if is_watched => Activity::Watching,
            activity => activity,
        };
    }

    pub fn open_first(&self) -> Vec<&RecordedFinding> {
        let mut findings: Vec<_> = self.findings.iter().collect();
        findings.sort_by_key(|found| found.state != State::Open);
        findings
    }

    pub fn broken_steps(&self) -> impl Iterator<Item = &StepRow> {
        self.steps.iter().filter(|step| matches!(step.outcome.status, StepStatus::Failed | StepStatus::Error))
    }

    pub fn tests(&self) -> Option<TestSummary> {
        self.output(outcome::TEST_SUMMARY).map(|it| it.0)
    }

    /// What went unchecked, and the failures that do not block.
    pub fn caveats(&self) -> Vec<Caveat> {
        let mut unchecked = Vec::new();
        for StepRow { outcome, .. } in &self.steps {
            unchecked.extend(outcome.gathered.unchecked.iter().map(|reason| format!("{}: {reason}", outcome.id)));
        }
        let tests = self.tests().unwrap_or_default();
        let mut caveats = vec![
            Caveat { title: "Unchecked", items: unchecked },
            Caveat { title: "Failing without this change too", items: tests.older_failures },
            Caveat { title: "Failed once, then passed", items: tests.flaky },
        ];
        caveats.retain(|caveat| !caveat.items.is_empty());
        caveats
    }

    /// Whether it is a task, a file of them or a push.
    pub fn works_on_a_branch(&self) -> bool {
        self.planned.as_ref().is_some_and(|planned| planned.request.task.is_some() || planned.request.push.is_some())
    }

    pub fn silent_ms(&self) -> u64 {
        now_ms().saturating_sub(self.last_sign_ms)
    }

    pub fn base(&self) -> Option<&str> {
        self.tips.last().map(|tip| tip.base.as_str()).or(self.planned.as_ref()?.base.as_deref())
    }

    /// The commit that was checked last.
    pub fn head(&self) -> Option<&str> {
        self.tips.last().map(|tip| tip.head.as_str()).or(self.planned.as_ref()?.head.as_deref())
    }

    /// For each time that the agent mended the branch: the step, and a hash of what was wrong.
    pub fn fixes(&self) -> Vec<(&str, &str)> {
        let fixes = self.tips.iter().filter_map(|tip| match &tip.cause {
            Cause::Fix { step, failure, .. } => Some((step.as_str(), failure.as_str())),
            _ => None,
        });
        fixes.collect()
    }

    /// The last output of that name, and the step that gave it.
    pub fn output<T: DeserializeOwned>(&self, name: &str) -> Option<(T, &str)> {
        self.steps.iter().rev().find_map(|step| {
            Some((serde_json::from_str(step.outcome.gathered.outputs.get(name)?).ok()?, step.planned.id.as_str()))
        })
    }

    /// For a pipeline that is run only for this output.
    pub fn required_output<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let reasons = || self.steps.iter().filter_map(|step| step.outcome.reason.clone()).chain(self.reason.clone());
        self.output(name)
            .map(|it| it.0)
            .with_context(|| reasons().next().unwrap_or_else(|| format!("no step gave `{name}`")))
    }

    pub fn brief(&self) -> Option<String> {
        self.output(outcome::BRIEF).map(|it| it.0)
    }

    pub fn milestone(&self) -> Option<Milestone> {
        self.output(outcome::MILESTONE).map(|it| it.0)
    }

    pub fn cost_usd(&self) -> Option<f64> {
        self.agent_usage.iter().filter_map(|call| call.usage.cost_usd).reduce(|a, b| a + b)
    }

    pub fn parts_of<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a StepRow> {
        self.steps.iter().filter(move |step| step.planned.part_of.as_deref() == Some(id))
    }

    /// The steps that are no parts, each with the status that it and its parts add up to.
    pub fn whole_steps(&self) -> Vec<StepRow> {
        let whole = |step: &StepRow| {
            let (id, mut outcome) = (&step.planned.id, step.outcome.clone());
            let decides = |it: &&StepRow| {
                matches!(it.outcome.status, StepStatus::Error | StepStatus::Failed | StepStatus::Running)
            };
            let unchecked = self.parts_of(id).find(|part| part.outcome.status == StepStatus::Unchecked);
            let has_own_trouble =
                matches!(outcome.status, StepStatus::Failed | StepStatus::Error | StepStatus::Unchecked);
            let deciding = self.parts_of(id).find(decides).or(if has_own_trouble { None } else { unchecked });
            if self.parked_at.as_ref() == Some(id) {
                Arc::make_mut(&mut outcome).status = StepStatus::Parked;
            } else if let Some(part) = deciding {
                let reason = part.outcome.reason.as_ref().map(|reason| format!("{}: {reason}", part.planned.id));
                outcome = Arc::new(StepOutcome::new(id, part.outcome.status, reason));
            }
            StepRow { outcome, ..step.clone() }
        };
        self.steps.iter().filter(|step| step.planned.part_of.is_none()).map(whole).collect()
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

    /// `detailed` adds what a short human report leaves out. With `repo`, a page shows source lines and diffs.
    pub fn render(&self, format: Format, detailed: bool, repo: impl FnOnce() -> Option<Arc<Repo>>) -> Result<String> {
        Ok(match format {
            Format::Human => human::render(self, detailed),
            Format::Json => format!("{:#}\n", json::value(self)),
            Format::Markdown => markdown::render(self),
            Format::Sarif => sarif::render(self),
            Format::Junit => junit::render(self),
            Format::Github => github::render(self),
            Format::Html => html::render(self, repo().as_ref())?,
        })
    }
}

/// What is wrong, then what to do.
pub fn sentences(finding: &Finding) -> String {
    format!("{} {}", finding.message, finding.advice).trim().into()
}

/// `path:line`, or as much of that as the finding has.
pub fn place(finding: &Finding) -> String {
    format!("{}{}", finding.path, finding.line.map(|line| format!(":{line}")).unwrap_or_default())
}
