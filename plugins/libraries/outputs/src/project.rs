//! Answers that the engine runs a pipeline to get, so that it need know no language itself.

use serde::Serialize;

use crate::Output;

/// The test files that a change can affect. `affected-tests` gives it to the engine, for `tidegate affected`.
pub const PATHS: Output<Vec<String>> = Output::named("paths");

/// For each test runner, a case that passed in a private copy. `prove-tests` gives it to the engine, for
/// `tidegate doctor`.
pub const SAMPLE: Output<Vec<String>> = Output::named("sample");

/// `validate` gives it to the engine, for `tidegate init` and `tidegate doctor`.
pub const PROJECT: Output<Project> = Output::named("project");

/// What a project is built with, and how it is checked.
#[derive(Serialize)]
pub struct Project {
    /// Its languages and platforms, named for people.
    pub stacks: Vec<String>,
    pub commands: Vec<ProjectCommand>,
    /// Where the commands come from, named for people.
    pub source: String,
    /// Whether putting the commands into tidegate.toml would leave the checks the same.
    pub can_be_pinned: bool,
}

#[derive(Serialize)]
pub struct ProjectCommand {
    /// Such as `test` or `lint`.
    pub name: String,
    pub shell: String,
    /// The folder that it runs in.
    pub dir: String,
    /// The file that states it.
    pub source: String,
}
