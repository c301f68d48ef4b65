//! Whether the project's commands, its tests and its agent can be run here.

use std::sync::Arc;

use super::verdict::Diagnosis;
use crate::gates::execute::execute;
use crate::gates::setup::{AGENTS, FoundCommand, Project, installed_agents, names_of};
use crate::git::Repo;
use crate::host::Host;
use crate::model::agent::AgentName;
use crate::model::change::Target;
use crate::model::error::{Context, Result, bail, failure};
use crate::model::outcome::StepStatus;
use crate::model::request::{Gate, Request};
use crate::pipeline::config::Config;
use crate::process::{Launch, Purpose};
use crate::run::journal::Journal;
use crate::run::plan::{self, Plan};
use crate::syntax::languages;

const HOW_TO_GET_A_PROGRAM: &str = "install it, or add its folder to `env.path`";

pub fn commands(repo: &Arc<Repo>, config: &Config, host: &Arc<Host>) -> Result<Diagnosis> {
    let project = Project::detect(repo, host)?;
    if project.commands.is_empty() {
        return Ok(Diagnosis::off("none was found").hint("set `test` under [commands] in tidegate.toml"));
    }
    let mut problems = Vec::new();
    for command in &project.commands {
        if let Some(program) = program_name(&command.shell)
            && !is_the_projects_own(repo, command, &program)
            && is_unknown_to_the_shell(repo, config, &program)
        {
            problems.push(format!("`{}` needs {program}, which is not on PATH", command.shell));
        }
    }
    if !problems.is_empty() {
        let hint = format!(
            "{HOW_TO_GET_A_PROGRAM}, or set other commands under [commands] in tidegate.toml. \
             Validation, tasks and pushes need them"
        );
        return Err(failure!("{}", problems.join("; ")).hint(hint));
    }
    let lines = project.shell_lines().join("; ");
    Ok(Diagnosis::ok(format!("{lines} (from {}); found for validation, and not run here", project.source)))
}

/// The program that a shell line starts with, if that is a plain name to look up on `PATH`.
fn program_name(line: &str) -> Option<String> {
    let program = shlex::split(line)?.into_iter().find(|word| !word.contains('='))?;
    if program.contains(['$', '(', '`', '/', ';']) { None } else { Some(program) }
}

fn is_the_projects_own(repo: &Repo, command: &FoundCommand, program: &str) -> bool {
    let folder = repo.home().join(&command.dir);
    languages::all_of(|language| language.program_folders).any(|bin| folder.join(bin).join(program).exists())
}

/// A shell is asked, since only it knows its own built-ins.
fn is_unknown_to_the_shell(repo: &Repo, config: &Config, program: &str) -> bool {
    let shell = Launch::new(Purpose::Foreground, "sh").args(["-c", "command -v \"$0\"", program]);
    let output = shell.env("PATH", config.env.search_path(repo.checkout.as_deref())).command().output();
    output.is_ok_and(|output| !output.status.success())
}

/// Only a test that has passed in a private copy shows that the gates can run tests here.
pub fn tests(repo: &Arc<Repo>, host: &Arc<Host>) -> Result<Diagnosis> {
    let Ok(head) = repo.commit_id("HEAD") else { return Ok(Diagnosis::off("there is no commit yet")) };
    let target = Some(Target::Revision(format!("{head}..{head}")));
    let request = Request { target, quiet: true, ..plan::request(repo, "sample", Gate::Run) };
    let state = execute(Plan::new(repo, request)?, host.clone(), Journal::unrecorded())?;
    let outcome = &state.steps.first().context("the pipeline `sample` has no step")?.outcome;
    let reason = outcome.reason.as_deref().or(state.reason.as_deref()).unwrap_or_default();
    match outcome.status {
        StepStatus::Passed => {
            let passed: Vec<String> = state.required_output("sample")?;
            Ok(Diagnosis::ok(format!("passed in a private copy: {}", passed.join("; "))))
        }
        StepStatus::Skipped => Ok(Diagnosis::off(reason)),
        _ => bail!("{reason}"),
    }
}

pub fn agent(repo: &Repo, config: &Config) -> Result<Diagnosis> {
    let agents = config.agent.all_agents();
    if agents.is_empty() {
        let installed = names_of(&installed_agents());
        let choice = if installed.is_empty() {
            "none is installed".into()
        } else {
            format!("you have {}", installed.join(", "))
        };
        let diagnosis = Diagnosis::off("none is configured, so gaps are found and not written");
        return Ok(diagnosis.hint(format!("set `use` under [agent]; {choice}")));
    }
    let search_path = config.env.search_path(repo.checkout.as_deref());
    for &agent in &agents {
        let Some(program) = agent_program(config, agent) else { bail!("`agent.{}` is not set", agent.name()) };
        if which::which_in(program, Some(&search_path), repo.home()).is_err() {
            return Err(failure!("{program} cannot be found, or cannot be run").hint(HOW_TO_GET_A_PROGRAM));
        }
    }
    Ok(Diagnosis::ok(format!("{}; whether it is logged in was not tried", names_of(&agents).join(", "))))
}

fn agent_program(config: &Config, agent: AgentName) -> Option<&str> {
    if let Some(known) = AGENTS.iter().find(|known| known.name == agent) {
        return Some(known.program);
    }
    let words = if agent == AgentName::Acp { &config.agent.acp } else { &config.agent.command };
    words.first().map(String::as_str)
}
