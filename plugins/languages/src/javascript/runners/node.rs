//! Node's own runner.

use tidegate_language::commands::shell::{self, Word};
use tidegate_language::runners::{Job, Results};
use tidegate_sdk::process;
use tidegate_text::paths;

use super::own_paths;

/// We set these ourselves, or they would hide a result or write one into the tests.
const SWITCHES: &[&str] = &["--watch", "--experimental-test-coverage", "--test-update-snapshots"];
const OPTIONS: &[&str] = &[
    "--test-reporter",
    "--test-reporter-destination",
    "--test-coverage-lines",
    "--test-coverage-branches",
    "--test-coverage-functions",
];

pub fn run(job: &Job) -> Result<Results, String> {
    let mut own = shell::without_flags(&job.suite.arguments, SWITCHES, OPTIONS);
    let mut files = Vec::new();
    if let Some(left_out) = job.left_out {
        let mut narrowed = own_paths::narrow(job, &own, left_out);
        if !narrowed.names_unknown_paths {
            if !narrowed.had_paths {
                narrowed.files.retain(|file| is_found_by_default(file));
            }
            if narrowed.files.is_empty() {
                return Ok(Results::default());
            }
            own = narrowed.arguments;
            files.extend(narrowed.files.iter().map(|file| format!("./{file}")));
        }
    }

    // Ours go before the project's arguments, since Node takes all that follows a path for a path.
    let mut words = shell::without_flags(&job.suite.start.words, SWITCHES, OPTIONS);
    let reporter = process::support_file("node-reporter.mjs", include_str!("../support/node-reporter.mjs"));
    words.extend(reporter_flags("spec", "stdout"));
    words.extend(reporter_flags(&reporter, &job.report));
    words.extend(own);
    let finished = job.start(&[], &words, &files)?;
    Ok(job.read_own_report(&finished))
}

fn reporter_flags(reporter: &str, destination: &str) -> [Word; 2] {
    [
        Word::quoted(&format!("--test-reporter={reporter}")),
        Word::quoted(&format!("--test-reporter-destination={destination}")),
    ]
}

/// Node runs any file that it is given, so its rule for finding them is applied here.
fn is_found_by_default(file: &str) -> bool {
    let name = paths::name(file).rsplit_once('.').map_or(file, |(name, _)| name);
    paths::folders(file).any(|folder| folder == "test")
        || name == "test"
        || name.starts_with("test-")
        || [".test", "-test", "_test"].iter().any(|end| name.ends_with(end))
}
