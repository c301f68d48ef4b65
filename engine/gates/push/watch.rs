//! Watching a green pull request after its run has ended.

use std::sync::Arc;
use std::time::Instant;

use crate::gates::{Verbosity, background, resume};
use crate::git::{Repo, remote};
use crate::host::Host;
use crate::model::error::{Context, Result};
use crate::model::events::Event;
use crate::model::outcome::{StepOutcome, StepStatus};
use crate::model::outputs::MILESTONE;
use crate::model::state::{RunState, Status};
use crate::run::journal::Journal;
use crate::run::plan::Plan;
use crate::run::{Run, runtime, step};
use crate::store::{Flag, Liveness, Store};

/// Nobody is waiting, so it looks less often than the run did.
const POLLS_PER_LOOK: u32 = 4;

/// Leaves a process to watch, if the run asks for that.
pub fn start(plan: &Plan, journal: &Journal, state: &RunState) -> Result<()> {
    let is_wanted = state.status == Status::Clean && state.milestone().is_some_and(|milestone| milestone.watch);
    if !is_wanted || plan.config.push.watch.is_zero() {
        return Ok(());
    }
    let store = journal.store()?;
    if let Some(lock) = Liveness::of_watcher(store, &state.run).claim()? {
        background::detach(plan, store, &state.run, "watch", lock)?;
    }
    Ok(())
}

/// In the watching process. If the pull request stops being green, takes the run up again and gives its new state.
pub fn run(repo: &Arc<Repo>, run: Option<&str>, verbosity: Verbosity) -> Result<Option<RunState>> {
    let store = Store::open(repo)?;
    let lock = background::inherited_lock()?;
    let state = store.state(&store.find(run)?)?;
    let id = &state.run;
    let host = Host::silent(repo)?;
    let plan = resume::plan_again(repo, &store, &state)?;
    let failure = wait_for_failure(&Run::new(plan, host, Journal::private_view(&store, id)?))?;

    let stop_watching = || {
        Liveness::of_watcher(&store, id).retire();
        lock.unlock()
    };
    let Some(outcome) = failure else {
        stop_watching()?;
        return Ok(None);
    };
    // The run is reopened first, so that it is never seen as neither watched nor running.
    let journal = Journal::reopen(&store, id, None)?;
    stop_watching()?;
    store.set_flag(id, Flag::Unseen, true)?;
    journal.emit(Event::StepFinished(Arc::new(outcome)));
    Ok(Some(resume::go_on(repo, &store, &state, journal, verbosity)?))
}

/// Gives the outcome of the watched step once that fails. None if there is nothing left to watch for.
fn wait_for_failure(run: &Arc<Run>) -> Result<Option<StepOutcome>> {
    let Plan { repo, config, pipeline, request, .. } = &*run.plan;
    let state = run.journal.state();
    let push = request.push().context("only a push is watched")?;
    let step = pipeline.step(state.step_that_gave(MILESTONE).context("the run has nothing to watch")?)?;
    let needed = pipeline.upstream(step);
    let mut earlier = state.outcomes();
    earlier.retain(|outcome| needed.iter().any(|step| step.id == outcome.id));
    let runtime = runtime()?;
    let component = run.host.load(&step.component)?;

    let mut base = run.restore_branch()?;
    let mut base_moved_at = Instant::now();
    while let Some(time_left) = config.push.watch.checked_sub(base_moved_at.elapsed()) {
        std::thread::sleep(config.push.poll.saturating_mul(POLLS_PER_LOOK).min(time_left));
        // A network that is down now may be up at the next look.
        let Ok(heads) = remote::heads(repo, &push.remote, &push.branch) else { continue };
        if heads.branch.map(|id| id.to_string()) != state.published {
            break;
        }
        if heads.base.to_string() != base {
            base = heads.base.to_string();
            base_moved_at = Instant::now();
        }
        let look = {
            let run = run.clone();
            let step = step.clone();
            let earlier = earlier.clone();
            let component = component.clone();
            move || step::run(&run, &step, earlier, &component)
        };
        let outcome = runtime.block_on(runtime.spawn_blocking(look))??;
        match outcome.status {
            StepStatus::Failed => return Ok(Some(outcome)),
            StepStatus::Skipped => break,
            _ => {}
        }
    }
    Ok(None)
}
