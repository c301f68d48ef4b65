//! From a run's events to its state.

use std::collections::HashMap;
use std::sync::Arc;

use super::events::{Ending, Event, Planned, Stamped};
use super::finding::{self, RecordedFinding, State};
use super::outcome::{self, StepOutcome, StepStatus};
use super::request::Gate;
use super::state::{Activity, RunState, Status, StepRow};

struct Fold<'a> {
    state: RunState,
    /// A process is still at work on the run, if that has not ended.
    is_alive: bool,
    began_ms: u64,
    ending: Option<Ending>,
    /// From rounds before the last, oldest first.
    earlier_findings: Vec<RecordedFinding>,
    row_by_id: HashMap<&'a String, usize>,
}

impl RunState {
    /// `is_alive` says whether a process is still at work on a run that has not ended.
    pub fn from_events(run: &str, events: &[Stamped], is_alive: bool) -> Self {
        let began_ms = events.first().map_or(0, |first| first.at_ms);
        let last_event_ms = events.last().map_or(0, |last| last.at_ms);
        let ms = last_event_ms.saturating_sub(began_ms);
        let mut fold = Fold {
            state: Self { run: run.into(), ms, last_event_ms, ..Self::default() },
            is_alive,
            began_ms,
            ending: None,
            earlier_findings: Vec::new(),
            row_by_id: HashMap::new(),
        };
        for event in events {
            fold.take_in(event);
        }
        let Fold { mut state, ending, earlier_findings, .. } = fold;
        let outcomes = state.outcomes();
        state.findings = outcome::findings(&outcomes);
        state.changes = outcome::classified(&outcomes);
        conclude(&mut state, ending, is_alive);
        add_earlier_findings(&mut state, earlier_findings);
        state
    }
}

impl<'a> Fold<'a> {
    fn take_in(&mut self, Stamped { at_ms, event }: &'a Stamped) {
        match event {
            Event::Planned(planned) => self.start(planned),
            Event::StepStarted { step } => {
                if let Some(&row) = self.row_by_id.get(step) {
                    let status = if self.is_alive { StepStatus::Running } else { StepStatus::Pending };
                    self.state.steps[row].outcome = Arc::new(StepOutcome::new(step, status, None));
                    self.state.steps[row].started_ms = Some(at_ms.saturating_sub(self.began_ms));
                }
            }
            Event::StepFinished(outcome) => {
                if let Some(&row) = self.row_by_id.get(&outcome.id) {
                    self.state.steps[row].outcome = outcome.clone();
                }
            }
            Event::Moved { to, standing } => {
                self.remember_findings();
                for row in &mut self.state.steps {
                    let stands = standing.iter().find(|outcome| outcome.id == row.planned.id);
                    row.outcome = stands.cloned().unwrap_or_else(|| pending(&row.planned.id));
                }
                self.state.positions.push(to.clone());
                self.state.ordered_fix = None;
            }
            Event::Published { commit } => self.state.published = Some(commit.clone()),
            Event::FixOrdered(order) => {
                self.state.ordered_findings.extend(order.findings.iter().cloned());
                self.state.ordered_fix = Some(order.clone());
            }
            Event::TaskChanged(task) => match self.state.tasks.iter_mut().find(|known| known.id == task.id) {
                Some(known) => known.clone_from(task),
                None => self.state.tasks.push(task.clone()),
            },
            Event::AgentCalled(call) => self.state.agent_usage.push(call.clone()),
            Event::Confined(confinement) => {
                let known = self.state.confinement.get_or_insert_with(|| confinement.clone());
                known.method.clone_from(&confinement.method);
                for note in &confinement.notes {
                    if !known.notes.contains(note) {
                        known.notes.push(note.clone());
                    }
                }
            }
            Event::ArtifactsWritten { folder } => self.state.artifacts = Some(folder.clone()),
            Event::Delivered(work) if work.branch.is_none() && work.files.is_empty() => self.state.delivered = None,
            Event::Delivered(work) => self.state.delivered = Some(work.clone()),
            Event::Ended(ending) => {
                // A run that was cut short has yet to act on the answer.
                if !matches!(ending, Ending::Aborted(_)) {
                    self.state.ordered_fix = None;
                }
                self.ending = Some(ending.clone());
            }
            Event::Log { .. } | Event::Repairing { .. } => {}
        }
    }

    /// A resumed run keeps the outcomes of the steps that it still has.
    fn start(&mut self, planned: &'a Planned) {
        self.remember_findings();
        let old_rows = std::mem::take(&mut self.state.steps);
        for step in &planned.steps {
            self.state.steps.push(match self.row_by_id.get(&step.id) {
                Some(&row) => StepRow { planned: step.clone(), ..old_rows[row].clone() },
                None => StepRow { planned: step.clone(), outcome: pending(&step.id), started_ms: None },
            });
        }
        self.row_by_id = planned.steps.iter().enumerate().map(|(row, step)| (&step.id, row)).collect();
        self.state.planned = Some(planned.clone());
        self.ending = None;
    }

    /// On a run's own branch steps run more than once, and what they found must not just vanish.
    fn remember_findings(&mut self) {
        let Some(request) = self.state.request() else { return };
        if !matches!(request.gate, Gate::Task(_) | Gate::Push { .. }) {
            return;
        }
        for found in outcome::findings(&self.state.outcomes()) {
            if found.blocks() || found.finding.needs_person || matches!(found.state, State::Fixed | State::Waived) {
                self.earlier_findings.push(found);
            }
        }
    }
}

fn pending(step: &str) -> Arc<StepOutcome> {
    Arc::new(StepOutcome::new(step, StepStatus::Pending, None))
}

fn conclude(state: &mut RunState, ending: Option<Ending>, is_alive: bool) {
    state.activity = match &ending {
        None if is_alive => Activity::Working,
        None => Activity::Dead,
        Some(Ending::Parked { .. }) => Activity::Parked,
        Some(_) => Activity::Ended,
    };
    (state.status, state.reason) = match ending {
        None if is_alive => (Status::Running, None),
        None => (Status::Aborted, Some("its process died".into())),
        Some(Ending::Aborted(reason)) => (Status::Aborted, Some(reason)),
        Some(Ending::Failed(reason)) => (Status::Error, Some(reason)),
        Some(Ending::GaveUp(reason)) => (Status::NeedsAttention, Some(reason)),
        Some(Ending::Parked { step, note }) => {
            state.parked_at = Some(step);
            (Status::Parked, note)
        }
        Some(Ending::Finished) => (verdict(&state.outcomes(), &state.findings), None),
    };
}

/// The status of a run that went to its end.
fn verdict(outcomes: &[Arc<StepOutcome>], findings: &[RecordedFinding]) -> Status {
    let any_step = |status| outcomes.iter().any(|outcome| outcome.status == status);
    if any_step(StepStatus::Error) {
        Status::Error
    } else if any_step(StepStatus::Failed) || findings.iter().any(RecordedFinding::blocks) {
        Status::NeedsAttention
    } else if any_step(StepStatus::Unchecked) {
        Status::Incomplete
    } else {
        Status::Clean
    }
}

/// Adds the findings of earlier rounds that the last round does not have, each as it now stands.
fn add_earlier_findings(state: &mut RunState, earlier: Vec<RecordedFinding>) {
    let left_out = state.request().map(|request| request.skip.clone()).unwrap_or_default();
    for mut found in earlier.into_iter().rev() {
        if state.findings.iter().any(|known| known.id == found.id) {
            continue;
        }
        let Some(StepRow { planned, outcome, .. }) = state.steps.iter().find(|step| step.planned.id == found.step)
        else {
            continue;
        };
        if found.is_open() {
            if left_out.contains(planned.part_of.as_ref().unwrap_or(&planned.id)) {
                found.state = State::Waived;
                found.finding.evidence.push("A person skipped its step.".into());
            } else if matches!(outcome.status, StepStatus::Passed | StepStatus::Skipped) && !outcome.blocks {
                found.state = State::Fixed;
                found.finding.evidence.push("Its step ran again, and no longer reports it.".into());
            } else if outcome.status == StepStatus::Failed {
                // What is wrong now has taken its place.
                continue;
            }
        }
        state.findings.push(found);
    }
    finding::sort(&mut state.findings);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::finding::Priority;
    use StepStatus::{Error, Failed, Passed, Skipped, Unchecked};

    #[test]
    fn an_error_outranks_a_failure_which_outranks_an_unchecked_step() {
        let step = StepOutcome::example;
        for (outcomes, expected) in [
            (vec![step("a", Passed), step("b", Skipped)], Status::Clean),
            (vec![step("a", Passed).with_finding(Priority::Medium, false)], Status::Clean),
            (vec![step("a", Passed), step("b", Unchecked)], Status::Incomplete),
            (vec![step("a", Unchecked).with_finding(Priority::High, false)], Status::NeedsAttention),
            (vec![step("a", Unchecked), step("b", Failed)], Status::NeedsAttention),
            (vec![step("a", Error), step("b", Failed)], Status::Error),
        ] {
            let outcomes = StepOutcome::shared(outcomes);
            assert_eq!(verdict(&outcomes, &outcome::findings(&outcomes)), expected);
        }
    }
}
