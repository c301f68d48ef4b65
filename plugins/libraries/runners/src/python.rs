//! pytest, unittest and Django's runner.

use tidegate_sdk::process::{self, Finished};
use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_text::paths;

use crate::environment::add_to_python_path;
use crate::shell::{self, Word, quote};
use crate::suite::{Job, REPORT};
use crate::{Results, Suite, nearest};

pub const PROJECT_FILES: [&str; 8] =
    ["pyproject.toml", "pytest.ini", "setup.cfg", "setup.py", "tox.ini", "manage.py", "Pipfile", "requirements.txt"];
/// pytest's exit status, and unittest's since Python 3.12, when there was no test to run.
const NO_TESTS: i32 = 5;

pub fn suites(tree: Tree, test: &str) -> Vec<Suite> {
    // A folder of tests may have requirements of its own, and is no project for that.
    let dir = nearest(tree, test, &PROJECT_FILES[..7]).unwrap_or_else(|| {
        let outermost =
            paths::ancestors(test).filter(|dir| repo::exists(tree, &paths::join(dir, "requirements.txt"))).last();
        outermost.filter(|dir| !paths::name(dir).starts_with("test")).unwrap_or_default()
    });
    if uses_pytest(tree, dir) {
        return Suite::all_in(tree, dir, "python3 -m pytest");
    }
    if repo::exists(tree, &paths::join(dir, "manage.py")) {
        return Suite::all_in(tree, dir, "python3 manage.py test");
    }
    // Discovery enters only packages, so it starts at the first folder above the test that is none.
    let is_package = |folder: &&str| *folder != dir && repo::exists(tree, &paths::join(folder, "__init__.py"));
    let start = paths::ancestors(test).find(|folder| !is_package(folder)).unwrap_or(dir);
    let mut line = "python3 -m unittest discover".to_string();
    if start != dir {
        line += &format!(" -s {}", quote(&paths::relative(dir, start)));
    }
    if !paths::name(test).starts_with("test") {
        line += " -p '*test*.py'";
    }
    Suite::all_in(tree, dir, &line)
}

/// pytest runs any test. The others are for a project that never names it, and whose tests are written for them.
pub fn uses_pytest(tree: Tree, dir: &str) -> bool {
    let under = |glob: &str| paths::join(&paths::as_glob(dir), glob);
    let mentions =
        |word: &str, globs: &[String]| !repo::search(tree, &[word.into()], Matching::Exact, globs).is_empty();
    let settings = ["**/*.py", "*.{toml,cfg,ini,txt,lock}", "requirements/*", "{Makefile,Pipfile,justfile}"].map(under);
    let tests = ["**/test*.py", "**/*_test.py", "**/{test,tests}/*.py"].map(under);
    mentions("pytest", &settings)
        || !repo::files(tree, &["**/conftest.py", "pytest.ini"].map(under)).is_empty()
        || !mentions("TestCase", &tests) && !repo::exists(tree, &paths::join(dir, "manage.py"))
}

pub fn run_pytest(job: &Job) -> Result<Results, String> {
    let plugin = process::support_file("tidegate_pytest.py", include_str!("support/tidegate_pytest.py"));
    // These come last, so they outrank a project's `-x`.
    let mut arguments: Vec<String> =
        ["-p", "tidegate_pytest", "--maxfail=0", "--continue-on-collection-errors"].map(String::from).into();
    // A path of ours would be run even where the project's settings leave it out.
    arguments.extend(job.left_out.unwrap_or_default().iter().map(|file| format!("--ignore={}", job.relative(file))));
    let own =
        shell::without_flags(&job.suite.arguments, &["--lf", "--last-failed", "--sw", "--stepwise", "--pdb"], &[]);
    let finished = job.start(&[add_to_python_path(&plugin)], &job.words_with(&own), &arguments)?;
    Ok(read(job, finished))
}

pub fn run_unittest(job: &Job) -> Result<Results, String> {
    let wrapper = process::support_file("tidegate_unittest.py", include_str!("support/tidegate_unittest.py"));
    let left_out: Vec<String> = job.left_out.unwrap_or_default().iter().map(|file| job.relative(file)).collect();
    let list = process::support_file("left-out.txt", &left_out.join("\n"));

    let mut words = job.suite.start.words.clone();
    let at = words.len() - 2;
    words.insert(at, Word::written(&quote(&wrapper)));
    if at == 0 || !["python", "run"].iter().any(|start| words[at - 1].program().starts_with(start)) {
        words.insert(at, Word::written("python3"));
    }
    words.extend(shell::without_flags(&job.suite.arguments, &["-f", "--failfast"], &[]));
    let finished = job.start(&[format!("export TIDEGATE_LEFT_OUT={}", quote(&list))], &words, &[])?;
    Ok(read(job, finished))
}

fn read(job: &Job, mut finished: Finished) -> Results {
    if finished.exit_code == Some(NO_TESTS) {
        finished.exit_code = Some(0);
    }
    job.checked(Results::from_lines(finished.scratch_file(REPORT).unwrap_or_default(), &finished.root), &finished)
}
