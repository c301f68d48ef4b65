//! `[include]`: taking in what the repository added to, or changed in, another pipeline.

use toml::Spanned;

use super::file::{Include, StepTable};
use super::layers;
use super::merge::{MergedStep, merge_steps};
use super::rules::Rules;
use crate::model::error::Result;

pub fn take_in(rules: &Rules, include: &Include, steps: &mut Vec<MergedStep>) -> Result<()> {
    for mut layer in layers::find(rules, &include.pipeline)?.into_iter().rev() {
        if layer.built_in {
            continue;
        }
        for table in &mut layer.content.steps {
            adapt(table, include, steps);
        }
        merge_steps(steps, layer.content.steps, &layer.file, false)?;
    }
    Ok(())
}

/// Rewrites a table of the other pipeline in this pipeline's ids.
fn adapt(table: &mut StepTable, include: &Include, steps: &[MergedStep]) {
    for id in table.needs.iter_mut().chain(&mut table.before).flatten() {
        if let Some(id_here) = include.ids.get(id.get_ref()) {
            id.get_mut().clone_from(id_here);
        }
    }
    if let Some(id_here) = include.ids.get(table.id.get_ref()) {
        table.id.get_mut().clone_from(id_here);
        return;
    }

    // The repository added this step. An error about the keys that it gets here points at its id.
    let span = table.id.span();
    let is_new = steps.iter().all(|step| step.id.value != *table.id.get_ref());
    if is_new && let Some(owner) = &include.part_of {
        table.part_of = Some(Spanned::new(span.clone(), owner.clone()));
    }
    let before = table.before.get_or_insert_default();
    for later in &include.before {
        before.push(Spanned::new(span.clone(), later.clone()));
    }
}
