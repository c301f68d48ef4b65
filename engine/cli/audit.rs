//! `audit`, and merging its shards.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use git2::Oid;
use indicatif::ProgressBar;

use super::Output;
use crate::files::read_limited;
use crate::git::{self, Repo};
use crate::host::Host;
use crate::model::audit::{Checked, CheckedCommit};
use crate::model::change::Target;
use crate::model::error::{Context, Hint, Result, ensure};
use crate::model::state::RunState;
use crate::run::journal::Journal;

const MAX_REPORT_BYTES: usize = 256 << 20;

#[derive(Args)]
#[command(after_help = "Examples:
  tidegate audit v1.0..HEAD
  tidegate audit v1.0..HEAD --shard 2/4 --format json >shard-2.json
  tidegate report --merge shard-*.json")]
pub struct Audit {
    /// The commits to check, each by itself. Merges are left out
    #[arg(value_name = "A..B")]
    range: String,
    /// Check every Nth commit, starting with the Ith
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = shard)]
    shard: (usize, usize),
    #[command(flatten)]
    output: Output,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers.filter(|(index, count)| (1..=*count).contains(index)).ok_or("write it as 2/4, counting from 1")
}

impl Audit {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let (from, to) =
            git::change::ends(repo, &self.range)?.context("an audit takes a range").hint("try `HEAD~50..HEAD`")?;
        let list = ["rev-list", "--reverse", "--topo-order", "--no-merges", &format!("{from}..{to}")];
        let all = repo.git().args(list).text()?.lines().map(|id| repo.oid(id)).collect::<Result<Vec<_>>>()?;
        ensure!(!all.is_empty(), "{} has no commit to check", self.range);
        let host = Host::silent(repo)?;
        crate::gates::analysis(repo, "check", Target::Revision(format!("{to}..{to}")))?.check_steps(&host)?;

        let ours: Vec<_> = all.into_iter().enumerate().skip(self.shard.0 - 1).step_by(self.shard.1).collect();
        let bar = if self.output.quiet { ProgressBar::hidden() } else { ProgressBar::new(ours.len() as u64) };
        let commits = bar.wrap_iter(ours.into_iter()).map(|(position, id)| check(repo, &host, position, id));
        let commits = commits.collect::<Result<_>>()?;
        bar.finish_and_clear();
        self.output
            .show(&Checked { from: from.to_string(), to: to.to_string(), shard: self.shard, commits }.into_report())
    }
}

fn check(repo: &Arc<Repo>, host: &Arc<Host>, position: usize, id: Oid) -> Result<CheckedCommit> {
    let plan = crate::gates::analysis(repo, "check", Target::Revision(id.to_string()));
    let (error, findings) = match plan.and_then(|plan| crate::gates::execute(plan, host.clone(), Journal::unrecorded()))
    {
        Ok(report) => {
            let broken = report.steps.iter().find(|step| step.outcome.blocks);
            (
                broken
                    .map(|step| format!("{}: {}", step.planned.id, step.outcome.reason.as_deref().unwrap_or_default())),
                report.findings,
            )
        }
        Err(error) => (Some(format!("{error}")), Vec::new()),
    };
    Ok(CheckedCommit { position, id: id.to_string(), subject: repo.summary_of(id)?, error, findings })
}

pub fn merge(files: &[PathBuf]) -> Result<RunState> {
    let read = |file: &PathBuf| {
        let text = String::from_utf8(read_limited(file, MAX_REPORT_BYTES)?)?;
        let mut report: serde_json::Value = serde_json::from_str(&crate::util::text::normalise(&text))?;
        let checked = report.pointer_mut("/audit/checked").context("it is not the JSON report of an audit")?;
        Result::<_>::Ok(serde_json::from_value(checked.take())?)
    };
    let shards = files.iter().map(|file| read(file).with_context(|| format!("cannot merge {}", file.display())));
    Ok(Checked::merge(shards.collect::<Result<_>>()?)?.into_report())
}
