//! Showing each task of a file in that file's run.

use std::sync::Arc;

use crate::model::agent::AgentCall;
use crate::model::events::{Event, TaskRow};
use crate::model::state::RunState;
use crate::pipeline::task_file::Entry;
use crate::run::journal::Journal;

/// A listener for a task's own journal, which passes its progress on to the file's.
pub fn pass_on_to(file_journal: Arc<Journal>, entry: &Entry) -> impl Fn(&Event, &Journal) + Send + Sync + use<> {
    let id = entry.id.clone();
    let title = entry.title.clone();
    move |event, own_journal| match event {
        Event::StepStarted { step } => {
            let state = own_journal.state();
            let started = state.steps.iter().find(|row| row.planned.id == *step);
            let owner = started.and_then(|row| row.planned.part_of.as_ref()).unwrap_or(step);
            file_journal.emit(Event::TaskChanged(TaskRow { branch: None, ..row(&id, &title, owner, Some(&state)) }));
        }
        Event::Repairing { attempt, .. } => {
            let row = row(&id, &title, "fix", Some(&own_journal.state()));
            file_journal.emit(Event::TaskChanged(TaskRow { branch: None, attempts: *attempt, ..row }));
        }
        Event::AgentCalled(call) => {
            file_journal.emit(Event::AgentCalled(AgentCall { step: id.clone(), ..call.clone() }))
        }
        Event::Confined(_) => file_journal.emit(event.clone()),
        _ => {}
    }
}

/// `own` is the state of the task's own run, once it has one.
pub fn row(id: &str, title: &str, label: &str, own: Option<&RunState>) -> TaskRow {
    TaskRow {
        id: id.into(),
        title: title.into(),
        stage: label.into(),
        attempts: own.map_or(0, |state| state.repairs().len() + 1),
        cost_usd: own.and_then(RunState::cost_usd),
        run: own.map(|state| state.run.clone()),
        branch: own.and_then(RunState::branch).map(String::from),
    }
}
