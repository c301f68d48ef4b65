//! JavaScript's test runners.

mod bun;
mod detect;
mod jest;
mod mocha;
mod node;
mod own_paths;
mod playwright;

use tidegate_language::commands::shell::Word;
use tidegate_language::project_files::nearest;
use tidegate_language::runners::{
    Detector, FindingRunners, Job, Results, Runner, RunnerCall, Running, Suite, TestFile,
};
use tidegate_sdk::repo::Tree;
use tidegate_text::paths;

use super::JavaScript;
use super::package_json::MANIFEST;

const FAMILY: &str = "js";
const VITEST: Runner = Runner::new(10, "vitest", FAMILY);
const JEST: Runner = Runner::new(11, "jest", FAMILY);
const MOCHA: Runner = Runner::new(12, "mocha", FAMILY);
const NODE: Runner = Runner::new(13, "node:test", FAMILY);
const BUN: Runner = Runner::new(14, "bun test", FAMILY);
const PLAYWRIGHT: Runner = Runner::new(15, "Playwright", FAMILY).driving_a_browser();

const RUNTIMES: &[&str] = &["node", "tsx"];
/// These would hold a run of a few files to a threshold for the whole suite.
const COVERAGE_WRAPPERS: &[&str] = &["c8", "nyc"];

impl FindingRunners for JavaScript {
    fn runner_at(&self, programs: &[&str], at: usize) -> Option<RunnerCall> {
        let call = |runner, words| Some(RunnerCall::Tests { runner, words });
        match programs[at..] {
            ["vitest", "bench" | "typecheck" | "list", ..] => Some(RunnerCall::NoTests),
            ["vitest", ..] => call(VITEST, 1),
            ["jest", ..] => call(JEST, 1),
            ["react-scripts" | "craco" | "react-app-rewired", "test", ..] => call(JEST, 2),
            ["mocha" | "_mocha" | "ts-mocha", ..] => call(MOCHA, 1),
            ["--test", ..] if programs[..at].iter().any(|program| RUNTIMES.contains(program)) => call(NODE, 1),
            ["bun", "test", ..] => call(BUN, 2),
            ["playwright", "test", ..] => call(PLAYWRIGHT, 2),
            _ => None,
        }
    }

    fn remove_wrappers(&self, words: &mut Vec<Word>) {
        let Some(wrapper) = words.iter().position(|word| COVERAGE_WRAPPERS.contains(&word.program())) else { return };
        let program = words.iter().position(|word| RUNTIMES.contains(&word.program())).unwrap_or(words.len() - 1);
        words.drain(wrapper..program.max(wrapper));
    }

    fn manifest_for_all_tests(&self) -> Option<&'static str> {
        Some(MANIFEST)
    }

    fn fallback_manifest(&self, tree: Tree, file: &str) -> Option<String> {
        Some(paths::join(nearest(tree, file, &[MANIFEST])?, MANIFEST))
    }

    fn imported_runner(&self, test: &str) -> Option<Runner> {
        detect::imported_runner(test)
    }

    fn can_run(&self, runner: Runner, test: &TestFile) -> bool {
        runner.family == Some(FAMILY) && suits(runner, test)
    }

    fn splits_tests_among_commands(&self) -> bool {
        true
    }

    fn detector(&self) -> Box<dyn Detector> {
        Box::new(detect::Packages::default())
    }
}

/// Whether nothing about a test rules a runner out.
fn suits(runner: Runner, test: &TestFile) -> bool {
    match test.imported_runner {
        // bun runs tests that were written for the others.
        Some(imported) => runner == imported || (runner == BUN && imported != PLAYWRIGHT),
        None => runner != PLAYWRIGHT || test.is_end_to_end,
    }
}

impl Running for JavaScript {
    fn run(&self, job: &Job) -> Result<Results, String> {
        match job.suite.runner {
            VITEST | JEST => jest::run(job),
            MOCHA => mocha::run(job),
            NODE => node::run(job),
            BUN => bun::run(job),
            PLAYWRIGHT => playwright::run(job),
            other => unreachable!("{} is not one of these runners", other.name()),
        }
    }

    fn starts_its_server(&self, suite: &Suite) -> bool {
        playwright::starts_its_server(suite)
    }

    fn compiles_its_tests(&self) -> bool {
        false
    }

    fn code_that_fails_to_load(&self, path: &str) -> Option<&'static str> {
        if super::is_component(path) { None } else { Some(";throw new Error(\"broken on purpose\");") }
    }

    fn module_mocks(&self) -> &'static [&'static str] {
        &[".mock(", ".doMock(", "mock.module("]
    }

    fn is_foreign_frame(&self, line: &str) -> bool {
        line.trim_start().starts_with("at ") && (line.contains("node:") || line.contains("node_modules/"))
    }
}

/// A regular expression that matches just this text.
fn as_pattern(text: &str) -> String {
    let mut pattern = String::new();
    for character in text.chars() {
        if "\\.^$*+?()[]{}|".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}
