//! `audit`: checking each commit of a history, and merging the reports of its shards.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use git2::Oid;
use indicatif::ProgressBar;
use serde_json::Value;

use super::check;
use super::execute::{Verbosity, execute};
use crate::files::read_limited;
use crate::git::{Repo, change};
use crate::host::Host;
use crate::model::audit::{Checked, CheckedCommit};
use crate::model::change::Target;
use crate::model::error::{Context, Hint, Result, ensure};
use crate::model::state::RunState;
use crate::run::journal::Journal;
use crate::util::text;

const MAX_REPORT_BYTES: usize = 256 << 20;

/// One of several equal shares of a range's commits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    pub count: usize,
}

pub fn run(repo: &Arc<Repo>, range: &str, shard: Shard, verbosity: Verbosity) -> Result<RunState> {
    let (from, to) = change::ends(repo, range)?.context("an audit takes a range").hint("try `HEAD~50..HEAD`")?;
    let all = commits_between(repo, from, to)?;
    ensure!(!all.is_empty(), "{range} has no commit to check");
    // A broken pipeline is one error, and not one for each commit.
    let host = Host::silent(repo)?;
    check::plan(repo, Target::Revision(format!("{to}..{to}")))?.check_steps(&host)?;

    let positions = (0..all.len()).skip(shard.number - 1).step_by(shard.count);
    let bar = match verbosity {
        Verbosity::Quiet => ProgressBar::hidden(),
        _ => ProgressBar::new(positions.len() as u64),
    };
    let mut commits = Vec::new();
    for position in bar.wrap_iter(positions) {
        commits.push(check_commit(repo, &host, position, all[position])?);
    }
    bar.finish_and_clear();
    let checked = Checked { from: from.to_string(), to: to.to_string(), shard: (shard.number, shard.count), commits };
    Ok(checked.into_report())
}

/// From the oldest, without merges.
fn commits_between(repo: &Repo, from: Oid, to: Oid) -> Result<Vec<Oid>> {
    let range = format!("{from}..{to}");
    let listed = repo.git().args(["rev-list", "--reverse", "--topo-order", "--no-merges", &range]).text()?;
    listed.lines().map(|id| repo.oid(id)).collect()
}

/// A commit that cannot be checked is recorded as such, and the audit goes on.
fn check_commit(repo: &Arc<Repo>, host: &Arc<Host>, position: usize, id: Oid) -> Result<CheckedCommit> {
    let plan = check::plan(repo, Target::Revision(id.to_string()));
    let (error, findings) = match plan.and_then(|plan| execute(plan, host.clone(), Journal::unrecorded())) {
        Ok(state) => (why_unchecked(&state), state.findings),
        Err(error) => (Some(error.to_string()), Vec::new()),
    };
    Ok(CheckedCommit { position, id: id.to_string(), subject: repo.summary_of(id)?, error, findings })
}

fn why_unchecked(state: &RunState) -> Option<String> {
    let broken = state.steps.iter().find(|step| step.outcome.blocks)?;
    Some(format!("{}: {}", broken.planned.id, broken.outcome.reason.as_deref().unwrap_or_default()))
}

/// Joins the JSON reports of an audit's shards.
pub fn merge(files: &[PathBuf]) -> Result<RunState> {
    let mut shards = Vec::new();
    for file in files {
        shards.push(read_shard(file).with_context(|| format!("cannot merge {}", file.display()))?);
    }
    Ok(Checked::merge(shards)?.into_report())
}

fn read_shard(file: &Path) -> Result<Checked> {
    let json = String::from_utf8(read_limited(file, MAX_REPORT_BYTES)?)?;
    let mut report: Value = serde_json::from_str(&text::normalise(&json))?;
    let checked = report.pointer_mut("/audit/checked").context("it is not the JSON report of an audit")?;
    Ok(serde_json::from_value(checked.take())?)
}
