//! Caps on what agents may be asked and may cost.

use anyhow::Result;

use crate::run::Run;
use crate::run::events::AgentCall;
use crate::sync::Locked;

#[derive(Clone, Copy, Default)]
pub struct Spent {
    pub calls: u32,
    pub cost_usd: f64,
}

impl Spent {
    pub fn of(calls: &[AgentCall]) -> Self {
        Self { calls: calls.len() as u32, cost_usd: calls.iter().filter_map(|call| call.usage.cost_usd).sum() }
    }
}

/// The dollars that one more call may cost, or the cap that forbids it.
pub fn allowance(run: &Run, mut this_run: Spent) -> Result<Result<f64, String>> {
    // The tasks of one file share its money, and each has calls of its own.
    this_run.cost_usd = run.parent.as_ref().map_or(this_run.cost_usd, |parent| parent.spent.locked().cost_usd);
    let (caps, today) = (&run.plan.config.agent, run.store()?.spent_today()?);
    let limits = [
        ("max_calls_per_run", f64::from(caps.max_calls_per_run), f64::from(this_run.calls)),
        ("max_calls_per_day", f64::from(caps.max_calls_per_day), f64::from(today.calls)),
        ("max_cost_per_run", caps.max_cost_per_run, this_run.cost_usd),
        ("max_cost_per_day", caps.max_cost_per_day, today.cost_usd),
    ];
    Ok(match limits.iter().find(|(_, cap, used)| used >= cap) {
        Some((key, cap, _)) => Err(format!("the cap agent.{key} = {cap} is reached")),
        None => Ok((caps.max_cost_per_run - this_run.cost_usd).min(caps.max_cost_per_day - today.cost_usd)),
    })
}
