//! The `[agent]` table.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::HostPath;
use crate::model::agent::AgentName;

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    /// Tried in order.
    #[serde(rename = "use")]
    pub order: Option<Vec<AgentName>>,
    pub command: Vec<String>,
    pub acp: Vec<String>,
    /// Secret-looking variables that agents get besides their own. A name may end in `*`.
    pub env: Vec<String>,
    /// Paths that agents may read and write besides their own, such as a `command` agent's login.
    pub state: Vec<HostPath>,
    /// Hidden paths that agents may read.
    pub read: Vec<HostPath>,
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

impl AgentConfig {
    /// The agents to try for a role, in order.
    pub fn agents_for(&self, role: &str) -> Vec<AgentName> {
        let of_role = self.roles.get(role).and_then(|role| role.order.as_ref());
        if let Some(chosen) = of_role.or(self.order.as_ref()) {
            return chosen.clone();
        }
        let mut given = Vec::new();
        if !self.command.is_empty() {
            given.push(AgentName::Command);
        }
        if !self.acp.is_empty() {
            given.push(AgentName::Acp);
        }
        given
    }

    /// For any role, each once.
    pub fn all_agents(&self) -> Vec<AgentName> {
        let mut all = Vec::new();
        for role in [""].into_iter().chain(self.roles.keys().map(String::as_str)) {
            for agent in self.agents_for(role) {
                if !all.contains(&agent) {
                    all.push(agent);
                }
            }
        }
        all
    }

    pub fn timeout_for(&self, role: &str) -> Duration {
        self.roles.get(role).and_then(|role| role.timeout).unwrap_or(self.timeout)
    }

    pub fn model_for(&self, role: &str, agent: AgentName) -> Option<&str> {
        self.roles.get(role).and_then(|role| role.models.of(agent)).or(self.models.of(agent))
    }
}

impl Models {
    fn of(&self, agent: AgentName) -> Option<&str> {
        match agent {
            AgentName::Claude => self.claude.as_deref(),
            AgentName::Codex => self.codex.as_deref(),
            AgentName::Gemini => self.gemini.as_deref(),
            _ => None,
        }
    }
}

impl Default for AgentConfig {
    fn default() -> Self {
        Self {
            order: None,
            command: Vec::new(),
            acp: Vec::new(),
            env: Vec::new(),
            state: Vec::new(),
            read: Vec::new(),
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
