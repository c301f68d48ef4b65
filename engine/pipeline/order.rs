//! Ordering steps by what they need.

use std::collections::HashSet;

use super::load::MergedStep;
use crate::model::error::{Error, Result};
use crate::pipeline::toml_file::choice_hint;

const MAX_STEPS: usize = 500;

/// The steps in written order, but each after all that it needs.
pub fn by_needs(mut waiting: Vec<MergedStep>) -> Result<Vec<MergedStep>> {
    if let Some(extra) = waiting.get(MAX_STEPS) {
        return Err(extra.id.1.error(&format!("a pipeline can have at most {MAX_STEPS} steps"), ""));
    }
    for at in 0..waiting.len() {
        let owner = waiting[at].part_of.clone();
        if let Some((id, place)) =
            owner.as_ref().filter(|it| waiting.iter().any(|step| step.id.0 == it.0 && step.part_of.is_some()))
        {
            return Err(place.error(&format!("`{id}` is itself a part, so it cannot have parts"), ""));
        }
        for (later, place) in std::mem::take(&mut waiting[at].before).into_iter().chain(owner) {
            let (id, hint) =
                (waiting[at].id.0.clone(), choice_hint(&later, waiting.iter().map(|step| step.id.0.as_str())));
            let step = waiting.iter_mut().find(|step| step.id.0 == later);
            step.ok_or_else(|| {
                place.error(&format!("step `{id}` is to run before `{later}`, but no step has that id"), &hint)
            })?
            .needs
            .push((id, place));
        }
    }
    let ids = || waiting.iter().map(|step| step.id.0.as_str());
    for step in &waiting {
        if let Some((need, place)) = step.needs.iter().find(|need| !ids().any(|id| id == need.0)) {
            let hint = choice_hint(need, ids().filter(|id| *id != step.id.0));
            return Err(place.error(&format!("step `{}` needs `{need}`, but no step has that id", step.id.0), &hint));
        }
    }
    let mut ordered = sorted(waiting)?;
    let publishers: Vec<String> = ordered.iter().filter(|step| publishes(step)).map(|step| step.id.0.clone()).collect();
    for publisher in publishers {
        wait_for_all_others(&mut ordered, &publisher);
        ordered = sorted(ordered)?;
    }
    Ok(ordered)
}

fn sorted(mut waiting: Vec<MergedStep>) -> Result<Vec<MergedStep>> {
    let (mut ordered, mut placed) = (Vec::new(), HashSet::new());
    while !waiting.is_empty() {
        let ready = waiting.iter().position(|step| step.needs.iter().all(|need| placed.contains(&need.0)));
        let step = waiting.remove(ready.ok_or_else(|| cycle(&waiting))?);
        placed.insert(step.id.0.clone());
        ordered.push(step);
    }
    Ok(ordered)
}

fn publishes(step: &MergedStep) -> bool {
    step.grant.as_ref().is_some_and(|grant| grant.0.publishes())
}

/// Has a step that merges or pushes need each step that does not need it. `steps` is in running order.
fn wait_for_all_others(steps: &mut [MergedStep], publisher: &str) {
    let mut later = HashSet::from([publisher]);
    for step in steps.iter() {
        if step.needs.iter().any(|need| later.contains(need.0.as_str())) {
            later.insert(&step.id.0);
        }
    }
    let (mut needed, mut missing) = (HashSet::new(), Vec::new());
    for step in steps.iter().rev().filter(|step| step.id.0 == publisher || !later.contains(step.id.0.as_str())) {
        needed.extend(step.needs.iter().map(|need| need.0.as_str()));
    }
    for step in steps.iter() {
        if !later.contains(step.id.0.as_str()) && !needed.contains(step.id.0.as_str()) {
            missing.push(step.id.clone());
        }
    }
    if let Some(step) = steps.iter_mut().find(|step| step.id.0 == publisher) {
        step.needs.extend(missing);
    }
}

/// Each waiting step needs another, so following needs from any of them must come round.
fn cycle(waiting: &[MergedStep]) -> Error {
    let find = |id: &str| waiting.iter().find(|step| step.id.0 == id);
    let (mut step, mut trail) = (&waiting[0], Vec::new());
    loop {
        trail.push(step.id.0.as_str());
        let mut unmet = step.needs.iter().filter_map(|need| Some((need, find(&need.0)?)));
        let ((id, place), next) = unmet.next().expect("a step waits only for another waiting step");
        if let Some(start) = trail.iter().position(|seen| seen == id) {
            let message = format!("these steps need each other in a cycle: {} → {id}", trail[start..].join(" → "));
            return place.error(&message, &format!("take `{id}` out of what `{}` needs", step.id.0));
        }
        step = next;
    }
}
