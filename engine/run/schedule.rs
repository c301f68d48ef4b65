//! Starting each step as soon as all that it needs is done.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::{JoinSet, spawn_blocking};

use super::events::Event;
use super::outcome::{StepOutcome, StepStatus};
use super::{Run, step};
use crate::pipeline::Step;
use crate::sandbox::host;

/// How long past its timeout a step may stay inside a host call before it is given up on.
const OVERTIME: Duration = Duration::from_secs(5);
/// How long steps get to wind down once the run is stopped.
const WIND_DOWN: Duration = Duration::from_millis(1200);

type Done = HashMap<String, Arc<StepOutcome>>;

/// Gives the outcomes in running order. A step in `finished` is not run again, unless one that it needs is.
pub async fn run_steps(run: &Arc<Run>, mut finished: Done) -> Vec<Arc<StepOutcome>> {
    let pipeline = &run.plan.pipeline;
    let (mut done, mut started, mut running) = (Done::new(), HashSet::new(), JoinSet::new());
    for step in &pipeline.steps {
        if let Some(outcome) =
            finished.remove(&step.id).filter(|_| step.needs.iter().all(|need| done.contains_key(need)))
        {
            started.insert(&step.id);
            done.insert(step.id.clone(), outcome);
        }
    }
    loop {
        // In running order, so one pass carries a skip all the way down.
        for step in pipeline.steps.iter().filter(|_| !run.cancel.is_cancelled()) {
            if !step.needs.iter().all(|need| done.contains_key(need)) || !started.insert(&step.id) {
                continue;
            }
            let earlier: Vec<_> = pipeline.upstream(step).iter().map(|it| done[&it.id].clone()).collect();
            match skipped(run, step, &earlier) {
                Some(outcome) => finish(run, &mut done, outcome),
                None => drop(running.spawn(supervise(run.clone(), step.clone(), earlier))),
            }
        }
        let Some(outcome) = running.join_next().await else { break };
        finish(run, &mut done, outcome.expect("supervising a step does not panic"));
    }
    pipeline.steps.iter().filter_map(|step| done.remove(&step.id)).collect()
}

fn finish(run: &Run, done: &mut Done, outcome: StepOutcome) {
    let outcome = Arc::new(outcome);
    run.emit(Event::StepFinished(outcome.clone()));
    done.insert(outcome.id.clone(), outcome);
}

fn skipped(run: &Run, step: &Step, earlier: &[Arc<StepOutcome>]) -> Option<StepOutcome> {
    let blocker = earlier.iter().find(|it| it.blocks && !step.always && step.needs.contains(&it.id));
    let reason = match blocker {
        Some(it) if it.status == StepStatus::Failed => format!("step {} failed", it.id),
        Some(it) if it.status == StepStatus::Error => format!("step {} ended in an error", it.id),
        Some(it) => it.reason.clone().unwrap_or_default(),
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
    let stopped = async {
        run.cancel.cancelled().await;
        tokio::time::sleep(WIND_DOWN).await;
    };
    let outcome = tokio::select! {
        outcome = work => outcome,
        () = stopped => Err(anyhow::anyhow!("the run was stopped")),
    };
    let outcome =
        outcome.unwrap_or_else(|error| StepOutcome::new(&step.id, StepStatus::Error, Some(format!("{error:#}"))));
    StepOutcome { ms: started.elapsed().as_millis() as u64, ..outcome }
}
