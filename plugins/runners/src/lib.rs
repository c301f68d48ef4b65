//! Runs a project's tests, and reads each one's result. It uses only the public SDK.

pub mod affected;
mod cargo;
mod go;
mod install;
mod javascript;
mod junit;
mod python;
mod results;

use std::collections::BTreeMap;

use tidegate_analysis::{paths, roles};
use tidegate_sdk::process::{self, Command, Finished};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::workspace::Edit;
use tidegate_sdk::{Result, report};

pub use install::{package_manager, prepare_root};
pub use javascript::manifest;
pub use results::{Case, Results, Verdict};

const REPORT: &str = "report";
/// Where a configured command finds the path to write JUnit to.
const JUNIT_VARIABLE: &str = "TIDEGATE_JUNIT";
/// Keeps a command line well under the system's limit.
const MAX_ARGUMENT_BYTES: usize = 60_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runner {
    Vitest,
    Jest,
    NodeTest,
    Playwright,
    Pytest,
    Cargo,
    Go,
    /// The user's own command, which writes JUnit.
    Junit,
}

/// How the runner is started. Its arguments go on the end.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Launch {
    Program(Vec<String>),
    /// One of the user's `[commands]`.
    Configured(&'static str),
}

/// Tests that one command runs.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Suite {
    pub runner: Runner,
    dir: String,
    launch: Launch,
}

/// The files that tests run on.
#[derive(Clone)]
pub struct Ground {
    pub tree: Tree,
    pub edits: Vec<Edit>,
    pub timeout_ms: Option<u64>,
}

impl Ground {
    pub fn on(tree: Tree) -> Self {
        Self { tree, edits: Vec::new(), timeout_ms: None }
    }
}

impl Runner {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vitest => "vitest",
            Self::Jest => "jest",
            Self::NodeTest => "node:test",
            Self::Playwright => "Playwright",
            Self::Pytest => "pytest",
            Self::Cargo => "cargo test",
            Self::Go => "go test",
            Self::Junit => "the configured test command",
        }
    }
}

impl Suite {
    /// How a test file is run, whether or not it exists yet. None where no known runner owns it.
    pub fn of(test: &str) -> Option<Self> {
        let detected = Self::detected(test);
        let is_browser_test = detected.as_ref().is_some_and(|suite| suite.runner == Runner::Playwright);
        let own = report::param("commands.test").filter(|_| !is_browser_test);
        // A command that is no known runner is taken to write JUnit. If it does not, `run` falls back.
        let understood = |line: &String| {
            !line.contains(JUNIT_VARIABLE)
                && (javascript::script_named_by(line).is_some()
                    || detected.as_ref().is_some_and(|it| matches!(it.launch, Launch::Configured(_))))
        };
        match own {
            Some(line) if !understood(&line) || detected.is_none() => {
                Some(Self { runner: Runner::Junit, dir: String::new(), launch: Launch::Configured("test") })
            }
            _ => detected,
        }
    }

    fn detected(test: &str) -> Option<Self> {
        match roles::family(test) {
            "js" => javascript::suite(test),
            "py" => python::suite(test),
            "go" => go::suite(test),
            "rs" => cargo::suite(test),
            _ => None,
        }
    }

    /// The user's `commands.NAME` if it ends in a call of this program, or else the usual program.
    fn launched(runner: Runner, dir: &str, usual: &[&str], marker: &str) -> Self {
        let is_own = report::param("commands.test")
            .is_some_and(|line| line.rsplit(['&', ';', '|']).next().is_some_and(|last| last.contains(marker)));
        match is_own && dir.is_empty() {
            true => Self { runner, dir: String::new(), launch: Launch::Configured("test") },
            false => Self {
                runner,
                dir: dir.into(),
                launch: Launch::Program(usual.iter().map(|word| word.to_string()).collect()),
            },
        }
    }

    /// Whether Playwright starts the application itself, from the files that it runs on.
    pub fn starts_its_server(&self) -> bool {
        let configs = repo::files(Tree::Head, &[paths::join(&paths::as_glob(&self.dir), "**/playwright*.config.*")]);
        let starts = |text: &String| {
            text.lines().any(|line| line.contains("webServer") && !line.trim_start().starts_with(['/', '*']))
        };
        repo::read(Tree::Head, &configs).iter().flatten().any(starts)
    }

    fn run(&self, files: &[String], ground: &Ground, results: &mut Results) -> Result<()> {
        install::prepare(self, files, ground.tree)?;
        let report = format!("{}/{REPORT}", process::scratch_dir());
        match self.runner {
            Runner::Vitest | Runner::Jest | Runner::NodeTest | Runner::Playwright => {
                javascript::run(self, files, &report, ground, results)
            }
            Runner::Pytest => python::run(self, files, &report, ground, results),
            Runner::Cargo => cargo::run(self, files, ground, results),
            Runner::Go => go::run(self, files, ground, results),
            Runner::Junit => self.run_own_command(files, &report, ground, results),
        }
    }

    fn run_own_command(&self, files: &[String], report: &str, ground: &Ground, results: &mut Results) -> Result<()> {
        let finished =
            self.start([], &[(JUNIT_VARIABLE, report), ("TIDEGATE_TEST_FILES", &files.join("\n"))], ground)?;
        let meant_to = report::param("commands.test").is_some_and(|line| line.contains(JUNIT_VARIABLE));
        let detected: Option<Vec<Self>> = files.iter().map(|file| Self::detected(file)).collect();
        if let Some(suites) = detected.filter(|_| finished.scratch_file(REPORT).is_none() && !meant_to) {
            return group(suites.into_iter().zip(files))
                .iter()
                .try_for_each(|(suite, files)| suite.run(files, ground, results));
        }
        junit::read(finished.scratch_file(REPORT).unwrap_or_default(), results, |case| {
            case.file_among(files).map(|file| (file, case.full_name()))
        });
        results.close(files, &finished);
        Ok(())
    }

    fn start(
        &self,
        arguments: impl IntoIterator<Item = String>,
        env: &[(&str, &str)],
        ground: &Ground,
    ) -> Result<Finished> {
        let command = match &self.launch {
            Launch::Program(argv) => Command::new(argv.iter().cloned().chain(arguments)),
            Launch::Configured(name) => Command::configured(name, arguments),
        };
        let command =
            env.iter().fold(command.dir(&self.dir).env("CI", "true").env("NO_COLOR", "1"), |command, (name, value)| {
                command.env(name, value)
            });
        let finished = process::run(&Command {
            tree: ground.tree,
            edits: ground.edits.clone(),
            timeout_ms: ground.timeout_ms,
            ..command
        })?;
        if finished.missing_program().is_some() || finished.stderr.contains("No module named pytest") {
            return Err(format!(
                "{} is not installed: {}",
                self.runner.name(),
                finished.output_tails(300).pop().unwrap_or_default()
            )
            .into());
        }
        Ok(finished)
    }

    /// A file as an argument: from the suite's folder, and never like a flag.
    fn argument(&self, file: &str) -> String {
        format!("./{}", paths::relative(&self.dir, file))
    }
}

fn group<'a>(files: impl Iterator<Item = (Suite, &'a String)>) -> BTreeMap<Suite, Vec<String>> {
    let mut groups: BTreeMap<Suite, Vec<String>> = BTreeMap::new();
    files.for_each(|(suite, file)| groups.entry(suite).or_default().push(file.clone()));
    groups
}

/// Runs test files, each with the runner that owns it. A file that none owns has no results.
pub fn run(files: &[String], ground: &Ground) -> Result<Results> {
    let mut results = Results::default();
    let present = files.iter().zip(repo::stat(ground.tree, files)).filter(|pair| pair.1.is_some()).map(|pair| pair.0);
    for (suite, files) in group(present.filter_map(|file| Some((Suite::of(file)?, file)))) {
        let longest = files.iter().map(String::len).max().unwrap_or(1) + 3;
        for batch in files.chunks((MAX_ARGUMENT_BYTES / longest).max(1)) {
            suite.run(batch, ground, &mut results)?;
        }
    }
    Ok(results)
}

/// The nearest folder above a file that holds any of these names.
fn nearest<'a>(file: &'a str, names: &[&str]) -> Option<&'a str> {
    paths::ancestors(file).find(|folder| names.iter().any(|name| repo::exists(Tree::Head, &paths::join(folder, name))))
}
