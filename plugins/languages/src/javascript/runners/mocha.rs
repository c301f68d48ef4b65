//! mocha.

use tidegate_language::commands::shell;
use tidegate_language::runners::{Job, REPORT, Results, declared};
use tidegate_sdk::process;
use tidegate_text::paths;

/// We set these ourselves, or they would hide a result.
const SWITCHES: &[&str] = &["--bail", "-b", "--watch", "-w", "--fail-zero", "--forbid-only"];
const OPTIONS: &[&str] = &["--reporter", "-R", "--reporter-option", "--reporter-options", "-O"];

pub fn run(job: &Job) -> Result<Results, String> {
    let words = job.suite.words_with(&shell::without_flags(&job.suite.arguments, SWITCHES, OPTIONS));
    let reporter = process::support_file("mocha-reporter.cjs", include_str!("../support/mocha-reporter.cjs"));
    let reporter_flag = format!("--reporter={reporter}");
    let flags = vec!["--no-bail".into(), "--no-watch".into(), reporter_flag.clone()];

    // A path of ours would be added to those of the configuration, so the others are ignored instead.
    let mut ignores = Vec::new();
    for file in job.left_out.unwrap_or_default() {
        // A file with no cases stays, since it may set things up for the rest.
        if !declared::cases(job.revision.settings, file).is_empty() {
            let pattern = paths::as_glob(&job.relative(file));
            ignores.extend([format!("--ignore={pattern}"), format!("--ignore=./{pattern}")]);
        }
    }

    let mut finished = job.start(&[], &words, &[&flags[..], &ignores].concat())?;
    let never_started = finished.scratch_file(REPORT).is_none() && !finished.succeeded();
    if never_started && finished.stderr.contains("unknown option") {
        // Before version 6, mocha has none of the other flags.
        finished = job.start(&[], &words, &[reporter_flag])?;
    } else if never_started && !ignores.is_empty() {
        // mocha also fails when no file is left, which only a run of all tells from a file that does not load.
        finished = job.start(&[], &words, &flags)?;
    }
    Ok(job.read_own_report(&finished))
}
