//! What each agent needs from the user's machine, and how a project could configure it.

use std::path::PathBuf;

use clap::ValueEnum;

use crate::files::read_limited;
use crate::model::agent::AgentName;
use crate::pipeline::toml_file;

/// Agents read these as standing instructions, in any folder.
pub const INSTRUCTION_FILES: [&str; 6] =
    ["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "CONTEXT.md"];
/// For the agents that work with any provider's models.
const PROVIDERS: [&str; 9] = [
    "ANTHROPIC_*",
    "OPENAI_*",
    "GEMINI_*",
    "GOOGLE_GENERATIVE_AI_*",
    "OPENROUTER_*",
    "GROQ_*",
    "MISTRAL_*",
    "DEEPSEEK_*",
    "XAI_*",
];

#[derive(Default)]
pub struct Profile {
    /// Its login, settings and logs. It can write these, and nothing else can read them.
    pub state: Vec<PathBuf>,
    /// The secret-looking variables that are its own. A name may end in `*`.
    pub variables: Vec<String>,
    /// The names at a project's root that could give it hooks, plugins, servers or another model's address.
    pub project_settings: &'static [&'static str],
    pub has_own_sandbox: bool,
    pub reports_cost: bool,
}

/// The state of all agents, without the logins of clouds that they may use.
pub fn all_state() -> Vec<PathBuf> {
    AgentName::value_variants().iter().flat_map(|agent| state_of(*agent)).collect()
}

fn state_of(agent: AgentName) -> Vec<PathBuf> {
    match agent {
        AgentName::Claude => {
            let mut state = vec![folder("CLAUDE_CONFIG_DIR", ".claude")];
            state.extend(existing(&[".claude.json"]));
            state
        }
        AgentName::Codex => vec![folder("CODEX_HOME", ".codex")],
        AgentName::Gemini => vec![folder("GEMINI_CLI_HOME", "").join(".gemini")],
        AgentName::Opencode => vec![
            folder("XDG_CONFIG_HOME", ".config").join("opencode"),
            folder("XDG_DATA_HOME", ".local/share").join("opencode"),
            folder("XDG_STATE_HOME", ".local/state").join("opencode"),
            folder("XDG_CACHE_HOME", ".cache").join("opencode"),
        ],
        AgentName::Pi => vec![folder("PI_CODING_AGENT_DIR", ".pi")],
        AgentName::Acp | AgentName::Command => Vec::new(),
    }
}

pub fn of(agent: AgentName) -> Profile {
    let mut profile = Profile { state: state_of(agent), ..Profile::default() };
    match agent {
        AgentName::Claude => {
            profile.keep(&["ANTHROPIC_*", "CLAUDE_*"]);
            profile.state.extend(existing(&["Library/Keychains"]));
            profile.reports_cost = true;
            if is_set("CLAUDE_CODE_USE_BEDROCK") {
                profile.keep(&["AWS_*"]);
                profile.state.extend(existing(&[".aws"]));
            }
            if is_set("CLAUDE_CODE_USE_VERTEX") {
                profile.use_google_cloud();
            }
        }
        AgentName::Codex => {
            profile.keep(&["OPENAI_*", "CODEX_*"]);
            profile.variables.extend(codex_provider_keys());
            profile.project_settings = &[".codex", ".agents"];
            profile.has_own_sandbox = true;
        }
        AgentName::Gemini => {
            profile.keep(&["GEMINI_*", "GOOGLE_API_KEY"]);
            profile.project_settings = &[".gemini", ".agents", ".env"];
            if is_set("GOOGLE_GENAI_USE_VERTEXAI") {
                profile.use_google_cloud();
            }
        }
        AgentName::Opencode => {
            profile.keep(&PROVIDERS);
            profile.keep(&["OPENCODE_*"]);
            // It loads a project's plugins whatever it is told.
            profile.project_settings = &[".opencode", "opencode.json", "opencode.jsonc"];
            profile.reports_cost = true;
        }
        AgentName::Pi => {
            profile.keep(&PROVIDERS);
            profile.project_settings = &[".pi"];
            profile.reports_cost = true;
        }
        AgentName::Acp => profile.reports_cost = true,
        AgentName::Command => {}
    }
    profile
}

impl Profile {
    fn keep(&mut self, variables: &[&str]) {
        self.variables.extend(variables.iter().map(|name| name.to_string()));
    }

    fn use_google_cloud(&mut self) {
        self.keep(&["GOOGLE_*"]);
        self.state.extend(existing(&[".config/gcloud"]));
    }
}

/// The variables from which the user's own settings have Codex take a provider's key.
fn codex_provider_keys() -> Vec<String> {
    let file = folder("CODEX_HOME", ".codex").join("config.toml");
    let settings: toml::Table =
        toml::from_slice(&read_limited(&file, toml_file::MAX_BYTES).unwrap_or_default()).unwrap_or_default();
    let mut keys = Vec::new();
    if let Some(providers) = settings.get("model_providers").and_then(toml::Value::as_table) {
        for provider in providers.values() {
            keys.extend(provider.get("env_key").and_then(toml::Value::as_str).map(String::from));
        }
    }
    keys
}

/// What a variable names, or else a path from the home folder.
fn folder(variable: &str, usual: &str) -> PathBuf {
    match std::env::var_os(variable) {
        Some(chosen) if !chosen.is_empty() => chosen.into(),
        _ => std::env::home_dir().unwrap_or_default().join(usual),
    }
}

fn existing(in_home: &[&str]) -> Vec<PathBuf> {
    let home = std::env::home_dir().unwrap_or_default();
    in_home.iter().map(|path| home.join(path)).filter(|path| path.exists()).collect()
}

fn is_set(variable: &str) -> bool {
    std::env::var(variable).is_ok_and(|value| !["", "0", "false"].contains(&value.as_str()))
}
