//! The commands and grants that the user has agreed a hook may use.

use crate::model::error::Result;
use crate::pipeline::rules::{CONFIG_FILE, RULES_FOLDER, Rules};
use crate::pipeline::{Pipeline, Step};
use crate::store::Store;
use crate::util::sha256;

pub const UNTRUSTED: &str = "the configured commands or grants have changed; review them, then run `tidegate trust`";

/// The tables of the configuration that can start a program or send something somewhere.
const POWERFUL: [&str; 6] = ["commands", "agent", "notify", "env", "servers", "webhook"];

/// All that the repository itself gives a run the power to do, a line each.
///
/// The stored key is a digest of these lines, so any change to their wording has every user asked again.
pub fn powers(rules: &Rules, pipeline: &Pipeline) -> Result<Vec<String>> {
    let mut powers = Vec::new();
    if let Some(file) = rules.toml(CONFIG_FILE)? {
        let config: toml::Table = file.parse()?;
        for key in POWERFUL {
            if let Some(value) = config.get(key) {
                powers.push(format!("{key} = {value}"));
            }
        }
    }
    for step in &pipeline.steps {
        let only_reads = step.grant.is_empty() && step.fix.is_empty();
        if !step.built_in && !only_reads {
            powers.push(powers_of_step(step));
        }
    }
    for name in rules.names_in(&format!("{RULES_FOLDER}/prompts"))? {
        let text = rules.text(&format!("{RULES_FOLDER}/prompts/{name}"))?.unwrap_or_default();
        powers.push(format!("prompt {name} (sha256 {})", sha256(text.as_bytes())));
    }
    Ok(powers)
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
    Ok(store.recall(&key(&powers(rules, pipeline)?))?.is_some())
}

fn key(powers: &[String]) -> String {
    format!("trusted/{}", sha256(powers.join("\0").as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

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
