//! Installing with uv, Poetry, pdm, Pipenv and pip.

mod requirements;

use tidegate_language::commands::shell::quote;
use tidegate_language::installing::{InstallState, Installation, Installer, Installing};
use tidegate_language::project_files::{exists_in, nearest_from};
use tidegate_sdk::process::{self, Command};
use tidegate_sdk::repo::Tree;
use tidegate_text::paths;

use super::Python;
use super::project::{PROJECT_FILES, PYPROJECT, REQUIREMENTS};
use requirements::{Pyproject, TestLists};

/// Used only when this run has checked it, since the `python3` on `PATH` is tried first.
const OWN_ENVIRONMENT: &str = ".tidegate-venv";
/// Without it, a manager would install into an active environment, which is the user's.
const CREATE_VENV: &str = "{ [ -d .venv ] || python3 -m venv .venv; } && tidegate_activate \"$PWD/.venv\"";

#[derive(Clone, Copy)]
enum Manager {
    Uv,
    Poetry,
    Pdm,
    Pipenv,
}

/// The nearest lock file at or above a project.
struct Lock<'a> {
    dir: &'a str,
    manager: Manager,
}

impl Installing for Python {
    fn project_around(&self, dir: &str) -> Option<String> {
        nearest_from(Tree::Head, dir, &[PROJECT_FILES, &[REQUIREMENTS]].concat()).map(String::from)
    }

    fn dependency_files(&self) -> Vec<&'static str> {
        vec![Manager::Poetry.lock_file(), Manager::Uv.lock_file(), REQUIREMENTS]
    }

    fn installation(&self, state: &mut InstallState, tree: Tree, dir: &str) -> Installation {
        let lock = Lock::nearest(tree, dir);
        let mut decided_by = requirements::files(tree, dir);
        decided_by.extend([PYPROJECT, "setup.py", "setup.cfg"].map(|name| paths::join(dir, name)));
        if let Some(lock) = &lock {
            decided_by.push(paths::join(lock.dir, lock.manager.lock_file()));
        }
        let is_borrowed = borrows_an_environment(state, dir);

        let must_install = state.is_thorough || state.is_in_doubt(&decided_by, requirements::stated_dependencies);
        if !must_install {
            let Some(lock) = &lock else { return Installation::default() };
            if is_borrowed {
                return Installation::default();
            }
            if let Some(outside) = outside_environment(state, lock) {
                return Installation { installer: None, activation: Some(activate(&quote(&outside))) };
            }
        }

        let project = Pyproject::read(tree, dir);
        let lists = project.lists_for_tests();
        let installer = |line: String| Some(Installer { dir: dir.into(), line, decided_by });
        if let Some(lock) = lock {
            return Installation { installer: installer(lock.manager.install_line(&lists)), activation: None };
        }
        let arguments = requirements::pip_arguments(tree, dir, &project, &lists);
        if arguments.is_empty() {
            return Installation::default();
        }
        if is_borrowed {
            return Installation { installer: installer(pip_line(&arguments)), activation: None };
        }
        let own = format!("\"$tidegate_root\"/{}", quote(&paths::join(dir, OWN_ENVIRONMENT)));
        let line = format!("python3 -m venv {own} && {} && {}", activate(&own), pip_line(&arguments));
        Installation { installer: installer(line), activation: Some(activate(&own)) }
    }

    fn could_install_more(&self, dir: &str) -> bool {
        if Lock::nearest(Tree::Head, dir).is_some() {
            return true;
        }
        let project = Pyproject::read(Tree::Head, dir);
        !requirements::pip_arguments(Tree::Head, dir, &project, &TestLists::default()).is_empty()
    }
}

impl Manager {
    /// Where a folder has the lock files of several, the first counts.
    const ALL: [Self; 4] = [Self::Uv, Self::Poetry, Self::Pdm, Self::Pipenv];

    fn lock_file(self) -> &'static str {
        match self {
            Self::Uv => "uv.lock",
            Self::Poetry => "poetry.lock",
            Self::Pdm => "pdm.lock",
            Self::Pipenv => "Pipfile.lock",
        }
    }

    fn install_line(self, lists: &TestLists) -> String {
        let TestLists { extras, groups, poetry_groups } = lists;
        match self {
            Self::Uv => format!("uv sync --frozen --inexact{}{}", flags("--extra", extras), flags("--group", groups)),
            Self::Poetry => {
                let with = flags("--with", groups) + &flags("--with", poetry_groups);
                format!("{CREATE_VENV} && poetry install --no-interaction{with}{}", flags("--extras", extras))
            }
            Self::Pdm => {
                format!("{CREATE_VENV} && pdm sync --dev{}{}", flags("--group", extras), flags("--group", groups))
            }
            Self::Pipenv => format!("{CREATE_VENV} && pipenv sync --dev"),
        }
    }
}

impl<'a> Lock<'a> {
    fn nearest(tree: Tree, dir: &'a str) -> Option<Self> {
        let dir = nearest_from(tree, dir, &Manager::ALL.map(Manager::lock_file))?;
        let manager = Manager::ALL.into_iter().find(|manager| exists_in(tree, dir, manager.lock_file()))?;
        Some(Self { dir, manager })
    }
}

fn flags(flag: &str, values: &[String]) -> String {
    values.iter().map(|value| format!(" {flag} {}", quote(value))).collect()
}

/// `environment` is a shell word.
fn activate(environment: &str) -> String {
    format!("tidegate_activate {environment}")
}

fn pip_line(arguments: &[String]) -> String {
    let ensure_pip = "{ python -m pip --version || python -m ensurepip; } >/dev/null 2>&1";
    format!("{ensure_pip} && python -m pip install --quiet {}", arguments.join(" "))
}

/// Whether the checkout has a virtual environment in the project's folder, or above it.
fn borrows_an_environment(state: &InstallState, dir: &str) -> bool {
    let inside = paths::join(dir, PYPROJECT);
    state.borrowed.iter().any(|path| paths::name(path).contains("env") && paths::is_under(&inside, paths::folder(path)))
}

/// Poetry and Pipenv keep a project's environment outside its folder, and know where.
fn outside_environment(state: &mut InstallState, lock: &Lock) -> Option<String> {
    let question = match lock.manager {
        // Its environments are in its cache, and the user's cache is meant.
        Manager::Poetry => "env ${TIDEGATE_CACHES:+-u POETRY_CACHE_DIR} poetry env info --path",
        Manager::Pipenv => "pipenv --venv",
        Manager::Uv | Manager::Pdm => return None,
    };
    state.outside_environments.entry(lock.dir.into()).or_insert_with(|| ask_in_checkout(lock.dir, question)).clone()
}

fn ask_in_checkout(dir: &str, question: &str) -> Option<String> {
    let line = format!("cd \"${{TIDEGATE_CHECKOUT:-.}}\"/{} && {question}", quote(dir));
    let answer = process::run(&Command::new(["sh", "-c", &line])).ok()?;
    if answer.succeeded() { Some(answer.stdout.trim().into()) } else { None }
}
