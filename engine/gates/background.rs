//! Runs that go on after the command that started them has returned.

use std::fs::File;
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};

use super::push;
use crate::model::error::{Context, Result, ensure};
use crate::model::events::{Ending, Event};
use crate::model::request::Gate;
use crate::process::{Launch, Purpose, orphans};
use crate::run::journal::Journal;
use crate::run::plan::Plan;
use crate::run::records::LOGS;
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
    if let Some(push) = plan.request.push() {
        push::supersede(store, push, &id)?;
    }
    let lock = journal.into_lock().context("the run has no lock")?;
    detach(plan, store, &id, "resume", lock)?;
    Ok(id)
}

/// Starts `tidegate COMMAND ID --detached`, which takes over a lock.
pub fn detach(plan: &Plan, store: &Store, id: &str, subcommand: &str, lock: File) -> Result<()> {
    let logs = store.run_folder(id).join(LOGS);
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
pub fn inherited_lock() -> Result<File> {
    Ok(std::io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// Waits until each earlier background run of the same pipeline has ended.
pub fn wait_for_earlier_runs(store: &Store, id: &str, pipeline: &str) -> Result<()> {
    let newest_first = store.running()?;
    let Some(own_position) = newest_first.iter().position(|row| row.id == id) else { return Ok(()) };
    for earlier in &newest_first[own_position + 1..] {
        if earlier.pipeline != pipeline {
            continue;
        }
        if let Some(request) = store.state(&earlier.id)?.request()
            && matches!(request.gate, Gate::PostCommit { background: true })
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
    let was_watched = match watcher.holder() {
        Some(holder) => kill(holder, Signal::SIGTERM).is_ok(),
        None => false,
    };
    let was_running = stop(store, id, reason)?;
    let asked = Instant::now();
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
