//! Watching a green pull request after its run has ended.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};

use super::background;
use crate::report::{Milestone, Report, Status};
use crate::run::outcome::{MILESTONE, StepOutcome, StepStatus};
use crate::run::plan::Plan;
use crate::run::{Run, runtime, step};
use crate::store::Liveness;

/// Nobody is waiting, so it looks less often than the run did.
const POLLS_PER_LOOK: u32 = 4;

/// Leaves a process to watch, if the run asks for that.
pub fn start(run: &Run, report: &Report) -> Result<()> {
    let is_wanted = report.status == Status::Clean && report.milestone().is_some_and(|milestone| milestone.watch);
    if !is_wanted || run.plan.config.push.watch.is_zero() {
        return Ok(());
    }
    let lock = Liveness::of_watcher(run.store()?, &run.id).claim()?;
    lock.map_or(Ok(()), |lock| background::detach(&run.plan, run.store()?, &run.id, "watch", lock))
}

/// Gives the outcome of the watched step once that fails. None if there is nothing left to watch for.
pub fn until_trouble(run: &Arc<Run>) -> Result<Option<StepOutcome>> {
    let (Plan { repo, config, pipeline, request, .. }, report) = (&run.plan, run.report());
    let push = request.push.as_ref().context("only a push is watched")?;
    let step = pipeline.step(report.output::<Milestone>(MILESTONE).context("the run has nothing to watch")?.1)?;
    let upstream = pipeline.upstream(step);
    let earlier: Vec<_> =
        report.outcomes().into_iter().filter(|it| upstream.iter().any(|step| step.id == it.id)).collect();
    let (runtime, component) = (runtime()?, run.sandbox.load(&step.component)?);
    run.go_to_tip()?;

    let (mut base, mut armed) = (run.tip()?.base, Instant::now());
    while let Some(left) = config.push.watch.checked_sub(armed.elapsed()) {
        std::thread::sleep(config.push.poll.saturating_mul(POLLS_PER_LOOK).min(left));
        // A network that is down now may be up at the next look.
        let Ok(heads) = push.heads(repo) else { continue };
        if heads.branch.map(|id| id.to_string()) != report.published {
            break;
        }
        if heads.base.to_string() != base {
            (base, armed) = (heads.base.to_string(), Instant::now());
        }
        let (run, step, earlier, component) = (run.clone(), step.clone(), earlier.clone(), component.clone());
        let outcome =
            runtime.block_on(runtime.spawn_blocking(move || step::run(&run, &step, earlier, &component)))??;
        match outcome.status {
            StepStatus::Failed => return Ok(Some(outcome)),
            StepStatus::Skipped => break,
            _ => {}
        }
    }
    Ok(None)
}
