//! Commands on what the working tree was. In an agent's session each runs once, and its result is kept.

use std::time::Duration;

use anyhow::Result;

use super::host::Host;
use super::process::{Started, nothing_to_do};
use crate::git::snapshot::Snapshot;
use crate::sync::Locked;
use crate::wit::process::{Command, Finished};
use crate::workspace::bench::{Bench, Purpose};
use crate::workspace::untracked::Untracked;

const POLL: Duration = Duration::from_millis(25);
const DEPENDENCIES_CHANGED: &str = "the installed dependencies changed before the session's start was checked";

impl Host {
    pub(super) fn run_on_older_tree(
        &mut self,
        files: &Snapshot,
        argv: &[String],
        command: &Command,
    ) -> Result<Started> {
        let run = self.run.clone();
        let (repo, session) = (&run.plan.repo, run.plan.request.session.as_deref());
        let name = crate::cache::encode(&(argv, &command.dir, &command.env, &*files.edits));
        if let Some(start) = session {
            loop {
                // Asked first, so that a result which comes just as the recording ends is not missed.
                let is_being_recorded = !run.plan.records_start && start.is_being_recorded();
                if let Some(finished) = start.result(&name) {
                    return Ok(Ok(finished));
                }
                if !is_being_recorded {
                    break;
                }
                if self.time_left().is_zero() || run.cancel.is_cancelled() {
                    self.waited_outside = true;
                    return Ok(Ok(Finished { exit_code: None, timed_out: true, ..nothing_to_do(repo.home()) }));
                }
                std::thread::sleep(POLL);
            }
        }

        let mut slot = run.older_bench.locked();
        self.waited_outside = true;
        let bench = match slot.take() {
            Some(bench) => bench,
            None => {
                let bench = Bench::lease(repo, Purpose::OlderState)?;
                bench.show(&self.stage.subject, files)?;
                bench.borrow(repo.home(), &run.borrowed()?, command)?;
                // With today's dependencies, the errors that an upgrade caused would look old.
                if let Some(start) = session
                    && start.dependencies != Some(Untracked::of(repo)?.dependencies_digest())
                {
                    return Ok(Err(DEPENDENCIES_CHANGED.into()));
                }
                bench
            }
        };
        let started = self.run_on_bench(slot.insert(bench), files, argv, command)?;
        if let (Some(start), Ok(finished)) = (session, &started)
            && finished.exit_code.is_some()
        {
            start.keep_result(&name, finished)?;
        }
        Ok(started)
    }
}
