//! The report as JSON. Its keys are a promise to programs, so they are spelled out here.

use serde_json::{Value, json};

use crate::model::finding::{ChangedSymbol, ClassifiedFile, RecordedFinding};
use crate::model::state::{RunState, StepRow};

const VERSION: u32 = 1;

/// An enum of the step interface as its WIT name.
pub fn name(value: impl serde::Serialize) -> String {
    json!(value).as_str().unwrap_or_default().to_lowercase()
}

pub fn value(report: &RunState) -> Value {
    let (delivered, milestone) = (report.delivered.as_ref(), report.milestone());
    let tests = report.tests();
    json!({
        "version": VERSION,
        "run": report.run,
        "pipeline": report.pipeline(),
        "status": report.status,
        "activity": report.activity,
        "outcome": milestone.as_ref().map(|it| &it.name),
        "link": milestone.as_ref().and_then(|it| it.link.as_ref()),
        "reason": report.reason,
        "title": report.title(),
        "base": report.base(),
        "head": report.head(),
        "changes": report.changes.iter().map(change).collect::<Value>(),
        "findings": report.findings.iter().map(finding).collect::<Value>(),
        "steps": report.whole_steps().iter().map(|it| step(report, it)).collect::<Value>(),
        "tests": tests.as_ref().map(|it| json!({"passed": it.passed, "failed": it.failed, "skipped": it.skipped})),
        "older_failures": tests.as_ref().map_or(&[][..], |it| &it.older_failures),
        "flaky": tests.as_ref().map_or(&[][..], |it| &it.flaky),
        "tasks": report.tasks,
        "audit": report.audit,
        "agent_calls": report.agent_usage.len(),
        "agent_usage": report.agent_usage,
        "artifacts": report.artifacts.as_ref().map(|it| it.to_string_lossy()),
        "worktree": delivered.and_then(|it| it.worktree.as_ref()).map(|it| it.to_string_lossy()),
        "branch": report.branch(),
        "delivered": delivered.map_or(&[][..], |it| &it.files),
        "publish": delivered.map_or(&[][..], |it| &it.publish),
        "deferred_earlier": report.deferred_earlier.iter().map(|deferred| json!({"run": deferred.run, "finding": finding(&deferred.found)})).collect::<Value>(),
        "ms": report.ms,
    })
}

fn change(file: &ClassifiedFile) -> Value {
    json!({
        "path": file.path,
        "old_path": file.old_path,
        "type": file.change_type,
        "confidence": file.confidence,
        "reason": file.reason,
        "not_analysed": file.not_analysed,
        "symbols": file.symbols.iter().map(symbol).collect::<Value>(),
    })
}

fn symbol(symbol: &ChangedSymbol) -> Value {
    json!({
        "name": symbol.name,
        "kind": symbol.kind,
        "change": name(symbol.change),
        "parent": symbol.parent,
        "old_name": symbol.old_name,
        "exported": symbol.exported,
        "line": symbol.line,
    })
}

pub fn finding(RecordedFinding { id, step, state, finding }: &RecordedFinding) -> Value {
    json!({
        "id": id,
        "step": step,
        "kind": finding.kind,
        "priority": name(finding.priority),
        "confidence": finding.confidence,
        "state": name(state),
        "path": finding.path,
        "line": finding.line,
        "symbol": finding.symbol,
        "suggested_path": finding.suggested_path,
        "message": finding.message,
        "advice": finding.advice,
        "evidence": finding.evidence,
        "fixes": finding.fixes,
        "needs_person": finding.needs_person,
    })
}

fn step(report: &RunState, StepRow { planned, outcome, started_ms }: &StepRow) -> Value {
    json!({
        "id": planned.id,
        "title": planned.title,
        "needs": planned.needs,
        "status": outcome.status,
        "reason": outcome.reason,
        "unchecked": outcome.gathered.unchecked,
        "cached": outcome.cached,
        "started_ms": started_ms,
        "ms": outcome.ms,
        "parts": report.parts_of(&planned.id).map(|part| step(report, part)).collect::<Value>(),
    })
}
