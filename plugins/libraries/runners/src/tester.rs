//! Runs test files, each with the command that owns it.

use std::collections::{BTreeMap, BTreeSet};

use tidegate_language::commands::Invocation;
use tidegate_language::installing::InstallState;
use tidegate_language::runners::Crash;
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

use crate::preparation::{self, Project};
use crate::suites::{self, stands_for_a_command, stands_for_all};
use crate::{Case, Results, Revision, Script, Suite, Suites, declared, launch, test_files};

/// How many of a project's scripts are tried for a file.
const MAX_TRIES: usize = 3;
/// Past this, all tests are run, since naming them would not fit on a command line.
const MAX_ARGUMENT_BYTES: usize = 500_000;

pub struct Tester {
    pub suites: Suites,
    /// What is known of the parent's tests, from runs so far or from the parent's own. It can spare a run that would
    /// show nothing wrong. It never shows a fault, nor excuses one, since the dependencies may since have changed.
    pub seen_on_parent: Results,
    /// How long a linter or a type checker may take on the tests. With none, as long as the step has left.
    pub checker_timeout_ms: Option<u64>,
    older_suites: Suites,
    install_state: InstallState,
    /// Commands that passed and wrote no report, and whose files a known runner can report on.
    replaced_commands: BTreeSet<Suite>,
}

/// A run of a command that gave no report.
struct ExitStatusRun {
    suite: Suite,
    files: Vec<String>,
    results: Results,
}

/// Whose results count for files that both the project's command and a runner that we found have run.
#[derive(Debug, PartialEq)]
enum Trust {
    /// The runner could not run them, or failed where the command passed.
    Command,
    /// Both failed, and the runner says which case did.
    Runner,
    /// Both passed, so the command need not run again.
    RunnerFromNowOn,
    /// The command failed though the runner did not, or the runner reported nothing.
    Both,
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
        Self {
            suites,
            seen_on_parent: Results::default(),
            checker_timeout_ms: None,
            older_suites,
            install_state: preparation::initial_state(),
            replaced_commands: BTreeSet::new(),
        }
    }

    /// Whether projects are built before their tests.
    pub fn is_thorough(&self) -> bool {
        self.install_state.is_thorough
    }

    pub fn set_thorough(&mut self, is_thorough: bool) {
        self.install_state.is_thorough = is_thorough;
    }

    /// Whether being thorough would build or install anything more for these tests.
    pub fn could_prepare_more(&mut self, files: &[String]) -> bool {
        let mut projects = BTreeSet::new();
        for file in files {
            if let Some(suite) = self.suites.of(file).first() {
                projects.insert(Project::of_suite(Tree::Head, suite, file));
            }
        }
        !self.is_thorough() && projects.iter().any(Project::could_be_prepared_more)
    }

    /// Installs what the projects in or above a folder need, and gives the start of a script for a command there.
    pub fn prepare_folder(&mut self, dir: &str) -> Result<Script, String> {
        let mut script = Script::default();
        for project in Project::all_around(dir) {
            script = script.followed_by(project.prepare(&mut self.install_state, Tree::Head)?);
        }
        Ok(script)
    }

    pub fn could_prepare_folder_more(&self, dir: &str) -> bool {
        !self.is_thorough() && Project::all_around(dir).iter().any(Project::could_be_prepared_more)
    }

    /// Starts on another core what a later [`Self::run`] of the same will need, and says whether it could. Of files
    /// that have several commands, only the first one's are started. The code must have no probes.
    pub fn run_ahead(&mut self, files: &[String], revision: &Revision) -> bool {
        let suites_by_file = self.suites_by_file(files, revision);
        let Some(suite) = suites_by_file.values().filter_map(|suites| suites.first()).min() else { return false };
        let own = suites_by_file.iter().filter(|(_, suites)| suites.first() == Some(suite));
        let files: Vec<String> = own.map(|(file, _)| file.clone()).collect();
        let project = Project::of_suite(revision.settings, suite, &files[0]);
        let Ok(script) = project.prepare(&mut self.install_state, revision.tree) else { return false };
        launch::run_ahead(&script, suite, &files, files_to_leave_out(suite, &files, revision).as_deref(), revision)
    }

    /// A file that no command owns has no results.
    pub fn run(&mut self, files: &[String], revision: &Revision) -> Results {
        let suites_by_file = self.suites_by_file(files, revision);
        let mut results = Results::default();
        let mut exit_status_runs = Vec::new();
        for attempt in 0..MAX_TRIES {
            let mut files_by_suite: BTreeMap<&Suite, Vec<String>> = BTreeMap::new();
            for (file, suites) in &suites_by_file {
                if let Some(suite) = suites.get(attempt)
                    && (attempt == 0 || lacks_results(file, &results, revision))
                {
                    files_by_suite.entry(suite).or_default().push(file.clone());
                }
            }
            for (suite, files) in files_by_suite {
                let own = self.run_suite(suite, &files, revision);
                if suite.calls_known_runner() || suite.writes_junit() || !own.cases.keys().all(Case::is_whole_run) {
                    results.merge(own);
                } else {
                    // Held back, so that the next suite is still tried for each case's result.
                    exit_status_runs.push(ExitStatusRun { suite: suite.clone(), files, results: own });
                }
            }
        }
        for run in exit_status_runs {
            self.merge_exit_status(run, &mut results);
        }
        results
    }

    fn suites_by_file(&mut self, files: &[String], revision: &Revision) -> BTreeMap<String, Vec<Suite>> {
        let mut suites_by_file = BTreeMap::new();
        for file in files.iter().filter_map(|file| runnable_name(file, revision)) {
            let suites = self.suites_to_try(&file, revision);
            suites_by_file.insert(file, suites);
        }
        suites_by_file
    }

    fn suites_to_try(&mut self, file: &str, revision: &Revision) -> Vec<Suite> {
        let uses_older_settings = revision.settings == Tree::Base;
        let mut suites = if uses_older_settings { self.older_suites.of(file) } else { self.suites.of(file) };
        // What a replaced command does under the older settings is not known.
        if suites.len() > 1 && !uses_older_settings && self.replaced_commands.contains(&suites[0]) {
            suites.remove(0);
        }
        suites.truncate(if stands_for_all(file) { 1 } else { MAX_TRIES });
        suites
    }

    fn merge_exit_status(&mut self, mut run: ExitStatusRun, results: &mut Results) {
        results.line_counts.append(&mut run.results.line_counts);
        match whom_to_trust(&run.files, &run.results, results) {
            Trust::Command => {
                results.forget(&run.files);
                results.merge(run.results);
            }
            Trust::Runner => {}
            Trust::RunnerFromNowOn => {
                self.replaced_commands.insert(run.suite);
            }
            Trust::Both => results.merge(run.results),
        }
    }

    /// `files` is sorted, and not empty.
    fn run_suite(&mut self, suite: &Suite, files: &[String], revision: &Revision) -> Results {
        let left_out = files_to_leave_out(suite, files, revision);
        let project = Project::of_suite(revision.settings, suite, &files[0]);
        let never_started = |said: String| {
            let crash = Crash { command: suite.label(), files: files.into(), said, is_in_setup: true };
            Results { crashes: vec![crash], ..Results::default() }
        };
        match project.prepare(&mut self.install_state, revision.tree) {
            Ok(script) => {
                launch::run(&script, suite, files, left_out.as_deref(), revision).unwrap_or_else(never_started)
            }
            Err(said) => never_started(said),
        }
    }
}

/// The project's own command has the last word. A runner that we started ourselves only adds detail.
fn whom_to_trust(files: &[String], command: &Results, runner: &Results) -> Trust {
    let command_passed = !command.has_trouble();
    if files.iter().any(|file| runner.trouble(file).is_some()) {
        return Trust::Command;
    }
    if files.iter().any(|file| runner.has_failure_in(file)) {
        return if command_passed { Trust::Command } else { Trust::Runner };
    }
    if command_passed && files.iter().any(|file| runner.has_cases_in(file)) {
        return Trust::RunnerFromNowOn;
    }
    Trust::Both
}

/// Whether a file declares cases, and no suite so far has said anything of it.
fn lacks_results(file: &str, results: &Results, revision: &Revision) -> bool {
    !results.has_cases_in(file)
        && results.trouble(file).is_none()
        && !stands_for_all(file)
        && !declared::cases(revision.tree, file).is_empty()
}

/// The suite's other test files. None if all are to be run.
fn files_to_leave_out(suite: &Suite, files: &[String], revision: &Revision) -> Option<Vec<String>> {
    let mut left_out = test_files::all(revision.settings, suite.runner.family);
    left_out.retain(|file| paths::is_under(file, suite.dir()) && files.binary_search(file).is_err());
    let bytes: usize = files.iter().chain(&left_out).map(String::len).sum();
    let wants_all = files.iter().any(|file| stands_for_all(file));
    let has_all = left_out.is_empty() && !suite.runner.always_names_files;
    if wants_all || has_all || bytes > MAX_ARGUMENT_BYTES { None } else { Some(left_out) }
}

/// A file that only a build makes is run by running all of its package's tests.
fn runnable_name(file: &str, revision: &Revision) -> Option<String> {
    if is_in_revision(file, revision) {
        return Some(file.into());
    }
    if repo::exists(Tree::Draft, file) || repo::exists(Tree::Base, file) {
        return None;
    }
    suites::language_of(file)?.fallback_manifest(revision.tree, file)
}

fn is_in_revision(file: &str, revision: &Revision) -> bool {
    match revision.edits.iter().rfind(|edit| edit.path == file) {
        Some(edit) => edit.text.is_some(),
        None => stands_for_a_command(file) || repo::exists(revision.tree, file),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_projects_command_has_the_last_word() {
        for (command, runner, expected) in [
            ("+t:all", "+t:a", Trust::RunnerFromNowOn),
            ("+t:all", "-t:a", Trust::Command),
            ("+t:all", "broken:t", Trust::Command),
            ("+t:all", "", Trust::Both),
            ("crashed:t", "+t:a", Trust::Both),
            ("crashed:t", "-t:a", Trust::Runner),
            ("crashed:t", "crashed:t", Trust::Command),
        ] {
            let found = whom_to_trust(&["t".into()], &Results::from_notation(command), &Results::from_notation(runner));
            assert_eq!(found, expected, "{command}, and {runner}");
        }
    }
}
