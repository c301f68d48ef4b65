//! `tidegate.toml`, over the user's personal settings.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rules::{self, CONFIG_FILE, Rules};
use crate::toml_file::{self, TomlFile};
use crate::waivers::Waiver;

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub commands: Commands,
    pub servers: Servers,
    pub agent: AgentConfig,
    pub env: EnvConfig,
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

/// Shell lines.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Commands {
    install: Option<String>,
    typecheck: Option<String>,
    lint: Option<String>,
    test: Option<String>,
    e2e: Option<String>,
    build: Option<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StopConfig {
    /// The Stop hook answers within this.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub timeout: Duration,
}

impl Default for StopConfig {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(30) }
    }
}

/// Past a limit, what was used longest ago goes first.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CacheConfig {
    /// For compiled steps and facts about files.
    pub max_mb: u32,
    /// For private copies of repositories, with what is installed and built in them.
    pub copies_max_mb: u32,
}

impl Default for CacheConfig {
    fn default() -> Self {
        Self { max_mb: 1024, copies_max_mb: 10_240 }
    }
}

/// What `task` does where its flags do not say.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TaskConfig {
    pub validate: Option<bool>,
    pub review: Option<bool>,
    pub commit: Option<bool>,
    /// The agent's attempts at one task.
    pub max_iterations: NonZeroU32,
    /// How often one task may be rejected before it is given up.
    pub review_rounds: NonZeroU32,
    /// How many of a file's tasks run at once.
    pub parallel: NonZeroU32,
}

impl Default for TaskConfig {
    fn default() -> Self {
        let [max_iterations, review_rounds, parallel] = [10, 3, 3].map(|it| NonZeroU32::new(it).expect("not zero"));
        Self { validate: None, review: None, commit: None, max_iterations, review_rounds, parallel }
    }
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PushConfig {
    /// A program and its arguments to start each command with, such as a secrets manager's.
    pub wrapper: Vec<String>,
    /// How often one step's findings may be answered with `fix` in one run.
    pub fix_rounds: u32,
    /// For a host whose name does not say.
    pub forge: Option<Forge>,
    /// The names of checks that count for nothing. One may end in `*`.
    pub ignore_checks: Vec<String>,
    /// Between two looks at the checks.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub poll: Duration,
    /// How long checks may stay pending.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub checks_timeout: Duration,
    /// How long the first check may take to show.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub no_checks_timeout: Duration,
    /// How long a green pull request is watched after its base last moved.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub watch: Duration,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Forge {
    Github,
    Gitlab,
    None,
}

impl Default for PushConfig {
    fn default() -> Self {
        Self {
            wrapper: Vec::new(),
            fix_rounds: 3,
            forge: None,
            ignore_checks: Vec::new(),
            poll: Duration::from_secs(15),
            checks_timeout: Duration::from_hours(2),
            no_checks_timeout: Duration::from_mins(5),
            watch: Duration::from_hours(1),
        }
    }
}

/// Base URLs. Nothing is sent anywhere without one.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Servers {
    api: Option<String>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EnvConfig {
    /// Globs for the untracked `.env*` files that commands get. By default, all but production ones.
    pub files: Option<Vec<String>>,
    /// Folders to search for programs before `PATH`.
    pub path: Vec<PathBuf>,
}

impl EnvConfig {
    /// The `PATH` of commands and agents.
    pub fn search_path(&self, checkout: Option<&Path>) -> OsString {
        let rest = std::env::var_os("PATH").unwrap_or_default();
        let first = self.path.iter().map(|folder| checkout.unwrap_or(Path::new("")).join(folder));
        std::env::join_paths(first.chain(std::env::split_paths(&rest))).unwrap_or(rest)
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, clap::ValueEnum, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AgentName {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Pi,
    /// The program in `agent.acp`.
    Acp,
    /// The program in `agent.command`.
    Command,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    /// Tried in order.
    #[serde(rename = "use")]
    pub order: Option<Vec<AgentName>>,
    pub command: Vec<String>,
    pub acp: Vec<String>,
    /// Each agent's model, by the agent's name.
    pub models: Models,
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub timeout: Duration,
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub idle_timeout: Duration,
    pub max_calls_per_run: u32,
    pub max_calls_per_day: u32,
    /// In US dollars, as the agent reports them.
    pub max_cost_per_run: f64,
    pub max_cost_per_day: f64,
    /// Standing guidance, which every prompt gets word for word.
    pub guidance: Option<String>,
    /// What differs for prompts of one role.
    pub roles: BTreeMap<String, RoleConfig>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Models {
    pub claude: Option<String>,
    pub codex: Option<String>,
    pub gemini: Option<String>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RoleConfig {
    #[serde(rename = "use")]
    pub order: Option<Vec<AgentName>>,
    pub models: Models,
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub timeout: Option<Duration>,
}

impl Default for AgentConfig {
    fn default() -> Self {
        Self {
            order: None,
            command: Vec::new(),
            acp: Vec::new(),
            models: Models::default(),
            timeout: Duration::from_mins(30),
            idle_timeout: Duration::from_mins(10),
            max_calls_per_run: 20,
            max_calls_per_day: 200,
            max_cost_per_run: 5.0,
            max_cost_per_day: 25.0,
            guidance: None,
            roles: BTreeMap::new(),
        }
    }
}

impl Config {
    pub fn load(rules: &Rules) -> Result<Self> {
        let mut merged = toml::Table::new();
        for file in [personal_file()?, rules.toml(CONFIG_FILE)?].into_iter().flatten() {
            // Parsed as itself first, so that an error has its file and line.
            file.parse::<Self>()?;
            overlay(&mut merged, file.parse()?);
        }
        Ok(merged.try_into()?)
    }

    /// The repository's files that are run as an agent or a wrapper.
    pub fn scripts(&self) -> impl Iterator<Item = &str> {
        let all = [&self.agent.command, &self.agent.acp, &self.push.wrapper].into_iter();
        all.filter_map(|argv| Some(argv[script_at(argv)?].trim_start_matches("./")))
    }

    /// `commands.NAME` or `servers.NAME`.
    pub fn param(&self, name: &str) -> Option<String> {
        let (table, key) = match name.split_once('.')? {
            ("commands", key) => (serde_json::to_value(&self.commands), key),
            ("servers", key) => (serde_json::to_value(&self.servers), key),
            _ => return None,
        };
        Some(table.ok()?[key].as_str()?.into())
    }
}

/// Which word of a command is the relative path of what it runs, if any is.
pub fn script_at(argv: &[String]) -> Option<usize> {
    let name = crate::paths::file_name(argv.first()?).trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    let at = usize::from(
        ["sh", "bash", "zsh", "python", "node", "ruby", "perl"].contains(&name) && !argv[0].starts_with('.'),
    );
    argv.get(at).filter(|word| !word.starts_with(['/', '-']) && (at == 1 || word.contains('/'))).map(|_| at)
}

fn personal_file() -> Result<Option<TomlFile>> {
    use etcetera::BaseStrategy;
    let path = etcetera::choose_base_strategy().ok().map(|base| base.config_dir().join("tidegate/config.toml"));
    let Some(path) = path.filter(|path| path.exists()) else { return Ok(None) };
    let name = path.display().to_string();
    let bytes = rules::read_limited(&path, toml_file::MAX_BYTES).with_context(|| format!("cannot read {name}"))?;
    TomlFile::new(&name, &bytes).map(Some)
}

pub fn overlay(under: &mut toml::Table, over: toml::Table) {
    for (key, value) in over {
        match (under.get_mut(&key), value) {
            (Some(toml::Value::Table(under)), toml::Value::Table(over)) => overlay(under, over),
            (_, value) => drop(under.insert(key, value)),
        }
    }
}

/// Whether an environment variable is `0`.
pub fn is_switched_off(variable: &str) -> bool {
    std::env::var(variable).is_ok_and(|value| value.trim() == "0")
}
