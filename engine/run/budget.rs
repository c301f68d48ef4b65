//! Keeping a run's calls to agents within its caps, also when several are made at once.
//!
//! An agent that reports its cost has a share of what is left set aside before it starts, and is held to that.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::journal::Journal;
use super::plan::Plan;
use crate::agent::budget::{self, Allowance};
use crate::model::agent::Spent;
use crate::model::error::{Error, Result};
use crate::util::sync::Locked;

const POLL: Duration = Duration::from_millis(50);

pub struct Budget {
    plan: Arc<Plan>,
    journal: Arc<Journal>,
    calls: Mutex<u32>,
    /// The tasks of one file share its money, and each has calls of its own.
    money: Arc<Mutex<Money>>,
}

struct Money {
    /// With what is set aside.
    used_usd: f64,
    /// How many calls have a share set aside.
    open_calls: u32,
    /// How many calls what is left is shared among.
    shares: u32,
}

/// A call that has been counted, and not yet priced.
pub struct OpenCall {
    /// The store's.
    number: i64,
    set_aside_usd: Option<f64>,
}

pub enum Begun {
    Call {
        call: OpenCall,
        may_cost_usd: f64,
    },
    /// The cap that forbids it.
    Capped(String),
}

impl Budget {
    /// `of_file` is the budget of the task file's run, for one of its tasks.
    pub fn new(plan: Arc<Plan>, journal: Arc<Journal>, of_file: Option<&Self>) -> Self {
        let state = journal.state();
        // A task file's journal shows its tasks' calls, which are not its own.
        let calls = if plan.task_file.is_some() { 0 } else { state.agent_usage.len() as u32 };
        let shares = match plan.request.task() {
            Some(task) if plan.task_file.is_some() => task.options.parallel,
            _ if plan.has_parallel_agent_steps() => 2,
            _ => 1,
        };
        let money = match of_file {
            Some(shared) => shared.money.clone(),
            None => Arc::new(Mutex::new(Money { used_usd: state.cost_usd().unwrap_or(0.0), open_calls: 0, shares })),
        };
        Self { plan, journal, calls: Mutex::new(calls), money }
    }

    pub fn why_no_agent(&self) -> Result<Option<String>> {
        if self.plan.request.agents.as_ref().is_some_and(Vec::is_empty) {
            return Ok(Some("agents are turned off for this run".into()));
        }
        if !self.plan.has_agent() {
            return Ok(Some("no agent is configured".into()));
        }
        let calls = *self.calls.locked();
        let money = self.money.locked();
        let this_run = Spent { calls, cost_usd: money.used_usd };
        Ok(match budget::allowance(&self.plan.config.agent, this_run, self.journal.store()?.spent_today()?) {
            // An open call may yet give back some of its share.
            Allowance::Capped(cap) if money.open_calls == 0 => Some(cap),
            _ => None,
        })
    }

    /// Waits while all that is left is set aside for other calls.
    pub fn begin_call(&self, reports_cost: bool, cancel: &CancellationToken) -> Result<Begun> {
        loop {
            if let Some(begun) = self.try_to_begin(reports_cost)? {
                return Ok(begun);
            }
            if cancel.is_cancelled() {
                return Err(Error::stopped());
            }
            std::thread::sleep(POLL);
        }
    }

    fn try_to_begin(&self, reports_cost: bool) -> Result<Option<Begun>> {
        // The locks are held until the call is counted, so that two steps cannot both take the last one.
        let mut calls = self.calls.locked();
        let mut money = self.money.locked();
        let store = self.journal.store()?;
        let this_run = Spent { calls: *calls, cost_usd: money.used_usd };
        let left_usd = match budget::allowance(&self.plan.config.agent, this_run, store.spent_today()?) {
            Allowance::Dollars(dollars) => dollars,
            Allowance::Capped(_) if money.open_calls > 0 => return Ok(None),
            Allowance::Capped(cap) => return Ok(Some(Begun::Capped(cap))),
        };
        if reports_cost && money.open_calls >= money.shares {
            return Ok(None);
        }
        *calls += 1;
        let mut call = OpenCall { number: store.count_agent_call()?, set_aside_usd: None };
        if !reports_cost {
            return Ok(Some(Begun::Call { call, may_cost_usd: left_usd }));
        }
        let share_usd = left_usd / f64::from(money.shares - money.open_calls);
        // Other runs see it there, and a run that is killed has paid it.
        store.price_agent_call(call.number, share_usd)?;
        call.set_aside_usd = Some(share_usd);
        money.used_usd += share_usd;
        money.open_calls += 1;
        Ok(Some(Begun::Call { call, may_cost_usd: share_usd }))
    }

    pub fn end_call(&self, call: OpenCall, cost_usd: f64) -> Result<()> {
        let mut money = self.money.locked();
        money.used_usd += cost_usd;
        if let Some(share_usd) = call.set_aside_usd {
            money.used_usd -= share_usd;
            money.open_calls -= 1;
        }
        self.journal.store()?.price_agent_call(call.number, cost_usd)
    }
}
