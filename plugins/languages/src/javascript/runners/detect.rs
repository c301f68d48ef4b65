//! Which of a package's scripts runs a test.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde_json::Value;
use tidegate_language::commands::shell::quote;
use tidegate_language::runners::{Detector, Runner, Suite, SuiteSearch};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::syntax::{self, Part};
use tidegate_text::{paths, words};

use super::{BUN, JEST, MOCHA, NODE, PLAYWRIGHT, VITEST, suits};
use crate::javascript::commands::expand_script;
use crate::javascript::package_json::{self, Workspace};

struct RunnerPackage {
    runner: Runner,
    name: &'static str,
    usual_line: &'static str,
}

const RUNNER_PACKAGES: &[RunnerPackage] = &[
    RunnerPackage { runner: VITEST, name: "vitest", usual_line: "vitest" },
    RunnerPackage { runner: JEST, name: "jest", usual_line: "jest" },
    RunnerPackage { runner: JEST, name: "react-scripts", usual_line: "react-scripts test" },
    RunnerPackage { runner: MOCHA, name: "mocha", usual_line: "mocha" },
    RunnerPackage { runner: NODE, name: "node:test", usual_line: "node --test" },
    RunnerPackage { runner: BUN, name: "bun:test", usual_line: "bun test" },
    RunnerPackage { runner: PLAYWRIGHT, name: "@playwright/test", usual_line: "playwright test" },
];
/// A script with none of these in its name may publish or deploy before it comes to the tests.
const TEST_SCRIPT_WORDS: &[&str] = &["test", "spec", "unit", "e2e", "jest", "vitest", "mocha", "playwright"];

pub fn imported_runner(test: &str) -> Option<Runner> {
    let tree = if repo::exists(Tree::Draft, test) { Tree::Draft } else { Tree::Base };
    for import in syntax::outline_of(tree, test, &[Part::Imports])?.imports {
        let name = if import.specifier == "@jest/globals" { "jest" } else { &import.specifier };
        if let Some(package) = RUNNER_PACKAGES.iter().find(|package| package.name == name) {
            return Some(package.runner);
        }
    }
    None
}

/// The packages that have been read, by folder.
#[derive(Default)]
pub struct Packages(HashMap<String, Option<Package>>);

struct Package {
    dir: String,
    manifest: Value,
    suites: Vec<ScriptSuite>,
}

struct ScriptSuite {
    /// The name of the script that leads to it.
    script: String,
    suite: Suite,
}

impl Detector for Packages {
    fn suites(&mut self, search: &SuiteSearch) -> Vec<Suite> {
        for dir in paths::ancestors(search.test.path) {
            self.0.entry(dir.into()).or_insert_with(|| Package::read(search, dir));
        }
        let above: Vec<&Package> = paths::ancestors(search.test.path).filter_map(|dir| self.0[dir].as_ref()).collect();
        for package in &above {
            let suites = package.suites_for(search);
            if !suites.is_empty() {
                return suites;
            }
        }

        // No script calls a runner that we know.
        let mut suites = Vec::new();
        if !search.has_stated_suite
            && search.test.imported_runner != Some(PLAYWRIGHT)
            && let Some(package) = above.iter().find(|package| package.tests_with_unknown_runner())
        {
            suites.push(test_script_as_command(search.tree, &package.dir));
        }
        if let Some(used) = used_runner(search, &above) {
            let dir = above.first().map_or("", |package| &package.dir);
            suites.extend(search.suites_of(dir, used.usual_line));
        }
        suites
    }
}

impl Package {
    fn read(search: &SuiteSearch, dir: &str) -> Option<Self> {
        let manifest = package_json::read(search.tree, dir)?;
        let mut suites = Vec::new();
        for name in package_json::script_names(&manifest) {
            let is_for_tests = TEST_SCRIPT_WORDS.iter().any(|word| name.contains(word));
            if !is_for_tests || name.starts_with("pre") || name.starts_with("post") {
                continue;
            }
            for suite in search.suites_of(dir, &format!("npm run {}", quote(name))) {
                suites.push(ScriptSuite { script: name.clone(), suite });
            }
        }
        Some(Self { dir: dir.into(), manifest, suites })
    }

    /// Best first.
    fn suites_for(&self, search: &SuiteSearch) -> Vec<Suite> {
        let test = search.test;
        let mut possible: Vec<&ScriptSuite> = self.suites.iter().collect();
        possible.retain(|own| suits(own.suite.runner, test) && paths::is_under(test.path, own.suite.dir()));
        let from_package = paths::relative(&self.dir, test.path);
        possible.sort_by_key(|own| Reverse(own.claim_on(&from_package)));
        possible.into_iter().map(|own| own.suite.clone()).collect()
    }

    fn tests_with_unknown_runner(&self) -> bool {
        package_json::script(&self.manifest, "test").is_some() && self.suites.iter().all(|own| own.script != "test")
    }
}

impl ScriptSuite {
    /// How strongly the script claims a test: by the words and paths that they share, else by its plain name.
    fn claim_on(&self, test: &str) -> i32 {
        let mut test_terms = words::terms(test);
        test_terms.retain(|term| !matches!(term.as_str(), "src" | "test" | "spec" | "js" | "ts"));
        let mut qualifiers = words::terms(&self.script);
        qualifiers.retain(|term| !matches!(term.as_str(), "test" | "run" | "unit" | "ci"));

        let mut score = if self.script == "test" { 1 } else { 0 };
        for qualifier in &qualifiers {
            score += if test_terms.contains(qualifier) { 4 } else { -3 };
        }
        let names_its_folder = self.suite.arguments.iter().any(|argument| {
            let start = argument.text.trim_start_matches("./").split('*').next().unwrap_or_default();
            start.contains('/') && test.starts_with(start)
        });
        if names_its_folder {
            score += 2;
        }
        score
    }
}

/// The runner that a test imports, or else one that a package above it depends on.
fn used_runner(search: &SuiteSearch, above: &[&Package]) -> Option<&'static RunnerPackage> {
    if let Some(imported) = search.test.imported_runner {
        return RUNNER_PACKAGES.iter().find(|candidate| candidate.runner == imported);
    }
    let is_installed = |name| above.iter().any(|package| package_json::depends_on(&package.manifest, name));
    RUNNER_PACKAGES.iter().find(|candidate| suits(candidate.runner, search.test) && is_installed(candidate.name))
}

/// The `test` script, less any linter chained to it: an older lint error would leave the tests unchecked.
fn test_script_as_command(tree: Tree, dir: &str) -> Suite {
    let workspace = Workspace::of(tree, dir);
    let expansion = expand_script(tree, dir, "test");
    let tests: Vec<_> = expansion.invocations.iter().filter(|command| !command.is_a_check(crate::COMMANDS)).collect();
    let mixes_tests_and_checks = !tests.is_empty() && tests.len() < expansion.invocations.len();
    let can_be_split =
        expansion.is_chain && !workspace.uses_plug_n_play(tree) && tests.iter().all(|command| command.dir == dir);
    if mixes_tests_and_checks && can_be_split {
        let lines: Vec<String> = tests.iter().map(|command| command.line()).collect();
        return Suite::command(dir, &lines.join(" && "));
    }
    Suite::command(dir, &format!("{} run test", workspace.manager))
}
