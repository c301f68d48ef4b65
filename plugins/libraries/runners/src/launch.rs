//! Runs one suite, with its language's runner or as a plain command.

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
    let report = format!("{}/{REPORT}", process::scratch_dir());
    let job = Job { suite, files, left_out, revision, report, launcher: prepared };
    let mut results = match language_of(suite) {
        Some(language) => language.run(&job)?,
        None => run_as_written(prepared, &job)?,
    };
    results.shorten_messages(|line| RUNNING.iter().any(|language| language.is_foreign_frame(line)));
    Ok(results)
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
        let mut script = self.clone();
        for invocation in job.suite.before.iter().chain([call]) {
            script = script.then_invoke(job.revision.settings, invocation);
        }
        run_on(job.revision, script.command(arguments))
    }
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

fn run_on(revision: &Revision, command: Command) -> Result<Finished, String> {
    let timeout_ms = Some(revision.timeout_ms.unwrap_or(TIMEOUT_MS));
    let command = Command { tree: revision.tree, edits: revision.edits.clone(), timeout_ms, ..command };
    if revision.has_harmless_edits { process::run_with_harmless_edits(&command) } else { process::run(&command) }
}
