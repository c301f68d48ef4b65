//! The run's records, and proposals for a person to weigh.

use serde_json::{Value, json};
use tidegate_analysis::plan::{code, escaped, or_none};
use tidegate_outputs::Failure;
use tidegate_sdk::report::{self, State, StepResult};

use crate::advice;
use crate::signs::Memory;

pub fn prompt_proposals(memory: &Memory, failures: &[Failure]) -> String {
    let recent = memory.general().filter(|pattern| failures.iter().any(|failure| failure.fault == pattern.fault));
    let proposals = recent.map(|pattern| {
        let advice = advice::on(pattern.fault);
        format!(
            "## {}\n\n- Runs that failed this way: {}. The latest: {}\n- Add to `.tidegate/prompts/{}.md`: {}\n\n",
            advice.name,
            pattern.runs,
            escaped(&pattern.example),
            advice.prompt,
            advice.instruction
        )
    });
    format!(
        "# Proposed prompt changes\n\nNo prompt was edited. These are for a person to weigh.\n\n{}",
        or_none(proposals.collect())
    )
}

/// What the loop itself could not handle.
pub fn design_notes(steps: &[StepResult]) -> String {
    let files = report::classified_files().into_iter();
    let unread = files.filter_map(|file| {
        Some(format!("- {} was judged with no full analysis: {}.\n", code(&file.path), escaped(&file.not_analysed?)))
    });
    let broken = steps
        .iter()
        .filter(|step| step.status == "error")
        .map(|step| format!("- {} could not do its job: {}\n", step.id, escaped(reason(step))));
    let deferred = report::earlier_findings().into_iter().filter(|found| found.state == State::Deferred);
    let deferred = deferred.map(|it| {
        format!(
            "- {} in {} was put off. {}\n",
            it.finding.kind,
            code(&it.finding.path),
            escaped(it.finding.evidence.last().map_or("", String::as_str))
        )
    });
    format!("# Loop design notes\n\n{}", or_none(unread.chain(broken).chain(deferred).collect()))
}

pub fn errors(steps: &[StepResult], failures: &[Failure]) -> String {
    let broken = steps.iter().filter(|step| matches!(step.status.as_str(), "error" | "failed"));
    broken
        .map(|step| format!("[{}] {}\n", step.id, reason(step)))
        .chain(failures.iter().map(|it| format!("[{}] {}\n", it.path, it.detail)))
        .collect()
}

pub fn progress(steps: &[StepResult], hash: &str) -> String {
    let row = |step: &StepResult| {
        format!("| {} | {} | {} | {} |\n", step.id, escaped(&step.title), step.status, escaped(reason(step)))
    };
    format!(
        "# Progress on {hash}\n\n| Story | Title | Status | Note |\n|---|---|---|---|\n{}",
        steps.iter().map(row).collect::<String>()
    )
}

/// The run in Ralph's PRD format.
pub fn prd(steps: &[StepResult], hash: &str) -> String {
    let story = |step: &StepResult| {
        let status = if matches!(step.status.as_str(), "error" | "failed" | "unchecked") { "open" } else { "done" };
        json!({"id": step.id, "title": step.title, "status": status, "dependsOn": step.needs, "description": reason(step), "acceptanceCriteria": []})
    };
    let own = json!({
        "id": report::param("step"), "title": "Learn from failures", "status": "done", "dependsOn": steps.last().map(|step| [&step.id]),
        "description": "", "acceptanceCriteria": [],
    });
    let stories: Value = steps.iter().map(story).chain([own]).collect();
    format!(
        "{:#}\n",
        json!({"version": 1, "project": format!("post-commit {hash}"), "run": report::param("run"), "qualityGates": [], "stories": stories})
    )
}

fn reason(step: &StepResult) -> &str {
    step.reason.as_deref().unwrap_or_default()
}
