//! The `[stop]`, `[task]` and `[push]` tables.

use std::num::NonZeroU32;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::pipeline::forges::ForgeName;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StopConfig {
    /// The Stop hook answers within this.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub timeout: Duration,
}

impl Default for StopConfig {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(30) }
    }
}

/// What `task` does where its flags do not say.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TaskConfig {
    pub validate: Option<bool>,
    pub review: Option<bool>,
    pub commit: Option<bool>,
    /// The agent's attempts at one task.
    pub max_iterations: NonZeroU32,
    /// How often one task may be rejected before it is given up.
    pub review_rounds: NonZeroU32,
    /// How many of a file's tasks run at once.
    pub parallel: NonZeroU32,
}

impl Default for TaskConfig {
    fn default() -> Self {
        let count = |number| NonZeroU32::new(number).expect("not zero");
        Self {
            validate: None,
            review: None,
            commit: None,
            max_iterations: count(10),
            review_rounds: count(3),
            parallel: count(3),
        }
    }
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PushConfig {
    /// A program and its arguments to start each command with, such as a secrets manager's.
    pub wrapper: Vec<String>,
    /// How often one step's findings may be answered with `fix` in one run.
    pub fix_rounds: u32,
    /// For a host whose name does not say.
    pub forge: Option<ForgeName>,
    /// The names of checks that count for nothing. One may end in `*`.
    pub ignore_checks: Vec<String>,
    /// Between two looks at the checks.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub poll: Duration,
    /// How long checks may stay pending.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub checks_timeout: Duration,
    /// How long the first check may take to show.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub no_checks_timeout: Duration,
    /// How long a green pull request is watched after its base last moved.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub watch: Duration,
}

impl Default for PushConfig {
    fn default() -> Self {
        Self {
            wrapper: Vec::new(),
            fix_rounds: 3,
            forge: None,
            ignore_checks: Vec::new(),
            poll: Duration::from_secs(15),
            checks_timeout: Duration::from_hours(2),
            no_checks_timeout: Duration::from_mins(5),
            watch: Duration::from_hours(1),
        }
    }
}
