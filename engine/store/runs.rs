//! Runs and their events.

use rusqlite::{OptionalExtension, params};
use serde::Serialize;

use super::{Liveness, Store, format};
use crate::model::error::{Context, Hint, Result, failure};
use crate::model::events::{Event, Stamped};
use crate::model::finding::State;
use crate::model::state::{RunState, Status};
use crate::util::clock::now_ms;
use crate::util::sync::Locked;

#[derive(Serialize)]
pub struct RunRow {
    #[serde(rename = "run")]
    pub id: String,
    pub pipeline: String,
    pub title: String,
    pub head: Option<String>,
    pub started_ms: i64,
    pub status: Status,
}

#[derive(Clone, Copy)]
pub enum Flag {
    Unseen,
    Deferring,
    Delivered,
}

impl Flag {
    fn column(self) -> &'static str {
        match self {
            Self::Unseen => "unseen",
            Self::Deferring => "deferring",
            Self::Delivered => "delivered",
        }
    }
}

impl Store {
    /// `verdict` comes with the event that ends the run.
    pub fn append(&self, run: &str, stamped: &Stamped, verdict: Option<Status>) -> Result<()> {
        let mut connection = self.connection.locked();
        let transaction = connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        match (&stamped.event, verdict) {
            (Event::Planned(planned), _) => transaction.execute(
                "INSERT INTO runs (id, pipeline, title, head, started_ms, parent) VALUES (?, ?, ?, ?, ?, ?)
                 ON CONFLICT (id) DO UPDATE SET status = NULL",
                params![
                    run,
                    planned.pipeline,
                    planned.title,
                    planned.head,
                    stamped.at_ms as i64,
                    planned.request.task().and_then(|task| task.parent.as_ref())
                ],
            )?,
            (Event::StepFinished(step), _)
                if step.gathered.settlements.iter().any(|it| it.state == State::Deferred) =>
            {
                transaction.execute("UPDATE runs SET deferring = 1 WHERE id = ?", [run])?
            }
            (Event::Delivered(delivered), _) if delivered.branch.is_some() => {
                transaction.execute("UPDATE runs SET delivered = 1 WHERE id = ?", [run])?
            }
            (_, Some(status)) => {
                transaction.execute("UPDATE runs SET status = ? WHERE id = ?", [&format::write_status(status)?, run])?
            }
            _ => 0,
        };
        let insert = "INSERT INTO events (run, json) VALUES (?, ?)";
        transaction.prepare_cached(insert)?.execute([run, &format::write_event(stamped)?])?;
        Ok(transaction.commit()?)
    }

    /// A run's events, without the first `skip`.
    pub fn events(&self, run: &str, skip: usize) -> Result<Vec<Stamped>> {
        let connection = self.connection.locked();
        let mut select =
            connection.prepare("SELECT json FROM events WHERE run = ? ORDER BY number LIMIT -1 OFFSET ?")?;
        let rows = select.query_map(params![run, skip as i64], |row| row.get::<_, String>(0))?;
        rows.map(|json| format::read_event(&json?).with_context(|| format!("an event of run {run} is damaged")))
            .collect()
    }

    pub fn state(&self, run: &str) -> Result<RunState> {
        // Asked first: a run that ends in between has stored its end by then.
        let alive = Liveness::of(self, run).is_alive();
        let mut report = RunState::from_events(run, &self.events(run, 0)?, alive);
        if report.status == Status::Aborted {
            report.reason = self.stop_reason(run)?.or(report.reason);
        }
        report.observe(now_ms(), Liveness::of(self, run).last_sign_ms(), Liveness::of_watcher(self, run).is_alive());
        Ok(report)
    }

    /// The run that an id or its start names, or else the newest.
    pub fn find(&self, typed: Option<&str>) -> Result<String> {
        let Some(typed) = typed else {
            let newest = self.newest(1)?.pop().map(|row| row.id);
            return newest.context("nothing has run in this repository yet").hint("try `tidegate run post-commit`");
        };
        match &self.select("substr(id, 1, length(?1)) = ?1", [typed], 2)?[..] {
            [only] => Ok(only.id.clone()),
            [] => return Err(failure!("no run has the id `{typed}`").hint("`tidegate runs` lists them")),
            _ => return Err(failure!("several runs' ids start with `{typed}`").hint("`tidegate runs` lists them")),
        }
    }

    pub fn newest(&self, limit: u32) -> Result<Vec<RunRow>> {
        self.select("parent IS NULL", [], limit)
    }

    /// The runs that are alive, newest first.
    pub fn running(&self) -> Result<Vec<RunRow>> {
        Ok(self
            .select("status IS NULL AND parent IS NULL", [], u32::MAX)?
            .into_iter()
            .filter(|row| row.status == Status::Running)
            .collect())
    }

    pub fn flagged(&self, flag: Flag) -> Result<Vec<RunRow>> {
        self.select(flag.column(), [], u32::MAX)
    }

    pub fn set_flag(&self, run: &str, flag: Flag, on: bool) -> Result<()> {
        self.connection
            .locked()
            .execute(&format!("UPDATE runs SET {} = ? WHERE id = ?", flag.column()), params![on, run])?;
        Ok(())
    }

    pub fn set_stop_reason(&self, run: &str, reason: Option<&str>) -> Result<()> {
        self.connection.locked().execute("UPDATE runs SET stop_reason = ? WHERE id = ?", params![reason, run])?;
        Ok(())
    }

    pub fn stop_reason(&self, run: &str) -> Result<Option<String>> {
        let select = "SELECT stop_reason FROM runs WHERE id = ?";
        Ok(self.connection.locked().query_row(select, [run], |row| row.get(0)).optional()?.flatten())
    }

    fn select(&self, condition: &str, values: impl rusqlite::Params, limit: u32) -> Result<Vec<RunRow>> {
        let connection = self.connection.locked();
        let mut select = connection.prepare(&format!(
            "SELECT id, pipeline, title, head, started_ms, status FROM runs WHERE {condition} ORDER BY number DESC LIMIT {limit}"
        ))?;
        let rows = select.query_map(values, |row| {
            let (id, ended): (String, Option<String>) = (row.get(0)?, row.get(5)?);
            let unended = || if Liveness::of(self, &id).is_alive() { Status::Running } else { Status::Aborted };
            let status = ended.and_then(|name| format::read_status(&name).ok()).unwrap_or_else(unended);
            Ok(RunRow {
                id,
                pipeline: row.get(1)?,
                title: row.get(2)?,
                head: row.get(3)?,
                started_ms: row.get(4)?,
                status,
            })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}
