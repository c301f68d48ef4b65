//! `bun test`.

use tidegate_text::paths;

use super::own_paths;
use crate::suite::{Job, REPORT};
use crate::{Results, junit, shell};

const SWITCHES: [&str; 6] = ["--watch", "--bail", "--coverage", "--update-snapshots", "-u", "--pass-with-no-tests"];
const OPTIONS: [&str; 2] = ["--reporter", "--reporter-outfile"];

pub fn run(job: &Job) -> Result<Results, String> {
    let mut own = shell::without_flags(&job.suite.arguments, &SWITCHES, &OPTIONS);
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
    let finished = job.start(&[], &job.words_with(&own), &arguments)?;
    let mut results = Results::default();
    junit::read(finished.scratch_file(REPORT).unwrap_or_default(), &mut results, |case| {
        // The outermost suite is the file.
        let name: Vec<&str> = case.suites.iter().copied().skip(1).chain([case.name]).collect();
        Some((paths::resolve(job.suite.dir(), case.suites.first()?)?, name.join(" > ")))
    });
    // Its report leaves out a file that does not load, even when cases of other files fail.
    if !finished.succeeded() {
        let mut file = None;
        for (at, line) in finished.stderr.lines().enumerate() {
            if let Some(heading) = line.trim_start_matches("::group::").strip_suffix(':') {
                file = job.files.iter().find(|file| job.relative(file) == heading).or(file);
            } else if line.starts_with("# Unhandled error")
                && let Some(file) = file
            {
                results.break_file(file, &finished.stderr.lines().skip(at).take(20).collect::<Vec<_>>().join("\n"));
            }
        }
    }
    Ok(job.checked(results, &finished))
}
