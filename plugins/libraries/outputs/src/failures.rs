//! Ways in which an agent's work was refused, handed to the step that learns from them.

use serde::{Deserialize, Serialize};

use crate::Output;

/// `write-tests`, `prove-tests`, `write-docs` and `verify-docs` give it to `learn`. The two checking steps also read
/// it, to tell the agent what went wrong.
pub const FAILURES: Output<Vec<Failure>> = Output::named("failures");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    WroteNothing,
    OutOfScope,
    TestFails,
    TestNeverRan,
    TestIsFlaky,
    TestNoticesNothing,
    TestReadsSource,
    TestHasSideEffects,
    TestWeakened,
    TestFailsChecker,
    DocInvents,
    DocHasBrokenLink,
    DocMalformed,
    DocLosesContent,
    DocMissesTheGap,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Failure {
    pub fault: Fault,
    pub path: String,
    /// One sentence, then any output that goes with it.
    pub detail: String,
}

impl Failure {
    pub fn new(fault: Fault, path: &str, detail: impl Into<String>) -> Self {
        Self { fault, path: path.into(), detail: detail.into() }
    }

    pub fn summary(&self) -> &str {
        self.detail.lines().next().unwrap_or_default()
    }

    pub fn out_of_scope(paths: &[String]) -> impl Iterator<Item = Self> {
        paths.iter().map(|path| {
            Self::new(Fault::OutOfScope, path, format!("The agent's edit to {path} was out of scope, and was dropped."))
        })
    }
}
