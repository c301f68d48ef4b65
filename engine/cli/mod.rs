//! The command line.

mod agent_hook;
mod audit;
mod demo;
mod gate;
mod hook;
mod inspect;
mod plugin;
mod push;
mod resume;
mod setup;
mod steer;
mod task;

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, Parser, Subcommand};

use crate::git::Repo;
use crate::model::error::{Context, Result};
use crate::model::state::RunState;
use crate::report::Format;
use crate::report::terminal::{BOLD, RED, paint};
use crate::util::text::printable;

/// A quality gate for code that people and coding agents write.
#[derive(Parser)]
#[command(
    version,
    after_help = "Examples:
  tidegate init                  set up this repository
  tidegate check                 what the last commit lacks
  tidegate run post-commit       have that written and proven, on a branch
  tidegate push                  take this branch to a green pull request

Exit status: 0 clean, 1 needs attention, 2 error, 3 parked or running."
)]
pub struct Arguments {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    dir: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Classify a change and report its gaps, without running or writing anything
    Check(gate::Check),
    /// List the tests that a change can affect
    Affected(gate::Affected),
    /// Check each commit of a history, and show where gaps gather
    Audit(audit::Audit),
    /// Run a pipeline
    Run(gate::RunPipeline),
    /// Have the agent do a task, or a file of them, until its work passes
    Task(task::DoTask),
    /// Take the current branch through review and checks to a green pull request
    Push(push::PushBranch),
    /// Answer a parked run
    Respond(push::Respond),
    /// Watch a run's pull request
    #[command(hide = true)]
    Watch(resume::Resume),
    /// Show how a run stands
    Status(inspect::Status),
    /// List recent runs
    Runs(inspect::Runs),
    /// Show a run's log
    Logs(inspect::Logs),
    /// Print a run's report
    Report(inspect::ShowReport),
    /// Bring a run's delivered commits onto the current branch
    Apply(steer::Apply),
    /// Go on with a run that was stopped or that died
    Resume(resume::Resume),
    /// Stop a run
    Abort(steer::Abort),
    /// Remove the worktrees whose content is safe on a branch, and prune the cache
    Clean,
    /// Wire a gate into git or an agent, or take it out
    #[command(subcommand)]
    Hook(hook::Hook),
    /// Let the post-commit hook use the commands and grants that are configured now
    Trust,
    /// Write, test and install steps
    #[command(subcommand)]
    Plugin(plugin::Plugin),
    /// Set up this repository, overwriting nothing
    Init(setup::Init),
    /// Say what works here, and how to mend what does not
    Doctor(setup::Doctor),
    /// Print the JSON Schema of the configuration or of a pipeline
    Schema(setup::Schema),
    /// Print a shell's completion script
    Completions(setup::Completions),
    /// Run the post-commit gate on a small sample repository
    Demo(demo::Demo),
}

#[derive(Args, Clone, Copy)]
pub struct Output {
    /// The form of the report
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    /// Show every step, change and log line
    #[arg(long, short, conflicts_with = "quiet")]
    verbose: bool,
    /// Show no progress, and of a human report only the verdict
    #[arg(long, short)]
    quiet: bool,
}

impl Output {
    const PLAIN: Self = Self { format: Format::Human, verbose: false, quiet: false };

    /// Prints a report, and gives its exit code.
    fn show(self, report: &RunState) -> Result<u8> {
        match self.format {
            Format::Human if self.quiet => print(&(crate::report::human::verdict(report) + "\n"))?,
            format => {
                let home = report.planned.as_ref().and_then(|planned| planned.request.checkout.as_deref());
                let repo = || home.and_then(|home| Repo::discover(home).ok()).or_else(|| repo().ok());
                print(&crate::report::render(report, format, self.verbose, repo)?)?
            }
        }
        Ok(report.status.exit_code())
    }
}

/// For a command that lists things, and has no report.
#[derive(Args)]
pub struct Listing {
    /// The form of the list
    #[arg(long, default_value = "human", value_parser = ["human", "json"])]
    format: String,
}

impl Listing {
    fn show(&self, rows: &impl serde::Serialize, for_people: impl FnOnce() -> String) -> Result<()> {
        print(&if self.format == "json" { format!("{:#}\n", serde_json::json!(rows)) } else { for_people() })
    }
}

pub fn main() -> std::process::ExitCode {
    let arguments = Arguments::parse();
    let code = start().and_then(|()| dispatch(arguments)).unwrap_or_else(fail);
    crate::process::orphans::end_all();
    code.into()
}

/// All that must happen before any thread starts.
fn start() -> Result<()> {
    crate::git::cli::leave_hook_environment();
    crate::git::initialise()?;
    Ok(rayon::ThreadPoolBuilder::new().stack_size(crate::util::THREAD_STACK_BYTES).build_global()?)
}

fn dispatch(arguments: Arguments) -> Result<u8> {
    if let Some(dir) = &arguments.dir {
        std::env::set_current_dir(dir).with_context(|| format!("cannot enter {}", dir.display()))?;
    }
    match arguments.command {
        Command::Check(check) => check.execute(&repo()?),
        Command::Affected(affected) => affected.execute(&repo()?),
        Command::Run(run) => run.execute(&repo()?),
        Command::Task(task) => task.execute(&repo()?),
        Command::Push(push) => push.execute(&repo()?),
        Command::Respond(respond) => respond.execute(&repo()?),
        Command::Watch(watch) => watch.watch(&repo()?),
        Command::Status(status) => status.execute(&repo()?),
        Command::Runs(runs) => runs.execute(&*repo()?),
        Command::Logs(logs) => logs.execute(&*repo()?),
        Command::Report(report) => report.execute(),
        Command::Apply(apply) => apply.execute(&repo()?),
        Command::Resume(resume) => resume.execute(&repo()?),
        Command::Abort(abort) => abort.execute(&*repo()?),
        Command::Clean => steer::clean(&repo()?),
        Command::Hook(hook) => hook.execute(),
        Command::Trust => hook::trust(&repo()?),
        Command::Plugin(plugin) => plugin.execute(),
        Command::Audit(audit) => audit.execute(&repo()?),
        Command::Init(init) => init.execute(&repo()?),
        Command::Doctor(doctor) => doctor.execute(&repo()?),
        Command::Schema(schema) => schema.execute(),
        Command::Completions(completions) => completions.execute(),
        Command::Demo(demo) => demo.execute(),
    }
}

fn repo() -> Result<Arc<Repo>> {
    Repo::discover(&std::env::current_dir()?)
}

/// Writes to stdout, in colour only for a terminal. A reader that has had enough is no error.
fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error).context("cannot write the report"),
        _ => Ok(()),
    }
}

/// Prints lines of text that may hold a user's words, and gives success.
fn say(lines: impl IntoIterator<Item = String>) -> Result<u8> {
    print(&lines.into_iter().map(|line| printable(&line) + "\n").collect::<String>()).map(|()| 0)
}

/// Asks on the terminal. Only a plain yes is one.
fn confirm(question: &str) -> Result<bool> {
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// Prints an error, and gives its exit code.
fn fail(error: crate::model::error::Error) -> u8 {
    let error = crate::store::note_damage(error);
    anstream::eprintln!("{} {}", paint(RED, "error:"), crate::util::text::printable_lines(&error.message()));
    for hint in error.hints() {
        anstream::eprintln!("{} {}", paint(BOLD, "hint:"), crate::util::text::printable_lines(hint));
    }
    crate::model::state::Status::Error.exit_code()
}
