//! The facts about a run that a step can ask for. The WIT's `report.param` describes each.

use serde_json::json;

use super::{Run, answers};
use crate::git::address;
use crate::git::change::Change;
use crate::model::error::Result;
use crate::model::request::Push;
use crate::model::task::Task;
use crate::pipeline::Step;

pub fn value(run: &Run, step: &Step, name: &str) -> Result<Option<String>> {
    let plan = &run.plan;
    if let Some(finding) = name.strip_prefix("answer.") {
        return answer(run, finding);
    }
    let runs_commands = step.grant.runs_commands();
    Ok(match name {
        "run" => Some(run.id.clone()),
        "pipeline" => Some(plan.pipeline.name.clone()),
        "step" => Some(step.id.clone()),
        "os" => Some(std::env::consts::OS.into()),
        "paths" => Some(json!(plan.config.paths).to_string()),
        "commands" => Some(json!(plan.config.commands).to_string()),
        "agent" if plan.has_agent() => Some(String::new()),
        "session" => plan.request.session().map(|start| start.tree.clone()),
        "recording" if plan.only_records_session_start => Some(String::new()),
        "blocked" => plan.since_block.as_ref().map(|since| json!(since).to_string()),
        "borrowed" if runs_commands => Some(json!(run.environment.borrowed()?).to_string()),
        "sandbox" if runs_commands => Some(run.confinement.method()?.name().into()),
        "surroundings" if runs_commands => Some(run.environment.surroundings()?),
        "differs-from-checkout" if runs_commands => {
            Some(json!(differs_from_checkout(&run.branch.change().change)?).to_string())
        }
        "fixes" => Some(run.journal.state().repairs().len().to_string()),
        "task" => plan.request.task().map(task_facts),
        "push" => plan.request.push().map(|push| push_facts(run, push)).transpose()?,
        _ => plan.config.param(name),
    })
}

fn answer(run: &Run, finding: &str) -> Result<Option<String>> {
    if answers::approval(&run.plan, &run.journal, finding)?.is_some() {
        return Ok(Some("approve".into()));
    }
    let is_ordered = run.journal.state().ordered_findings.iter().any(|id| id == finding);
    Ok(if is_ordered { Some("fix".into()) } else { None })
}

/// What the checkout has installed may not suit a commit whose lock file is among these.
fn differs_from_checkout(change: &Change) -> Result<Vec<String>> {
    match change.head_id {
        Some(head) if change.repo.checkout.is_some() => {
            let diff = ["diff", "--name-only", "-z", "--no-renames", "--ignore-submodules", &head.to_string(), "--"];
            change.repo.git().args(diff).fields()
        }
        _ => Ok(Vec::new()),
    }
}

fn task_facts(task: &Task) -> String {
    let facts = json!({
        "text": task.text,
        "objective": task.objective,
        "exit_criteria": task.exit_criteria,
        "reflections": task.reflections,
        "gates": task.gates,
        "validate": task.options.validate,
    });
    facts.to_string()
}

fn push_facts(run: &Run, push: &Push) -> Result<String> {
    let config = &run.plan.config.push;
    let urls = address::of_remote(&run.plan.repo, &push.remote)?;
    let facts = json!({
        "branch": push.branch,
        "base_branch": push.base_branch,
        "url": urls.last(),
        "urls": urls,
        "intent": push.intent,
        "is_pushed": run.journal.state().published == Some(run.branch.position()?.head),
        "forge": config.forge,
        "ignore_checks": config.ignore_checks,
        "poll_ms": config.poll.as_millis() as u64,
        "checks_timeout_ms": config.checks_timeout.as_millis() as u64,
        "no_checks_timeout_ms": config.no_checks_timeout.as_millis() as u64,
    });
    Ok(facts.to_string())
}
