//! Runs the project's validation commands in order, up to the first failure.

mod agents_md;
mod altered;
mod rewrites;
mod sources;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tidegate_checkers::Tool;
use tidegate_sdk::process::{self, Command};
use tidegate_sdk::repo::Tree;
use tidegate_sdk::report::{self, Finding, Priority};
use tidegate_sdk::{Outcome, Result, Step};

use sources::Line;

/// Of each stream.
const EVIDENCE_BYTES: usize = 8000;
/// Of a command that passed, where the counts usually are.
const SUMMARY_BYTES: usize = 600;
const NOTHING: &str = "there is nothing to validate\nhint: put commands under [commands] in tidegate.toml, \
    or under a \"Validation Commands\" heading in AGENTS.md";

struct Validate;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// How long each command may take.
    seconds: u32,
    /// Run only the commands of this name, such as `test`, and skip the step if there is none.
    only: Option<String>,
    /// For commits: take the commands from before the change, report a script that it alters and a file that a
    /// command rewrites, and install dependencies first.
    frozen: bool,
    /// Run nothing, and give the stacks and commands as the output `project`. It needs no grant.
    describe: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { seconds: 300, only: None, frozen: false, describe: false }
    }
}

#[derive(Deserialize)]
struct Task {
    /// Whether the project's own commands are wanted, besides `gates`.
    validate: bool,
    gates: Vec<String>,
}

impl Step for Validate {
    type Settings = Settings;

    fn run(settings: Settings) -> Result<Outcome> {
        if settings.describe {
            return report::output("project", &sources::describe()?).map(|()| Outcome::Passed);
        }
        let task = report::param_as("task").unwrap_or(Task { validate: true, gates: Vec::new() });
        let wanted = |line: &Line| settings.only.as_ref().is_none_or(|name| line.name == *name);
        // A change may bring a project its first commands.
        let trees: &[Tree] = if settings.frozen { &[Tree::Base, Tree::Head] } else { &[Tree::Head] };
        let mut lines = Vec::new();
        for tree in trees.iter().filter(|_| task.validate) {
            if lines.is_empty() {
                lines = sources::stated(*tree, &wanted)?.0;
            }
        }
        let is_unstated = task.validate && lines.is_empty() && task.gates.is_empty();
        if is_unstated {
            lines.extend(sources::usual()?.into_iter().filter(wanted));
        }
        for gate in task.gates {
            if lines.iter().all(|line| line.shell != gate) {
                lines.push(Line::at_root("", gate));
            }
        }
        if let Some(name) = settings.only.as_ref().filter(|_| lines.is_empty()) {
            return Ok(Outcome::Skipped(format!("no {name} command is configured or detected")));
        }
        if let Some(Err(failure)) = settings.frozen.then(tidegate_runners::prepare_root) {
            return Ok(Outcome::Failed(failure.to_string()));
        }

        let mut has_checked = false;
        for tool in Tool::DETECTED.into_iter().filter(|_| is_unstated && settings.only.is_none()) {
            match tidegate_checkers::check(tool)? {
                Outcome::Failed(reason) => return Ok(Outcome::Failed(reason)),
                outcome => has_checked |= outcome == Outcome::Passed,
            }
        }
        if lines.is_empty() && !has_checked {
            return Err(NOTHING.into());
        }
        if settings.frozen {
            altered::report(&lines);
        }
        run_all(lines, &settings)
    }
}

fn run_all(lines: Vec<Line>, settings: &Settings) -> Result<Outcome> {
    let mut passed = Vec::new();
    for Line { name, shell, dir } in lines {
        report::log(&shell);
        let timeout_ms = Some(u64::from(settings.seconds) * 1000);
        let finished = process::run(&Command { timeout_ms, ..Command::new(["sh", "-c", &shell]).dir(&dir) })?;
        if let Some(said) = finished.missing_program().filter(|_| settings.only.is_some()) {
            return Err(format!("`{shell}` needs a program that is not installed, or not on PATH: {said}").into());
        }
        if !finished.succeeded() {
            let failure = format!("`{shell}` {}", finished.ending());
            Finding::new("COMMAND_FAILED", Priority::High, &dir, format!("{failure}."))
                .symbol(shell)
                .evidence(finished.output_tails(EVIDENCE_BYTES))
                .report();
            return Ok(Outcome::Failed(failure));
        }
        if settings.frozen && name != "build" {
            rewrites::report(&shell);
        }
        passed.push(json!({"command": shell, "output": finished.output_tails(SUMMARY_BYTES).join("\n")}));
    }
    report::output("commands-passed", &passed).map(|()| Outcome::Passed)
}

tidegate_sdk::export_step!(Validate);
