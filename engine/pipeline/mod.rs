//! Pipelines: loaded, extended and validated whole before anything runs.

pub mod component;
mod file;
pub mod grant;
mod load;
mod order;
mod resolve;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Error, Result, anyhow};

use crate::toml_file::{TomlFile, choice_hint};
pub use component::Component;
pub use file::{Deliver, On, PipelineFile, Reuse};
use grant::Grant;
pub use load::{FOLDER, components_named, load, names};

pub struct Pipeline {
    pub name: String,
    pub description: String,
    pub on: On,
    pub parks: bool,
    /// A file of the repository whose text every prompt gets.
    pub guardrails: Option<String>,
    pub deliver: Deliver,
    /// Each comes after all that it needs.
    pub steps: Vec<Arc<Step>>,
}

pub struct Step {
    pub id: String,
    pub title: String,
    pub component: Component,
    pub needs: Vec<String>,
    pub settings: serde_json::Value,
    pub grant: Grant,
    pub timeout: Duration,
    pub always: bool,
    pub skip: Option<String>,
    /// The files that the engine may edit to satisfy the step.
    pub fix: Vec<String>,
    pub fix_rounds: u32,
    pub advisory: bool,
    pub part_of: Option<String>,
    pub redo: Option<u32>,
    pub reuse: Option<Reuse>,
    pub last_fix: bool,
    /// No file of the user's has a say in it.
    pub built_in: bool,
    /// Where `uses` and each key of `with` were written, unless tidegate wrote the whole step.
    pub written: Option<Written>,
}

pub struct Written {
    pub uses: Place,
    pub settings: Vec<(String, Place)>,
}

#[derive(Clone)]
pub struct Place {
    file: Arc<TomlFile>,
    span: Range<usize>,
}

impl Place {
    pub fn error(&self, message: &str, hint: &str) -> Error {
        self.file.error_at(self.span.clone(), message, hint)
    }

    /// Says that an error, which may have a hint, is about this place.
    pub fn locate(&self, error: &Error) -> Error {
        let text = format!("{error:#}");
        let (message, hint) = text.split_once("\nhint: ").unwrap_or((&text, ""));
        self.error(message, hint)
    }
}

impl Pipeline {
    /// All that a step needs, directly or not, in running order.
    pub fn upstream(&self, step: &Step) -> Vec<Arc<Step>> {
        let mut wanted: Vec<&String> = step.needs.iter().collect();
        let mut found = Vec::new();
        for earlier in self.steps.iter().rev() {
            if wanted.contains(&&earlier.id) {
                wanted.extend(&earlier.needs);
                found.push(earlier.clone());
            }
        }
        found.reverse();
        found
    }

    pub fn step(&self, id: &str) -> Result<&Arc<Step>> {
        self.steps.iter().find(|step| step.id == id).ok_or_else(|| {
            let hint = choice_hint(id, self.steps.iter().map(|step| step.id.as_str()));
            anyhow!("the pipeline `{}` has no step `{id}`\nhint: {hint}", self.name)
        })
    }

    /// The step that a part belongs to. Any other belongs to itself.
    pub fn owner_of<'a>(&'a self, id: &'a str) -> &'a str {
        self.steps.iter().find(|step| step.id == id).and_then(|step| step.part_of.as_deref()).unwrap_or(id)
    }

    /// Drops all but one step and what it needs.
    pub fn narrow_to(&mut self, id: &str) -> Result<()> {
        let step = self.step(id)?.clone();
        self.steps = self.upstream(&step);
        self.steps.push(step);
        Ok(())
    }
}
