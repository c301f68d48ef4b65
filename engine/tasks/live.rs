//! Showing each task of a file in that file's run.

use super::Task;
use crate::report::Report;
use crate::run::Run;
use crate::run::events::{AgentCall, Event, TaskRow};

/// `event` has just happened in the task's own run.
pub fn pass_on(run: &Run, parent: &Run, task: &Task, event: Event) {
    let stage = match event {
        Event::StepStarted { step } => run.plan.pipeline.owner_of(&step).to_string(),
        Event::Mending { .. } => "fix".into(),
        Event::AgentCalled(call) => {
            return parent.emit(Event::AgentCalled(AgentCall { step: task.id.clone(), ..call }));
        }
        _ => return,
    };
    let row = row(&task.id, &task.title, &stage, Some(&run.report()));
    parent.emit(Event::TaskChanged(TaskRow {
        branch: None,
        attempts: row.attempts + usize::from(stage == "fix"),
        ..row
    }));
}

pub fn row(id: &str, title: &str, stage: &str, own: Option<&Report>) -> TaskRow {
    TaskRow {
        id: id.into(),
        title: title.into(),
        stage: stage.into(),
        attempts: own.map_or(0, |report| report.fixes().len() + 1),
        cost_usd: own.and_then(Report::cost_usd),
        run: own.map(|report| report.run.clone()),
        branch: own.and_then(Report::branch).map(String::from),
    }
}
