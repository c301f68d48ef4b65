//! Playwright.

use tidegate_language::commands::shell::{self, quote};
use tidegate_language::project_files::glob_in;
use tidegate_language::runners::{Case, Job, REPORT, Results, Suite, junit};
use tidegate_sdk::repo::{self, Tree};

use super::{as_pattern, own_paths};

/// We set these ourselves, or they would hide a result or write one into the tests.
const SWITCHES: &[&str] = &["--ui", "--debug", "--headed", "--update-snapshots", "-u", "-x"];
const OPTIONS: &[&str] = &["--reporter", "--retries", "--max-failures"];

pub fn starts_its_server(suite: &Suite) -> bool {
    let configs = repo::files(Tree::Head, &[glob_in(suite.dir(), "**/playwright*.config.*")]);
    let texts = repo::read(Tree::Head, &configs);
    let is_comment = |line: &str| line.trim_start().starts_with(['/', '*']);
    texts.iter().flatten().flat_map(|text| text.lines()).any(|line| line.contains("webServer") && !is_comment(line))
}

pub fn run(job: &Job) -> Result<Results, String> {
    let own = shell::without_flags(&job.suite.arguments, SWITCHES, OPTIONS);
    let narrowed = own_paths::narrow(job, &own, job.left_out.unwrap_or_default());
    if narrowed.files.is_empty() {
        return Ok(Results::default());
    }
    // A retry would hide a flaky test.
    let mut arguments = vec!["--reporter=junit".to_string(), "--retries=0".into()];
    arguments.extend(narrowed.files.iter().map(|file| format!("/{}", as_pattern(file))));
    let report = quote(&job.report);
    let variables = format!("export PLAYWRIGHT_JUNIT_OUTPUT_FILE={report} PLAYWRIGHT_JUNIT_OUTPUT_NAME={report}");
    let finished = job.start(&[variables], &job.suite.words_with(&narrowed.arguments), &arguments)?;

    let results = junit::read(finished.scratch_file(REPORT).unwrap_or_default(), |case| {
        let file = job.files.iter().find(|file| file.ends_with(case.class))?;
        Some(Case::new(file, &case.name.replace(" › ", " > ")))
    });
    Ok(job.with_exit_status(results, &finished))
}
