//! Sending a failure back to the agent.
//!
//! Every repair is a `Loop`: its limits say whether the agent may try again, and `attempt` judges each try. What is
//! repaired differs: a step's draft (`fix` and `fix_rounds`), the run's own branch (`redo`), or a conflict.

pub mod branch;
pub mod conflict;
pub mod draft;
mod fingerprint;

use crate::model::agent::Answer;
use crate::model::error::Result;
use crate::model::state::PastRepair;

#[derive(Debug, PartialEq)]
pub enum Repair<Work> {
    Repaired(Work),
    /// Why the agent was not asked again, or why its try came to nothing.
    GaveUp(String),
    /// This is not the agent's to repair.
    NotAttempted,
}

/// The repairs for one step. None is no limit.
#[derive(Default)]
pub struct Loop<'a> {
    pub step: &'a str,
    /// How often the agent may repair for this step.
    pub max_repairs: Option<u32>,
    /// A task's attempts for all steps together, of which the work itself was the first.
    pub max_attempts: Option<u32>,
    /// How often the same failure may be seen.
    pub max_same_failures: Option<usize>,
    /// For any step of the run.
    pub earlier: Vec<PastRepair>,
}

/// What came of asking the agent.
pub struct Tried<Work> {
    pub answer: Answer,
    /// None if it changed nothing.
    pub work: Option<Work>,
}

impl Loop<'_> {
    /// Has the agent try once more, if the limits allow. `failure` tells this failure from others.
    pub fn attempt<Work>(&mut self, failure: &str, ask: impl FnOnce() -> Result<Tried<Work>>) -> Result<Repair<Work>> {
        if let Some(reason) = self.why_stop(failure) {
            return Ok(Repair::GaveUp(reason));
        }
        self.earlier.push(PastRepair { step: self.step.into(), failure: failure.into() });
        let Tried { answer, work } = ask()?;
        Ok(match (answer, work) {
            (Answer::Unavailable(reason) | Answer::Failed(reason), _) => Repair::GaveUp(reason),
            (Answer::Replied(_), None) => {
                Repair::GaveUp("the agent changed nothing when it was asked to mend this".into())
            }
            (Answer::Replied(_), Some(work)) => Repair::Repaired(work),
        })
    }

    fn why_stop(&self, failure: &str) -> Option<String> {
        let step = self.step;
        let times_seen = 1 + self.earlier.iter().filter(|repair| repair.failure == failure).count();
        if let Some(limit) = self.max_same_failures
            && times_seen >= limit
        {
            return Some(format!("{step} failed in the same way {limit} times"));
        }
        if let Some(limit) = self.max_attempts
            && 1 + self.earlier.len() >= limit as usize
        {
            return Some(format!("the agent has had its {limit} attempts"));
        }
        if let Some(limit) = self.max_repairs
            && self.earlier.iter().filter(|repair| repair.step == step).count() >= limit as usize
        {
            return Some(format!("{step} has had its {} rounds", limit + 1));
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::agent::Reply;

    fn replied(work: Option<()>) -> Result<Tried<()>> {
        Ok(Tried {
            answer: Answer::Replied(Reply { text: String::new(), edited: Vec::new(), refused: Vec::new() }),
            work,
        })
    }

    #[test]
    fn each_limit_ends_the_loop_with_its_own_reason() {
        let test = || Loop { step: "test", ..Loop::default() };
        let after_lint = || vec![PastRepair { step: "lint".into(), failure: "x".into() }];
        for (mut repairs, failures, reason) in [
            (Loop { max_repairs: Some(0), ..test() }, vec!["a"], "test has had its 1 rounds"),
            (
                Loop { max_repairs: Some(1), earlier: after_lint(), ..test() },
                vec!["a", "b"],
                "test has had its 2 rounds",
            ),
            (
                Loop { max_attempts: Some(3), earlier: after_lint(), ..test() },
                vec!["a", "b"],
                "the agent has had its 3 attempts",
            ),
            (
                Loop { max_same_failures: Some(3), ..test() },
                vec!["a", "b", "a", "a"],
                "test failed in the same way 3 times",
            ),
        ] {
            let (last, first) = failures.split_last().unwrap();
            for failure in first {
                assert_eq!(repairs.attempt(failure, || replied(Some(()))).unwrap(), Repair::Repaired(()));
            }
            let refused = repairs.attempt::<()>(last, || panic!("the agent was asked")).unwrap();
            assert_eq!(refused, Repair::GaveUp(reason.into()));
        }
    }

    #[test]
    fn a_failed_or_idle_agent_repairs_nothing() {
        let failed = || Ok(Tried { answer: Answer::Failed("it crashed".into()), work: Some(()) });
        assert_eq!(Loop::default().attempt("a", failed).unwrap(), Repair::GaveUp("it crashed".into()));
        assert!(matches!(Loop::default().attempt("a", || replied(None)).unwrap(), Repair::GaveUp(_)));
    }
}
