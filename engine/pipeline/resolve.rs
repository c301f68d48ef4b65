//! From a step's keys to its component, settings and grant.

use std::time::Duration;

use super::grant::Grant;
use super::load::{MergedStep, Placed};
use super::{Component, Step, Written};
use crate::model::error::Result;
use crate::pipeline::rules::Rules;
use crate::util::globs::Globs;

/// The built-in that `run` is short for.
const COMMAND_STEP: &str = "command";
const ANALYSIS_TIMEOUT: Duration = Duration::from_mins(2);
const COMMAND_TIMEOUT: Duration = Duration::from_mins(30);
const AGENT_TIMEOUT: Duration = Duration::from_hours(2);

pub fn step(rules: &Rules, step: MergedStep) -> Result<Step> {
    let (id, place) = &step.id;
    if id.is_empty() || id.starts_with('.') || !id.chars().all(|c| c.is_alphanumeric() || "-_.:".contains(c)) {
        return Err(place.error(&format!("`{id}` cannot be a step's id"), "use letters, digits and - _ . :"));
    }
    let mut settings: toml::Table = step.with.iter().map(|(key, value)| (key.0.clone(), value.clone())).collect();
    let mut grant = step.grant.as_ref().map(checked_grant).transpose()?.unwrap_or_default();
    let uses = match (step.uses, &step.run) {
        (Some(uses), None) => uses,
        (None, Some((line, place))) if line.trim().is_empty() => return Err(place.error("`run` is empty", "")),
        (None, Some((line, place))) => {
            settings.insert("run".into(), line.clone().into());
            grant.run.push(vec!["sh".into(), "-c".into(), line.clone()]);
            (COMMAND_STEP.into(), place.clone())
        }
        (Some(uses), Some(_)) => {
            return Err(uses.1.error(&format!("step `{id}` has both `uses` and `run`"), "keep one"));
        }
        (None, None) => {
            let hint = "add `run = \"a command\"`, or `uses` with a built-in's name or a component's path";
            return Err(place.error(&format!("step `{id}` does not say what to do"), hint));
        }
    };
    if let Some((globs, place)) = &step.fix {
        Globs::new(globs).map_err(|error| place.locate(error))?;
    } else if step.fix_rounds > 0 && !(grant.agent && grant.writes()) {
        let hint = "add `fix = [\"src/**\"]`, with the files that a fix may change";
        return Err(place.error(&format!("step `{id}` has `fix_rounds`, but nothing may be edited for it"), hint));
    }
    let by_default = match () {
        _ if grant.agent || step.fix_rounds > 0 || !grant.branch.is_empty() => AGENT_TIMEOUT,
        _ if !grant.runs_commands() => ANALYSIS_TIMEOUT,
        _ => COMMAND_TIMEOUT,
    };
    let needs_no_check = step.built_in || step.run.is_some() && step.with.is_empty();
    Ok(Step {
        id: id.clone(),
        title: step.title.or(step.run.map(|run| run.0)).unwrap_or_default(),
        component: component(rules, &uses, step.sha256.as_ref())?,
        needs: step.needs.into_iter().map(|need| need.0).collect(),
        settings: serde_json::to_value(settings)?,
        grant,
        timeout: step.timeout.unwrap_or(by_default),
        always: step.always,
        skip: step.skip,
        fix: step.fix.map(|fix| fix.0).unwrap_or_default(),
        fix_rounds: step.fix_rounds,
        advisory: step.advisory,
        part_of: step.part_of.map(|owner| owner.0),
        redo: step.redo,
        reuse: step.reuse,
        last_fix: step.last_fix,
        built_in: step.built_in,
        written: (!needs_no_check)
            .then(|| Written { uses: uses.1, settings: step.with.into_iter().map(|it| it.0).collect() }),
    })
}

fn checked_grant((grant, place): &Placed<Grant>) -> Result<Grant> {
    Globs::new(&grant.write).map_err(|error| place.error(&error.to_string(), ""))?;
    if grant.run.iter().any(Vec::is_empty) {
        return Err(place.error("a prefix in `grant.run` is empty", "start each with a program's name"));
    }
    Ok(grant.clone())
}

fn component(rules: &Rules, (name, place): &Placed<String>, pin: Option<&Placed<String>>) -> Result<Component> {
    let component = Component::find(rules, name, pin.map(|pin| pin.0.as_str())).map_err(|error| place.locate(error))?;
    match pin {
        Some((pinned, place)) if !pinned.eq_ignore_ascii_case(&component.sha256) => Err(place.error(
            &format!("{name} has changed since it was pinned: its sha256 is now {}", component.sha256),
            "if you trust the new file, put that digest here",
        )),
        _ => Ok(component),
    }
}
