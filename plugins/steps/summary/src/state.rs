//! The summary for programs, as JSON.

use serde_json::{Value, json};
use tidegate_sdk::repo;
use tidegate_sdk::report::{self, ClassifiedFile, RecordedFinding, StepResult};

use crate::Run;

pub fn render(run: &Run) -> String {
    let change = repo::current_change();
    let state = json!({
        "run": report::param("run"),
        "base": change.base,
        "commit": change.head,
        "status": run.status(),
        "changes": run.changes.iter().map(changed_file).collect::<Value>(),
        "items": run.findings.iter().map(item).collect::<Value>(),
        "stories": run.steps.iter().map(story).collect::<Value>(),
    });
    format!("{state:#}\n")
}

fn changed_file(file: &ClassifiedFile) -> Value {
    json!({"path": file.path, "type": file.change_type, "reason": file.reason})
}

fn item(found: &RecordedFinding) -> Value {
    json!({
        "id": found.id,
        "step": found.step,
        "kind": found.finding.kind,
        "priority": found.finding.priority.name(),
        "state": found.state.name(),
        "path": found.finding.path,
        "symbol": found.finding.symbol,
        "message": found.finding.message,
    })
}

fn story(step: &StepResult) -> Value {
    json!({"id": step.id, "status": step.status, "reason": step.reason})
}
