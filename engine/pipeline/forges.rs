//! The forges that `pipelines/shared/forges.toml` lists.

use std::borrow::Cow;
use std::sync::LazyLock;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::util::paths::shell_word;

/// For a host where no pull request is to be opened.
const NO_FORGE: &str = "none";

static LIST: LazyLock<List> =
    LazyLock::new(|| toml::from_str(include_str!("../../pipelines/shared/forges.toml")).expect("the list is valid"));

#[derive(Deserialize)]
struct List {
    forge: Vec<Forge>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Forge {
    name: Option<String>,
    hosts: Vec<String>,
    command: Vec<String>,
    base_flag: String,
}

pub fn of_address(url: &str) -> Option<&'static Forge> {
    let without_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    let host = without_scheme.split('/').next().unwrap_or_default();
    LIST.forge.iter().find(|forge| forge.hosts.iter().any(|part| host.contains(part)))
}

impl Forge {
    /// A shell line for the user to run.
    pub fn pull_request_command(&self, branch: &str, base: Option<&str>, title: &str) -> String {
        let mut words = Vec::new();
        for word in &self.command {
            match word.as_str() {
                "{branch}" => words.push(shell_word(branch)),
                "{title}" => words.push(shell_word(title)),
                "{base}" => words.extend(base.map(|base| format!("{} {}", self.base_flag, shell_word(base)))),
                _ => words.push(word.clone()),
            }
        }
        words.join(" ")
    }
}

/// A value of `push.forge`.
#[derive(Clone, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct ForgeName(String);

fn names() -> Vec<&'static str> {
    LIST.forge.iter().filter_map(|forge| forge.name.as_deref()).chain([NO_FORGE]).collect()
}

impl TryFrom<String> for ForgeName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if !names().contains(&name.as_str()) {
            return Err(format!("unknown forge `{name}`, expected one of `{}`", names().join("`, `")));
        }
        Ok(Self(name))
    }
}

impl JsonSchema for ForgeName {
    fn schema_name() -> Cow<'static, str> {
        "Forge".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "enum": names()})
    }
}
