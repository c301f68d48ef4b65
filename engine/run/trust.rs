//! What the user has agreed that a repository may do: the hook's commands and grants, and widening confinement.

use crate::model::error::Result;
use crate::pipeline::installed::{self, Installed};
use crate::pipeline::rules::{CONFIG_FILE, RULES_FOLDER, Rules};
use crate::pipeline::{Pipeline, Step};
use crate::store::Store;
use crate::util::sha256;

pub const UNTRUSTED: &str = "the configured commands or grants have changed; review them, then run `tidegate trust`";

/// The keys of the configuration with which the hook can start nothing and send nothing. Any other needs trust.
const HARMLESS: [&str; 7] = ["paths", "stop", "cache", "task", "push", "stall_after", "waive"];
/// The other keys are listed in this order, and then by name.
const LISTED_FIRST: [&str; 6] = ["commands", "agent", "notify", "env", "servers", "webhook"];

/// All that the repository itself gives a run the power to do, a line each.
///
/// The stored key is a digest of these lines, so any change to their wording has every user asked again.
pub fn powers(rules: &Rules, pipeline: &Pipeline) -> Result<Vec<String>> {
    let mut powers = powers_of_config(&config_table(rules)?);
    for step in &pipeline.steps {
        let only_reads = step.grant.is_empty() && step.fix.is_empty();
        if !step.built_in && !only_reads {
            powers.push(powers_of_step(step));
        }
    }
    for (name, Installed { sha256, language, .. }) in installed::all(rules)? {
        if language.is_some_and(|language| language.commands) {
            powers.push(format!("the language {name} (sha256 {sha256}) may give commands to run"));
        }
    }
    for name in rules.names_in(&format!("{RULES_FOLDER}/prompts"))? {
        let text = rules.text(&format!("{RULES_FOLDER}/prompts/{name}"))?.unwrap_or_default();
        powers.push(format!("prompt {name} (sha256 {})", sha256(text.as_bytes())));
    }
    Ok(powers)
}

fn config_table(rules: &Rules) -> Result<toml::Table> {
    Ok(rules.toml(CONFIG_FILE)?.map(|file| file.parse()).transpose()?.unwrap_or_default())
}

fn powers_of_config(config: &toml::Table) -> Vec<String> {
    let mut keys: Vec<&String> = config.keys().filter(|key| !HARMLESS.contains(&key.as_str())).collect();
    keys.sort_by_key(|key| (LISTED_FIRST.iter().position(|first| first == key).unwrap_or(usize::MAX), *key));
    keys.into_iter().map(|key| format!("{key} = {}", config[key])).collect()
}

/// The repository's settings that widen confinement. In every gate, they count only once they are trusted.
pub fn widening(rules: &Rules) -> Result<Vec<String>> {
    let config = config_table(rules)?;
    let mut lines = Vec::new();
    if let Some(sandbox) = config.get("sandbox") {
        lines.push(format!("sandbox = {sandbox}"));
    }
    for key in ["env", "state", "read"] {
        if let Some(value) = config.get("agent").and_then(|agent| agent.get(key)) {
            lines.push(format!("agent.{key} = {value}"));
        }
    }
    Ok(lines)
}

fn powers_of_step(step: &Step) -> String {
    let mut component = step.component.name.clone();
    // A built-in has no digest here, so that an upgrade of tidegate asks nothing.
    if component.contains(['/', '.']) {
        component += &format!(" (sha256 {})", step.component.sha256);
    }
    let mut allowed = step.grant.summary();
    allowed.extend(step.fix.iter().map(|glob| format!("have {glob} fixed")));
    format!("step {} uses {component} with {}, and may {}", step.id, step.settings, allowed.join(", "))
}

/// Earlier states stay trusted, so switching between branches asks nothing twice.
pub fn record(store: &Store, powers: &[String]) -> Result<()> {
    store.remember(&key(powers), "")
}

pub fn is_trusted(store: &Store, rules: &Rules, pipeline: &Pipeline) -> Result<bool> {
    is_recorded(store, &powers(rules, pipeline)?)
}

pub fn is_recorded(store: &Store, powers: &[String]) -> Result<bool> {
    Ok(store.recall(&key(powers))?.is_some())
}

fn key(powers: &[String]) -> String {
    format!("trusted/{}", sha256(powers.join("\0").as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_needs_trust_unless_it_is_known_to_be_harmless() {
        let config = "zebra = 1\nstall_after = '1m'\nagent = 2\nnew = 3\ncommands = 4".parse().unwrap();
        assert_eq!(powers_of_config(&config), ["commands = 4", "agent = 2", "new = 3", "zebra = 1"]);
    }

    #[test]
    fn what_the_user_has_trusted_keeps_its_wording_and_its_key() {
        let pipeline = Pipeline::example(
            "on = 'branch'\n[[step]]\nid = 'lint'\nrun = 'make'\nfix = ['src/**']\n[step.grant]\ncommands = ['test']\n\
             env = ['CI']\nwrite = ['*.md']\nwrite_changed = true\nagent = true\nbranch = ['push']\n",
        );
        assert_eq!(
            powers_of_step(&pipeline.steps[0]),
            "step lint uses command with {\"run\":\"make\"}, and may run `sh -c make`, run commands.test, set CI, \
             write *.md, write changed files, use the agent, call the branch's \"push\", have src/** fixed"
        );
        assert_eq!(
            key(&["a".into(), "b".into()]),
            "trusted/59b271ae1bbcb1d31d41929817f4b16fb439eb4f31520b5ad1d5ce98920a7138"
        );
    }
}
