//! Each checker: where it applies, how it is found and how it is run.

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_analysis::paths;
use tidegate_sdk::process::{self, Command, Finished};
use tidegate_sdk::repo::Tree;
use tidegate_sdk::{Result, report};

use crate::projects::{self, Project};

/// Checking the older state only spares the agent blame, so it must not use up the time.
const OLDER_STATE_MS: u64 = 15_000;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Tsc,
    Eslint,
    Cargo,
    Go,
    Mypy,
    Pyright,
    /// The `typecheck` of `[commands]`.
    Typecheck,
    /// The `lint` of `[commands]`.
    Lint,
}

pub struct Installed {
    tool: Tool,
    pub name: String,
    /// None for a configured command, which may depend on anything.
    pub version: Option<String>,
    program: String,
}

impl Tool {
    pub const DETECTED: [Self; 6] = [Self::Tsc, Self::Eslint, Self::Cargo, Self::Go, Self::Mypy, Self::Pyright];

    /// Its program, the folders where a project keeps its own copy, and how to get it.
    fn facts(self) -> (&'static str, &'static [&'static str], &'static str) {
        match self {
            Self::Tsc => ("tsc", &["node_modules/.bin"], "`npm install --save-dev typescript`"),
            Self::Eslint => ("eslint", &["node_modules/.bin"], "`npm install --save-dev eslint`"),
            Self::Cargo => ("cargo", &[], "rustup, from https://rustup.rs"),
            Self::Go => ("go", &[], "the download at https://go.dev/dl"),
            Self::Mypy => ("mypy", &[".venv/bin"], "`pip install mypy`"),
            Self::Pyright => ("pyright", &[".venv/bin", "node_modules/.bin"], "`npm install --save-dev pyright`"),
            Self::Typecheck => ("typecheck", &[], ""),
            Self::Lint => ("lint", &[], ""),
        }
    }

    fn is_a_command(self) -> bool {
        matches!(self, Self::Typecheck | Self::Lint)
    }

    /// The name in `[commands]` that is this tool, or takes its place.
    fn command_name(self) -> &'static str {
        if matches!(self, Self::Eslint | Self::Lint) { "lint" } else { "typecheck" }
    }

    fn configured_line(self) -> Option<String> {
        report::param(&format!("commands.{}", self.command_name()))
    }

    pub fn projects(self) -> Vec<Project> {
        match self {
            _ if self.is_a_command() != self.configured_line().is_some() => Vec::new(),
            Self::Tsc => projects::typescript(),
            Self::Eslint => projects::eslint(),
            Self::Cargo => projects::cargo(),
            Self::Go => projects::go(),
            Self::Mypy => projects::python("{mypy.ini,.mypy.ini}", &["[tool.mypy]", "[mypy]"]),
            Self::Pyright => projects::python("pyrightconfig.json", &["[tool.pyright]"]),
            Self::Typecheck | Self::Lint => vec![Project::default()],
        }
    }

    pub(crate) fn why_not_used(self) -> String {
        match self.configured_line() {
            Some(_) => format!("commands.{} takes its place", self.command_name()),
            None if self.is_a_command() => format!("commands.{} is not set", self.command_name()),
            None => format!("no project uses {}", self.facts().0),
        }
    }

    /// The project's own copy, or else the one on `PATH`.
    pub(crate) fn find(self, project: &Project) -> Result<Installed> {
        let (name, own_folders, how_to_get) = self.facts();
        if let Some(line) = self.configured_line() {
            return Ok(Installed { tool: self, name: format!("`{line}`"), version: None, program: String::new() });
        }
        for program in own_folders.iter().map(|folder| format!("**/{folder}/{name}")).chain([name.into()]) {
            let ask = self.command(&program, &[if self == Self::Go { "version" } else { "--version" }], project);
            let Ok(answer) = process::run(&ask) else { continue };
            if answer.succeeded() || answer.timed_out {
                return Ok(Installed { tool: self, name: name.into(), version: Some(answer.stdout), program });
            }
            let said = answer.output_tails(500).join("\n");
            return Err(format!(
                "{name} is needed for {}, and does not start. Install it with {how_to_get}. It said: {said}",
                project.name()
            )
            .into());
        }
        Err(format!("{name} is needed for {}, and is missing. Install it with {how_to_get}.", project.name()).into())
    }

    fn command(self, program: &str, arguments: &[&str], project: &Project) -> Command {
        let command = Command::new([program].iter().chain(arguments).copied()).dir(&project.dir);
        // Both would otherwise download the toolchain that a project asks for.
        match self {
            Self::Cargo => command.env("RUSTUP_AUTO_INSTALL", "0"),
            Self::Go => command.env("GOTOOLCHAIN", "local"),
            _ => command,
        }
    }
}

impl Installed {
    pub fn run(&self, project: &Project, tree: Tree) -> Result<Finished> {
        let config = paths::name(&project.config);
        let arguments: &[&str] = match self.tool {
            Tool::Tsc => &["--noEmit", "--pretty", "false", "--project", config],
            Tool::Eslint => &["--no-color", "--no-error-on-unmatched-pattern", "."],
            Tool::Cargo => &[
                "check",
                "--workspace",
                "--all-targets",
                "--keep-going",
                "--quiet",
                "--color=never",
                "--message-format=short",
            ],
            Tool::Go => &["vet", "./..."],
            Tool::Mypy if names_its_files(project) => &["--no-pretty", "--no-color-output"],
            Tool::Mypy => &["--no-pretty", "--no-color-output", "."],
            Tool::Pyright => &["--project", config],
            Tool::Typecheck | Tool::Lint => &[],
        };
        let command = match self.tool.is_a_command() {
            true => Command::configured(self.tool.command_name(), [""; 0]),
            false => self.tool.command(&self.program, arguments, project),
        };
        let finished =
            process::run(&Command { tree, timeout_ms: (tree == Tree::Base).then_some(OLDER_STATE_MS), ..command })?;
        if let Some(said) = finished.missing_program() {
            return Err(format!(
                "{} needs a program that is missing. Install it, or put it on PATH: {said}",
                self.name
            )
            .into());
        }
        Ok(finished)
    }
}

fn names_its_files(project: &Project) -> bool {
    let text = project.config_text();
    let section =
        text.lines().skip_while(|line| !line.contains("mypy]")).skip(1).take_while(|line| !line.starts_with('['));
    section
        .filter_map(|line| line.split_once('='))
        .any(|(key, _)| ["files", "packages", "modules"].contains(&key.trim()))
}
