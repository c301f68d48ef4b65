//! The steps that a repository has of its own: `plugin list` and `plugin fetch`.

use std::sync::Arc;

use serde::Deserialize;

use super::describe::{describe, summary};
use super::download;
use crate::git::Repo;
use crate::model::error::{Context, Result};
use crate::pipeline::rules::Rules;
use crate::pipeline::{self, Component, component};

/// Holds `NAME.toml` for each installed step, and `NAME.wasm` for each that is not remote.
pub(super) const FOLDER: &str = ".tidegate/plugins";

/// What `plugin add` records of a step.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Installed {
    pub uses: String,
    pub sha256: String,
}

impl Installed {
    pub fn to_toml(&self) -> String {
        format!("uses = {}\nsha256 = \"{}\"\n", toml::Value::from(self.uses.as_str()), self.sha256)
    }
}

/// Where a step comes from.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Source {
    uses: String,
    /// The digest that it must have.
    pin: Option<String>,
}

/// Those that `plugin add` recorded, and those that pipelines use.
fn sources(rules: &Rules) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for name in rules.names_in(FOLDER)?.iter().filter(|name| name.ends_with(".toml")) {
        if let Some(file) = rules.toml(&format!("{FOLDER}/{name}"))? {
            let Installed { uses, sha256 } = file.parse()?;
            sources.push(Source { uses, pin: Some(sha256) });
        }
    }
    for (uses, pin) in pipeline::components_named(rules)? {
        sources.push(Source { uses, pin });
    }
    sources.sort();
    sources.dedup();
    Ok(sources)
}

/// Gives what to tell the user. A step that cannot be loaded is listed with its error.
pub fn list(repo: &Arc<Repo>) -> Result<Vec<String>> {
    let rules = Rules::local(repo)?;
    let mut sources = sources(&rules)?;
    // A local file is one step however it is pinned, but one address can give several.
    sources.dedup_by(|one, other| one.uses == other.uses && !component::is_remote(&one.uses));
    let mut lines = Vec::new();
    for source in &sources {
        match summarise(repo, &rules, source) {
            Ok(summary) => lines.extend(summary),
            Err(error) => lines.extend(format!("{}: {error}", source.uses).lines().map(String::from)),
        }
    }
    if lines.is_empty() {
        lines.push("This repository has no steps of its own. Start one with `tidegate plugin new`.".into());
    }
    Ok(lines)
}

fn summarise(repo: &Repo, rules: &Rules, source: &Source) -> Result<Vec<String>> {
    let component = Component::find(rules, &source.uses, source.pin.as_deref())?;
    let manifest = describe(repo.cache.clone(), &component)?.manifest;
    summary(&manifest, &source.uses, &component.sha256)
}

/// Downloads and compiles the pinned remote steps that this machine lacks.
pub fn fetch_missing(repo: &Arc<Repo>) -> Result<()> {
    let rules = Rules::local(repo)?;
    for Source { uses, pin } in sources(&rules)? {
        if !component::is_remote(&uses) {
            continue;
        }
        let pin = pin.with_context(|| format!("{uses} has no `sha256`, so it is not fetched"))?;
        let is_here = Component::find(&rules, &uses, Some(&pin)).is_ok_and(|component| component.bytes().is_ok());
        if !is_here {
            download::keep(&download::download(&uses, Some(&pin))?)?;
        }
        describe(repo.cache.clone(), &Component::find(&rules, &uses, Some(&pin))?)?;
    }
    Ok(())
}
