//! What is kept from one run to the next.

use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior, params};

use super::{Store, format};
use crate::model::agent::Spent;
use crate::model::error::Result;
use crate::model::outcome::StepOutcome;
use crate::util::clock::now_ms;
use crate::util::sync::Locked;

const DAY_MS: i64 = 24 * 60 * 60 * 1000;
/// Tools and services change, though the files do not.
const PASS_STANDS_MS: i64 = 7 * DAY_MS;

impl Store {
    pub fn recall(&self, key: &str) -> Result<Option<String>> {
        read_value(&self.connection.locked(), key)
    }

    /// The values whose keys start with `prefix`, by key.
    pub fn recall_all(&self, prefix: &str) -> Result<Vec<String>> {
        let connection = self.connection.locked();
        let mut select =
            connection.prepare("SELECT value FROM memory WHERE substr(key, 1, length(?1)) = ?1 ORDER BY key")?;
        Ok(select.query_map([prefix], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn remember(&self, key: &str, value: &str) -> Result<()> {
        write_value(&self.connection.locked(), key, value)
    }

    /// Remembers a value, and gives the one that it replaces.
    pub fn swap(&self, key: &str, value: &str) -> Result<Option<String>> {
        let mut connection = self.connection.locked();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let old = read_value(&transaction, key)?;
        write_value(&transaction, key, value)?;
        transaction.commit()?;
        Ok(old)
    }

    pub fn pass(&self, key: &str) -> Result<Option<StepOutcome>> {
        let select = "SELECT json FROM passes WHERE key = ? AND at_ms > ?";
        let since = now_ms() as i64 - PASS_STANDS_MS;
        let json: Option<String> =
            self.connection.locked().query_row(select, params![key, since], |row| row.get(0)).optional()?;
        Ok(json.and_then(|json| format::read_outcome(&json).ok()))
    }

    pub fn record_pass(&self, key: &str, outcome: &StepOutcome) -> Result<()> {
        let connection = self.connection.locked();
        let now = now_ms() as i64;
        connection.execute("DELETE FROM passes WHERE at_ms <= ?", [now - PASS_STANDS_MS])?;
        let json = format::write_outcome(outcome)?;
        connection.execute("INSERT OR REPLACE INTO passes VALUES (?, ?, ?)", params![key, now, json])?;
        Ok(())
    }

    /// By all runs, in the last 24 hours.
    pub fn spent_today(&self) -> Result<Spent> {
        let select = "SELECT count(*), total(cost_usd) FROM agent_calls WHERE at_ms > ?";
        let spent = |row: &Row| Ok(Spent { calls: row.get(0)?, cost_usd: row.get(1)? });
        Ok(self.connection.locked().query_row(select, [now_ms() as i64 - DAY_MS], spent)?)
    }

    /// Counts a call before it is made, so that a killed run still pays for it.
    pub fn count_agent_call(&self) -> Result<i64> {
        let connection = self.connection.locked();
        connection.execute("INSERT INTO agent_calls (at_ms) VALUES (?)", [now_ms() as i64])?;
        Ok(connection.last_insert_rowid())
    }

    pub fn price_agent_call(&self, call: i64, cost_usd: f64) -> Result<()> {
        let update = "UPDATE agent_calls SET cost_usd = ? WHERE number = ?";
        self.connection.locked().execute(update, params![cost_usd, call])?;
        Ok(())
    }
}

fn read_value(connection: &Connection, key: &str) -> Result<Option<String>> {
    Ok(connection.query_row("SELECT value FROM memory WHERE key = ?", [key], |row| row.get(0)).optional()?)
}

fn write_value(connection: &Connection, key: &str, value: &str) -> Result<()> {
    connection.execute("INSERT OR REPLACE INTO memory VALUES (?, ?)", [key, value])?;
    Ok(())
}
