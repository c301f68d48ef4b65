//! Running a file's tasks, each as a run of its own, as soon as those that it needs have been merged.

use std::sync::Arc;

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::file_run::{FileRun, Start};
use super::progress;
use crate::model::error::{Context, Result};
use crate::model::events::Ending;
use crate::run::Run;
use crate::run::budget::Budget;
use crate::run::journal::Journal;
use crate::run::plan::Plan;

/// `nest` makes the run of one task, which shares the file's budget and is stopped with it.
pub async fn run(
    plan: &Plan,
    journal: &Arc<Journal>,
    budget: &Budget,
    cancel: &CancellationToken,
    nest: impl Fn(Plan, Journal) -> Arc<Run>,
) -> Result<Ending> {
    let (file, common) = plan.task_file.as_ref().zip(plan.request.task()).context("there is no task file")?;
    let _claim = progress::claim(&plan.repo, &file.path)?;
    let mut file_run = FileRun::new(plan, journal, file, common)?;
    let mut waiting = file_run.open_tasks();
    let mut running = JoinSet::new();
    let mut why_no_agent = None;
    let mut first_error = None;
    loop {
        while let Some(ready) = waiting.iter().position(|entry| file_run.have_needs_ended(entry))
            && running.len() < common.options.parallel as usize
            && !cancel.is_cancelled()
            && first_error.is_none()
        {
            let entry = waiting.remove(ready);
            if let Ok(Some(reason)) = budget.why_no_agent() {
                why_no_agent.get_or_insert(reason);
            }
            if let Some(reason) = file_run.unmet_need(entry).or(why_no_agent.clone()) {
                file_run.block(entry, &reason);
                continue;
            }
            match file_run.start(entry) {
                Ok(Start::Run { plan, journal }) => {
                    let own_run = nest(*plan, *journal);
                    let id = entry.id.clone();
                    running.spawn_blocking(move || (id, own_run.execute()));
                }
                Ok(Start::AlreadyEnded(state)) => first_error = file_run.finish(entry, &state).err(),
                Err(error) => first_error = Some(error),
            }
        }
        // Whatever has gone wrong, the tasks that are under way are seen to their end.
        let Some(joined) = running.join_next().await else { break };
        let (id, executed) = joined?;
        let entry = file.entries.iter().find(|entry| entry.id == id).context("a task has vanished")?;
        if let Err(error) = executed.and_then(|state| file_run.finish(entry, &state)) {
            first_error.get_or_insert(error);
        }
    }
    if let Some(error) = first_error {
        return Err(error);
    }
    Ok(why_no_agent.map_or(Ending::Finished, Ending::GaveUp))
}
