//! What tests, installs and agents each get besides their copy and a temporary folder.

use std::path::PathBuf;

use reqwest::Url;

use super::credentials;
use crate::agent::profile;
use crate::files::read_limited;
use crate::model::agent::AgentName;
use crate::pipeline::config::{Config, HostPath};
use crate::pipeline::toml_file;
use crate::run::plan::Plan;
use crate::syntax::languages;

/// A proxy's address may hold a password.
const PROXIES: [&str; 3] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];

#[derive(Default)]
pub struct Needs {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// Secret-looking variables that it still gets. A name may end in `*`.
    pub variables: Vec<String>,
    /// The words of the command that starts it. It may read the settings that are named after its program.
    pub command: Vec<String>,
    pub installs_packages: bool,
    pub network: bool,
    pub ports: Vec<u16>,
    /// Where to list the addresses and files that it tries.
    pub attempts_file: Option<PathBuf>,
    /// It confines itself, in a way that would fail inside ours.
    pub has_own_sandbox: bool,
}

impl Needs {
    /// Builds and checkers have the same.
    pub fn of_tests(config: &Config, argv: &[String]) -> Self {
        let sandbox = &config.sandbox;
        let mut needs = Self {
            read: absolute(&sandbox.read),
            write: absolute(&sandbox.write),
            variables: sandbox.env.clone(),
            ports: sandbox.ports.iter().map(|port| port.get()).collect(),
            ..Self::default()
        };
        if sandbox.network {
            needs.allow_network();
        }
        if let Some(server) = &config.servers.api
            && argv.iter().any(|word| word.contains(server.as_str()))
        {
            needs.allow_server(server);
        }
        needs.ports.sort_unstable();
        needs.ports.dedup();
        needs
    }

    pub fn of_installs(plan: &Plan) -> Self {
        let mut needs = Self { installs_packages: true, ..Self::of_tests(&plan.config, &[]) };
        needs.allow_network();
        needs.read.extend(credentials::registry_logins().into_iter().map(|login| login.file));
        needs.variables.extend(languages::all_of(|language| language.registry_variables).map(String::from));
        needs.variables.extend(variables_in_registry_settings(plan));
        needs
    }

    pub fn of_agent(config: &Config, agent: AgentName) -> Self {
        let profile = profile::of(agent);
        let command = match agent {
            AgentName::Command => config.agent.command.to_vec(),
            AgentName::Acp => config.agent.acp.to_vec(),
            _ => Vec::new(),
        };
        let mut needs = Self {
            read: absolute(&config.agent.read),
            write: [profile.state, absolute(&config.agent.state)].concat(),
            variables: [profile.variables, config.agent.env.clone()].concat(),
            command,
            has_own_sandbox: profile.has_own_sandbox,
            ..Self::default()
        };
        needs.allow_network();
        needs
    }

    fn allow_network(&mut self) {
        self.network = true;
        self.variables.extend(PROXIES.map(String::from));
    }

    /// For a command that is given the address of the server which the user has configured.
    fn allow_server(&mut self, address: &str) {
        let Ok(url) = Url::parse(address) else { return };
        if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            self.ports.extend(url.port_or_known_default());
        } else {
            self.allow_network();
        }
    }
}

fn absolute(paths: &[HostPath]) -> Vec<PathBuf> {
    paths.iter().map(HostPath::absolute).collect()
}

/// The variables that the user's or the checkout's registry settings name, as `${NAME}`.
pub(super) fn variables_in_registry_settings(plan: &Plan) -> Vec<String> {
    let mut names = Vec::new();
    for folder in [&std::env::home_dir().unwrap_or_default(), plan.repo.home()] {
        for file in languages::all_of(|language| language.settings_with_variables) {
            let bytes = read_limited(&folder.join(file), toml_file::MAX_BYTES).unwrap_or_default();
            for rest in String::from_utf8_lossy(&bytes).split("${").skip(1) {
                names.push(rest.chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '_').collect());
            }
        }
    }
    names
}
