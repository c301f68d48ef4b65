//! Runs the project's validation commands in order, up to the first failure.

mod agents_md;
mod altered;
mod altered_recipes;
mod conventions;
mod evidence;
mod recipes;
mod rewrites;
mod run;
mod sources;
mod weakened_rules;

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_checkers::Tool;
use tidegate_language::commands::Invocation;
use tidegate_outputs::{PROJECT, TASK, Task};
use tidegate_runners::Tester;
use tidegate_sdk::repo::Tree;
use tidegate_sdk::{Outcome, Result, Step, report};

use run::Ending;
use sources::{Commands, Line};

/// Of each stream.
const EVIDENCE_BYTES: usize = 8000;
const NOTHING: &str = "there is nothing to validate\nhint: put commands under [commands] in tidegate.toml, \
    or under a \"Validation Commands\" heading in AGENTS.md";
const NO_TEST_COMMAND: &str = "Code has changed, and there is no test command.\nhint: set `commands.test` on the default \
    branch, or push with `--skip test`";

struct Validate;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// How long each command may take.
    seconds: u32,
    /// Run only the commands of this name, such as `test`, and skip the step if there is none.
    only: Option<String>,
    /// For commits: take the commands from before the change, report a script that it alters and a file that a
    /// command rewrites, install dependencies first, and ask for a record of the tests that ran.
    frozen: bool,
    /// Run nothing, and give the stacks and commands as the output `project`. It needs no grant.
    describe: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { seconds: 300, only: None, frozen: false, describe: false }
    }
}

impl Step for Validate {
    type Settings = Settings;

    fn run(settings: Settings) -> Result<Outcome> {
        if settings.describe {
            PROJECT.give(&sources::describe()?)?;
            return Ok(Outcome::Passed);
        }
        let commands = wanted_commands(&settings)?;
        if let Some(name) = &settings.only
            && commands.lines.is_empty()
        {
            if name == "test" && evidence::changes_code() {
                return Ok(report::could_not_check(NO_TEST_COMMAND));
            }
            return Ok(Outcome::Skipped(format!("no {name} command is configured or detected")));
        }
        validate(&settings, &commands)
    }
}

/// The project's commands, and then those of the task.
fn wanted_commands(settings: &Settings) -> Result<Commands> {
    let task = TASK.get().unwrap_or(Task { validate: true, ..Task::default() });
    let mut commands = if task.validate { project_commands(settings)? } else { Commands::default() };
    if settings.only.is_some() || !task.gates.is_empty() {
        commands.needs_checkers = false;
    }
    for gate in task.gates {
        if commands.lines.iter().all(|line| line.shell != gate) {
            commands.lines.push(Line::new("", gate, "", "the task file"));
        }
    }
    Ok(commands)
}

fn project_commands(settings: &Settings) -> Result<Commands> {
    let wanted_in = |tree: Tree| -> Result<Commands> {
        let mut commands = sources::commands(tree)?;
        if let Some(name) = &settings.only {
            commands.lines.retain(|line| line.name == *name);
        }
        Ok(commands)
    };
    if settings.frozen {
        let older = wanted_in(Tree::Base)?;
        // Without any, the change may bring the project its first commands.
        if !older.lines.is_empty() {
            return Ok(older);
        }
    }
    wanted_in(Tree::Head)
}

fn validate(settings: &Settings, commands: &Commands) -> Result<Outcome> {
    let lines = &commands.lines;
    let test_lines = lines.iter().filter(|line| line.name == "test");
    let tests: Vec<Invocation> = test_lines.map(|line| Invocation::whole(&line.dir, &line.shell)).collect();
    let mut tester = Tester::of_lines(&tests);

    let mut a_checker_passed = false;
    if commands.needs_checkers {
        if settings.frozen
            && let Err(failure) = tester.prepare_folder("")
        {
            return Ok(run::failed_install(failure));
        }
        for tool in Tool::all_detected() {
            match tidegate_checkers::check(tool)? {
                Outcome::Failed(reason) => return Ok(Outcome::Failed(reason)),
                Outcome::Passed => a_checker_passed = true,
                _ => {}
            }
        }
    }
    if lines.is_empty() && !a_checker_passed {
        return Err(NOTHING.into());
    }

    if settings.frozen {
        altered::report(lines);
    }
    if let Ending::Early(outcome) = run::all(lines, settings, &mut tester)? {
        return Ok(outcome);
    }
    if tests.is_empty() {
        return Ok(Outcome::Passed);
    }
    if settings.frozen {
        return evidence::of_tests(&mut tester);
    }
    evidence::of_any_test(&mut tester)?;
    Ok(Outcome::Passed)
}

tidegate_sdk::export_step!(Validate);
