//! The paths that a project's own command gives its runner. Ours have to take their place, and stay within them.

use tidegate_language::commands::shell::Word;
use tidegate_language::project_files::glob_in;
use tidegate_language::runners::Job;
use tidegate_sdk::repo;

const SUBCOMMANDS: &[&str] = &["run", "watch", "dev"];
/// Options whose value could be taken for a path of tests.
const OPTIONS_WITH_A_VALUE: &[&str] = &[
    "--config",
    "-c",
    "--root",
    "--rootDir",
    "--roots",
    "--dir",
    "--project",
    "--selectProjects",
    "--exclude",
    "--require",
    "-r",
    "--import",
    "--loader",
    "--experimental-loader",
    "--preload",
    "--env-file",
    "--environment",
    "--env",
    "--mode",
    "-t",
    "--testPathIgnorePatterns",
    "--test-name-pattern",
    "--test-concurrency",
    "--test-timeout",
];

pub struct Narrowed {
    /// The command's arguments, less its paths.
    pub arguments: Vec<Word>,
    /// The wanted files that it would run, from its folder.
    pub files: Vec<String>,
    pub had_paths: bool,
    /// It names something that holds no test which we know, such as a build's output.
    pub names_unknown_paths: bool,
}

pub fn narrow(job: &Job, arguments: &[Word], left_out: &[String]) -> Narrowed {
    let all_tests: Vec<&String> = job.files.iter().chain(left_out).collect();
    let mut kept = Vec::new();
    let mut covered = Vec::new();
    let mut names_unknown_paths = false;
    for (at, word) in arguments.iter().enumerate() {
        let is_value = at > 0 && OPTIONS_WITH_A_VALUE.contains(&arguments[at - 1].text.as_str());
        if is_value || word.text.starts_with('-') || SUBCOMMANDS.contains(&word.text.as_str()) {
            kept.push(word.clone());
            continue;
        }
        let tests = covered_by(job, &word.text, &all_tests);
        if tests.is_empty() {
            names_unknown_paths = true;
            kept.push(word.clone());
        }
        covered.extend(tests);
    }

    let had_paths = !covered.is_empty();
    let files = job.files.iter().filter(|file| !had_paths || covered.contains(file));
    Narrowed { arguments: kept, files: files.map(|file| job.relative(file)).collect(), had_paths, names_unknown_paths }
}

/// The tests that a path or a glob names.
fn covered_by<'a>(job: &Job, written: &str, tests: &[&'a String]) -> Vec<&'a String> {
    let pattern = written.trim_start_matches("./");
    let mut covered = tests.to_vec();
    if !pattern.contains('*') {
        covered.retain(|test| pattern == "." || job.relative(test).starts_with(pattern));
        return covered;
    }
    // The host refuses a glob that it cannot read.
    if pattern.contains(['[', '\\', '$']) || pattern.matches('{').count() != pattern.matches('}').count() {
        return Vec::new();
    }
    let matching = repo::files(job.revision.tree, &[glob_in(job.suite.dir(), pattern)]);
    covered.retain(|test| matching.binary_search(test).is_ok());
    covered
}
