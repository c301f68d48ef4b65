//! Runs a project's tests, and reads each one's result. What is particular to a language is in `tidegate-languages`.
//!
//! [`affected`] picks the tests for a change, [`Suites`] finds the command for each, and a [`Tester`] runs them. A
//! [`Plan`] ties these together, and gives a [`baseline::Baseline`]: the results, and who is to blame for each failure.

pub mod affected;
pub mod baseline;
mod blame;
mod canary;
pub mod inline_tests;
mod launch;
mod lcov;
mod plan;
mod preparation;
mod probed_run;
pub mod probes;
pub mod restore;
mod script;
mod suites;
pub mod test_files;
mod tester;
mod vanished;

pub use launch::starts_its_server;
pub use plan::Plan;
pub use preparation::may_change_dependencies;
pub use script::Script;
pub use suites::{Suites, suites_in_line};
pub use tester::Tester;
pub use tidegate_language::runners::{Case, Counts, Hit, Results, Revision, Runner, Suite, Verdict, declared};
