//! uv, Poetry, pdm, Pipenv and pip.

use tidegate_sdk::process;
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::{paths, words};
use toml::{Table, Value};

use super::{Installer, Preparation};
use crate::environment::Script;
use crate::shell::quote;

const PROJECT_FILE: &str = "pyproject.toml";
const LOCKS: [&str; 4] = ["uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"];
/// Used only when this run has checked it, since the `python3` on `PATH` is tried first.
const OWN_ENVIRONMENT: &str = ".tidegate-venv";
const TEST_WORDS: [&str; 5] = ["test", "tests", "testing", "dev", "develop"];

/// Also tells `script` of an environment that it would not find by itself.
pub fn installer(preparation: &mut Preparation, tree: Tree, dir: &str, script: &mut Script) -> Option<Installer> {
    let inside = paths::join(dir, PROJECT_FILE);
    let lock_dir = crate::nearest(tree, &inside, &LOCKS);
    let lock =
        lock_dir.and_then(|folder| LOCKS.into_iter().find(|name| repo::exists(tree, &paths::join(folder, name))));
    let mut decided_by = requirement_files(tree, dir);
    decided_by.extend([inside.clone(), paths::join(dir, "setup.py"), paths::join(dir, "setup.cfg")]);
    decided_by.extend(lock_dir.zip(lock).map(|(folder, name)| paths::join(folder, name)));

    let is_environment =
        |path: &String| paths::name(path).contains("env") && paths::is_under(&inside, paths::folder(path));
    let is_borrowed = preparation.borrowed.iter().any(is_environment);
    let must_install = preparation.is_thorough || preparation.is_in_doubt(&decided_by, dependencies);
    if !must_install {
        if is_borrowed || lock.is_none() {
            return None;
        }
        if let Some(outside) = outside_environment(preparation, lock_dir?, lock?) {
            script.python_environment = Some(quote(&outside));
            return None;
        }
    }

    let project = read(tree, &inside);
    let [extras, groups, poetry_groups] =
        [&["project", "optional-dependencies"][..], &["dependency-groups"], &["tool", "poetry", "group"]]
            .map(|keys| lists_for_tests(&project, keys));
    let flags =
        |flag: &str, names: &[String]| names.iter().map(|name| format!(" {flag} {}", quote(name))).collect::<String>();
    let line = match lock {
        Some("uv.lock") => {
            format!("uv sync --frozen --inexact{}{}", flags("--extra", &extras), flags("--group", &groups))
        }
        Some("poetry.lock") => {
            let with = flags("--with", &[groups, poetry_groups].concat());
            // Poetry would install into an active environment, which is the user's.
            format!("{CREATE_VENV} && poetry install --no-interaction{with}{}", flags("--extras", &extras))
        }
        Some("pdm.lock") => format!("{CREATE_VENV} && pdm sync --dev{}", flags("--group", &[extras, groups].concat())),
        Some(_) => format!("{CREATE_VENV} && pipenv sync --dev"),
        None => {
            let wanted = pip_arguments(tree, dir, &project, &extras, &groups);
            if wanted.is_empty() {
                return None;
            }
            let mut steps = Vec::new();
            if !is_borrowed {
                let own = format!("\"$tidegate_root\"/{}", quote(&paths::join(dir, OWN_ENVIRONMENT)));
                steps.push(format!("python3 -m venv {own} && tidegate_activate {own}"));
                script.python_environment = Some(own);
            }
            steps.push("{ python -m pip --version || python -m ensurepip; } >/dev/null 2>&1".into());
            steps.push(format!("python -m pip install --quiet {}", wanted.join(" ")));
            steps.join(" && ")
        }
    };
    Some(Installer { dir: dir.into(), line, decided_by })
}

const CREATE_VENV: &str = "{ [ -d .venv ] || python3 -m venv .venv; } && tidegate_activate \"$PWD/.venv\"";

pub fn states_dependencies(dir: &str) -> bool {
    let inside = paths::join(dir, PROJECT_FILE);
    crate::nearest(Tree::Head, &inside, &LOCKS).is_some()
        || !pip_arguments(Tree::Head, dir, &read(Tree::Head, &inside), &[], &[]).is_empty()
}

/// Poetry and Pipenv keep a project's environment outside its folder, and know where.
fn outside_environment(preparation: &mut Preparation, dir: &str, lock: &str) -> Option<String> {
    let question = match lock {
        "poetry.lock" => "poetry env info --path",
        "Pipfile.lock" => "pipenv --venv",
        _ => return None,
    };
    let ask = || {
        let line = format!("cd \"${{TIDEGATE_CHECKOUT:-.}}\"/{} && {question}", quote(dir));
        let answer = process::run(&process::Command::new(["sh", "-c", &line])).ok()?;
        answer.succeeded().then(|| answer.stdout.trim().to_string())
    };
    preparation.outside_environments.entry(dir.into()).or_insert_with(ask).clone()
}

fn read(tree: Tree, path: &str) -> Value {
    Value::Table(repo::text(tree, path).and_then(|text| text.parse::<Table>().ok()).unwrap_or_default())
}

fn lookup<'a>(project: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().try_fold(project, |table, key| table.get(key))
}

fn is_for_tests(name: &str) -> bool {
    TEST_WORDS.contains(&name.to_lowercase().as_str())
}

/// The extras or groups that are named for tests. If none is, those that hold pytest.
fn lists_for_tests(project: &Value, keys: &[&str]) -> Vec<String> {
    let Some(lists) = lookup(project, keys).and_then(Value::as_table) else { return Vec::new() };
    let has_pytest = |list: &Value| format!("{list:?}").contains("\"pytest");
    let has_named_one = lists.iter().any(|(name, list)| is_for_tests(name) && has_pytest(list));
    lists
        .iter()
        .filter(|(name, list)| is_for_tests(name) || !has_named_one && has_pytest(list))
        .map(|(name, _)| name.clone())
        .collect()
}

fn requirement_files(tree: Tree, dir: &str) -> Vec<String> {
    let globs = ["*requirements*.txt", "requirements/*.txt", "{test,tests}/requirements*.txt"];
    let mut files = repo::files(tree, &globs.map(|glob| paths::join(&paths::as_glob(dir), glob)));
    let is_wanted = |part: &String| is_for_tests(part) || ["requirements", "base", "common"].contains(&part.as_str());
    files.retain(|path| words::parts(paths::stem(path)).iter().all(is_wanted));
    files
}

/// What to give `pip install`, as shell words. Empty if the project states nothing.
fn pip_arguments(tree: Tree, dir: &str, project: &Value, extras: &[String], groups: &[String]) -> Vec<String> {
    let mut arguments = Vec::new();
    for file in requirement_files(tree, dir) {
        arguments.push(format!("--requirement {}", quote(&paths::relative(dir, &file))));
    }
    let mut lists = vec![lookup(project, &["project", "dependencies"])];
    lists.extend(extras.iter().map(|name| lookup(project, &["project", "optional-dependencies", name])));
    lists.extend(groups.iter().map(|name| lookup(project, &["dependency-groups", name])));
    for list in lists.into_iter().flatten().filter_map(Value::as_array) {
        arguments.extend(list.iter().filter_map(Value::as_str).map(quote));
    }
    arguments.extend(tox_dependencies(tree, dir));
    let has_setup_script = repo::exists(tree, &paths::join(dir, "setup.py"));
    if has_setup_script || project.get("build-system").is_some() {
        // pip passes over the extras that a project lacks.
        arguments.push(format!("--editable {}", quote(&format!(".[{}]", TEST_WORDS[..3].join(",")))));
    }
    if !arguments.is_empty() && crate::python::uses_pytest(tree, dir) {
        arguments.push("pytest".into());
    }
    arguments
}

/// The `deps` of `[testenv]`, less those for only some of its environments.
fn tox_dependencies(tree: Tree, dir: &str) -> Vec<String> {
    let text = repo::text(tree, &paths::join(dir, "tox.ini")).unwrap_or_default();
    let section =
        text.lines().skip_while(|line| line.trim() != "[testenv]").skip(1).take_while(|line| !line.starts_with('['));
    let mut lines = section.skip_while(|line| line.split('=').next().is_none_or(|key| key.trim_end() != "deps"));
    let first = lines.next().and_then(|line| line.split_once('=')).map(|(_, value)| value);
    let mut arguments = Vec::new();
    for line in first.into_iter().chain(lines.take_while(|line| line.starts_with(char::is_whitespace))) {
        let line = line.trim().replace("{toxinidir}/", "");
        if let Some(file) = line.strip_prefix("-r") {
            arguments.push(format!("--requirement {}", quote(file.trim())));
        } else if !line.is_empty() && !line.contains([':', '{', '#']) {
            arguments.push(quote(&line));
        }
    }
    arguments
}

/// Of a `pyproject.toml`, only what decides an install.
fn dependencies(path: &str, text: String) -> String {
    if paths::name(path) != PROJECT_FILE {
        return text;
    }
    let project = Value::Table(text.parse::<Table>().unwrap_or_default());
    let keys: [&[&str]; 5] = [
        &["project", "dependencies"],
        &["project", "optional-dependencies"],
        &["dependency-groups"],
        &["tool", "poetry", "dependencies"],
        &["tool", "poetry", "group"],
    ];
    format!("{:?}", keys.map(|keys| lookup(&project, keys)))
}
