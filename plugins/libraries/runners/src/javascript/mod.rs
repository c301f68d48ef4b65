//! JavaScript's test runners, and which package script owns a test.

pub mod bun;
pub mod jest;
pub mod mocha;
pub mod node;
mod own_paths;
pub mod playwright;

use std::collections::HashMap;

use serde_json::Value;
use tidegate_analysis::roles;
use tidegate_sdk::repo::Tree;
use tidegate_sdk::syntax::{self, Part};
use tidegate_text::{paths, words};

use crate::packages::{self, Workspace};
use crate::{Runner, Suite};

/// Each runner, the package that brings it, and its usual command.
const RUNNERS: [(Runner, &str, &str); 7] = [
    (Runner::Vitest, "vitest", "vitest"),
    (Runner::Jest, "jest", "jest"),
    (Runner::Jest, "react-scripts", "react-scripts test"),
    (Runner::Mocha, "mocha", "mocha"),
    (Runner::NodeTest, "node:test", "node --test"),
    (Runner::Bun, "bun:test", "bun test"),
    (Runner::Playwright, "@playwright/test", "playwright test"),
];
/// A script with none of these in its name may publish or deploy before it comes to the tests.
const TEST_SCRIPT_WORDS: [&str; 8] = ["test", "spec", "unit", "e2e", "jest", "vitest", "mocha", "playwright"];

pub fn imported_runner(test: &str) -> Option<Runner> {
    let tree = if tidegate_sdk::repo::exists(Tree::Draft, test) { Tree::Draft } else { Tree::Base };
    for import in syntax::outline_of(tree, test, &[Part::Imports])?.imports {
        let package = if import.specifier == "@jest/globals" { "jest" } else { &import.specifier };
        if let Some((runner, ..)) = RUNNERS.iter().find(|(_, name, _)| *name == package) {
            return Some(*runner);
        }
    }
    None
}

struct Package {
    manifest: Value,
    /// Each with the name of the script that was followed.
    suites: Vec<(String, Suite)>,
}

/// The packages that have been read, by folder.
#[derive(Default)]
pub struct Scripts(HashMap<String, Option<Package>>);

impl Scripts {
    /// Best first. With `may_be_unknown`, a `test` script that calls no known runner counts too.
    pub fn suites(&mut self, tree: Tree, test: &str, imported: Option<Runner>, may_be_unknown: bool) -> Vec<Suite> {
        for dir in paths::ancestors(test) {
            self.0.entry(dir.into()).or_insert_with(|| read(tree, dir));
        }
        let above: Vec<(&str, &Package)> =
            paths::ancestors(test).filter_map(|dir| Some((dir, self.0[dir].as_ref()?))).collect();
        let is_possible = |runner: Runner| match imported {
            // bun runs tests that were written for the others.
            Some(imported) => imported == runner || runner == Runner::Bun && imported != Runner::Playwright,
            None => runner != Runner::Playwright || roles::is_end_to_end(test),
        };
        let mut suites = Vec::new();
        for (dir, package) in &above {
            let mut own: Vec<_> = package
                .suites
                .iter()
                .filter(|(_, suite)| is_possible(suite.runner) && paths::is_under(test, suite.dir()))
                .collect();
            own.sort_by_key(|(name, suite)| -ownership(name, suite, &paths::relative(dir, test)));
            suites.extend(own.into_iter().map(|(_, suite)| suite.clone()));
            if !suites.is_empty() {
                return suites;
            }
        }

        if may_be_unknown && imported != Some(Runner::Playwright) {
            let has_unknown_runner = |package: &Package| {
                packages::script(&package.manifest, "test").is_some()
                    && package.suites.iter().all(|(name, _)| name != "test")
            };
            if let Some((dir, _)) = above.iter().find(|(_, package)| has_unknown_runner(package)) {
                suites.push(unknown_runner(tree, dir));
            }
        }
        let is_used = |runner: Runner, name: &str| match imported {
            Some(imported) => imported == runner,
            None => {
                is_possible(runner) && above.iter().any(|(_, package)| packages::depends_on(&package.manifest, name))
            }
        };
        if let Some((.., line)) = RUNNERS.iter().find(|(runner, name, _)| is_used(*runner, name)) {
            suites.extend(Suite::all_in(tree, above.first().map_or("", |(dir, _)| dir), line));
        }
        suites
    }
}

fn read(tree: Tree, dir: &str) -> Option<Package> {
    let manifest = packages::manifest(tree, dir)?;
    let mut suites = Vec::new();
    for name in manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys()) {
        let is_for_tests = TEST_SCRIPT_WORDS.iter().any(|word| name.contains(word));
        if is_for_tests && !name.starts_with("pre") && !name.starts_with("post") {
            let line = format!("npm run {}", crate::shell::quote(name));
            suites.extend(Suite::all_in(tree, dir, &line).into_iter().map(|suite| (name.clone(), suite)));
        }
    }
    Some(Package { manifest, suites })
}

/// The `test` script, less any linter chained to it: an older lint error would leave the tests unchecked.
fn unknown_runner(tree: Tree, dir: &str) -> Suite {
    let (workspace, expansion) = (Workspace::of(tree, dir), packages::expand(tree, dir, "npm test"));
    let (checks, rest): (Vec<_>, Vec<_>) = expansion.invocations.iter().partition(|invocation| invocation.is_a_check());
    let can_be_split = expansion.is_chain && !workspace.uses_plug_n_play(tree) && rest.iter().all(|it| it.dir == dir);
    if can_be_split && !checks.is_empty() && !rest.is_empty() {
        Suite::command(dir, &rest.iter().map(|invocation| invocation.line()).collect::<Vec<_>>().join(" && "))
    } else {
        Suite::command(dir, &format!("{} run test", workspace.manager))
    }
}

/// How strongly a script claims a test: by the paths and words that they share, else by a plain name.
fn ownership(name: &str, suite: &Suite, test: &str) -> i32 {
    let mut folders = words::terms(test);
    folders.retain(|term| !["src", "test", "spec", "js", "ts"].contains(&term.as_str()));
    let mut score = i32::from(name == "test");
    for qualifier in words::terms(name).iter().filter(|term| !["test", "run", "unit", "ci"].contains(&term.as_str())) {
        score += if folders.contains(qualifier) { 4 } else { -3 };
    }
    for argument in &suite.arguments {
        let start = argument.text.trim_start_matches("./").split('*').next().unwrap_or_default();
        if start.contains('/') && test.starts_with(start) {
            return score + 2;
        }
    }
    score
}
