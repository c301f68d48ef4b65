//! Test runners, and a project's calls of them.

use crate::commands::Invocation;
use crate::commands::shell::{self, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Runner {
    /// Where several runners have tests to run, the lowest goes first.
    order: u8,
    name: &'static str,
    /// Of the files that it runs. None for [`Runner::COMMAND`].
    pub family: Option<&'static str>,
    /// Its tests need a browser and a server, and are run only to prove a new one.
    pub drives_browser: bool,
    /// Even a run of all its test files is quicker if they are named, since it would otherwise do more.
    pub always_names_files: bool,
}

impl Runner {
    /// Any command that calls no known runner. It may write JUnit, and otherwise has only its exit status.
    pub const COMMAND: Self = Self { family: None, ..Self::new(u8::MAX, "the project's test command", "") };

    pub const fn new(order: u8, name: &'static str, family: &'static str) -> Self {
        Self { order, name, family: Some(family), drives_browser: false, always_names_files: false }
    }

    pub const fn driving_a_browser(self) -> Self {
        Self { drives_browser: true, ..self }
    }

    pub const fn always_naming_files(self) -> Self {
        Self { always_names_files: true, ..self }
    }

    /// For people.
    pub fn name(self) -> &'static str {
        self.name
    }
}

/// One call of a test runner, as a project's own command makes it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Suite {
    pub runner: Runner,
    /// What the project's command runs before it.
    pub before: Vec<Invocation>,
    /// Its words go up to the runner's name.
    pub start: Invocation,
    pub arguments: Vec<Word>,
}

impl Suite {
    /// The variable that tells a user's command where to write its report.
    pub const JUNIT_VARIABLE: &str = "TIDEGATE_JUNIT";

    /// A line that is run as it stands.
    pub fn command(dir: &str, line: &str) -> Self {
        Self { runner: Runner::COMMAND, before: Vec::new(), start: Invocation::whole(dir, line), arguments: Vec::new() }
    }

    pub fn calls_known_runner(&self) -> bool {
        self.runner != Runner::COMMAND
    }

    /// Whether it is a user's command that is meant to report its cases.
    pub fn writes_junit(&self) -> bool {
        self.start.line().contains(Self::JUNIT_VARIABLE)
    }

    pub fn dir(&self) -> &str {
        &self.start.dir
    }

    /// The call of the runner, as the project wrote it.
    pub fn line(&self) -> String {
        shell::join(&self.words_with(&self.arguments))
    }

    /// The words up to the runner's name, and then these arguments in place of the project's.
    pub fn words_with(&self, arguments: &[Word]) -> Vec<Word> {
        [&self.start.words, arguments].concat()
    }

    /// For people.
    pub fn label(&self) -> String {
        let line = self.line();
        if self.dir().is_empty() { format!("`{line}`") } else { format!("`{line}` in {}", self.dir()) }
    }
}
