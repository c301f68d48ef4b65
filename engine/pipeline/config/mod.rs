//! `tidegate.toml`, over the user's personal settings.

mod agent;
mod commands;
mod gates;
mod roles;
mod sandbox;
mod waivers;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::files::read_limited;
use crate::model::error::{Context, Error, Result, ensure, failure};
use crate::pipeline::rules::{CONFIG_FILE, Rules};
use crate::pipeline::toml_file::{self, TomlFile};
use crate::util::paths;
pub use agent::*;
use commands::Commands;
pub use gates::*;
pub use sandbox::{HostPath, SandboxConfig};
pub use waivers::Waiver;

/// Programs whose first argument is the script that they run.
const INTERPRETERS: [&str; 7] = ["sh", "bash", "zsh", "python", "node", "ruby", "perl"];

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(skip_serializing)]
    pub commands: Commands,
    pub servers: Servers,
    pub agent: AgentConfig,
    pub env: EnvConfig,
    pub paths: roles::PathsConfig,
    pub sandbox: SandboxConfig,
    pub stop: StopConfig,
    pub cache: CacheConfig,
    pub task: TaskConfig,
    pub push: PushConfig,
    /// A shell line to run when a gate ends or parks.
    pub notify: Option<String>,
    /// A URL that the JSON report is posted to when a gate ends or parks.
    pub webhook: Option<String>,
    /// How long a run may show no sign of life before `status` calls it stalled. By default, 5 minutes.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub stall_after: Option<Duration>,
    #[serde(rename = "waive")]
    pub waivers: Vec<Waiver>,
}

/// Past a limit, what was used longest ago goes first.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CacheConfig {
    /// For compiled steps and facts about files.
    pub max_mb: u32,
    /// For private copies of repositories, with what is installed and built in them.
    pub copies_max_mb: u32,
    /// For the logs and artifacts of this repository's runs.
    pub runs_max_mb: u32,
}

impl Default for CacheConfig {
    fn default() -> Self {
        Self { max_mb: 1024, copies_max_mb: 10_240, runs_max_mb: 256 }
    }
}

/// Base URLs. Nothing is sent anywhere without one.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Servers {
    pub api: Option<String>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EnvConfig {
    /// Globs for the untracked env files that tests get. By default, the local and test ones.
    pub files: Option<Vec<String>>,
    /// Ignored files and folders that tests need, by their paths. A private copy gets its own copy of each.
    pub copy: Vec<LocalPath>,
    /// Folders to search for programs before `PATH`.
    pub path: Vec<PathBuf>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct LocalPath(pub String);

impl TryFrom<String> for LocalPath {
    type Error = Error;

    fn try_from(written: String) -> Result<Self> {
        let path = written.trim_start_matches("./").trim_end_matches('/');
        paths::check_relative(path)?;
        ensure!(!path.contains('*'), "`{path}` is a glob: name each file, or the folder that holds them");
        ensure!(!paths::is_env_file(path), "`{path}` is an environment file, which `env.files` lends");
        Ok(Self(path.into()))
    }
}

impl EnvConfig {
    /// The `PATH` of commands and agents.
    pub fn search_path(&self, checkout: Option<&Path>) -> OsString {
        let rest = std::env::var_os("PATH").unwrap_or_default();
        let first = self.path.iter().map(|folder| checkout.unwrap_or(Path::new("")).join(folder));
        std::env::join_paths(first.chain(std::env::split_paths(&rest))).unwrap_or(rest)
    }
}

impl Config {
    pub fn load(rules: &Rules) -> Result<Self> {
        let mut merged = toml::Table::new();
        // Each is parsed as itself first, so that an error has its file and line.
        if let Some(file) = personal_file()? {
            file.parse::<Self>()?;
            merged = file.parse()?;
        }
        if let Some(file) = rules.toml(CONFIG_FILE)? {
            if file.parse::<Self>()?.sandbox.method.is_some() {
                let error = failure!("{CONFIG_FILE}: a repository cannot set `sandbox.method`");
                return Err(error.hint("set it in your personal file, or with TIDEGATE_SANDBOX"));
            }
            overlay(&mut merged, file.parse()?);
        }
        let config: Self = merged.try_into()?;
        config.sandbox.choice()?;
        Ok(config)
    }

    /// Goes back to the personal file for all that widens confinement.
    pub fn drop_repositorys_widening(&mut self) -> Result<()> {
        let personal: Self = personal_file()?.map(|file| file.parse()).transpose()?.unwrap_or_default();
        self.sandbox = personal.sandbox;
        self.agent.env = personal.agent.env;
        self.agent.state = personal.agent.state;
        self.agent.read = personal.agent.read;
        Ok(())
    }

    /// The repository's files that are run as an agent or a wrapper.
    pub fn scripts(&self) -> impl Iterator<Item = &str> {
        let all = [&self.agent.command, &self.agent.acp, &self.push.wrapper].into_iter();
        all.filter_map(|argv| Some(argv[script_at(argv)?].trim_start_matches("./")))
    }

    /// `commands.NAME` or `servers.NAME`.
    pub fn param(&self, name: &str) -> Option<String> {
        match name.split_once('.')? {
            ("commands", key) => self.commands.in_folder(key, "").map(String::from),
            ("servers", "api") => self.servers.api.clone(),
            _ => None,
        }
    }
}

/// Which word of a command is the relative path of what it runs, if any is.
pub fn script_at(argv: &[String]) -> Option<usize> {
    let program = argv.first()?;
    let without_version = paths::file_name(program).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_interpreter = INTERPRETERS.contains(&without_version) && !program.starts_with('.');
    let position = if is_interpreter { 1 } else { 0 };
    let word = argv.get(position)?;
    let is_absolute_or_a_flag = word.starts_with(['/', '-']);
    let is_found_on_path = !is_interpreter && !word.contains('/');
    if is_absolute_or_a_flag || is_found_on_path {
        return None;
    }
    Some(position)
}

fn personal_file() -> Result<Option<TomlFile>> {
    let Ok(base) = etcetera::choose_base_strategy() else { return Ok(None) };
    let path = base.config_dir().join("tidegate/config.toml");
    if !path.exists() {
        return Ok(None);
    }
    let name = path.display().to_string();
    let bytes = read_limited(&path, toml_file::MAX_BYTES).with_context(|| format!("cannot read {name}"))?;
    Ok(Some(TomlFile::new(&name, &bytes)?))
}

pub fn overlay(under: &mut toml::Table, over: toml::Table) {
    for (key, value) in over {
        match (under.get_mut(&key), value) {
            (Some(toml::Value::Table(under)), toml::Value::Table(over)) => overlay(under, over),
            (_, value) => {
                under.insert(key, value);
            }
        }
    }
}

/// Whether an environment variable is `0`.
pub fn is_switched_off(variable: &str) -> bool {
    std::env::var(variable).is_ok_and(|value| value.trim() == "0")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_a_relative_program_or_an_interpreters_first_argument() {
        for (line, expected) in [
            ("./agent.sh --fast", Some(0)),
            ("tools/agent", Some(0)),
            ("./venv/bin/python agent.py", Some(0)),
            ("python3.12 agent.py", Some(1)),
            ("/bin/sh tools/agent.sh", Some(1)),
            ("sh -c true", None),
            ("node /opt/agent.js", None),
            ("node", None),
            ("agent tools/prompt.md", None),
        ] {
            let argv: Vec<String> = line.split(' ').map(String::from).collect();
            assert_eq!(script_at(&argv), expected, "{line}");
        }
    }
}
