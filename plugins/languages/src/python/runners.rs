//! pytest, unittest and Django's runner.

use tidegate_language::commands::shell::{self, Word, quote};
use tidegate_language::project_files::{exists_in, nearest};
use tidegate_language::runners::{
    Detector, FindingRunners, Job, Results, Runner, RunnerCall, Running, Suite, SuiteSearch, detector_by_folder,
};
use tidegate_sdk::process::{self, Finished};
use tidegate_sdk::repo::Tree;
use tidegate_text::paths;

use super::Python;
use super::commands::make_importable;
use super::project::{DJANGO_SCRIPT, PROJECT_FILES, REQUIREMENTS, uses_pytest};

const PYTEST: Runner = Runner::new(20, "pytest", "py");
const UNITTEST: Runner = Runner::new(21, "unittest", "py");
const DJANGO: Runner = Runner::new(22, "Django's test runner", "py");

/// pytest's exit status, and unittest's since Python 3.12, when there was no test to run.
const NO_TESTS: i32 = 5;
/// These would leave tests out, or wait for input.
const PYTEST_SWITCHES: &[&str] = &["--lf", "--last-failed", "--sw", "--stepwise", "--pdb"];
/// These come last, so they outrank a project's `-x`.
const PYTEST_FLAGS: [&str; 4] = ["-p", "tidegate_pytest", "--maxfail=0", "--continue-on-collection-errors"];

impl FindingRunners for Python {
    fn runner_at(&self, programs: &[&str], at: usize) -> Option<RunnerCall> {
        match programs[at..] {
            ["pytest" | "py.test", ..] => Some(RunnerCall::Tests { runner: PYTEST, words: 1 }),
            ["-m", "unittest", ..] => Some(RunnerCall::Tests { runner: UNITTEST, words: 2 }),
            [DJANGO_SCRIPT, "test", ..] => Some(RunnerCall::Tests { runner: DJANGO, words: 2 }),
            _ => None,
        }
    }

    fn indirect_programs(&self) -> &'static [&'static str] {
        &["tox", "nox"]
    }

    fn package_options(&self) -> &'static [&'static str] {
        &["--with", "--group", "--extra"]
    }

    fn detector(&self) -> Box<dyn Detector> {
        detector_by_folder(usual_suites)
    }
}

fn usual_suites(search: &SuiteSearch) -> Vec<Suite> {
    let dir = project_of(search.tree, search.test.path);
    if uses_pytest(search.tree, dir) {
        return search.suites_of(dir, "python3 -m pytest");
    }
    if exists_in(search.tree, dir, DJANGO_SCRIPT) {
        return search.suites_of(dir, "python3 manage.py test");
    }
    search.suites_of(dir, &unittest_line(search.tree, dir, search.test.path))
}

fn project_of(tree: Tree, test: &str) -> &str {
    if let Some(dir) = nearest(tree, test, PROJECT_FILES) {
        return dir;
    }
    match paths::ancestors(test).filter(|dir| exists_in(tree, dir, REQUIREMENTS)).last() {
        Some(outermost) if !paths::name(outermost).starts_with("test") => outermost,
        _ => "",
    }
}

fn unittest_line(tree: Tree, dir: &str, test: &str) -> String {
    // Discovery enters only packages, so it starts at the first folder above the test that is none.
    let start = paths::ancestors(test).find(|folder| *folder == dir || !exists_in(tree, folder, "__init__.py"));
    let mut line = "python3 -m unittest discover".to_string();
    if let Some(start) = start
        && start != dir
    {
        line += &format!(" -s {}", quote(&paths::relative(dir, start)));
    }
    if !paths::name(test).starts_with("test") {
        line += " -p '*test*.py'";
    }
    line
}

impl Running for Python {
    fn run(&self, job: &Job) -> Result<Results, String> {
        let mut finished = if job.suite.runner == PYTEST { run_pytest(job)? } else { run_unittest(job)? };
        if finished.exit_code == Some(NO_TESTS) {
            finished.exit_code = Some(0);
        }
        Ok(job.read_own_report(&finished))
    }

    fn compiles_its_tests(&self) -> bool {
        false
    }

    fn code_that_fails_to_load(&self, path: &str) -> Option<&'static str> {
        // A stub is never loaded.
        if paths::extension(path) == "py" { Some("raise RuntimeError(\"broken on purpose\")") } else { None }
    }

    fn module_mocks(&self) -> &'static [&'static str] {
        &["sys.modules"]
    }
}

fn run_pytest(job: &Job) -> Result<Finished, String> {
    let plugin = process::support_file("tidegate_pytest.py", include_str!("support/tidegate_pytest.py"));
    let mut arguments = Vec::from(PYTEST_FLAGS.map(String::from));
    // A path of ours would be run even where the project's settings leave it out, so the others are ignored instead.
    for file in job.left_out.unwrap_or_default() {
        arguments.push(format!("--ignore={}", job.relative(file)));
    }
    let own = shell::without_flags(&job.suite.arguments, PYTEST_SWITCHES, &[]);
    job.start(&[make_importable(&plugin)], &job.suite.words_with(&own), &arguments)
}

/// Puts a wrapper of ours before `-m unittest` or `manage.py test`.
fn run_unittest(job: &Job) -> Result<Finished, String> {
    let wrapper = process::support_file("tidegate_unittest.py", include_str!("support/tidegate_unittest.py"));
    let left_out: Vec<String> = job.left_out.unwrap_or_default().iter().map(|file| job.relative(file)).collect();
    let list = process::support_file("left-out.txt", &left_out.join("\n"));

    let start = &job.suite.start.words;
    let (before, runner) = start.split_at(start.len() - 2);
    let mut words = before.to_vec();
    // `./manage.py test` names no interpreter. `coverage run` and `uv run` each stand for one.
    let names_interpreter =
        before.last().is_some_and(|word| word.program().starts_with("python") || word.program().starts_with("run"));
    if !names_interpreter {
        words.push(Word::written("python3"));
    }
    words.push(Word::quoted(&wrapper));
    words.extend_from_slice(runner);
    words.extend(shell::without_flags(&job.suite.arguments, &["-f", "--failfast"], &[]));
    job.start(&[format!("export TIDEGATE_LEFT_OUT={}", quote(&list))], &words, &[])
}
