//! What makes a folder a Python project, and what that project tests with.

use tidegate_language::project_files::{exists_in, glob_in};
use tidegate_sdk::repo::{self, Matching, Tree};

pub const PYPROJECT: &str = "pyproject.toml";
pub const DJANGO_SCRIPT: &str = "manage.py";
pub const PROJECT_FILES: &[&str] =
    &[PYPROJECT, "pytest.ini", "setup.cfg", "setup.py", "tox.ini", DJANGO_SCRIPT, "Pipfile"];
/// It is no sure mark of a project, since a folder of tests may have one of its own.
pub const REQUIREMENTS: &str = "requirements.txt";

/// pytest runs any test. The others are for a project that never names it, and whose tests are written for them.
pub fn uses_pytest(tree: Tree, dir: &str) -> bool {
    let in_project = |globs: &[&str]| -> Vec<String> { globs.iter().map(|glob| glob_in(dir, glob)).collect() };
    let mentions = |word: &str, globs: &[&str]| {
        !repo::search(tree, &[word.into()], Matching::Exact, &in_project(globs)).is_empty()
    };

    if mentions("pytest", &["**/*.py", "*.{toml,cfg,ini,txt,lock}", "requirements/*", "{Makefile,Pipfile,justfile}"]) {
        return true;
    }
    if !repo::files(tree, &in_project(&["**/conftest.py", "pytest.ini"])).is_empty() {
        return true;
    }
    let has_unittest_cases = mentions("TestCase", &["**/test*.py", "**/*_test.py", "**/{test,tests}/*.py"]);
    !has_unittest_cases && !exists_in(tree, dir, DJANGO_SCRIPT)
}
