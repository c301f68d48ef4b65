//! `status`, `report`, `runs` and `logs`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;

use super::output::{Listing, Output, say, say_all};
use super::{SUCCESS, current_repo};
use crate::gates::{audit, status};
use crate::git::Repo;
use crate::model::error::Result;
use crate::model::events::{Ending, Event, Stamped};
use crate::report::human;
use crate::report::terminal::{BOLD, DIM, PLAIN, duration, paint};
use crate::run::records::LOGS;
use crate::store::{Liveness, Store};
use crate::util::clock::now_ms;
use crate::util::text::counted;

const POLL: Duration = Duration::from_millis(100);

#[derive(Args)]
#[command(after_help = "Example:
  tidegate status --wait --format json")]
pub struct Status {
    /// A run's id, or the start of one [default: the newest]
    run: Option<String>,
    /// Wait until it ends or parks
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    output: Output,
}

impl Status {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        self.output.show(&status::look_up(repo, self.run.as_deref(), self.wait)?)
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  tidegate report --format html >report.html
  tidegate report --merge shard-*.json --format markdown")]
pub struct ShowReport {
    /// A run's id, or the start of one [default: the newest]
    run: Option<String>,
    /// Join the JSON reports of an audit's shards
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "run")]
    merge: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl ShowReport {
    pub fn execute(self) -> Result<u8> {
        if !self.merge.is_empty() {
            return self.output.show(&audit::merge(&self.merge)?);
        }
        let store = Store::open(&*current_repo()?)?;
        let state = store.state(&store.find(self.run.as_deref())?)?;
        Output { verbose: true, ..self.output }.show(&state)
    }
}

#[derive(Args)]
pub struct Runs {
    /// How many to list
    #[arg(long, short = 'n', default_value = "20")]
    limit: u32,
    #[command(flatten)]
    listing: Listing,
}

impl Runs {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let rows = Store::open(repo)?.newest(self.limit)?;
        let width = rows.iter().map(|row| row.pipeline.len()).max().unwrap_or(0);
        let mut table = String::new();
        for row in &rows {
            let id = paint(BOLD, &row.id);
            let status = paint(human::status_style(row.status), format!("{:15}", row.status.name()));
            let age = paint(DIM, format!("{:>12}", age(now_ms().saturating_sub(row.started_ms as u64))));
            let subject = paint(PLAIN, format!("{:width$}  {:.70}", row.pipeline, row.title));
            table += &format!("{id}  {status} {age}  {subject}\n");
        }
        if rows.is_empty() {
            table += "Nothing has run in this repository yet.\n";
        }
        self.listing.show(&rows, &table)?;
        Ok(SUCCESS)
    }
}

fn age(ms: u64) -> String {
    match ms as usize / 60_000 {
        0 => "just now".into(),
        minutes @ ..120 => format!("{minutes} min ago"),
        minutes @ ..2880 => format!("{} ago", counted(minutes / 60, "hour")),
        minutes => format!("{} ago", counted(minutes / 1440, "day")),
    }
}

#[derive(Args)]
pub struct Logs {
    /// A run's id, or the start of one [default: the newest]
    run: Option<String>,
    /// Keep printing until the run ends
    #[arg(long, short)]
    follow: bool,
}

impl Logs {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let store = Store::open(repo)?;
        let id = store.find(self.run.as_deref())?;
        let mut events_shown = 0;
        let mut first_event_ms = None;
        loop {
            // Asked before the events are read, so that a run's last events are not missed.
            let is_alive = Liveness::of(&store, &id).is_alive();
            let mut lines = Vec::new();
            for Stamped { at_ms, event } in store.events(&id, events_shown)? {
                events_shown += 1;
                let elapsed_ms = at_ms.saturating_sub(*first_event_ms.get_or_insert(at_ms));
                if let Some(text) = describe(&event) {
                    lines.push(format!("{:>8.2}s  {text}", elapsed_ms as f64 / 1000.0));
                }
            }
            say_all(&lines)?;
            if !self.follow || !is_alive {
                break;
            }
            std::thread::sleep(POLL);
        }
        let folder = store.run_folder(&id).join(LOGS);
        if folder.exists() {
            say(&format!("Prompts, patches and command output are in {}", folder.display()))?;
        }
        Ok(SUCCESS)
    }
}

/// None for an event that the log leaves out.
fn describe(event: &Event) -> Option<String> {
    Some(match event {
        Event::Confined(confinement) => {
            [format!("sandbox: {}", confinement.method), confinement.notes.join("\n")].join("\n").trim_end().into()
        }
        Event::Planned(planned) => format!("{} on {}", planned.pipeline, planned.title),
        Event::StepStarted { step } => format!("{step}: started"),
        Event::Log { step, line } => format!("{step}: {line}"),
        Event::AgentCalled(call) => match &call.error {
            Some(error) => format!("{}: {} failed: {error}", call.step, call.agent),
            None => format!("{}: {} answered in {}", call.step, call.agent, duration(call.ms)),
        },
        Event::StepFinished(outcome) => match &outcome.reason {
            Some(reason) => format!("{}: {} ({reason})", outcome.id, outcome.status.name()),
            None => format!("{}: {}", outcome.id, outcome.status.name()),
        },
        Event::Moved { to, .. } => format!("the branch is now at {:.7}", to.head),
        Event::Published { commit } => format!("{commit:.7} has left the gate"),
        Event::FixOrdered(order) => format!("{}: a person asked for a fix", order.step),
        Event::Repairing { step, attempt } => format!("{step}: the agent has attempt {attempt}"),
        Event::TaskChanged(task) if task.run.is_some() => human::task_row(task),
        Event::Delivered(_) | Event::ArtifactsWritten { .. } | Event::TaskChanged(_) => return None,
        Event::Ended(Ending::Parked { step, .. }) => format!("parked at {step}"),
        Event::Ended(Ending::Finished) => "finished".into(),
        Event::Ended(Ending::Failed(reason) | Ending::Aborted(reason) | Ending::GaveUp(reason)) => {
            format!("ended: {reason}")
        }
    })
}
