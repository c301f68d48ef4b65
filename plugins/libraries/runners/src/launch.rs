//! Runs one suite, with its language's runner or as a plain command.

use std::cell::Cell;

use tidegate_language::commands::Invocation;
use tidegate_language::commands::shell::quote;
use tidegate_language::runners::{Job, Launcher, REPORT, Running, WHOLE_RUN, junit};
use tidegate_languages::{RUNNING, for_family};
use tidegate_sdk::process::{self, Command, Finished};

use crate::suites::stands_for_all;
use crate::{Case, Results, Revision, Script, Suite, Verdict, lcov};

/// For a run with no limit of its own, so that a test which hangs does not use up the step's time.
const TIMEOUT_MS: u64 = 30 * 60 * 1000;

/// `prepared` makes what the tests need. An error says why the runner could not be started.
pub fn run(
    prepared: &Script,
    suite: &Suite,
    files: &[String],
    left_out: Option<&[String]>,
    revision: &Revision,
) -> Result<Results, String> {
    let job = Job { suite, files, left_out, revision, report: report_path(), launcher: prepared };
    let mut results = match language_of(suite) {
        Some(language) => language.run(&job)?,
        None => run_as_written(prepared, &job)?,
    };
    results.shorten_messages(|line| RUNNING.iter().any(|language| language.is_foreign_frame(line)));
    Ok(results)
}

/// Starts the command that [`run`] would, in another copy, and says whether it did.
pub fn run_ahead(
    prepared: &Script,
    suite: &Suite,
    files: &[String],
    left_out: Option<&[String]>,
    revision: &Revision,
) -> bool {
    let Some(language) = language_of(suite).filter(|language| !language.compiles_its_tests()) else { return false };
    let launcher = LauncherAhead { prepared, has_started: Cell::new(false) };
    let _no_results =
        language.run(&Job { suite, files, left_out, revision, report: report_path(), launcher: &launcher });
    launcher.has_started.get()
}

fn report_path() -> String {
    format!("{}/{REPORT}", process::scratch_dir())
}

/// Whether a suite that drives a browser starts the application itself.
pub fn starts_its_server(suite: &Suite) -> bool {
    language_of(suite).is_some_and(|language| language.starts_its_server(suite))
}

fn language_of(suite: &Suite) -> Option<&'static dyn Running> {
    for_family(RUNNING, suite.runner.family?)
}

impl Launcher for Script {
    fn launch(&self, job: &Job, call: &Invocation, arguments: &[String]) -> Result<Finished, String> {
        run_on(job.revision, command_of(self, job, call, arguments))
    }
}

/// It ends a job at its first command, which it does not wait for.
struct LauncherAhead<'a> {
    prepared: &'a Script,
    has_started: Cell<bool>,
}

impl Launcher for LauncherAhead<'_> {
    fn launch(&self, job: &Job, call: &Invocation, arguments: &[String]) -> Result<Finished, String> {
        let command = on_revision(job.revision, command_of(self.prepared, job, call, arguments));
        self.has_started.set(process::run_ahead(&command, job.revision.has_harmless_edits));
        Err("it is not waited for".into())
    }
}

fn command_of(prepared: &Script, job: &Job, call: &Invocation, arguments: &[String]) -> Command {
    let mut script = prepared.clone();
    for invocation in job.suite.before.iter().chain([call]) {
        script = script.then_invoke(job.revision.settings, invocation);
    }
    script.command(arguments)
}

/// Runs a command that calls no known runner.
fn run_as_written(prepared: &Script, job: &Job) -> Result<Results, String> {
    let mut files = job.files.to_vec();
    files.retain(|file| !stands_for_all(file));
    let variables = format!("CI=true {}={} TIDEGATE_TEST_FILES=\"$1\"", Suite::JUNIT_VARIABLE, quote(&job.report));
    let line = format!("export {variables}; shift; {}; {}", lcov::collecting(), job.suite.start.line());
    let command = prepared.clone().then_stated(job.suite.dir(), &line).command(&[files.join("\n")]);
    let finished = run_on(job.revision, command)?;

    let mut results = Results::default();
    if let Some(xml) = finished.scratch_file(REPORT) {
        results = junit::read(xml, |case| Some(Case::new(case.file_among(job.files)?, &case.full_name())));
    } else if finished.succeeded() && !job.suite.writes_junit() {
        // Success counts only for a command that was not meant to write a report.
        for file in job.files {
            results.add(file, WHOLE_RUN, Verdict::Passed);
        }
    }
    results.line_counts = lcov::line_counts(&finished, job.suite.dir());
    Ok(job.with_exit_status(results, &finished))
}

fn on_revision(revision: &Revision, command: Command) -> Command {
    let timeout_ms = Some(revision.timeout_ms.unwrap_or(TIMEOUT_MS));
    Command { tree: revision.tree, edits: revision.edits.clone(), timeout_ms, ..command }
}

fn run_on(revision: &Revision, command: Command) -> Result<Finished, String> {
    let command = on_revision(revision, command);
    if revision.is_watched {
        return process::run_watched(&command);
    }
    if revision.has_harmless_edits { process::run_with_harmless_edits(&command) } else { process::run(&command) }
}
