//! `init`, `doctor`, `schema` and `completions`.

use std::sync::Arc;

use clap::{Args, CommandFactory, ValueEnum};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value;

use super::output::{Listing, Terminal, print};
use super::{Arguments, NEEDS_ATTENTION, SUCCESS};
use crate::gates::setup::AGENTS;
use crate::gates::setup::doctor::{self, Health, Verdict};
use crate::gates::setup::init::{self, Extra};
use crate::git::Repo;
use crate::model::agent::AgentName;
use crate::model::error::Result;
use crate::pipeline::PipelineFile;
use crate::pipeline::config::Config;
use crate::report::terminal::{BOLD, DIM, GREEN, PLAIN, RED, paint};

#[derive(Args)]
#[command(after_help = "Examples:
  tidegate init                                     asks, on a terminal
  tidegate init --agent claude --with post-commit,stop,commands")]
pub struct Init {
    /// Turn on this agent
    #[arg(long, value_name = "NAME", value_parser = parse_agent)]
    agent: Option<AgentName>,
    /// Install these, and ask nothing
    #[arg(long, value_enum, value_name = "LIST", value_delimiter = ',')]
    with: Vec<Extra>,
}

/// Only an agent that needs no further settings can be turned on by its name.
fn parse_agent(typed: &str) -> Result<AgentName, String> {
    let agents = AGENTS.map(|known| known.name);
    match agents.iter().find(|agent| agent.name() == typed) {
        Some(agent) => Ok(*agent),
        None => Err(format!("choose from {}", agents.map(AgentName::name).join(", "))),
    }
}

impl Init {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        init::run(repo, self.agent, &self.with, &Terminal)?;
        Ok(SUCCESS)
    }
}

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    listing: Listing,
}

impl Doctor {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let verdicts = doctor::examine(repo)?;
        let table: String = verdicts.iter().map(verdict_row).collect();
        self.listing.show(&verdicts, &table)?;
        let is_any_broken = verdicts.iter().any(|verdict| verdict.diagnosis.health == Health::Broken);
        Ok(if is_any_broken { NEEDS_ATTENTION } else { SUCCESS })
    }
}

fn verdict_row(Verdict { subject, diagnosis }: &Verdict) -> String {
    let (style, word) = match diagnosis.health {
        Health::Ok => (GREEN, "ok"),
        Health::Off => (DIM, "off"),
        Health::Broken => (RED, "broken"),
    };
    let health = paint(style, format!("{word:6}"));
    let subject = paint(BOLD, format!("{subject:16}"));
    let lines: Vec<String> = diagnosis.text().lines().map(|line| paint(PLAIN, line)).collect();
    // Further lines start under the first.
    let line_break = format!("\n{:26}", "");
    format!("{health}  {subject}  {}\n", lines.join(&line_break))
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
        let generator = SchemaSettings::draft07().with_transform(RecursiveTransform(without_null)).into_generator();
        let schema = match self.of {
            Described::Config => generator.into_root_schema_for::<Config>(),
            Described::Pipeline => generator.into_root_schema_for::<PipelineFile>(),
        };
        print(&format!("{:#}\n", schema.as_value()))?;
        Ok(SUCCESS)
    }
}

/// TOML has no null, so an editor must not offer it as a default.
fn without_null(schema: &mut schemars::Schema) {
    fn has_null(value: &Value) -> bool {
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
        print(&String::from_utf8(script)?)?;
        Ok(SUCCESS)
    }
}
