//! What the steps that write tests and docs exchange with the steps that prepare and check their work.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Output;

/// The ids of the findings that a test was written or repaired for. `write-tests` gives it to `prove-tests`.
pub const TESTS_TRIED: Output<Vec<String>> = Output::named("tests-tried");

/// Why the project's tests cannot be run. Where that is so, `prove-tests` gives it to `write-tests`, which then asks
/// no agent.
pub const TESTS_CANNOT_RUN: Output<String> = Output::named("tests-cannot-run");

/// How the affected tests ended before any test was written. `prove-tests` gives it to its own later run, which then
/// need not run them again.
///
/// `T` is `Baseline` of the runners library, which depends on this one.
pub const fn tests_baseline<T>() -> Output<T> {
    Output::named("tests-baseline")
}

/// What the commit's own tests show of each changed line. `prove-tests` gives it to its later run and the report.
pub const CHANGED_LINES: Output<ChangedLines> = Output::named("changed-lines");

#[derive(Default, Serialize, Deserialize)]
pub struct ChangedLines {
    /// By path, and then by line.
    pub marks: BTreeMap<String, BTreeMap<u32, Mark>>,
    /// The changed files of which nothing is known.
    pub not_measured: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    NotRun,
    Run,
    /// A test failed when it was wrong.
    Proven,
}

/// The test files that the commit broke. `prove-tests` gives it to `write-tests`, so that the agent may mend them.
pub const TESTS_BROKEN: Output<Vec<String>> = Output::named("tests-broken");

/// For each docs finding's id, the facts to write from, as Markdown. `extract-facts` gives it to `write-docs` and
/// `verify-docs`.
pub const FACTS: Output<BTreeMap<String, String>> = Output::named("facts");

/// The ids of the findings that a page was written or repaired for. `write-docs` gives it to `verify-docs`.
pub const DOCS_TRIED: Output<Vec<String>> = Output::named("docs-tried");

/// For each page that was repaired without an agent, its text before the agent was asked. `write-docs` gives it to
/// `verify-docs`, which goes back to that text if it refuses the agent's.
pub const DOCS_MENDED: Output<BTreeMap<String, String>> = Output::named("docs-mended");
