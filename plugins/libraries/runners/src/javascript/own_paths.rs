//! The paths that a project's own command gives its runner. Ours have to take their place, and stay within them.

use tidegate_sdk::repo;
use tidegate_text::paths;

use crate::shell::Word;
use crate::suite::Job;

/// Options whose value could be taken for a path of tests.
const OPTIONS_WITH_A_VALUE: [&str; 24] = [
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
    let mut narrowed =
        Narrowed { arguments: Vec::new(), files: Vec::new(), had_paths: false, names_unknown_paths: false };
    let mut covered = Vec::new();
    for (at, word) in arguments.iter().enumerate() {
        let is_value = at > 0 && OPTIONS_WITH_A_VALUE.contains(&arguments[at - 1].text.as_str());
        if word.text.starts_with('-') || is_value || ["run", "watch", "dev"].contains(&word.text.as_str()) {
            narrowed.arguments.push(word.clone());
            continue;
        }
        let own = covered_by(job, &word.text, job.files.iter().chain(left_out));
        if own.is_empty() {
            narrowed.names_unknown_paths = true;
            narrowed.arguments.push(word.clone());
        }
        covered.extend(own);
    }
    narrowed.had_paths = !covered.is_empty();
    for file in job.files.iter().filter(|file| covered.is_empty() || covered.contains(file)) {
        narrowed.files.push(job.relative(file));
    }
    narrowed
}

fn covered_by<'a>(job: &Job, written: &str, tests: impl Iterator<Item = &'a String>) -> Vec<String> {
    let pattern = written.trim_start_matches("./");
    if !pattern.contains('*') {
        let is_covered = |test: &&String| pattern == "." || job.relative(test).starts_with(pattern);
        return tests.filter(is_covered).cloned().collect();
    }
    // The host refuses a glob that it cannot read.
    if pattern.contains(['[', '\\', '$']) || pattern.matches('{').count() != pattern.matches('}').count() {
        return Vec::new();
    }
    let matching = repo::files(job.ground.tree, &[paths::join(&paths::as_glob(job.suite.dir()), pattern)]);
    tests.filter(|test| matching.binary_search(test).is_ok()).cloned().collect()
}
