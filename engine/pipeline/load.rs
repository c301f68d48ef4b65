//! From a pipeline's name to its steps: find its files, merge them, order the steps, and resolve each.

use std::path::Path;
use std::sync::Arc;

use super::file::{Deliver, On};
use super::layers::{self, Layer};
use super::merge::{MergedStep, merge_steps};
use super::rules::Rules;
use super::{Pipeline, include, order, resolve};
use crate::model::error::{Result, ensure, failure};

/// `name` is a pipeline's name, or the path of its file.
pub fn load(rules: &Rules, name: &str) -> Result<Pipeline> {
    let layers = layers::find(rules, name)?;
    let top_file = layers[0].file.name.clone();
    let file_name = Path::new(name).file_name().unwrap_or_default().to_string_lossy();
    let mut pipeline = Pipeline {
        name: file_name.trim_end_matches(".toml").into(),
        description: String::new(),
        on: On::default(),
        parks: false,
        guardrails: None,
        deliver: Deliver::default(),
        steps: Vec::new(),
    };
    let mut steps = Vec::new();
    for Layer { file, content, built_in } in layers.into_iter().rev() {
        pipeline.description = content.description.unwrap_or(pipeline.description);
        pipeline.on = content.on.unwrap_or(pipeline.on);
        pipeline.parks = content.park.unwrap_or(pipeline.parks);
        pipeline.guardrails = content.guardrails.or(pipeline.guardrails);
        pipeline.deliver = content.deliver.unwrap_or(pipeline.deliver);
        merge_steps(&mut steps, content.steps, &file, built_in)?;
        if let Some(included) = &content.include {
            include::take_in(rules, included, &mut steps)?;
        }
    }

    if steps.is_empty() {
        return Err(failure!("{top_file} has no steps, so it would check nothing")
            .hint("add a [[step]] with an `id`, and `run` or `uses`"));
    }
    if pipeline.on != On::Branch {
        refuse_branch_keys(&steps)?;
        ensure!(!pipeline.parks, "{top_file} has `park`, which works only on a run's own branch");
    }
    for step in order::by_needs(steps)? {
        pipeline.steps.push(Arc::new(resolve::step(rules, step)?));
    }
    Ok(pipeline)
}

fn refuse_branch_keys(steps: &[MergedStep]) -> Result<()> {
    let Some(step) = steps.iter().find(|step| step.needs_a_branch()) else { return Ok(()) };
    let message = format!("step `{}` has a key that works only on a run's own branch", step.id.value);
    Err(step.id.place.error(&message, "`redo`, `reuse`, `last_fix` and `grant.branch` are for `task` and `push`"))
}
