//! Runs the project's validation commands in order, up to the first failure.

mod agents_md;
mod altered;
mod evidence;
mod recipes;
mod rewrites;
mod sources;

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_checkers::Tool;
use tidegate_outputs::{COMMANDS_PASSED, PROJECT, PassedCommand, TASK, Task};
use tidegate_runners::Tester;
use tidegate_runners::environment::Script;
use tidegate_runners::packages::Invocation;
use tidegate_sdk::process::{self, Command};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, Finding, Priority};
use tidegate_sdk::{Outcome, Result, Step};

use sources::Line;

/// Of each stream.
const EVIDENCE_BYTES: usize = 8000;
/// Of a command that passed, where the counts usually are.
const SUMMARY_BYTES: usize = 600;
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
        let task = TASK.get().unwrap_or(Task { validate: true, ..Task::default() });
        let wanted = |line: &Line| settings.only.as_ref().is_none_or(|name| line.name == *name);
        // A change may bring a project its first commands.
        let trees: &[Tree] = if settings.frozen { &[Tree::Base, Tree::Head] } else { &[Tree::Head] };
        let (mut lines, mut needs_checkers) = (Vec::new(), false);
        for tree in trees {
            if task.validate && lines.is_empty() {
                let commands = sources::commands(*tree)?;
                needs_checkers = commands.needs_checkers && settings.only.is_none() && task.gates.is_empty();
                lines.extend(commands.lines.into_iter().filter(wanted));
            }
        }
        for gate in task.gates {
            if lines.iter().all(|line| line.shell != gate) {
                lines.push(Line::new("", gate, "", "the task file"));
            }
        }
        match settings.only.as_deref() {
            Some("test") if lines.is_empty() && evidence::changes_code() => {
                return Ok(report::could_not_check(NO_TEST_COMMAND));
            }
            Some(name) if lines.is_empty() => {
                return Ok(Outcome::Skipped(format!("no {name} command is configured or detected")));
            }
            _ => {}
        }

        let tests: Vec<Invocation> = lines
            .iter()
            .filter(|line| line.name == "test")
            .map(|line| Invocation::whole(&line.dir, &line.shell))
            .collect();
        let mut tester = Tester::of_lines(&tests);
        let mut has_checked = false;
        if needs_checkers {
            if settings.frozen
                && let Err(failure) = tester.prepare_folder("")
            {
                return Ok(failed_install(failure));
            }
            for tool in Tool::DETECTED {
                match tidegate_checkers::check(tool)? {
                    Outcome::Failed(reason) => return Ok(Outcome::Failed(reason)),
                    outcome => has_checked |= outcome == Outcome::Passed,
                }
            }
        }
        if lines.is_empty() && !has_checked {
            return Err(NOTHING.into());
        }
        if settings.frozen {
            altered::report(&lines);
        }
        match run_all(&lines, &settings, &mut tester)? {
            Ending::Early(outcome) => Ok(outcome),
            Ending::AllPassed if tests.is_empty() => Ok(Outcome::Passed),
            Ending::AllPassed if settings.frozen => evidence::of_tests(&mut tester),
            Ending::AllPassed => evidence::of_any_test(&mut tester).map(|()| Outcome::Passed),
        }
    }
}

enum Ending {
    AllPassed,
    Early(Outcome),
}

fn run_all(lines: &[Line], settings: &Settings, tester: &mut Tester) -> Result<Ending> {
    let mut passed = Vec::new();
    for Line { name, shell, dir, .. } in lines {
        report::log(shell);
        let command_after = |script: Script| Command {
            timeout_ms: Some(u64::from(settings.seconds) * 1000),
            ..script.then_stated(dir, shell).command(&[])
        };
        let mut command = match if settings.frozen { tester.prepare_folder(dir) } else { Ok(Script::default()) } {
            Ok(script) => command_after(script),
            Err(failure) => return Ok(Ending::Early(failed_install(failure))),
        };
        let mut finished = process::run(&command)?;
        // A private copy lacks what the user's checkout has built, so the command gets one more try with that.
        if settings.frozen
            && !finished.succeeded()
            && !finished.timed_out
            && name != "build"
            && tester.could_prepare_folder_more(dir)
        {
            tester.set_thorough(true);
            if let Ok(script) = tester.prepare_folder(dir) {
                command = command_after(script);
                let again = process::run(&command)?;
                if again.succeeded() {
                    finished = again;
                }
            }
        }
        if let Some(said) = finished.missing_program()
            && settings.only.is_some()
        {
            return Err(format!("`{shell}` needs a program that is not installed, or not on PATH: {said}").into());
        }
        if !finished.succeeded() {
            let failure = format!("`{shell}` {}", finished.ending());
            Finding::new("COMMAND_FAILED", Priority::High, dir, format!("{failure}."))
                .symbol(shell)
                .evidence(finished.output_tails(EVIDENCE_BYTES))
                .report();
            return Ok(Ending::Early(Outcome::Failed(failure)));
        }
        if settings.frozen && name != "build" && !tester.is_thorough() {
            rewrites::report(shell);
        }
        if settings.frozen && ["lint", "typecheck"].contains(&name.as_str()) {
            evidence::of_settings(shell, command)?;
        }
        passed.push(PassedCommand { command: shell.clone(), output: finished.output_tails(SUMMARY_BYTES).join("\n") });
    }
    COMMANDS_PASSED.give(&passed)?;
    Ok(Ending::AllPassed)
}

/// It is the change's fault only if the change touched what is installed.
fn failed_install(failure: String) -> Outcome {
    use tidegate_analysis::roles::{Role, role};
    if repo::changed_files().iter().any(|file| matches!(role(&file.path), Role::Lock | Role::Config)) {
        return Outcome::Failed(failure);
    }
    report::could_not_check(&format!("{failure}\nhint: install them in your checkout, or set `commands.install`"))
}

tidegate_sdk::export_step!(Validate);
