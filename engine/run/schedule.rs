//! Starting each step as soon as all that it needs is done.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::{JoinSet, spawn_blocking};

use super::events::Event;
use super::outcome::{StepOutcome, StepStatus};
use super::{Run, answers, holds, step};
use crate::pipeline::Step;
use crate::sandbox::host;

/// How long past its timeout a step may stay inside a host call before it is given up on.
const OVERTIME: Duration = Duration::from_secs(5);
/// How long steps get to wind down once the run is stopped.
const WIND_DOWN: Duration = Duration::from_millis(1200);

pub type Done = HashMap<String, Arc<StepOutcome>>;

/// Gives the outcomes in running order. A step in `finished` is not run again, unless one that it needs is.
pub async fn run_steps(run: &Arc<Run>, mut finished: Done) -> Vec<Arc<StepOutcome>> {
    let (pipeline, is_on_branch) = (&run.plan.pipeline, run.plan.is_on_branch());
    let (mut done, mut started, mut running) = (Done::new(), HashSet::new(), JoinSet::new());
    // On a branch, what stands was decided when the branch last moved.
    for step in pipeline.steps.iter().filter(|_| !is_on_branch) {
        if step.needs.iter().any(|need| !finished.contains_key(need)) {
            finished.remove(&step.id);
        }
    }
    loop {
        // In running order, so one pass carries a skip all the way down.
        for step in pipeline.steps.iter().filter(|_| !run.cancel.is_cancelled()) {
            if started.contains(&step.id) || !step.needs.iter().all(|need| done.contains_key(need)) {
                continue;
            }
            let earlier: Vec<_> = pipeline.upstream(step).iter().map(|it| done[&it.id].clone()).collect();
            if is_on_branch && holds::keeps_waiting(run, step, &earlier) {
                continue;
            }
            started.insert(&step.id);
            match (skipped(run, step, &earlier), finished.remove(&step.id)) {
                (Some(outcome), _) => finish(run, &mut done, Arc::new(outcome), true),
                (None, Some(outcome)) => finish(run, &mut done, outcome, false),
                (None, None) => drop(running.spawn(supervise(run.clone(), step.clone(), earlier))),
            }
        }
        let Some(outcome) = running.join_next().await else { break };
        finish(run, &mut done, Arc::new(outcome.expect("supervising a step does not panic")), true);
    }
    pipeline.steps.iter().filter_map(|step| done.remove(&step.id)).collect()
}

fn finish(run: &Run, done: &mut Done, outcome: Arc<StepOutcome>, is_new: bool) {
    // Where the answers cannot be read, the findings stay open.
    let answered = run.plan.pipeline.parks.then(|| answers::applied(run, &outcome).ok()).flatten().flatten();
    let (is_new, outcome) = (is_new || answered.is_some(), answered.unwrap_or(outcome));
    if is_new {
        run.emit(Event::StepFinished(outcome.clone()));
    }
    done.insert(outcome.id.clone(), outcome);
}

/// Returns once a stopped run has had its time to wind down.
pub async fn given_up(run: &Run) {
    run.cancel.cancelled().await;
    tokio::time::sleep(WIND_DOWN).await;
}

fn skipped(run: &Run, step: &Step, earlier: &[Arc<StepOutcome>]) -> Option<StepOutcome> {
    let blocker = earlier.iter().find(|it| it.blocks && !step.always && step.needs.contains(&it.id));
    let reason = match blocker {
        Some(it) if it.status == StepStatus::Failed => format!("step {} failed", it.id),
        Some(it) if it.status == StepStatus::Error => format!("step {} ended in an error", it.id),
        Some(it) => it.reason.clone().unwrap_or_default(),
        None if step.last_fix && run.last_fix().is_none() => "the branch's last move was no fix".into(),
        None => run.plan.skip_reason(step)?,
    };
    Some(StepOutcome { blocks: blocker.is_some(), ..StepOutcome::new(&step.id, StepStatus::Skipped, Some(reason)) })
}

/// Ends in an outcome whatever the step or the host does.
async fn supervise(run: Arc<Run>, step: Arc<Step>, earlier: Vec<Arc<StepOutcome>>) -> StepOutcome {
    let started = Instant::now();
    run.emit(Event::StepStarted { step: step.id.clone() });
    let work = async {
        let (same_run, same_step, before) = (run.clone(), step.clone(), earlier.clone());
        // Compiling is not the step's time.
        let prepare = move || match step::from_cache(&same_run, &same_step, &before)? {
            Some(outcome) => anyhow::Ok(Err(outcome)),
            None => same_run.sandbox.load(&same_step.component).map(Ok),
        };
        let component = match spawn_blocking(prepare).await?? {
            Ok(component) => component,
            Err(cached) => return Ok(cached),
        };
        let (same_run, same_step) = (run.clone(), step.clone());
        let running = spawn_blocking(move || step::run(&same_run, &same_step, earlier, &component));
        let overdue = |_| anyhow::anyhow!(host::out_of_time(&step));
        tokio::time::timeout(step.timeout.saturating_add(OVERTIME), running).await.map_err(overdue)??
    };
    let outcome = tokio::select! {
        outcome = work => outcome,
        () = given_up(&run) => Err(anyhow::anyhow!("the run was stopped")),
    };
    let outcome =
        outcome.unwrap_or_else(|error| StepOutcome::new(&step.id, StepStatus::Error, Some(format!("{error:#}"))));
    StepOutcome { ms: started.elapsed().as_millis() as u64, ..outcome }
}
