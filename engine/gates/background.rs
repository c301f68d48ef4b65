//! Runs that go on after the command that started them has returned.

use std::fs::File;
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};

use crate::model::error::{Context, Result, ensure};
use crate::model::events::{Ending, Event};
use crate::model::request::Gate;
use crate::process::{Launch, Purpose, orphans};
use crate::run::journal::Journal;
use crate::run::plan::Plan;
use crate::store::{Flag, Liveness, Store};

/// How long a run gets to stop by itself.
const PATIENCE: Duration = Duration::from_secs(3);
pub const LOG: &str = "background.log";

/// Records the run, and leaves it to a process of its own.
pub fn start(plan: &Plan, store: &Arc<Store>) -> Result<String> {
    let journal = Journal::create(store)?;
    journal.emit(Event::Planned(plan.planned()?));
    journal.check_recorded()?;
    let id = journal.id.clone();
    store.set_flag(&id, Flag::Unseen, true)?;
    super::push::supersede(store, plan.request.push(), &id)?;
    detach(plan, store, &id, "resume", journal.into_lock().context("the run has no lock")?).map(|()| id)
}

/// Starts `tidegate COMMAND ID --detached`, which takes over a lock.
pub fn detach(plan: &Plan, store: &Store, id: &str, subcommand: &str, lock: File) -> Result<()> {
    let logs = store.run_folder(id).join(crate::run::records::LOGS);
    std::fs::create_dir_all(&logs)?;
    let log = File::options().create(true).append(true).open(logs.join(LOG))?;
    let child = spawn(plan.repo.home(), &[subcommand, id, "--detached"], &lock, log)?;
    Liveness::name_holder(&lock, child)
}

/// Starts another tidegate at low priority, and gives its process id.
pub fn spawn(folder: &Path, arguments: &[&str], lock: &File, log: File) -> Result<u32> {
    let mut command =
        Launch::new(Purpose::Background, std::env::current_exe()?).args(arguments).in_folder(folder).command();
    // The lock goes along as stdin, so the run is never seen as dead in between.
    command.stdin(lock.try_clone()?).stdout(log.try_clone()?).stderr(log);
    let child = command.spawn()?.id();
    orphans::spare(child);
    Ok(child)
}

/// In the detached process: takes over the run's lock.
pub fn handed_lock() -> Result<File> {
    Ok(std::io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// Waits until each earlier background run of the same pipeline has ended.
pub fn wait_for_turn(store: &Store, id: &str, pipeline: &str) -> Result<()> {
    for earlier in
        store.running()?.into_iter().skip_while(|row| row.id != id).skip(1).filter(|row| row.pipeline == pipeline)
    {
        if store
            .state(&earlier.id)?
            .planned
            .is_some_and(|planned| matches!(planned.request.gate, Gate::PostCommit { background: true }))
        {
            Liveness::of(store, &earlier.id).wait()?;
        }
    }
    Ok(())
}

/// Asks a run to stop, and does not wait for it. False if it was not running.
pub fn stop(store: &Store, id: &str, reason: &str) -> Result<bool> {
    let Some(holder) = Liveness::of(store, id).holder() else { return Ok(false) };
    store.set_stop_reason(id, Some(reason))?;
    Ok(kill(holder, Signal::SIGTERM).is_ok())
}

/// Ends a run, whether it is working, parked or watched, and waits for that. False if it was none of these.
pub fn end(store: &Arc<Store>, id: &str, reason: &str) -> Result<bool> {
    let watcher = Liveness::of_watcher(store, id);
    let was_watched = watcher.holder().is_some_and(|holder| kill(holder, Signal::SIGTERM).is_ok());
    let (was_running, asked) = (stop(store, id, reason)?, Instant::now());
    while let Some(holder) = Liveness::of(store, id).holder().or(watcher.holder()) {
        if asked.elapsed() > PATIENCE {
            kill(holder, Signal::SIGKILL).with_context(|| format!("cannot end process {holder}"))?;
        }
        ensure!(asked.elapsed() < 3 * PATIENCE, "process {holder} does not end");
        std::thread::sleep(Duration::from_millis(20));
    }
    let is_parked = store.state(id)?.parked_at.is_some();
    if is_parked {
        Journal::reopen(store, id, None)?.emit(Event::Ended(Ending::Aborted(reason.into())));
    }
    store.set_flag(id, Flag::Unseen, false)?;
    Ok(was_running || was_watched || is_parked)
}
