//! One call of a test runner, as a project's own command makes it.

use tidegate_sdk::process::{self, Command, Finished};
use tidegate_sdk::repo::Tree;
use tidegate_text::paths;

use crate::environment::Script;
use crate::install::Project;
use crate::packages::{self, Invocation};
use crate::results::WHOLE_RUN;
use crate::shell::{self, Word, quote};
use crate::{Ground, Results, Verdict, cargo, go, javascript, junit, python};

pub const REPORT: &str = "report";
/// For a run with no limit of its own, so that a test which hangs does not use up the step's time.
const TIMEOUT_MS: u64 = 30 * 60 * 1000;
/// These would hold a run of a few files to a threshold for the whole suite.
const COVERAGE_WRAPPERS: [&str; 2] = ["c8", "nyc"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runner {
    Vitest,
    Jest,
    Mocha,
    NodeTest,
    Bun,
    Playwright,
    Pytest,
    Unittest,
    Django,
    Cargo,
    Go,
    /// Any other command. It may write JUnit, and otherwise has only its exit status.
    Command,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Suite {
    pub runner: Runner,
    /// What the project runs first, such as `pretest`.
    pub(crate) before: Vec<Invocation>,
    /// Its words go up to the runner's name.
    pub(crate) start: Invocation,
    pub(crate) arguments: Vec<Word>,
}

/// What one run of a suite is to cover.
pub struct Job<'a> {
    pub suite: &'a Suite,
    /// Those that results are wanted for.
    pub files: &'a [String],
    /// The suite's other test files. None to run all that the runner finds.
    pub left_out: Option<&'a [String]>,
    pub ground: &'a Ground,
    /// Makes what the tests need.
    pub script: Script,
    /// The path to write a report to.
    pub report: String,
}

impl Runner {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vitest => "vitest",
            Self::Jest => "jest",
            Self::Mocha => "mocha",
            Self::NodeTest => "node:test",
            Self::Bun => "bun test",
            Self::Playwright => "Playwright",
            Self::Pytest => "pytest",
            Self::Unittest => "unittest",
            Self::Django => "Django's test runner",
            Self::Cargo => "cargo test",
            Self::Go => "go test",
            Self::Command => "the project's test command",
        }
    }

    /// Of the files that it runs.
    pub fn family(self) -> Option<&'static str> {
        match self {
            Self::Vitest | Self::Jest | Self::Mocha | Self::NodeTest | Self::Bun | Self::Playwright => Some("js"),
            Self::Pytest | Self::Unittest | Self::Django => Some("py"),
            Self::Cargo => Some("rs"),
            Self::Go => Some("go"),
            Self::Command => None,
        }
    }

    /// The runner that a command starts, and how many words it takes to name it.
    fn called_by(words: &[Word]) -> Option<(Self, usize)> {
        let names: Vec<&str> = words.iter().map(Word::program).collect();
        // These run their arguments somewhere else, or not at all.
        let first = words.iter().position(|word| !word.is_assignment())?;
        if ["docker", "docker-compose", "podman", "ssh", "tox", "nox", "make", "just", "echo", "rm", "test", "["]
            .contains(&names[first])
        {
            return None;
        }
        for at in first..names.len() {
            let is_value = at > 0 && ["--with", "--group", "--extra", "install", "add"].contains(&names[at - 1]);
            let found = match names[at..] {
                _ if is_value => continue,
                ["vitest", "bench" | "typecheck" | "list", ..] => return None,
                ["vitest", ..] => (Self::Vitest, 1),
                ["jest", ..] => (Self::Jest, 1),
                ["react-scripts" | "craco" | "react-app-rewired", "test", ..] => (Self::Jest, 2),
                ["mocha" | "_mocha" | "ts-mocha", ..] => (Self::Mocha, 1),
                ["--test", ..] if names[..at].iter().any(|name| ["node", "tsx"].contains(name)) => (Self::NodeTest, 1),
                ["bun", "test", ..] => (Self::Bun, 2),
                ["playwright", "test", ..] => (Self::Playwright, 2),
                ["pytest" | "py.test", ..] => (Self::Pytest, 1),
                ["-m", "unittest", ..] => (Self::Unittest, 2),
                ["manage.py", "test", ..] => (Self::Django, 2),
                ["cargo", "test", ..] => (Self::Cargo, 2),
                ["go", "test", ..] => (Self::Go, 2),
                _ => continue,
            };
            return Some((found.0, at + found.1));
        }
        None
    }
}

impl Suite {
    /// Each call of a known runner that a line comes to.
    pub fn all_in(tree: Tree, dir: &str, line: &str) -> Vec<Self> {
        let (mut suites, mut before) = (Vec::new(), Vec::new());
        for invocation in packages::expand(tree, dir, line).invocations {
            let mut words = shell::without_redirections(&invocation.words);
            let Some((runner, length)) = Runner::called_by(&words) else {
                if !invocation.is_a_check() {
                    before.push(invocation);
                }
                continue;
            };
            let arguments = words.split_off(length);
            if let Some(wrapper) = words.iter().position(|word| COVERAGE_WRAPPERS.contains(&word.program())) {
                let program =
                    words.iter().position(|word| ["node", "tsx"].contains(&word.program())).unwrap_or(length - 1);
                words.drain(wrapper..program.max(wrapper));
            }
            suites.push(Self { runner, before: before.clone(), start: Invocation { words, ..invocation }, arguments });
        }
        suites
    }

    /// A line that is run as it stands.
    pub fn command(dir: &str, line: &str) -> Self {
        Self { runner: Runner::Command, before: Vec::new(), start: Invocation::whole(dir, line), arguments: Vec::new() }
    }

    /// Whether it is a user's command that is meant to report its cases.
    pub fn writes_junit(&self) -> bool {
        self.start.line().contains("TIDEGATE_JUNIT")
    }

    pub fn dir(&self) -> &str {
        &self.start.dir
    }

    /// The call of the runner, as the project wrote it.
    pub fn line(&self) -> String {
        shell::join(&[&self.start.words[..], &self.arguments].concat())
    }

    /// For people.
    pub fn label(&self) -> String {
        let line = self.line();
        if self.dir().is_empty() { format!("`{line}`") } else { format!("`{line}` in {}", self.dir()) }
    }

    /// What has to be installed and built for these of its files.
    pub(crate) fn project(&self, tree: Tree, files: &[String]) -> Project {
        let family = files.first().map(|file| crate::suites::family(file));
        match self.runner.family().or(family) {
            Some("js") => {
                let inside = paths::join(self.dir(), packages::MANIFEST);
                Project::Node(crate::nearest(tree, &inside, &[packages::MANIFEST]).unwrap_or(self.dir()).into())
            }
            Some("py") => Project::Python(self.dir().into()),
            Some("go") => Project::Go(self.dir().into()),
            _ => Project::Other,
        }
    }
}

impl Job<'_> {
    /// An error says why the runner could not be started.
    pub fn run(&self) -> Result<Results, String> {
        match self.suite.runner {
            Runner::Vitest | Runner::Jest => javascript::jest::run(self),
            Runner::Mocha => javascript::mocha::run(self),
            Runner::NodeTest => javascript::node::run(self),
            Runner::Bun => javascript::bun::run(self),
            Runner::Playwright => javascript::playwright::run(self),
            Runner::Pytest => python::run_pytest(self),
            Runner::Unittest | Runner::Django => python::run_unittest(self),
            Runner::Cargo => cargo::run(self),
            Runner::Go => go::run(self),
            Runner::Command => self.run_command(),
        }
    }

    fn run_command(&self) -> Result<Results, String> {
        let files: Vec<String> =
            self.files.iter().filter(|file| !crate::suites::stands_for_all(file)).cloned().collect();
        let variables =
            format!("export CI=true TIDEGATE_JUNIT={} TIDEGATE_TEST_FILES=\"$1\"; shift", quote(&self.report));
        let line = format!("{variables}; {}", self.suite.start.line());
        let script = self.script.clone().then_stated(self.suite.dir(), &line);
        let finished = self.finish(script.command(&[files.join("\n")]))?;
        let mut results = Results::default();
        match finished.scratch_file(REPORT) {
            Some(xml) => junit::read(xml, &mut results, |case| Some((case.file_among(self.files)?, case.full_name()))),
            // A command that was meant to write a report, and wrote none, has shown nothing.
            None if finished.succeeded() && !self.suite.writes_junit() => {
                self.files.iter().for_each(|file| results.add(file, WHOLE_RUN, Verdict::Passed));
            }
            None => {}
        }
        Ok(self.checked(results, &finished))
    }

    /// Starts the runner with `words` as the shell is to read them, and then `arguments` as they are.
    pub fn start(&self, settings: &[String], words: &[Word], arguments: &[String]) -> Result<Finished, String> {
        let mut script = self.script.clone();
        for invocation in &self.suite.before {
            script = script.then_invoke(self.ground.settings, invocation);
        }
        let mut call = Invocation { words: [words, &[Word::written("\"$@\"")]].concat(), ..self.suite.start.clone() };
        call.settings.push(format!("export CI=true NO_COLOR=1 TIDEGATE_REPORT={}", quote(&self.report)));
        call.settings.extend(settings.iter().cloned());
        self.finish(script.then_invoke(self.ground.settings, &call).command(arguments))
    }

    /// The runner's own words, and then these of its arguments.
    pub fn words_with(&self, arguments: &[Word]) -> Vec<Word> {
        [&self.suite.start.words, arguments].concat()
    }

    fn finish(&self, command: Command) -> Result<Finished, String> {
        let Ground { tree, edits, timeout_ms, .. } = self.ground.clone();
        process::run(&Command { tree, edits, timeout_ms: timeout_ms.or(Some(TIMEOUT_MS)), ..command })
    }

    pub fn checked(&self, mut results: Results, finished: &Finished) -> Results {
        results.check_exit(&self.suite.label(), self.files, finished);
        results
    }

    /// A file's path from the suite's folder.
    pub fn relative(&self, file: &str) -> String {
        paths::relative(self.suite.dir(), file)
    }
}
