//! The outputs of steps that the engine itself reads. docs/outputs.md describes them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What the work is for, as text.
pub const BRIEF: &str = "brief";
pub const CHANGED_LINES: &str = "changed-lines";
pub const MILESTONE: &str = "milestone";
pub const REFLECTION: &str = "reflection";
pub const TEST_SUMMARY: &str = "test-summary";

/// How far a run's own branch has come.
#[derive(Deserialize)]
pub struct Milestone {
    pub name: String,
    pub link: Option<String>,
    /// The step that gave it is to be run again now and then, after the run has ended.
    #[serde(default)]
    pub watch: bool,
}

/// What the tests show of each changed line.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ChangedLines {
    /// By path, and then by line.
    pub marks: BTreeMap<String, BTreeMap<u32, Mark>>,
    pub not_measured: Vec<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    NotRun,
    Run,
    Proven,
}

/// How the tests ended. Each name is a file's path and a case's name.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TestSummary {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub failed_before: usize,
    pub older_failures: Vec<String>,
    pub flaky: Vec<String>,
}

impl TestSummary {
    pub fn counts(&self) -> String {
        let are_all_older = self.failed > 0 && self.failed_before == self.failed;
        let note = if are_all_older { " as on the parent" } else { "" };
        format!("tests: {} passed, {} failed{note}, {} skipped", self.passed, self.failed, self.skipped)
    }
}
