//! The run's records, and proposals for a person to weigh.

use serde_json::{Value, json};
use tidegate_analysis::plan::{code, escaped, or_none};
use tidegate_outputs::Failure;
use tidegate_sdk::report::{self, State, StepResult};

use crate::advice;
use crate::signs::Memory;

/// A line to add to a prompt for each fault of this run.
pub fn prompt_proposals(memory: &Memory, failures: &[Failure]) -> String {
    let mut proposals = String::new();
    for pattern in memory.general_patterns() {
        if failures.iter().all(|failure| failure.fault != pattern.fault) {
            continue;
        }
        let advice = advice::on(pattern.fault);
        proposals += &format!("## {}\n\n", advice.name);
        proposals +=
            &format!("- Runs that failed this way: {}. The latest: {}\n", pattern.runs, escaped(&pattern.example));
        proposals += &format!("- Add to `.tidegate/prompts/{}.md`: {}\n\n", advice.prompt, advice.instruction);
    }
    format!(
        "# Proposed prompt changes\n\nNo prompt was edited. These are for a person to weigh.\n\n{}",
        or_none(proposals)
    )
}

/// What the loop itself could not handle.
pub fn design_notes(steps: &[StepResult]) -> String {
    let mut notes = String::new();
    for file in report::classified_files() {
        if let Some(reason) = &file.not_analysed {
            notes += &format!("- {} was judged with no full analysis: {}.\n", code(&file.path), escaped(reason));
        }
    }
    for step in steps {
        if step.status == "error" {
            notes += &format!("- {} could not do its job: {}\n", step.id, escaped(reason(step)));
        }
    }
    for found in report::earlier_findings() {
        if found.state == State::Deferred {
            let finding = &found.finding;
            let reason = finding.evidence.last().map_or("", String::as_str);
            notes += &format!("- {} in {} was put off. {}\n", finding.kind, code(&finding.path), escaped(reason));
        }
    }
    format!("# Loop design notes\n\n{}", or_none(notes))
}

pub fn errors(steps: &[StepResult], failures: &[Failure]) -> String {
    let mut log = String::new();
    for step in steps {
        if matches!(step.status.as_str(), "error" | "failed") {
            log += &format!("[{}] {}\n", step.id, reason(step));
        }
    }
    for failure in failures {
        log += &format!("[{}] {}\n", failure.path, failure.detail);
    }
    log
}

pub fn progress(steps: &[StepResult], hash: &str) -> String {
    let mut page = format!("# Progress on {hash}\n\n| Story | Title | Status | Note |\n|---|---|---|---|\n");
    for step in steps {
        page += &format!("| {} | {} | {} | {} |\n", step.id, escaped(&step.title), step.status, escaped(reason(step)));
    }
    page
}

/// The run in Ralph's PRD format, in which each step is a story.
pub fn prd(steps: &[StepResult], hash: &str) -> String {
    let mut stories: Vec<Value> = steps.iter().map(story).collect();
    // This step is not among the earlier ones.
    stories.push(json!({
        "id": report::param("step"),
        "title": "Learn from failures",
        "status": "done",
        "dependsOn": steps.last().map(|step| [&step.id]),
        "description": "",
        "acceptanceCriteria": [],
    }));
    let prd = json!({
        "version": 1,
        "project": format!("post-commit {hash}"),
        "run": report::param("run"),
        "qualityGates": [],
        "stories": stories,
    });
    format!("{prd:#}\n")
}

fn story(step: &StepResult) -> Value {
    let status = match step.status.as_str() {
        "error" | "failed" | "unchecked" => "open",
        _ => "done",
    };
    json!({
        "id": step.id,
        "title": step.title,
        "status": status,
        "dependsOn": step.needs,
        "description": reason(step),
        "acceptanceCriteria": [],
    })
}

fn reason(step: &StepResult) -> &str {
    step.reason.as_deref().unwrap_or_default()
}
