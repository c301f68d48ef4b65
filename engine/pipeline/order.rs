//! Ordering steps by what they need.

use std::collections::HashSet;

use super::merge::MergedStep;
use super::place::Placed;
use super::toml_file::choice_hint;
use crate::model::error::{Error, Result};

const MAX_STEPS: usize = 500;

/// The steps in written order, but each after all that it needs.
pub fn by_needs(mut steps: Vec<MergedStep>) -> Result<Vec<MergedStep>> {
    if let Some(extra) = steps.get(MAX_STEPS) {
        return Err(extra.id.place.error(&format!("a pipeline can have at most {MAX_STEPS} steps"), ""));
    }
    turn_before_into_needs(&mut steps)?;
    check_needs_exist(&steps)?;
    let mut ordered = sorted(steps)?;
    let publishers = ordered.iter().filter(|step| publishes(step));
    let publishers: Vec<String> = publishers.map(|step| step.id.value.clone()).collect();
    for publisher in publishers {
        wait_for_all_others(&mut ordered, &publisher);
        ordered = sorted(ordered)?;
    }
    Ok(ordered)
}

/// A step is needed by each that it is to run before, and a part by its owner.
fn turn_before_into_needs(steps: &mut [MergedStep]) -> Result<()> {
    for position in 0..steps.len() {
        let id = steps[position].id.value.clone();
        let mut later_steps = std::mem::take(&mut steps[position].before);
        if let Some(owner) = &steps[position].part_of {
            if steps.iter().any(|step| step.id.value == owner.value && step.part_of.is_some()) {
                let message = format!("`{}` is itself a part, so it cannot have parts", owner.value);
                return Err(owner.place.error(&message, ""));
            }
            later_steps.push(owner.clone());
        }
        for Placed { value: later, place } in later_steps {
            let Some(step) = steps.iter_mut().find(|step| step.id.value == later) else {
                let message = format!("step `{id}` is to run before `{later}`, but no step has that id");
                return Err(place.error(&message, &choice_hint(&later, ids(steps))));
            };
            step.needs.push(Placed { value: id.clone(), place });
        }
    }
    Ok(())
}

fn check_needs_exist(steps: &[MergedStep]) -> Result<()> {
    for step in steps {
        for Placed { value: need, place } in &step.needs {
            if !ids(steps).any(|id| id == need) {
                let message = format!("step `{}` needs `{need}`, but no step has that id", step.id.value);
                let others = ids(steps).filter(|id| *id != step.id.value);
                return Err(place.error(&message, &choice_hint(need, others)));
            }
        }
    }
    Ok(())
}

fn ids(steps: &[MergedStep]) -> impl Iterator<Item = &str> {
    steps.iter().map(|step| step.id.value.as_str())
}

fn sorted(mut waiting: Vec<MergedStep>) -> Result<Vec<MergedStep>> {
    let mut ordered = Vec::new();
    let mut ordered_ids = HashSet::new();
    while !waiting.is_empty() {
        let is_ready = |step: &MergedStep| step.needs.iter().all(|need| ordered_ids.contains(&need.value));
        let Some(ready) = waiting.iter().position(is_ready) else { return Err(cycle_error(&waiting)) };
        let step = waiting.remove(ready);
        ordered_ids.insert(step.id.value.clone());
        ordered.push(step);
    }
    Ok(ordered)
}

fn publishes(step: &MergedStep) -> bool {
    step.grant.as_ref().is_some_and(|grant| grant.value.publishes())
}

/// Has a step that merges or pushes need each step that does not need it. `steps` is in running order.
fn wait_for_all_others(steps: &mut [MergedStep], publisher: &str) {
    // The publisher, and all that needs it.
    let mut later = HashSet::from([publisher]);
    for step in steps.iter() {
        if step.needs.iter().any(|need| later.contains(need.value.as_str())) {
            later.insert(&step.id.value);
        }
    }
    // What another step already waits for needs no edge of its own.
    let mut needed = HashSet::new();
    for step in steps.iter() {
        if step.id.value == publisher || !later.contains(step.id.value.as_str()) {
            needed.extend(step.needs.iter().map(|need| need.value.as_str()));
        }
    }
    let mut missing = Vec::new();
    for step in steps.iter() {
        let id = step.id.value.as_str();
        if !later.contains(id) && !needed.contains(id) {
            missing.push(step.id.clone());
        }
    }
    if let Some(step) = steps.iter_mut().find(|step| step.id.value == publisher) {
        step.needs.extend(missing);
    }
}

/// Each waiting step needs another, so following needs from any of them must lead into a cycle.
fn cycle_error(waiting: &[MergedStep]) -> Error {
    let find = |id: &str| waiting.iter().find(|step| step.id.value == id);
    let mut step = &waiting[0];
    let mut trail = Vec::new();
    loop {
        trail.push(step.id.value.as_str());
        let unmet = step.needs.iter().find_map(|need| Some((need, find(&need.value)?)));
        let (need, next) = unmet.expect("a step waits only for another waiting step");
        let id = &need.value;
        if let Some(start) = trail.iter().position(|seen| seen == id) {
            let message = format!("these steps need each other in a cycle: {} → {id}", trail[start..].join(" → "));
            return need.place.error(&message, &format!("take `{id}` out of what `{}` needs", step.id.value));
        }
        step = next;
    }
}

#[cfg(test)]
mod tests {
    use crate::pipeline::Pipeline;

    #[test]
    fn steps_keep_their_written_order_unless_a_key_says_otherwise() {
        for (keys_of_a, keys_of_c, expected) in [
            ("", "", ["a", "b", "c"]),
            ("needs = ['b']", "", ["b", "a", "c"]),
            ("", "before = ['b']", ["a", "c", "b"]),
            ("", "part_of = 'a'", ["b", "c", "a"]),
            ("grant = { branch = ['push'] }", "", ["b", "c", "a"]),
            ("grant = { branch = ['push'] }", "needs = ['a']", ["b", "a", "c"]),
        ] {
            let mut text = String::from("on = 'branch'\n");
            for (id, keys) in [("a", keys_of_a), ("b", ""), ("c", keys_of_c)] {
                text += &format!("[[step]]\nid = '{id}'\nrun = 'true'\n{keys}\n");
            }
            let pipeline = Pipeline::example(&text);
            let ids: Vec<&str> = pipeline.steps.iter().map(|step| step.id.as_str()).collect();
            assert_eq!(ids, expected, "{text}");
        }
    }
}
