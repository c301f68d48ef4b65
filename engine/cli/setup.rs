//! `init`, `doctor`, `schema` and `completions`.

use std::io::IsTerminal;
use std::sync::Arc;

use clap::{Args, CommandFactory, ValueEnum};
use indicatif::ProgressBar;
use schemars::transform::RecursiveTransform;

use super::hook::{self, Gate};
use super::{Arguments, Listing, confirm, print, say};
use crate::files::put_file;
use crate::gates::hooks::agent_settings::AgentCli;
use crate::gates::setup::doctor::{self, Health};
use crate::gates::setup::{self, Project, agent_commands, starter};
use crate::git::Repo;
use crate::host::Host;
use crate::model::agent::AgentName;
use crate::model::change::Target;
use crate::model::error::{Context, Result};
use crate::pipeline::config::Config;
use crate::pipeline::rules::{CONFIG_FILE, Rules};
use crate::pipeline::{self, Component, built_in};
use crate::report::terminal::{BOLD, DIM, GREEN, PLAIN, RED, paint};
use crate::run::journal::Journal;

#[derive(Args)]
#[command(after_help = "Examples:
  tidegate init                                     asks, on a terminal
  tidegate init --agent claude --with post-commit,stop,commands")]
pub struct Init {
    /// Turn on this agent
    #[arg(long, value_name = "NAME", value_parser = installable_agent)]
    agent: Option<AgentName>,
    /// Install these, and ask nothing
    #[arg(long, value_enum, value_name = "LIST", value_delimiter = ',')]
    with: Vec<Extra>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Extra {
    /// Check each commit in the background
    PostCommit,
    /// Keep an agent from stopping on a type or lint error
    Stop,
    /// Have `git push tidegate` start the push gate
    Push,
    /// Add /post-commit-loop-bootstrap and /quality-gate to Claude Code
    Commands,
}

fn installable_agent(name: &str) -> Result<AgentName, String> {
    let names = || setup::AGENTS.map(|it| it.0.name().to_string()).join(", ");
    setup::AGENTS
        .into_iter()
        .map(|it| it.0)
        .find(|it| it.name().to_string() == name)
        .ok_or_else(|| format!("choose from {}", names()))
}

impl Init {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let (checkout, host) = (repo.checkout()?, Host::silent(repo)?);
        let may_ask = self.with.is_empty() && std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
        let (project, installed) = (Project::detect(repo, &host)?, setup::installed_agents());
        let or_none = |names: Vec<String>| if names.is_empty() { "none found".into() } else { names.join(", ") };
        say([
            format!("Stack:     {}", or_none(project.stacks.clone())),
            format!("Commands:  {}", or_none(project.commands.iter().map(|it| it.shell.clone()).collect())),
            format!(
                "Agents:    {}",
                or_none(installed.iter().copied().map(|agent| agent.name().to_string()).collect())
            ),
        ])?;

        let file = checkout.join(CONFIG_FILE);
        if file.symlink_metadata().is_ok() {
            let advice = self
                .agent
                .map(|it| format!(" To turn on {0}, put `use = [\"{0}\"]` under [agent].", it.name().to_string()));
            say([format!("{CONFIG_FILE} is there already, and is left as it is.{}", advice.unwrap_or_default())])?;
        } else {
            let text = starter::text(&project, &installed, self.choose_agent(&installed, may_ask)?);
            put_file(checkout, CONFIG_FILE, Some(text.as_bytes()))?;
            say([format!("Wrote {CONFIG_FILE}.")])?;
        }
        warm_cache(repo, &host)?;
        self.offer_extras(repo, self.agent.or(installed.first().copied()), may_ask)?;
        say(["Next: `tidegate check` looks at the last commit, and `tidegate doctor` at this setup.".into()])
    }

    fn choose_agent(&self, installed: &[AgentName], may_ask: bool) -> Result<Option<AgentName>> {
        let Some(agent) = self.agent.or(installed.first().copied()) else { return Ok(None) };
        let (name, caps) = (agent.name().to_string(), Config::default().agent);
        if self.agent.is_none() && !may_ask {
            return say([format!("No agent is turned on. To use {name}, uncomment `use` in {CONFIG_FILE}.")])
                .map(|_| None);
        }
        say([format!(
            "With {name} turned on, the gates send it your code, on your account, up to {} times a day.",
            caps.max_calls_per_day
        )])?;
        Ok((self.agent.is_some() || confirm(&format!("Turn on {name}?"))?).then_some(agent))
    }

    fn offer_extras(&self, repo: &Arc<Repo>, agent: Option<AgentName>, may_ask: bool) -> Result<()> {
        let host = match agent {
            Some(AgentName::Codex) => AgentCli::Codex,
            Some(AgentName::Gemini) => AgentCli::Gemini,
            _ => AgentCli::Claude,
        };
        for extra in Extra::value_variants() {
            let value = extra.to_possible_value().context("each extra has a name")?;
            let (name, purpose) = (value.get_name(), value.get_help().map(ToString::to_string).unwrap_or_default());
            match extra {
                _ if !(self.with.contains(extra) || may_ask && confirm(&format!("{purpose}?"))?) => {
                    say((!may_ask).then(|| format!("{:34}{purpose}", format!("tidegate init --with {name}"))))
                }
                Extra::PostCommit => hook::install(Gate::PostCommit, host),
                Extra::Stop => hook::install(Gate::Stop, host),
                Extra::Push => hook::install(Gate::Push, host),
                Extra::Commands => say(agent_commands::install(repo.checkout()?)?),
            }?;
        }
        Ok(())
    }
}

/// Compiles every built-in step, and indexes the repository.
fn warm_cache(repo: &Arc<Repo>, host: &Arc<Host>) -> Result<()> {
    say(["Warming the cache.".into()])?;
    let (rules, bar) = (Rules::local(repo)?, ProgressBar::new(built_in::STEPS.len() as u64));
    for step in bar.wrap_iter(built_in::STEPS.iter()) {
        host.load(&Component::find(&rules, step.name, None)?)?;
    }
    bar.finish_and_clear();
    // A repository with no commit to check has nothing to index.
    let Ok(plan) = crate::gates::analysis(repo, "check", Target::Revision("HEAD".into())) else { return Ok(()) };
    crate::gates::execute(plan, host.clone(), Journal::unrecorded()).map(drop)
}

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    listing: Listing,
}

impl Doctor {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let verdicts = doctor::examine(repo, Host::silent(repo)?)?;
        let row = |it: &doctor::Verdict| {
            let (style, word) = match it.health {
                Health::Ok => (GREEN, "ok"),
                Health::Off => (DIM, "off"),
                Health::Broken => (RED, "broken"),
            };
            let lines: Vec<String> = it.message.lines().map(|line| paint(PLAIN, line)).collect();
            let (word, subject) = (paint(style, format!("{word:6}")), paint(BOLD, format!("{:16}", it.subject)));
            format!("{word}  {subject}  {}\n", lines.join(&format!("\n{:26}", "")))
        };
        self.listing.show(&verdicts, || verdicts.iter().map(row).collect())?;
        Ok(u8::from(verdicts.iter().any(|it| it.health == Health::Broken)))
    }
}

#[derive(Args)]
#[command(after_help = "Example, for an editor that reads `#:schema ./tidegate.schema.json` on a file's first line:
  tidegate schema config >tidegate.schema.json")]
pub struct Schema {
    #[arg(value_enum, default_value = "config")]
    of: Described,
}

#[derive(Clone, Copy, ValueEnum)]
enum Described {
    /// tidegate.toml
    Config,
    /// A file in .tidegate/pipelines
    Pipeline,
}

impl Schema {
    pub fn execute(self) -> Result<u8> {
        // The draft that editors of TOML know best.
        let generator = schemars::generate::SchemaSettings::draft07()
            .with_transform(RecursiveTransform(without_null))
            .into_generator();
        let schema = match self.of {
            Described::Config => generator.into_root_schema_for::<Config>(),
            Described::Pipeline => generator.into_root_schema_for::<pipeline::PipelineFile>(),
        };
        print(&format!("{:#}\n", schema.as_value())).map(|()| 0)
    }
}

/// TOML has no null, so an editor must not offer it as a default.
fn without_null(schema: &mut schemars::Schema) {
    fn has_null(value: &serde_json::Value) -> bool {
        value.is_null() || value.as_object().is_some_and(|table| table.values().any(has_null))
    }
    if schema.get("default").is_some_and(has_null) {
        schema.remove("default");
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  tidegate completions bash >~/.local/share/bash-completion/completions/tidegate
  tidegate completions fish >~/.config/fish/completions/tidegate.fish")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn execute(self) -> Result<u8> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "tidegate", &mut script);
        print(&String::from_utf8(script)?).map(|()| 0)
    }
}
