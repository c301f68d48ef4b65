//! Runs the commands, one after another.

use tidegate_outputs::{COMMANDS_PASSED, PassedCommand};
use tidegate_runners::{Script, Tester, may_change_dependencies};
use tidegate_sdk::process::{self, Command, Finished};
use tidegate_sdk::report::{self, Finding, Priority};
use tidegate_sdk::{Outcome, Result};

use crate::sources::Line;
use crate::{EVIDENCE_BYTES, Settings, evidence, rewrites};

/// Of a command that passed, where the counts usually are.
const SUMMARY_BYTES: usize = 600;

pub enum Ending {
    AllPassed,
    Early(Outcome),
}

struct Attempt {
    command: Command,
    finished: Finished,
}

pub fn all(lines: &[Line], settings: &Settings, tester: &mut Tester) -> Result<Ending> {
    let mut passed = Vec::new();
    for line in lines {
        let Line { name, shell, dir, .. } = line;
        report::log(shell);
        let prepared = if settings.frozen { tester.prepare_folder(dir) } else { Ok(Script::default()) };
        let mut attempt = match prepared {
            Ok(script) => Attempt::run(script, line, settings)?,
            Err(failure) => return Ok(Ending::Early(failed_install(failure))),
        };
        if settings.frozen && name != "build" {
            attempt = retry_after_building(attempt, line, settings, tester)?;
        }

        let Attempt { command, finished } = attempt;
        if let Some(said) = finished.missing_program()
            && settings.only.is_some()
        {
            return Err(format!("`{shell}` needs a program that is not installed, or not on PATH: {said}").into());
        }
        if !finished.succeeded() {
            return Ok(Ending::Early(report_failure(line, &finished)));
        }
        // A build is meant to write files.
        if settings.frozen && name != "build" && !tester.is_thorough() {
            rewrites::report(shell);
        }
        if settings.frozen && matches!(name.as_str(), "lint" | "typecheck") {
            evidence::of_settings(shell, command)?;
        }
        passed.push(PassedCommand { command: shell.clone(), output: finished.output_tails(SUMMARY_BYTES).join("\n") });
    }
    COMMANDS_PASSED.give(&passed)?;
    Ok(Ending::AllPassed)
}

impl Attempt {
    fn run(prepared: Script, line: &Line, settings: &Settings) -> Result<Self> {
        let timeout_ms = Some(u64::from(settings.seconds) * 1000);
        let command = Command { timeout_ms, ..prepared.then_stated(&line.dir, &line.shell).command(&[]) };
        Ok(Self { finished: process::run(&command)?, command })
    }
}

/// A private copy lacks what the user's checkout has built, so a command that failed gets one more try with that. If
/// it fails again, the first failure is the one to show.
fn retry_after_building(first: Attempt, line: &Line, settings: &Settings, tester: &mut Tester) -> Result<Attempt> {
    if first.finished.succeeded() || first.finished.timed_out || !tester.could_prepare_folder_more(&line.dir) {
        return Ok(first);
    }
    tester.set_thorough(true);
    let Ok(script) = tester.prepare_folder(&line.dir) else { return Ok(first) };
    let second = Attempt::run(script, line, settings)?;
    Ok(if second.finished.succeeded() { second } else { first })
}

fn report_failure(line: &Line, finished: &Finished) -> Outcome {
    let failure = format!("`{}` {}", line.shell, finished.ending());
    Finding::new("COMMAND_FAILED", Priority::High, &line.dir, format!("{failure}."))
        .symbol(&line.shell)
        .evidence(finished.output_tails(EVIDENCE_BYTES))
        .report();
    Outcome::Failed(failure)
}

/// It is the change's fault only if the change touched what is installed.
pub fn failed_install(failure: String) -> Outcome {
    if may_change_dependencies() {
        return Outcome::Failed(failure);
    }
    report::could_not_check(&format!("{failure}\nhint: install them in your checkout, or set `commands.install`"))
}
