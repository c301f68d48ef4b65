//! Passing a step without running it, since it has passed on the same inputs.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Run, answers};
use crate::git::change::Change;
use crate::model::error::Result;
use crate::model::outcome::{self, Finished, StepOutcome};
use crate::model::outputs;
use crate::pipeline::rules::{RULES_FOLDER, Rules};
use crate::pipeline::{Reuse, Step};
use crate::util::sha256;

/// A digest of all that the step's pass rests on. None for a step that is always run.
pub fn key(run: &Run, step: &Step, earlier: &[Arc<StepOutcome>]) -> Result<Option<String>> {
    let plan = &run.plan;
    let Rules::Tree(rules) = &plan.rules else { return Ok(None) };
    let change = &run.branch.change().change;
    let judged = match step.reuse {
        Some(Reuse::Files) => files_judged(change, step, earlier)?,
        Some(Reuse::Patch) => patch_judged(change, earlier)?,
        Some(Reuse::Run) | None => return Ok(None),
    };
    let mut rule_ids = Vec::new();
    for path in [RULES_FOLDER].into_iter().chain(plan.pipeline.guardrails.as_deref()) {
        rule_ids.push(rules.entry(path)?.map(|entry| entry.id.to_string()));
    }
    let settings = json!([step.id, step.component.sha256, step.settings, plan.config, plan.request.agents]);
    let surroundings = if step.grant.runs_commands() { Some(run.environment.surroundings()?) } else { None };
    let all = json!([answers::memory_scope(plan, &run.id), settings, surroundings, rule_ids, judged]);
    Ok(Some(sha256(all.to_string().as_bytes())))
}

fn tree_ids(change: &Change) -> Result<[String; 2]> {
    Ok([change.base.tree, change.head()?.tree].map(|tree| tree.map(|id| id.to_string()).unwrap_or_default()))
}

fn files_judged(change: &Change, step: &Step, earlier: &[Arc<StepOutcome>]) -> Result<Value> {
    let edits: Vec<_> =
        earlier.iter().map(|outcome| &outcome.gathered.edits).filter(|edits| !edits.is_empty()).collect();
    // A step that uses the agent works from the earlier findings too.
    let mut findings = Vec::new();
    if step.grant.agent {
        findings.extend(outcome::findings(earlier).into_iter().map(|found| json!([found.id, found.state])));
    }
    Ok(json!([tree_ids(change)?, edits, findings]))
}

fn patch_judged(change: &Change, earlier: &[Arc<StepOutcome>]) -> Result<Value> {
    let patch = change.repo.git().args(["diff-tree", "-r", "-p", "--binary"]).args(tree_ids(change)?).bytes()?;
    let patch_id = change.repo.git().args(["patch-id", "--verbatim"]).stdin(patch).text()?;
    let briefs: Vec<_> = earlier.iter().filter_map(|outcome| outcome.gathered.outputs.get(outputs::BRIEF)).collect();
    Ok(json!([patch_id, briefs]))
}

/// A run may be taken up days later. Its commands then run again, unless all that they rested on is the same.
pub fn still_valid(run: &Run, mut finished: Finished) -> Result<Finished> {
    let now = run.environment.surroundings()?;
    let before = run.journal.store()?.swap(&format!("surroundings/{}", run.id), &now)?;
    if before != Some(now) && run.journal.state().published.is_none() {
        // What a step has written and proven is on the branch by now, so only the checks run again.
        for step in run.plan.pipeline.steps.iter().filter(|step| step.grant.runs_commands() && !step.grant.writes()) {
            finished.remove(&step.id);
        }
    }
    Ok(finished)
}
