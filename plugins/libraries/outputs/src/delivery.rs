//! What the steps of a task or a push say about the work on its way to being merged.

use serde::{Deserialize, Serialize};
// The engine reads `brief`, `milestone` and `test-summary` from any step, so the SDK defines them.
pub use tidegate_sdk::branch::{Milestone, brief, set_brief};
pub use tidegate_sdk::report::TestSummary;

use crate::Output;

/// `implement` gives it to the engine, which passes it to the later tasks of a file in [`Task`](crate::Task).
pub const REFLECTION: Output<Reflection> = Output::named("reflection");

/// The agent's notes on a task that it has done.
#[derive(Serialize)]
pub struct Reflection {
    pub summary: String,
}

/// `validate` gives it to `forge`, which shows it in the pull request.
pub const COMMANDS_PASSED: Output<Vec<PassedCommand>> = Output::named("commands-passed");

#[derive(Serialize, Deserialize)]
pub struct PassedCommand {
    /// The shell line.
    pub command: String,
    /// The end of what it printed.
    pub output: String,
}

/// The `forge` step that opens a pull request gives it to the one that waits for its checks.
pub const PULL_REQUEST: Output<PullRequest> = Output::named("pull-request");

#[derive(Serialize, Deserialize)]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
}
