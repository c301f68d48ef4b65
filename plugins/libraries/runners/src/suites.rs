//! Which of a project's commands run a test file.

use std::collections::HashMap;

use tidegate_analysis::roles;
use tidegate_sdk::repo::Tree;
use tidegate_sdk::report;
use tidegate_text::paths;

use crate::packages::{Invocation, MANIFEST};
use crate::{Runner, Suite, javascript, nearest, python};

/// In a list of test files, this stands for all that the stated test command runs.
pub const STATED_COMMAND: &str = "";

/// A manifest in a list of test files stands for all the tests that its runner finds, known to us or not.
pub fn stands_for_all(file: &str) -> bool {
    [STATED_COMMAND, MANIFEST, "Cargo.toml"].contains(&paths::name(file))
}

pub fn family(file: &str) -> &str {
    match paths::name(file) {
        MANIFEST => "js",
        "Cargo.toml" => "rs",
        _ => roles::family(file),
    }
}

pub struct Suites {
    tree: Tree,
    /// Those of the command that the user stated.
    stated: Vec<Suite>,
    /// False where the stated command alone is to judge.
    may_detect: bool,
    scripts: javascript::Scripts,
    /// By folder, for the languages in which that decides.
    detected: HashMap<(String, String), Vec<Suite>>,
}

impl Suites {
    /// As `[commands]` and the project's files in `tree` have them.
    pub fn new(tree: Tree) -> Self {
        let mut stated = report::param("commands.test").map(|line| stated_in(tree, "", &line)).unwrap_or_default();
        if let Some(line) = report::param("commands.e2e") {
            stated
                .extend(Suite::all_in(tree, "", &line).into_iter().filter(|suite| suite.runner == Runner::Playwright));
        }
        Self { tree, stated, may_detect: true, scripts: javascript::Scripts::default(), detected: HashMap::new() }
    }

    /// As the project's files alone have them.
    pub fn detected(tree: Tree) -> Self {
        Self { stated: Vec::new(), ..Self::new(tree) }
    }

    /// Only what these lines run.
    pub fn of_lines(tree: Tree, lines: &[Invocation]) -> Self {
        let stated = lines.iter().flat_map(|line| stated_in(tree, &line.dir, &line.line())).collect();
        Self { stated, may_detect: false, ..Self::new(tree) }
    }

    pub fn states_a_known_runner(&self) -> bool {
        self.stated.iter().any(|suite| suite.runner != Runner::Command || suite.writes_junit())
    }

    pub(crate) fn has_stated_command(&self) -> bool {
        self.stated.iter().any(|suite| suite.runner == Runner::Command)
    }

    /// The runner that would report the cases of a test file, whether or not that exists yet.
    pub fn runner_of(&mut self, file: &str) -> Option<Runner> {
        let runners: Vec<Runner> = self.of(file).iter().map(|suite| suite.runner).collect();
        runners.iter().find(|runner| **runner != Runner::Command).or(runners.first()).copied()
    }

    /// Best first. A later one is tried if those before it report nothing of the file.
    pub fn of(&mut self, file: &str) -> Vec<Suite> {
        let imported = if family(file) == "js" { javascript::imported_runner(file) } else { None };
        let is_browser_test = imported == Some(Runner::Playwright) || imported.is_none() && roles::is_end_to_end(file);
        let fits = |suite: &&Suite| match suite.runner {
            Runner::Command => imported != Some(Runner::Playwright),
            Runner::Playwright => is_browser_test && family(file) == "js",
            Runner::Bun => family(file) == "js" && imported != Some(Runner::Playwright),
            runner => runner.family() == Some(family(file)) && imported.is_none_or(|imported| imported == runner),
        };
        let holds = |suite: &&Suite| file == STATED_COMMAND || paths::is_under(file, suite.dir());
        let mut suites: Vec<Suite> = self.stated.iter().filter(fits).filter(holds).cloned().collect();
        let is_settled =
            suites.iter().any(|suite| suite.writes_junit() || family(file) != "js" && suite.runner != Runner::Command);
        if self.may_detect && !is_settled {
            if family(file) == "js" {
                suites.extend(self.scripts.suites(self.tree, file, imported, suites.is_empty()));
            } else {
                suites.extend(self.detect(file));
            }
        }
        let mut distinct: Vec<Suite> = Vec::new();
        for suite in suites {
            let is_like = |other: &Suite| {
                (other.runner, other.dir(), &other.arguments) == (suite.runner, suite.dir(), &suite.arguments)
            };
            if !distinct.iter().any(is_like) {
                distinct.push(suite);
            }
        }
        distinct
    }

    fn detect(&mut self, file: &str) -> Vec<Suite> {
        let tree = self.tree;
        let usual =
            |manifest: &str, line: &str| nearest(tree, file, &[manifest]).map(|dir| Suite::all_in(tree, dir, line));
        let detect = || match family(file) {
            "py" => python::suites(tree, file),
            "go" => usual("go.mod", "go test").unwrap_or_default(),
            "rs" => usual("Cargo.toml", "cargo test").unwrap_or_default(),
            _ => Vec::new(),
        };
        self.detected.entry((paths::folder(file).into(), family(file).into())).or_insert_with(detect).clone()
    }
}

fn stated_in(tree: Tree, dir: &str, line: &str) -> Vec<Suite> {
    let known = if line.contains("TIDEGATE_JUNIT") { Vec::new() } else { Suite::all_in(tree, dir, line) };
    if known.is_empty() { vec![Suite::command(dir, line)] } else { known }
}
