//! Running a command in another private copy before the step asks for it, so that a step can use several cores.

use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use tokio_util::sync::CancellationToken;

use super::StepCommands;
use crate::cache;
use crate::host::services::{GrantedCommand, Place};
use crate::model::command::Finished;
use crate::model::error::Result;
use crate::util::sync::Locked;

/// Each takes a copy of the dependencies.
const MAX_OTHER_COPIES: usize = 3;

/// The commands that a step has started ahead and not yet asked for. They are stopped when it ends.
pub(super) struct Ahead {
    commands: Vec<Running>,
    /// Each holds a copy and a scratch folder that no command is using.
    idle_places: Arc<Mutex<Vec<StepCommands>>>,
    cancel: CancellationToken,
}

struct Running {
    identity: Vec<u8>,
    thread: JoinHandle<Option<Ended>>,
}

struct Ended {
    finished: Finished,
    unchecked: Vec<String>,
}

impl Ahead {
    pub(super) fn new(run_cancel: &CancellationToken) -> Self {
        Self { commands: Vec::new(), idle_places: Arc::default(), cancel: run_cancel.child_token() }
    }

    /// One core is left for the command that the step itself waits for.
    fn has_free_core(&self) -> bool {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let busy = self.commands.iter().filter(|command| !command.thread.is_finished()).count();
        busy < MAX_OTHER_COPIES.min(cores - 1)
    }
}

impl Drop for Ahead {
    fn drop(&mut self) {
        self.cancel.cancel();
        for command in self.commands.drain(..) {
            let _ = command.thread.join();
        }
    }
}

impl StepCommands {
    /// Says whether it started the command.
    pub fn run_ahead(&mut self, mut command: GrantedCommand) -> Result<bool> {
        let Some(identity) = identity_of(&command) else { return Ok(false) };
        if !self.ahead.has_free_core() || !self.would_run_alike_elsewhere()? {
            return Ok(false);
        }
        let idle_places = self.ahead.idle_places.clone();
        let idle = idle_places.locked().pop();
        let mut place = idle.unwrap_or_else(|| Self::new(self.run.clone(), &self.step, self.indexed.clone()));
        place.cancel = self.ahead.cancel.clone();

        // The step knows of one scratch folder, and two commands must not write their reports to the same.
        let (ours, theirs) = (self.scratch_dir()?, place.scratch_dir()?);
        for text in command.argv.iter_mut().chain(command.env.iter_mut().map(|(_name, value)| value)) {
            *text = text.replace(&ours, &theirs);
        }
        let runtime = tokio::runtime::Handle::current();
        let thread = std::thread::spawn(move || {
            let _entered = runtime.enter();
            let finished = place.run(&command).ok()?.ok()?;
            let unchecked = std::mem::take(&mut place.unchecked);
            idle_places.locked().push(place);
            Some(Ended { finished, unchecked })
        });
        self.ahead.commands.push(Running { identity, thread });
        Ok(true)
    }

    /// Waits for a command, if it was started ahead. One that could not be run there is left to be run as usual.
    pub(super) fn result_from_ahead(&mut self, command: &GrantedCommand) -> Option<Finished> {
        if self.ahead.commands.is_empty() || self.has_installed {
            return None;
        }
        let identity = identity_of(command)?;
        let position = self.ahead.commands.iter().position(|running| running.identity == identity)?;
        let ended = self.ahead.commands.remove(position).thread.join().ok()??;
        self.unchecked.extend(ended.unchecked);
        Some(ended.finished)
    }

    /// Two runs of a project's tests must not meet on a port, in a database or in a folder. And another copy lacks
    /// what this step has installed in its own.
    fn would_run_alike_elsewhere(&self) -> Result<bool> {
        let sandbox = &self.run.plan.config.sandbox;
        let shares_nothing = !sandbox.network && sandbox.ports.is_empty() && sandbox.write.is_empty();
        let needs_own_copy = self.has_installed || self.own_support.is_some();
        Ok(shares_nothing && !needs_own_copy && self.run.confinement.method()?.cuts_the_network())
    }
}

/// None for a command that must run in the step's own place.
fn identity_of(command: &GrantedCommand) -> Option<Vec<u8>> {
    let GrantedCommand { argv, dir, env, timeout, place: Place::PrivateCopy(files), code, setup: None, .. } = command
    else {
        return None;
    };
    if command.is_watched {
        return None;
    }
    Some(cache::encode(&(argv, dir, env, timeout, files.tree.map(|tree| tree.to_string()), &*files.edits, *code as u8)))
}
