//! Printing reports, lists, lines and errors, and asking questions.

use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::current_repo;
use crate::gates::{Console, Verbosity};
use crate::git::Repo;
use crate::model::error::{Context, Error, Result};
use crate::model::state::RunState;
use crate::report::terminal::{BOLD, RED, paint};
use crate::report::{self, Format, human};
use crate::util::text::{printable, printable_lines};

#[derive(Args, Clone, Copy)]
pub struct Output {
    /// The form of the report
    #[arg(long, value_enum, default_value = "human")]
    pub format: Format,
    /// Show every step, change and log line
    #[arg(long, short, conflicts_with = "quiet")]
    pub verbose: bool,
    /// Show no progress, and of a human report only the verdict
    #[arg(long, short)]
    pub quiet: bool,
}

impl Output {
    pub const PLAIN: Self = Self { format: Format::Human, verbose: false, quiet: false };

    pub fn verbosity(self) -> Verbosity {
        if self.quiet {
            Verbosity::Quiet
        } else if self.verbose {
            Verbosity::Verbose
        } else {
            Verbosity::Normal
        }
    }

    /// Prints a run's report, and gives its exit status.
    pub fn show(self, state: &RunState) -> Result<u8> {
        if self.format == Format::Human && self.quiet {
            print(&(human::verdict(state) + "\n"))?;
        } else {
            print(&report::render(state, self.format, self.verbose, || repo_of(state))?)?;
        }
        Ok(state.status.exit_code())
    }
}

/// The checkout that a run was started from, or else the current one.
fn repo_of(state: &RunState) -> Option<Arc<Repo>> {
    if let Some(request) = state.request()
        && let Some(checkout) = &request.checkout
        && let Ok(repo) = Repo::discover(checkout)
    {
        return Some(repo);
    }
    current_repo().ok()
}

/// For a command that lists things, and has no report.
#[derive(Args)]
pub struct Listing {
    /// The form of the list
    #[arg(long, default_value = "human", value_parser = ["human", "json"])]
    format: String,
}

impl Listing {
    pub fn show(&self, rows: &impl Serialize, for_people: &str) -> Result<()> {
        if self.format == "json" {
            return print(&format!("{:#}\n", serde_json::json!(rows)));
        }
        print(for_people)
    }
}

/// Writes to stdout, in colour only for a terminal. A reader that has had enough is no error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write the report"),
        _ => Ok(()),
    }
}

/// Prints a line that may hold a user's words.
pub fn say(line: &str) -> Result<()> {
    print(&(printable(line) + "\n"))
}

pub fn say_all(lines: &[String]) -> Result<()> {
    let text: String = lines.iter().map(|line| printable(line) + "\n").collect();
    print(&text)
}

pub fn print_error(error: &Error) {
    anstream::eprintln!("{} {}", paint(RED, "error:"), printable_lines(&error.message()));
    for hint in error.hints() {
        anstream::eprintln!("{} {}", paint(BOLD, "hint:"), printable_lines(hint));
    }
}

/// The process's own standard streams.
pub struct Terminal;

impl Console for Terminal {
    fn say(&self, line: &str) -> Result<()> {
        say(line)
    }

    fn warn(&self, line: &str) {
        eprintln!("{line}");
    }

    fn is_interactive(&self) -> bool {
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    /// Only a plain yes is one.
    fn confirm(&self, question: &str) -> Result<bool> {
        eprint!("{question} [y/N] ");
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer)?;
        Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
    }
}
