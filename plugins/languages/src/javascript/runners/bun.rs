//! `bun test`.

use tidegate_language::commands::shell;
use tidegate_language::runners::{Case, Job, REPORT, Results, junit};
use tidegate_text::paths;

use super::own_paths;

/// We set these ourselves, or they would hide a result or write one into the tests.
const SWITCHES: &[&str] = &["--watch", "--bail", "--coverage", "--update-snapshots", "-u", "--pass-with-no-tests"];
const OPTIONS: &[&str] = &["--reporter", "--reporter-outfile"];
const ERROR_LINES: usize = 20;
/// One stands above an error, and one below.
const RULE: &str = "-----";

pub fn run(job: &Job) -> Result<Results, String> {
    let mut own = shell::without_flags(&job.suite.arguments, SWITCHES, OPTIONS);
    let mut arguments =
        vec!["--pass-with-no-tests".into(), "--reporter=junit".into(), format!("--reporter-outfile={}", job.report)];
    if let Some(left_out) = job.left_out {
        let narrowed = own_paths::narrow(job, &own, left_out);
        if narrowed.files.is_empty() {
            return Ok(Results::default());
        }
        own = narrowed.arguments;
        // Without `./`, each is a filter on the files that bun finds by itself.
        arguments.extend(narrowed.files.iter().map(|file| file.trim_start_matches('-').to_string()));
    }
    let finished = job.start(&[], &job.suite.words_with(&own), &arguments)?;

    let mut results = junit::read(finished.scratch_file(REPORT).unwrap_or_default(), |case| {
        // The outermost suite is the file.
        let (file, groups) = case.suites.split_first()?;
        let name = [groups, &[case.name]].concat().join(" > ");
        Some(Case { file: paths::resolve(job.suite.dir(), file)?, name })
    });
    if !finished.succeeded() {
        add_files_that_did_not_load(job, &finished.stderr, &mut results);
    }
    Ok(job.with_exit_status(results, &finished))
}

/// The report leaves them out, even when cases of other files fail.
fn add_files_that_did_not_load(job: &Job, stderr: &str, results: &mut Results) {
    let mut current_file = None;
    let mut last_cause = String::new();
    for (at, line) in stderr.lines().enumerate() {
        if let Some(heading) = line.trim_start_matches("::group::").strip_suffix(':') {
            if let Some(file) = job.files.iter().find(|file| job.relative(file) == heading) {
                current_file = Some(file);
            }
        } else if line.starts_with("# Unhandled error")
            && let Some(file) = current_file
        {
            let below_rule = stderr.lines().skip(at + 2).take(ERROR_LINES);
            let cause = below_rule.take_while(|line| !line.starts_with(RULE)).collect::<Vec<_>>().join("\n");
            if cause.is_empty() {
                // Bun says why a module does not load only for the first file that imports it.
                results
                    .break_file(file, &format!("It imports what failed for an earlier file, such as:\n{last_cause}"));
            } else {
                results.break_file(file, &cause);
                last_cause = cause;
            }
        }
    }
}
