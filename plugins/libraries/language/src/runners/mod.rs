//! Finding the command that runs a test file, running it, and reading each case's result.
//!
//! A *runner* is a program that runs tests. A *suite* is one call of a runner, as a project's own command makes it. A
//! *job* is one run of a suite on some of its files. Finding and running are two traits, so that a step which only
//! names a runner does not link the code that reads reports.

pub mod declared;
mod hits;
mod job;
pub mod junit;
mod results;
mod suite;

use std::collections::HashMap;

use tidegate_sdk::repo::Tree;
use tidegate_text::paths;

use crate::Language;
use crate::commands::shell::Word;
pub use hits::{HITS, Hit};
pub use job::{Job, Launcher, REPORT, Revision};
pub use results::{Case, Counts, Crash, FailedCase, Results, Verdict, WHOLE_RUN};
pub use suite::{Runner, Suite};

pub trait FindingRunners: Language {
    /// What a command starts, if the word at `at` names one of the language's runners. `programs` has all its words.
    fn runner_at(&self, programs: &[&str], at: usize) -> Option<RunnerCall>;

    /// Programs that run their arguments somewhere else, where no report of ours could be asked for.
    fn indirect_programs(&self) -> &'static [&'static str] {
        &[]
    }

    /// Options whose value is a package to install, which may well be a runner's name.
    fn package_options(&self) -> &'static [&'static str] {
        &[]
    }

    /// Takes what would spoil a run of a few files out of the words that lead up to a runner's name.
    fn remove_wrappers(&self, _words: &mut Vec<Word>) {}

    /// The manifest that, in a list of test files, stands for all the tests of its folder.
    fn manifest_for_all_tests(&self) -> Option<&'static str> {
        None
    }

    /// The manifest whose command may run tests of a file that we do not know as tests, such as built ones.
    fn fallback_manifest(&self, _tree: Tree, _file: &str) -> Option<String> {
        None
    }

    /// The runner that a test file imports.
    fn imported_runner(&self, _test: &str) -> Option<Runner> {
        None
    }

    /// Whether a runner that the user's test command calls can run one of the language's test files.
    fn can_run(&self, runner: Runner, _test: &TestFile) -> bool {
        runner.family == Some(self.files().family)
    }

    /// Whether projects split their tests among several commands, so that the user's may not run them all.
    fn splits_tests_among_commands(&self) -> bool {
        false
    }

    fn detector(&self) -> Box<dyn Detector>;
}

pub enum RunnerCall {
    /// It takes `words` words to name the runner.
    Tests { runner: Runner, words: usize },
    /// The runner is asked for something other than a test run.
    NoTests,
}

pub struct TestFile<'a> {
    pub path: &'a str,
    pub imported_runner: Option<Runner>,
    /// Its path says that it drives a browser.
    pub is_end_to_end: bool,
}

/// Works out from a project's files which commands run a test. It keeps what it has read, so it serves one tree.
pub trait Detector {
    /// Best first.
    fn suites(&mut self, search: &SuiteSearch) -> Vec<Suite>;
}

pub struct SuiteSearch<'a> {
    pub tree: Tree,
    pub test: &'a TestFile<'a>,
    /// The user has stated a command that may run the test.
    pub has_stated_suite: bool,
    /// Finds each call of a known runner, of any language, in a folder's shell line.
    pub suites_in_line: fn(Tree, &str, &str) -> Vec<Suite>,
}

impl SuiteSearch<'_> {
    pub fn suites_of(&self, dir: &str, line: &str) -> Vec<Suite> {
        (self.suites_in_line)(self.tree, dir, line)
    }
}

/// A detector for a language in which all tests of a folder are run alike.
pub fn detector_by_folder(detect: fn(&SuiteSearch) -> Vec<Suite>) -> Box<dyn Detector> {
    Box::new(ByFolder { detect, known: HashMap::new() })
}

struct ByFolder {
    detect: fn(&SuiteSearch) -> Vec<Suite>,
    known: HashMap<String, Vec<Suite>>,
}

impl Detector for ByFolder {
    fn suites(&mut self, search: &SuiteSearch) -> Vec<Suite> {
        let folder = paths::folder(search.test.path);
        self.known.entry(folder.into()).or_insert_with(|| (self.detect)(search)).clone()
    }
}

pub trait Running: Language {
    /// Runs a job of one of the language's runners. An error says why the runner could not be started.
    fn run(&self, job: &Job) -> Result<Results, String>;

    /// Whether a suite that drives a browser starts the application itself, from the files that it runs on.
    fn starts_its_server(&self, _suite: &Suite) -> bool {
        false
    }

    /// Whether a second copy of the project would have to be compiled before its tests could run there.
    fn compiles_its_tests(&self) -> bool {
        true
    }

    /// Code to append to a file so that loading it fails. It must be valid, or a linter that runs first would fail.
    fn code_that_fails_to_load(&self, _path: &str) -> Option<&'static str> {
        None
    }

    /// Text in a test that may keep it from loading what it imports.
    fn module_mocks(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether a line of a stack trace is in the runtime or a dependency, and so is not worth showing.
    fn is_foreign_frame(&self, _line: &str) -> bool {
        false
    }
}
