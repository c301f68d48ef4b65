//! The dependencies that a project states, and which of them its tests need.

use tidegate_language::commands::shell::quote;
use tidegate_language::project_files::{exists_in, glob_in, text_in};
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::{paths, words};
use toml::{Table, Value};

use crate::python::project::{PYPROJECT, uses_pytest};

/// The names of the extras, groups and files that tests need.
const TEST_WORDS: &[&str] = &["test", "tests", "testing", "dev", "develop"];

// Where a `pyproject.toml` lists dependencies.
const DEPENDENCIES: &[&str] = &["project", "dependencies"];
const EXTRAS: &[&str] = &["project", "optional-dependencies"];
const GROUPS: &[&str] = &["dependency-groups"];
const POETRY_DEPENDENCIES: &[&str] = &["tool", "poetry", "dependencies"];
const POETRY_GROUPS: &[&str] = &["tool", "poetry", "group"];

/// It is empty if the file is absent or not valid.
pub struct Pyproject(Value);

/// The names of the optional lists of dependencies that tests need.
#[derive(Default)]
pub struct TestLists {
    pub extras: Vec<String>,
    pub groups: Vec<String>,
    pub poetry_groups: Vec<String>,
}

impl Pyproject {
    pub fn read(tree: Tree, dir: &str) -> Self {
        Self::parse(&text_in(tree, dir, PYPROJECT))
    }

    fn parse(text: &str) -> Self {
        Self(Value::Table(text.parse::<Table>().unwrap_or_default()))
    }

    fn get(&self, keys: &[&str]) -> Option<&Value> {
        let mut value = &self.0;
        for key in keys {
            value = value.get(key)?;
        }
        Some(value)
    }

    pub fn lists_for_tests(&self) -> TestLists {
        TestLists {
            extras: self.names_for_tests(EXTRAS),
            groups: self.names_for_tests(GROUPS),
            poetry_groups: self.names_for_tests(POETRY_GROUPS),
        }
    }

    /// The lists that are named for tests. If none of them has pytest, also those that do.
    fn names_for_tests(&self, keys: &[&str]) -> Vec<String> {
        let Some(lists) = self.get(keys).and_then(Value::as_table) else { return Vec::new() };
        let has_pytest = |list: &Value| format!("{list:?}").contains("\"pytest");
        let named_list_has_pytest = lists.iter().any(|(name, list)| is_for_tests(name) && has_pytest(list));
        let mut names = Vec::new();
        for (name, list) in lists {
            if is_for_tests(name) || (!named_list_has_pytest && has_pytest(list)) {
                names.push(name.clone());
            }
        }
        names
    }

    fn packages(&self, keys: &[&str]) -> Vec<&str> {
        let Some(list) = self.get(keys).and_then(Value::as_array) else { return Vec::new() };
        list.iter().filter_map(Value::as_str).collect()
    }
}

fn is_for_tests(name: &str) -> bool {
    TEST_WORDS.contains(&name.to_lowercase().as_str())
}

/// Of a `pyproject.toml`, only what decides an install.
pub fn stated_dependencies(path: &str, text: String) -> String {
    if paths::name(path) != PYPROJECT {
        return text;
    }
    let project = Pyproject::parse(&text);
    format!("{:?}", [DEPENDENCIES, EXTRAS, GROUPS, POETRY_DEPENDENCIES, POETRY_GROUPS].map(|keys| project.get(keys)))
}

/// The requirements files for the product and its tests, and not those for docs or production.
pub fn files(tree: Tree, dir: &str) -> Vec<String> {
    let globs = ["*requirements*.txt", "requirements/*.txt", "{test,tests}/requirements*.txt"];
    let mut files = repo::files(tree, &globs.map(|glob| glob_in(dir, glob)));
    let is_wanted = |part: &String| is_for_tests(part) || matches!(part.as_str(), "requirements" | "base" | "common");
    files.retain(|path| words::parts(paths::stem(path)).iter().all(is_wanted));
    files
}

/// What to give `pip install`, as shell words. Empty if the project states nothing.
pub fn pip_arguments(tree: Tree, dir: &str, project: &Pyproject, lists: &TestLists) -> Vec<String> {
    let mut arguments = Vec::new();
    for file in files(tree, dir) {
        arguments.push(format!("--requirement {}", quote(&paths::relative(dir, &file))));
    }
    let mut packages = project.packages(DEPENDENCIES);
    for name in &lists.extras {
        packages.extend(project.packages(&[EXTRAS, &[name]].concat()));
    }
    for name in &lists.groups {
        packages.extend(project.packages(&[GROUPS, &[name]].concat()));
    }
    arguments.extend(packages.into_iter().map(quote));
    arguments.extend(tox_arguments(&text_in(tree, dir, "tox.ini")));
    if exists_in(tree, dir, "setup.py") || project.get(&["build-system"]).is_some() {
        // pip passes over the extras that a project lacks.
        arguments.push(format!("--editable {}", quote(".[test,tests,testing]")));
    }
    if !arguments.is_empty() && uses_pytest(tree, dir) {
        arguments.push("pytest".into());
    }
    arguments
}

/// The `deps` of `[testenv]`, less those for only some of its environments.
fn tox_arguments(tox_ini: &str) -> Vec<String> {
    let mut arguments = Vec::new();
    for line in tox_deps(tox_ini) {
        let line = line.trim().replace("{toxinidir}/", "");
        if let Some(file) = line.strip_prefix("-r") {
            arguments.push(format!("--requirement {}", quote(file.trim())));
        } else if !line.is_empty() && !line.contains([':', '{', '#']) {
            arguments.push(quote(&line));
        }
    }
    arguments
}

/// What follows `deps =`, and the indented lines under it.
fn tox_deps(tox_ini: &str) -> Vec<&str> {
    let after_heading = tox_ini.lines().skip_while(|line| line.trim() != "[testenv]").skip(1);
    let mut section = after_heading.take_while(|line| !line.starts_with('['));
    let is_deps = |line: &&str| line.split('=').next().unwrap_or_default().trim_end() == "deps";
    let Some(first) = section.find(is_deps) else { return Vec::new() };
    let mut lines = Vec::new();
    if let Some((_, value)) = first.split_once('=') {
        lines.push(value);
    }
    lines.extend(section.take_while(|line| line.starts_with(char::is_whitespace)));
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_dependencies_of_every_tox_environment_count() {
        let text = "[tox]\ndeps = no\n[testenv]\ndeps = a\n  -r{toxinidir}/b.txt\n  py39: c\ncommands =\n  d\n";
        assert_eq!(tox_arguments(text), ["a", "--requirement b.txt"]);
    }

    #[test]
    fn a_list_that_has_pytest_is_for_tests_unless_a_named_one_has_it() {
        for (groups, expected) in [
            ("test = ['pytest']\nall = ['pytest']", vec!["test"]),
            ("dev = ['ruff']\nqa = ['pytest']\ndocs = ['sphinx']", vec!["dev", "qa"]),
        ] {
            assert_eq!(Pyproject::parse(&format!("[dependency-groups]\n{groups}")).lists_for_tests().groups, expected);
        }
    }
}
