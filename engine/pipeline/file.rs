//! A pipeline as it is written.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::grant::Grant;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PipelineFile {
    pub description: Option<String>,
    pub extends: Option<Spanned<String>>,
    pub on: Option<On>,
    /// Blocking findings wait for a person's answer.
    pub park: Option<bool>,
    pub guardrails: Option<String>,
    pub deliver: Option<Deliver>,
    pub include: Option<Include>,
    #[serde(default, rename = "step")]
    pub steps: Vec<StepTable>,
}

/// Takes in what the repository added to, or changed in, another pipeline.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Include {
    pub pipeline: String,
    /// What that pipeline's steps are called here.
    #[serde(default)]
    pub ids: std::collections::BTreeMap<String, String>,
    /// The steps here that wait for the added ones.
    #[serde(default)]
    pub before: Vec<String>,
    /// The step here that the added ones are parts of.
    pub part_of: Option<String>,
}

/// What a pipeline judges when no revision is given.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum On {
    Commit,
    #[default]
    Worktree,
    /// A branch of the run's own, which its steps and the agent move. `task` and `push` work on one.
    Branch,
}

/// For how long a step's pass stands.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reuse {
    /// While the files on both sides are the same.
    Files,
    /// While the change is the same, whatever it is on top of.
    Patch,
    /// For the whole run.
    Run,
}

/// Where delivered files go. `{repo}`, `{pipeline}`, `{run}` and `{hash}` are filled in.
#[derive(Clone, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Deliver {
    pub branch: String,
    /// A folder beside the checkout.
    pub worktree: String,
    /// The folder of that worktree that gets a copy of the artifacts.
    pub artifacts: Option<String>,
    /// Artifacts whose newest version is also kept in one place for all runs.
    pub latest: Vec<String>,
    /// A variable that, when it is `0`, has the files written in the checkout instead.
    pub in_place_variable: Option<String>,
}

impl Default for Deliver {
    fn default() -> Self {
        Self {
            branch: "tidegate/{pipeline}-{hash}".into(),
            worktree: "{repo}--{pipeline}-{hash}".into(),
            artifacts: None,
            latest: Vec::new(),
            in_place_variable: None,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StepTable {
    pub id: Spanned<String>,
    pub title: Option<String>,
    pub uses: Option<Spanned<String>>,
    pub sha256: Option<Spanned<String>>,
    pub run: Option<Spanned<String>>,
    pub needs: Option<Vec<Spanned<String>>>,
    pub with: Option<Spanned<std::collections::BTreeMap<Spanned<String>, toml::Value>>>,
    pub grant: Option<Spanned<Grant>>,
    #[serde(default, with = "humantime_serde")]
    pub timeout: Option<Duration>,
    pub always: Option<bool>,
    /// Why the step is not to run.
    pub skip: Option<String>,
    pub before: Option<Vec<Spanned<String>>>,
    pub fix: Option<Spanned<Vec<String>>>,
    pub fix_rounds: Option<u32>,
    /// Its findings are at most `medium`.
    pub advisory: Option<bool>,
    /// The step that it is shown under, runs before and is skipped with.
    pub part_of: Option<Spanned<String>>,
    /// How often the agent may mend the branch for it, unasked.
    pub redo: Option<u32>,
    pub reuse: Option<Reuse>,
    /// It judges only what the agent's last fix changed.
    pub last_fix: Option<bool>,
}
