//! mocha.

use tidegate_sdk::process;
use tidegate_text::paths;

use crate::suite::{Job, REPORT};
use crate::{Results, declared, shell};

const SWITCHES: [&str; 6] = ["--bail", "-b", "--watch", "-w", "--fail-zero", "--forbid-only"];
const OPTIONS: [&str; 5] = ["--reporter", "-R", "--reporter-option", "--reporter-options", "-O"];

pub fn run(job: &Job) -> Result<Results, String> {
    let own = shell::without_flags(&job.suite.arguments, &SWITCHES, &OPTIONS);
    let reporter = process::support_file("mocha-reporter.cjs", include_str!("../support/mocha-reporter.cjs"));
    let mut arguments = vec!["--no-bail".into(), "--no-watch".into(), format!("--reporter={reporter}")];
    // A path of ours would be added to those of the configuration, so the others are ignored instead.
    // A file with no cases stays, since it may set things up for the rest.
    let mut left_out: Vec<&String> = job.left_out.unwrap_or_default().iter().collect();
    left_out.retain(|file| !declared::cases(job.ground.settings, file).is_empty());
    for file in &left_out {
        let pattern = paths::as_glob(&job.relative(file));
        arguments.extend([format!("--ignore={pattern}"), format!("--ignore=./{pattern}")]);
    }
    let mut finished = job.start(&[], &job.words_with(&own), &arguments)?;
    if finished.scratch_file(REPORT).is_none() && !finished.succeeded() && !left_out.is_empty() {
        // mocha also fails when no file is left, which only a run of all tells from a file that does not load.
        finished = job.start(&[], &job.words_with(&own), &arguments[..3])?;
    }
    Ok(job.checked(Results::from_lines(finished.scratch_file(REPORT).unwrap_or_default(), &finished.root), &finished))
}
