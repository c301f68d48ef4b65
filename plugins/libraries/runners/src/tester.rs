//! Running test files, each with the command that owns it.

use std::collections::{BTreeMap, BTreeSet};

use tidegate_sdk::process;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::workspace::Edit;
use tidegate_text::{paths, words};

use crate::environment::Script;
use crate::install::{Preparation, Project};
use crate::packages::{Invocation, MANIFEST};
use crate::results::Crash;
use crate::suite::{Job, REPORT};
use crate::suites::{STATED_COMMAND, family, stands_for_all};
use crate::{Results, Runner, Suite, Suites, affected, declared, nearest};

/// How many of a project's scripts are tried for a file.
const MAX_TRIES: usize = 3;
/// Past this, all tests are run, since naming them would not fit on a command line.
const MAX_ARGUMENT_BYTES: usize = 500_000;

/// The files that tests run on.
#[derive(Clone)]
pub struct Ground {
    pub tree: Tree,
    pub edits: Vec<Edit>,
    /// The tree whose scripts say how tests are run.
    pub settings: Tree,
    pub timeout_ms: Option<u64>,
}

impl Ground {
    pub fn on(tree: Tree) -> Self {
        Self { tree, edits: Vec::new(), settings: tree, timeout_ms: None }
    }

    pub fn with(tree: Tree, edits: Vec<Edit>) -> Self {
        Self { edits, ..Self::on(tree) }
    }

    fn has(&self, file: &str) -> bool {
        match self.edits.iter().rfind(|edit| edit.path == file) {
            Some(edit) => edit.text.is_some(),
            None => file == STATED_COMMAND || repo::exists(self.tree, file),
        }
    }
}

pub struct Tester {
    pub suites: Suites,
    older_suites: Suites,
    preparation: Preparation,
    /// Commands that passed and wrote no report, and whose files a known runner can report on.
    replaced_commands: BTreeSet<Suite>,
}

impl Default for Tester {
    fn default() -> Self {
        Self::with(Suites::new(Tree::Head), Suites::new(Tree::Base))
    }
}

impl Tester {
    /// One that runs only what these lines run.
    pub fn of_lines(lines: &[Invocation]) -> Self {
        Self::with(Suites::of_lines(Tree::Head, lines), Suites::of_lines(Tree::Base, lines))
    }

    fn with(suites: Suites, older_suites: Suites) -> Self {
        Self { suites, older_suites, preparation: Preparation::new(), replaced_commands: BTreeSet::new() }
    }

    /// Whether projects are built before their tests.
    pub fn is_thorough(&self) -> bool {
        self.preparation.is_thorough
    }

    pub fn set_thorough(&mut self, is_thorough: bool) {
        self.preparation.is_thorough = is_thorough;
    }

    /// Whether being thorough would build or install anything more for these tests.
    pub fn could_prepare_more(&mut self, files: &[String]) -> bool {
        let mut projects = BTreeSet::new();
        for file in files {
            projects.extend(
                self.suites.of(file).first().map(|suite| suite.project(Tree::Head, std::slice::from_ref(file))),
            );
        }
        projects.iter().any(|project| self.preparation.could_do_more(project))
    }

    /// Installs what the projects in or above a folder need, and gives the start of a script for a command there.
    pub fn prepare_folder(&mut self, dir: &str) -> Result<Script, String> {
        let mut script = Script::default();
        for project in projects_at(dir) {
            let own = self.preparation.prepare(&project, Tree::Head)?;
            script = script.followed_by(own);
        }
        Ok(script)
    }

    pub fn could_prepare_folder_more(&self, dir: &str) -> bool {
        projects_at(dir).iter().any(|project| self.preparation.could_do_more(project))
    }

    /// A file that no command owns has no results.
    pub fn run(&mut self, files: &[String], ground: &Ground) -> Results {
        let mut waiting: BTreeMap<String, Vec<Suite>> = BTreeMap::new();
        for file in files.iter().filter_map(|file| runnable_name(file, ground)) {
            let suites = if ground.settings == Tree::Base { &mut self.older_suites } else { &mut self.suites };
            let mut suites = suites.of(&file);
            // What it did under other settings is not known.
            if suites.len() > 1 && ground.settings != Tree::Base && self.replaced_commands.contains(&suites[0]) {
                suites.remove(0);
            }
            suites.truncate(if stands_for_all(&file) { 1 } else { MAX_TRIES });
            waiting.insert(file, suites);
        }

        let (mut results, mut by_exit_status) = (Results::default(), Vec::new());
        for attempt in 0..MAX_TRIES {
            let mut groups: BTreeMap<&Suite, Vec<String>> = BTreeMap::new();
            for (file, suites) in &waiting {
                let is_unreported = results.of_file(file).next().is_none() && results.trouble(file).is_none();
                if let Some(suite) = suites.get(attempt)
                    && (attempt == 0 || is_unreported && !declared::cases(ground.tree, file).is_empty())
                {
                    groups.entry(suite).or_default().push(file.clone());
                }
            }
            for (suite, files) in groups {
                let own = self.run_suite(suite, &files, ground);
                if suite.runner == Runner::Command
                    && own.cases.keys().all(|case| case.is_whole_run())
                    && !suite.writes_junit()
                {
                    by_exit_status.push((suite.clone(), files, own));
                } else {
                    results.merge(own);
                }
            }
        }
        for (suite, files, own) in by_exit_status {
            self.weigh_exit_status(suite, &files, own, &mut results);
        }
        results
    }

    /// The project's own command has the last word. A runner that we started ourselves only adds detail.
    fn weigh_exit_status(&mut self, suite: Suite, files: &[String], own: Results, results: &mut Results) {
        let has_failure = |results: &Results, file: &String| results.of_file(file).any(|(case, _)| results.fails(case));
        let cannot_run = files.iter().any(|file| results.trouble(file).is_some());
        let is_failing = files.iter().any(|file| has_failure(results, file));
        if cannot_run || is_failing && !own.has_trouble() {
            results.cases.retain(|case, _| !files.contains(&case.file));
            results.broken.retain(|file, _| !files.contains(file));
            results.crashes.retain(|crash| !crash.files.iter().any(|file| files.contains(file)));
        } else if is_failing {
            return;
        } else if !own.has_trouble() && files.iter().any(|file| results.of_file(file).next().is_some()) {
            self.replaced_commands.insert(suite);
            return;
        }
        results.merge(own);
    }

    fn run_suite(&mut self, suite: &Suite, files: &[String], ground: &Ground) -> Results {
        let mut left_out = affected::test_files(ground.settings, suite.runner.family());
        left_out.retain(|file| paths::is_under(file, suite.dir()) && files.binary_search(file).is_err());
        let bytes: usize = files.iter().chain(&left_out).map(String::len).sum();
        let runs_all = files.iter().any(|file| stands_for_all(file))
            || left_out.is_empty() && suite.runner != Runner::Cargo
            || bytes > MAX_ARGUMENT_BYTES;
        let ran = self.preparation.prepare(&suite.project(ground.settings, files), ground.tree).and_then(|script| {
            let report = format!("{}/{REPORT}", process::scratch_dir());
            Job { suite, files, left_out: if runs_all { None } else { Some(&left_out) }, ground, script, report }.run()
        });
        ran.unwrap_or_else(|said| {
            let crash = Crash { command: suite.label(), files: files.into(), said, is_in_setup: true };
            Results { crashes: vec![crash], ..Results::default() }
        })
    }
}

/// A file that only a build makes is run by running all of its package's tests.
fn runnable_name(file: &str, ground: &Ground) -> Option<String> {
    if ground.has(file) {
        return Some(file.into());
    }
    let is_built = family(file) == "js" && !repo::exists(Tree::Draft, file) && !repo::exists(Tree::Base, file);
    if is_built { Some(paths::join(nearest(ground.tree, file, &[MANIFEST])?, MANIFEST)) } else { None }
}

fn projects_at(dir: &str) -> Vec<Project> {
    let inside = paths::join(dir, MANIFEST);
    let node = nearest(Tree::Head, &inside, &[MANIFEST]).map(|dir| Project::Node(dir.into()));
    let python = nearest(Tree::Head, &inside, &crate::python::PROJECT_FILES).map(|dir| Project::Python(dir.into()));
    let projects = words::distinct(node.into_iter().chain(python));
    if projects.is_empty() { vec![Project::Other] } else { projects }
}
