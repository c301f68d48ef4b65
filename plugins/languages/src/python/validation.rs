//! tox's environments as validation commands.

use tidegate_language::validating::{NamedCommand, Stack, TaskTool, UsualTests, Validating};
use tidegate_sdk::repo::{self, Tree};

use super::Python;
use super::project::PYPROJECT;

impl Validating for Python {
    fn stacks(&self) -> &'static [Stack] {
        &[Stack { name: "Python", mark: "{pyproject.toml,setup.cfg,setup.py,pytest.ini,requirements.txt,manage.py}" }]
    }

    fn interpreters(&self) -> &'static [&'static str] {
        &["python", "python3"]
    }

    fn task_tool(&self) -> Option<&'static TaskTool> {
        Some(&TaskTool { name: "tox", commands: tox_commands })
    }

    fn usual_tests(&self) -> UsualTests {
        UsualTests::DetectedSuites
    }

    fn usual_tests_order(&self) -> u8 {
        40
    }
}

fn tox_commands(tree: Tree) -> Vec<NamedCommand> {
    let settings: String =
        repo::read(tree, &["tox.ini", "tox.toml", PYPROJECT].map(String::from)).into_iter().flatten().collect();
    let has_section = |name: &str| settings.lines().any(|line| line.trim() == format!("[{name}]"));
    let has_environment = |name: &&str| {
        ["testenv:", "env.", "tool.tox.env."].iter().any(|prefix| has_section(&format!("{prefix}{name}")))
    };

    let mut commands = Vec::new();
    if ["testenv", "env_run_base", "tool.tox.env_run_base"].into_iter().any(has_section) {
        // `py` is the interpreter that is there. The whole list would need every version that the project supports.
        commands.push(NamedCommand { name: "test", shell: "tox -e py".into() });
    }
    if let Some(environment) = ["lint", "style", "flake8"].into_iter().find(has_environment) {
        commands.push(NamedCommand { name: "lint", shell: format!("tox -e {environment}") });
    }
    if let Some(environment) = ["typecheck", "typing", "mypy"].into_iter().find(has_environment) {
        commands.push(NamedCommand { name: "typecheck", shell: format!("tox -e {environment}") });
    }
    commands
}
