//! Caps on what agents may be asked and may cost.

use crate::model::agent::Spent;
use crate::pipeline::config::AgentConfig;

#[derive(Debug, PartialEq)]
pub enum Allowance {
    /// What one more call may cost.
    Dollars(f64),
    /// The cap that forbids another call.
    Capped(String),
}

pub fn allowance(caps: &AgentConfig, this_run: Spent, today: Spent) -> Allowance {
    for (key, cap, used) in [
        ("max_calls_per_run", f64::from(caps.max_calls_per_run), f64::from(this_run.calls)),
        ("max_calls_per_day", f64::from(caps.max_calls_per_day), f64::from(today.calls)),
        ("max_cost_per_run", caps.max_cost_per_run, this_run.cost_usd),
        ("max_cost_per_day", caps.max_cost_per_day, today.cost_usd),
    ] {
        if used >= cap {
            return Allowance::Capped(format!("the cap agent.{key} = {cap} is reached"));
        }
    }
    Allowance::Dollars((caps.max_cost_per_run - this_run.cost_usd).min(caps.max_cost_per_day - today.cost_usd))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_cap_decides() {
        let spent = |calls, cost_usd| Spent { calls, cost_usd };
        let capped = |cap: &str| Allowance::Capped(format!("the cap agent.{cap} is reached"));
        for (this_run, today, expected) in [
            (spent(0, 0.0), spent(0, 0.0), Allowance::Dollars(5.0)),
            (spent(1, 2.0), spent(9, 24.0), Allowance::Dollars(1.0)),
            (spent(20, 0.0), spent(20, 0.0), capped("max_calls_per_run = 20")),
            (spent(0, 0.0), spent(200, 0.0), capped("max_calls_per_day = 200")),
            (spent(1, 5.0), spent(1, 5.0), capped("max_cost_per_run = 5")),
            (spent(0, 0.0), spent(1, 25.0), capped("max_cost_per_day = 25")),
        ] {
            assert_eq!(allowance(&AgentConfig::default(), this_run, today), expected);
        }
    }
}
