//! Passing a step without running it, since it has passed on the same inputs.

use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use super::Run;
use super::outcome::{self, StepOutcome, StepStatus};
use super::schedule::Done;
use crate::git::snapshot::Snapshot;
use crate::pipeline::{Reuse, Step};
use crate::rules::{RULES_FOLDER, Rules};

/// None for a step that is always run.
pub fn key(run: &Run, step: &Step, earlier: &[Arc<StepOutcome>]) -> Result<Option<String>> {
    let (plan, stage) = (&run.plan, run.stage());
    let (Some(reuse @ (Reuse::Files | Reuse::Patch)), Rules::Tree(rules)) = (step.reuse, &plan.rules) else {
        return Ok(None);
    };
    let id = |files: &Snapshot| files.tree.map(|tree| tree.to_string()).unwrap_or_default();
    let trees = [id(&stage.subject.base), id(&stage.subject.head()?)];
    let judged = if reuse == Reuse::Patch {
        let patch = plan.repo.git().args(["diff-tree", "-r", "-p", "--binary"]).args(trees).bytes()?;
        let briefs: Vec<_> = earlier.iter().filter_map(|it| it.gathered.outputs.get(outcome::BRIEF)).collect();
        json!([plan.repo.git().args(["patch-id", "--verbatim"]).stdin(patch).text()?, briefs])
    } else {
        let edits: Vec<_> = earlier.iter().map(|it| &it.gathered.edits).filter(|edits| !edits.is_empty()).collect();
        let open = outcome::findings(earlier).into_iter().filter(|_| step.grant.agent).map(|it| (it.id, it.state));
        json!([trees, edits, open.collect::<Vec<_>>()])
    };
    let rule_files = [Some(RULES_FOLDER), plan.pipeline.guardrails.as_deref()].into_iter().flatten();
    let rule_ids = rule_files.map(|path| Ok(rules.entry(path)?.map(|entry| entry.id.to_string())));
    let how = json!([step.id, step.component.sha256, step.settings, plan.config, plan.request.agents]);
    let surroundings = if step.grant.runs_commands() { Some(run.surroundings()?) } else { None };
    let all = json!([run.line_of_work(), how, surroundings, rule_ids.collect::<Result<Vec<_>>>()?, judged]);
    Ok(Some(crate::pipeline::component::digest(all.to_string().as_bytes())))
}

/// A run may be taken up days later. Its commands then run again, unless all that they rested on is the same.
pub fn still_valid(run: &Run, mut finished: Done) -> Result<Done> {
    let before = run.store()?.swap(&format!("surroundings/{}", run.id), &run.surroundings()?)?;
    if before != Some(run.surroundings()?) && run.report().published.is_none() {
        // What a step has written and proven is on the branch by now.
        for step in run.plan.pipeline.steps.iter().filter(|step| step.grant.runs_commands() && !step.grant.writes()) {
            finished.remove(&step.id);
        }
    }
    Ok(finished)
}

pub fn find(run: &Run, key: &str) -> Result<Option<StepOutcome>> {
    Ok(run.store()?.pass(key)?.map(|outcome| StepOutcome { cached: true, ..outcome }))
}

pub fn record(run: &Run, key: &str, outcome: &StepOutcome) -> Result<()> {
    if outcome.status == StepStatus::Passed { run.store()?.record_pass(key, outcome) } else { Ok(()) }
}
