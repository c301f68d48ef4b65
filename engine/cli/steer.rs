//! `apply`, `abort` and `clean`.

use std::sync::Arc;

use clap::Args;

use super::say;
use crate::cache::prune;
use crate::checkout::{self, apply, copies};
use crate::gates::{background, clean};
use crate::git::Repo;
use crate::model::error::{Context, Result, bail};
use crate::model::state::Status;
use crate::pipeline::config::Config;
use crate::pipeline::rules::Rules;
use crate::store::{Flag, Store};
use crate::util::text::counted;

#[derive(Args)]
pub struct Apply {
    /// A run's id, or the start of one [default: the newest that delivered a branch]
    run: Option<String>,
}

impl Apply {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let store = Store::open(repo)?;
        let id = match &self.run {
            Some(typed) => store.find(Some(typed))?,
            None => {
                store.flagged(Flag::Delivered)?.into_iter().next().context("no run has a delivered branch waiting")?.id
            }
        };
        let report = store.state(&id)?;
        let branch = report.branch().with_context(|| format!("run {id} delivered no branch"))?;
        let planned = report.planned.as_ref().context("the run was never planned")?;
        let range = report.delivered.as_ref().and_then(|it| it.range.as_ref());
        let start = range
            .map(|it| &it[0])
            .or(planned.head.as_ref())
            .or(planned.base.as_ref())
            .context("the run has no commit")?;
        let (start, end) = (repo.oid(start)?, repo.commit_id(&format!("refs/heads/{branch}"))?);
        let made = match planned.request.push() {
            Some(push) => apply::take_over(repo, push.local_branch(), start, end)?,
            None => apply::replay_onto_head(repo, start, end)?,
        };
        store.set_flag(&id, Flag::Unseen, false)?;
        let done = if made == 0 {
            format!("You already have all of {branch}.")
        } else {
            format!("Applied {} from {branch}.", counted(made, "commit"))
        };
        say([done].into_iter().chain(clean::tidy(repo, &store, &report)?))
    }
}

pub fn clean(repo: &Arc<Repo>) -> Result<u8> {
    let store = Store::open(repo)?;
    let mut lines = Vec::new();
    for row in store.flagged(Flag::Delivered)?.into_iter().filter(|row| row.status != Status::Running) {
        lines.extend(clean::tidy(repo, &store, &store.state(&row.id)?)?);
    }
    let limits = Config::load(&Rules::local(repo)?)?.cache;
    let freed = repo.cache.root().map_or(0, |root| prune::facts(root, limits.max_mb))
        + copies::folder(repo).map_or(0, |folder| checkout::prune::copies(&folder, limits.copies_max_mb));
    lines.extend((freed > 0).then(|| format!("Freed {} MB of the cache.", freed.div_ceil(1 << 20))));
    say(if lines.is_empty() { vec!["There is nothing to clean.".into()] } else { lines })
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
        let before = store.state(&id)?;
        if !background::end(&store, &id, "it was aborted")? {
            bail!("run {id} is not running: it is {}", before.status.name());
        }
        if before.status == Status::Clean {
            return say([format!("The pull request of run {id} is no longer watched.")]);
        }
        say([format!("Run {id} is aborted. `tidegate resume {id}` goes on with it.")])
    }
}
