//! From a run's events to its report.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Activity, Report, Status, StepRow};
use crate::run::events::{Ending, Event, Stamped};
use crate::run::outcome::{self, StepOutcome, StepStatus};
use crate::wit::report::{RecordedFinding, State};

impl Report {
    /// `alive` says whether a process is still at work on a run that has not ended.
    pub fn from_events(run: &str, events: &[Stamped], alive: bool) -> Self {
        let [began, last] = [events.first(), events.last()].map(|stamped| stamped.map_or(0, |it| it.at_ms));
        let mut report = Self::blank(run, last.saturating_sub(began), last);
        let (mut ending, mut earlier, mut positions) = (None, Vec::new(), HashMap::new());
        for Stamped { at_ms, event } in events {
            match event {
                Event::Planned(planned) => {
                    earlier.extend(report.findings_worth_keeping());
                    let old = std::mem::take(&mut report.steps);
                    let row = |step: &crate::run::events::PlannedStep| match positions.get(&step.id) {
                        Some(&at) => StepRow { planned: step.clone(), ..StepRow::clone(&old[at]) },
                        None => StepRow { planned: step.clone(), outcome: waiting(&step.id, false), started_ms: None },
                    };
                    report.steps = planned.steps.iter().map(row).collect();
                    positions = planned.steps.iter().enumerate().map(|(at, step)| (&step.id, at)).collect();
                    (report.planned, ending) = (Some(planned.clone()), None);
                }
                Event::StepStarted { step } => {
                    if let Some(row) = positions.get(step).map(|&at| &mut report.steps[at]) {
                        (row.outcome, row.started_ms) = (waiting(step, alive), Some(at_ms.saturating_sub(began)));
                    }
                }
                Event::StepFinished(outcome) => {
                    positions.get(&outcome.id).inspect(|&&at| report.steps[at].outcome = outcome.clone());
                }
                Event::Moved { tip, standing } => {
                    earlier.extend(report.findings_worth_keeping());
                    for StepRow { planned, outcome, .. } in &mut report.steps {
                        let stands = standing.iter().find(|it| it.id == planned.id);
                        *outcome = stands.cloned().unwrap_or_else(|| waiting(&planned.id, false));
                    }
                    report.tips.push(tip.clone());
                    report.ordered_fix = None;
                }
                Event::Published { commit } => report.published = Some(commit.clone()),
                Event::FixOrdered(order) => {
                    report.ordered_findings.extend(order.findings.iter().cloned());
                    report.ordered_fix = Some(order.clone());
                }
                Event::TaskChanged(row) => match report.tasks.iter_mut().find(|known| known.id == row.id) {
                    Some(known) => known.clone_from(row),
                    None => report.tasks.push(row.clone()),
                },
                Event::AgentCalled(call) => report.agent_usage.push(call.clone()),
                Event::ArtifactsWritten { folder } => report.artifacts = Some(folder.clone()),
                Event::HandedOver(latest) => {
                    report.handover = Some(latest.clone()).filter(|it| it.branch.is_some() || !it.files.is_empty())
                }
                Event::Ended(end) => {
                    report.ordered_fix.take_if(|_| !matches!(end, Ending::Aborted(_)));
                    ending = Some(end.clone());
                }
                Event::Log { .. } | Event::Mending { .. } => {}
            }
        }
        let outcomes = report.outcomes();
        (report.findings, report.changes) = (outcome::findings(&outcomes), outcome::classified(&outcomes));
        report.conclude(ending, alive);
        report.add_earlier(earlier);
        report
    }

    fn blank(run: &str, ms: u64, last_sign_ms: u64) -> Self {
        Self {
            run: run.into(),
            status: Status::Running,
            activity: Activity::Ended,
            reason: None,
            planned: None,
            steps: Vec::new(),
            changes: Vec::new(),
            findings: Vec::new(),
            agent_usage: Vec::new(),
            artifacts: None,
            handover: None,
            tips: Vec::new(),
            published: None,
            parked_at: None,
            ordered_fix: None,
            ordered_findings: Vec::new(),
            tasks: Vec::new(),
            audit: None,
            ms,
            last_sign_ms,
            deferred_earlier: Vec::new(),
        }
    }

    pub fn outcomes(&self) -> Vec<Arc<StepOutcome>> {
        self.steps.iter().map(|step| step.outcome.clone()).collect()
    }

    fn conclude(&mut self, ending: Option<Ending>, alive: bool) {
        let any = |status| self.steps.iter().any(|step| step.outcome.status == status);
        self.activity = match &ending {
            None if alive => Activity::Working,
            None => Activity::Dead,
            Some(Ending::Parked { .. }) => Activity::Parked,
            Some(_) => Activity::Ended,
        };
        (self.status, self.reason) = match ending {
            None if alive => (Status::Running, None),
            None => (Status::Aborted, Some("its process died".into())),
            Some(Ending::Aborted(reason)) => (Status::Aborted, Some(reason)),
            Some(Ending::Failed(reason)) => (Status::Error, Some(reason)),
            Some(Ending::GaveUp(reason)) => (Status::NeedsAttention, Some(reason)),
            Some(Ending::Parked { step, note }) => {
                self.parked_at = Some(step);
                (Status::Parked, note)
            }
            Some(Ending::Finished) if any(StepStatus::Error) => (Status::Error, None),
            Some(Ending::Finished) if any(StepStatus::Failed) || self.findings.iter().any(outcome::blocks) => {
                (Status::NeedsAttention, None)
            }
            Some(Ending::Finished) if any(StepStatus::Unchecked) => (Status::Incomplete, None),
            Some(Ending::Finished) => (Status::Clean, None),
        };
    }

    /// On a run's own branch steps run more than once, and what they found must not just vanish.
    fn findings_worth_keeping(&self) -> Vec<RecordedFinding> {
        let request = self.planned.as_ref().map(|planned| &planned.request);
        let has_branch = request.is_some_and(|it| it.push.is_some() || it.task.is_some() && it.task_file.is_none());
        let mut findings = if has_branch { outcome::findings(&self.outcomes()) } else { Vec::new() };
        findings.retain(|it| {
            outcome::blocks(it) || it.finding.needs_person || matches!(it.state, State::Fixed | State::Waived)
        });
        findings
    }

    fn add_earlier(&mut self, earlier: Vec<RecordedFinding>) {
        let skipped = self.planned.as_ref().map(|planned| planned.request.skip.clone()).unwrap_or_default();
        for mut found in earlier.into_iter().rev() {
            let step = self.steps.iter().find(|step| step.planned.id == found.step);
            let Some(StepRow { planned, outcome, .. }) =
                step.filter(|_| self.findings.iter().all(|it| it.id != found.id))
            else {
                continue;
            };
            let settled = match outcome.status {
                _ if found.state != State::Open => None,
                _ if skipped.contains(planned.part_of.as_ref().unwrap_or(&planned.id)) => {
                    Some((State::Waived, "A person skipped its step."))
                }
                StepStatus::Passed | StepStatus::Skipped if !outcome.blocks => {
                    Some((State::Fixed, "Its step ran again, and no longer reports it."))
                }
                // What is wrong now has taken its place.
                StepStatus::Failed => continue,
                _ => None,
            };
            if let Some((state, why)) = settled {
                found.state = state;
                found.finding.evidence.push(why.into());
            }
            self.findings.push(found);
        }
        outcome::sort(&mut self.findings);
    }
}

fn waiting(step: &str, is_running: bool) -> Arc<StepOutcome> {
    Arc::new(StepOutcome::new(step, if is_running { StepStatus::Running } else { StepStatus::Pending }, None))
}
