//! Playwright.

use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

use super::own_paths;
use crate::shell::{self, quote};
use crate::suite::{Job, REPORT};
use crate::{Results, Suite, junit};

const SWITCHES: [&str; 6] = ["--ui", "--debug", "--headed", "--update-snapshots", "-u", "-x"];
const OPTIONS: [&str; 3] = ["--reporter", "--retries", "--max-failures"];

impl Suite {
    /// Whether Playwright starts the application itself, from the files that it runs on.
    pub fn starts_its_server(&self) -> bool {
        let configs = repo::files(Tree::Head, &[paths::join(&paths::as_glob(self.dir()), "**/playwright*.config.*")]);
        let starts = |text: &String| {
            text.lines().any(|line| line.contains("webServer") && !line.trim_start().starts_with(['/', '*']))
        };
        repo::read(Tree::Head, &configs).iter().flatten().any(starts)
    }
}

pub fn run(job: &Job) -> Result<Results, String> {
    let own = shell::without_flags(&job.suite.arguments, &SWITCHES, &OPTIONS);
    let narrowed = own_paths::narrow(job, &own, job.left_out.unwrap_or_default());
    if narrowed.files.is_empty() {
        return Ok(Results::default());
    }
    // A retry would hide a flaky test.
    let mut arguments = vec!["--reporter=junit".to_string(), "--retries=0".into()];
    arguments.extend(narrowed.files.iter().map(|file| format!("/{}", as_pattern(file))));
    let report = quote(&job.report);
    let variables = format!("export PLAYWRIGHT_JUNIT_OUTPUT_FILE={report} PLAYWRIGHT_JUNIT_OUTPUT_NAME={report}");
    let finished = job.start(&[variables], &job.words_with(&narrowed.arguments), &arguments)?;
    let mut results = Results::default();
    junit::read(finished.scratch_file(REPORT).unwrap_or_default(), &mut results, |case| {
        Some((job.files.iter().find(|file| file.ends_with(case.class))?.clone(), case.name.replace(" › ", " > ")))
    });
    Ok(job.checked(results, &finished))
}

/// A regular expression that matches just this text.
pub fn as_pattern(path: &str) -> String {
    let mut pattern = String::new();
    for character in path.chars() {
        if "\\.^$*+?()[]{}|".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}
