//! `apply`, `resume`, `abort` and `clean`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::Args;
use nix::sys::signal::{Signal, kill};

use super::{Output, gate, say};
use crate::git::Repo;
use crate::hooks::background;
use crate::report::terminal::counted;
use crate::report::{Report, Status};
use crate::run::events::{Ending, Event};
use crate::run::journal::{self, Journal};
use crate::run::plan::Plan;
use crate::store::{Flag, Liveness, Store};
use crate::workspace::{apply, clean};

/// How long a run gets to stop by itself.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Args)]
pub struct Apply {
    /// A run's id, or the start of one [default: the newest that delivered a branch]
    run: Option<String>,
}

impl Apply {
    pub fn execute(self, repo: &Repo) -> Result<u8> {
        let store = Store::open(repo)?;
        let id = match &self.run {
            Some(typed) => store.find(Some(typed))?,
            None => {
                store.flagged(Flag::Delivered)?.into_iter().next().context("no run has a delivered branch waiting")?.id
            }
        };
        let report = store.report(&id)?;
        let branch = report.branch().with_context(|| format!("run {id} delivered no branch"))?;
        let start = report
            .planned
            .as_ref()
            .and_then(|it| it.head.as_ref().or(it.base.as_ref()))
            .context("the run has no commit")?;
        let made = apply::replay_onto_head(repo, start, repo.commit_id(&format!("refs/heads/{branch}"))?)?;
        store.set_flag(&id, Flag::Unseen, false)?;
        let done = if made == 0 {
            format!("You already have all of {branch}.")
        } else {
            format!("Applied {} from {branch}.", counted(made, "commit"))
        };
        say([done].into_iter().chain(tidy(repo, &store, &report)?))
    }
}

pub fn clean(repo: &Repo) -> Result<u8> {
    let store = Store::open(repo)?;
    let mut lines = Vec::new();
    for row in store.flagged(Flag::Delivered)?.into_iter().filter(|row| row.status != Status::Running) {
        lines.extend(tidy(repo, &store, &store.report(&row.id)?)?);
    }
    say(if lines.is_empty() { vec!["There is nothing to clean.".into()] } else { lines })
}

/// Removes a run's worktree if that loses nothing, and its branch too once that is merged.
fn tidy(repo: &Repo, store: &Store, report: &Report) -> Result<Option<String>> {
    let Some((worktree, branch)) = report.handover.as_ref().and_then(|it| it.worktree.as_ref()).zip(report.branch())
    else {
        return Ok(None);
    };
    let artifacts = report.artifacts.as_deref().map(journal::files_under).transpose()?.unwrap_or_default();
    let is_artifact = |path: &str| {
        let inside = path.split_once('/').map_or("", |it| it.1);
        inside == ".gitignore"
            || artifacts.iter().any(|(name, _)| name == inside || inside.ends_with('/') && name.starts_with(inside))
    };
    let existed = worktree.exists();
    if let Some(reason) = clean::remove_if_safe(repo, worktree, is_artifact)? {
        return Ok(Some(format!("Kept {}: {reason}.", worktree.display())));
    }
    let merged = clean::is_merged(repo, branch) && repo.git().args(["branch", "-D", "--", branch]).run().is_ok();
    if repo.commit_id(&format!("refs/heads/{branch}")).is_err() {
        store.set_flag(&report.run, Flag::Delivered, false)?;
    }
    Ok(match (existed, merged) {
        (true, true) => Some(format!("Removed {} and its merged branch.", worktree.display())),
        (true, false) => Some(format!("Removed {}; its commits are on {branch}.", worktree.display())),
        (false, merged) => merged.then(|| format!("Removed the merged branch {branch}.")),
    })
}

#[derive(Args)]
pub struct Resume {
    /// A run's id, or the start of one [default: the newest]
    run: Option<String>,
    /// This process was started for the run, and has its lock as stdin
    #[arg(long, hide = true)]
    detached: bool,
    #[command(flatten)]
    output: Output,
}

impl Resume {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let store = Store::open(repo)?;
        let id = store.find(self.run.as_deref())?;
        let stored = store.report(&id)?;
        if matches!(stored.status, Status::Clean | Status::NeedsAttention)
            || stored.handover.is_some() && stored.status == Status::Error && stored.reason.is_none()
        {
            return self.output.show(&stored);
        }
        let journal = Journal::reopen(&store, &id, self.detached.then(background::handed_lock).transpose()?)?;
        let request = stored.planned.clone().context("the run was never planned")?.request;
        match self.detached {
            true => background::wait_for_turn(&store, &id, stored.pipeline())?,
            false => store.set_stop_reason(&id, None)?,
        }
        // It may have been started in another worktree.
        let home = request
            .checkout
            .as_deref()
            .filter(|checkout| Some(*checkout) != repo.checkout.as_deref() && checkout.exists());
        let plan = home.map_or_else(|| Ok(repo.clone()), Repo::discover).and_then(|repo| Plan::new(&repo, request));
        let mut journal = Some(journal);
        let report =
            plan.and_then(|plan| gate::execute(plan, self.output, || journal.take().context("the journal is in use")));
        if let (Err(error), Some(journal)) = (&report, journal) {
            journal.emit(Event::Ended(Ending::Failed(format!("{error:#}"))));
        }
        self.output.show(&report?)
    }
}

#[derive(Args)]
pub struct Abort {
    /// A run's id, or the start of one [default: the newest that is running]
    run: Option<String>,
}

impl Abort {
    pub fn execute(self, repo: &Repo) -> Result<u8> {
        let store = Store::open(repo)?;
        let id = match &self.run {
            Some(typed) => store.find(Some(typed))?,
            None => store.running()?.into_iter().next().context("no run is running")?.id,
        };
        if !background::stop(&store, &id, "it was aborted")? {
            bail!("run {id} is not running: it is {}", store.report(&id)?.status.name());
        }
        let (liveness, asked) = (Liveness::of(&store, &id), Instant::now());
        while let Some(holder) = liveness.holder() {
            if asked.elapsed() > PATIENCE {
                kill(holder, Signal::SIGKILL).with_context(|| format!("cannot end process {holder}"))?;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        store.set_flag(&id, Flag::Unseen, false)?;
        say([format!("Run {id} is aborted. `tidegate resume {id}` goes on with it.")])
    }
}
