//! The commands and grants that the user has agreed a hook may use.

use sha2::{Digest, Sha256};

use crate::model::error::Result;
use crate::pipeline::Pipeline;
use crate::pipeline::rules::{CONFIG_FILE, RULES_FOLDER, Rules};
use crate::store::Store;

pub const UNTRUSTED: &str = "the configured commands or grants have changed; review them, then run `tidegate trust`";

/// The tables of the configuration that can start a program or send something somewhere.
const POWERFUL: [&str; 6] = ["commands", "agent", "notify", "env", "servers", "webhook"];

/// All that the repository itself gives a run the power to do, a line each.
pub fn powers(rules: &Rules, pipeline: &Pipeline) -> Result<Vec<String>> {
    let config: toml::Table = rules.toml(CONFIG_FILE)?.map(|file| file.parse()).transpose()?.unwrap_or_default();
    let mut powers: Vec<String> =
        POWERFUL.iter().filter_map(|key| Some(format!("{key} = {}", config.get(*key)?))).collect();
    for step in pipeline.steps.iter().filter(|step| !(step.built_in || step.grant.is_empty() && step.fix.is_empty())) {
        let component = &step.component;
        let pin =
            if component.name.contains(['/', '.']) { format!(" (sha256 {})", component.sha256) } else { String::new() };
        powers.push(format!(
            "step {} uses {}{pin} with {}, and may {}",
            step.id,
            component.name,
            step.settings,
            step.grant
                .summary()
                .into_iter()
                .chain(step.fix.iter().map(|glob| format!("have {glob} fixed")))
                .collect::<Vec<_>>()
                .join(", ")
        ));
    }
    for name in rules.names_in(&format!("{RULES_FOLDER}/prompts"))? {
        let text = rules.text(&format!("{RULES_FOLDER}/prompts/{name}"))?.unwrap_or_default();
        powers.push(format!("prompt {name} (sha256 {})", hex::encode(Sha256::digest(text))));
    }
    Ok(powers)
}

/// Earlier states stay trusted, so switching between branches asks nothing twice.
pub fn record(store: &Store, powers: &[String]) -> Result<()> {
    store.remember(&key(powers), "")
}

pub fn is_trusted(store: &Store, rules: &Rules, pipeline: &Pipeline) -> Result<bool> {
    Ok(store.recall(&key(&powers(rules, pipeline)?))?.is_some())
}

fn key(powers: &[String]) -> String {
    format!("trusted/{}", hex::encode(Sha256::digest(powers.join("\0"))))
}
