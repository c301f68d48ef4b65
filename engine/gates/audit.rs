//! `audit`: checking each commit of a history, and merging the reports of its shards.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use git2::Oid;
use indicatif::ProgressBar;
use serde_json::Value;

use super::check;
use super::execute::{Verbosity, execute};
use crate::files::read_limited;
use crate::git::snapshot::Snapshot;
use crate::git::{Repo, change};
use crate::host::Host;
use crate::model::audit::{Checked, CheckedCommit};
use crate::model::change::Target;
use crate::model::error::{Context, Hint, Result, ensure};
use crate::model::finding::Finding;
use crate::model::state::RunState;
use crate::run::journal::Journal;
use crate::run::plan::Plan;
use crate::util::sync::Locked;
use crate::util::{THREAD_STACK_BYTES, text};

/// Each commit that is being checked holds its steps' memory.
const MAX_AT_ONCE: usize = 8;
/// An edit that comes later than this is seldom an answer to the finding.
const COMMITS_TO_FIX_IN: usize = 20;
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
    let waiting = Mutex::new(positions.clone());
    let bar = match verbosity {
        Verbosity::Quiet => ProgressBar::hidden(),
        _ => ProgressBar::new(positions.len() as u64),
    };
    // Each takes the next commit, so that all stay near the tree that the word index covers.
    let work = || -> Result<Vec<CheckedCommit>> {
        let mut checked = Vec::new();
        for position in std::iter::from_fn(|| waiting.locked().next()) {
            checked.push(check_commit(repo, &host, position, &all)?);
            bar.inc(1);
        }
        Ok(checked)
    };
    let mut commits = Vec::new();
    std::thread::scope(|scope| -> Result<()> {
        let start = |_| std::thread::Builder::new().stack_size(THREAD_STACK_BYTES).spawn_scoped(scope, work);
        // One more than there are cores, since each spends some of its time waiting.
        let count = (rayon::current_num_threads() + 1).min(MAX_AT_ONCE);
        let workers = (0..count).map(start).collect::<Result<Vec<_>, _>>()?;
        for worker in workers {
            commits.extend(worker.join().ok().context("checking a commit crashed")??);
        }
        Ok(())
    })?;
    commits.sort_by_key(|commit| commit.position);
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
fn check_commit(repo: &Arc<Repo>, host: &Arc<Host>, position: usize, all: &[Oid]) -> Result<CheckedCommit> {
    let id = all[position];
    let plan = check::plan(repo, Target::Revision(id.to_string())).map(|plan| Plan { is_one_of_many: true, ..plan });
    let (error, findings) = match plan.and_then(|plan| execute(plan, host.clone(), Journal::unrecorded())) {
        Ok(state) => (why_unchecked(&state), state.findings),
        Err(error) => (Some(error.to_string()), Vec::new()),
    };
    let mut fixed_later = Vec::new();
    let shown: Vec<_> = findings.iter().filter(|found| found.is_open() && !found.is_hint()).collect();
    if !shown.is_empty() {
        let then = Snapshot::of_commit(repo, Some(id))?;
        let later = Snapshot::of_commit(repo, Some(later_commit(repo, &all[position..])?))?;
        for found in shown {
            if seems_fixed(&found.finding, &then, &later)? {
                fixed_later.push(found.id.clone());
            }
        }
    }
    Ok(CheckedCommit { position, id: id.to_string(), subject: repo.summary_of(id)?, error, findings, fixed_later })
}

/// The last of the next few commits that has the first one in its history.
fn later_commit(repo: &Repo, commits: &[Oid]) -> Result<Oid> {
    for later in commits.iter().take(1 + COMMITS_TO_FIX_IN).rev() {
        if repo.is_ancestor(commits[0], *later)? {
            return Ok(*later);
        }
    }
    Ok(commits[0])
}

/// A wrong line is gone, or the file that lacked something now names it more often.
fn seems_fixed(finding: &Finding, then: &Snapshot, later: &Snapshot) -> Result<bool> {
    let file = finding.suggested_path.as_ref().unwrap_or(&finding.path);
    let [before, after] = [then.text(file)?, later.text(file)?].map(Result::unwrap_or_default);
    let count = |text: &str, wanted: &str| text.matches(wanted).count();
    if *file == finding.path {
        let line = finding.line.and_then(|line| before.lines().nth((line as usize).checked_sub(1)?));
        return Ok(line.map_or(before != after, |line| count(&after, line) < count(&before, line)));
    }
    // A member goes by its own name, and a route by its path.
    match finding.symbol.as_ref().and_then(|symbol| symbol.rsplit(['.', ' ']).next()) {
        Some(name) => Ok(count(&after, name) > count(&before, name)),
        None => Ok(after.len() > before.len()),
    }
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
