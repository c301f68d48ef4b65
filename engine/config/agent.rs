//! The `[agent]` table.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
