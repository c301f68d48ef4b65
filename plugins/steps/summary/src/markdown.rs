//! The summary for people.

use tidegate_analysis::plan::{code, escaped, or_none, place};
use tidegate_sdk::report::{ClassifiedFile, Finding, RecordedFinding, State, StepResult};

use crate::{Run, blocks};

pub fn render(run: &Run) -> String {
    let change_rows = run.changes.iter().map(|file| change_row(file, &run.findings)).collect();
    let step_rows = run.steps.iter().map(step_row).collect();
    let sections = [
        format!("# Summary\n\nStatus: **{}**\n", run.status()),
        section("Blocking", finding_rows(run, blocks)),
        section("Fixed", finding_rows(run, |found| found.state == State::Fixed)),
        section("Deferred", finding_rows(run, |found| found.state == State::Deferred)),
        section("Open, not blocking", finding_rows(run, |found| found.state == State::Open && !blocks(found))),
        section("Waived", finding_rows(run, |found| found.state == State::Waived)),
        section("Changes", change_rows),
        section("Steps", step_rows),
    ];
    sections.join("\n")
}

fn section(title: &str, rows: String) -> String {
    format!("## {title}\n\n{}", or_none(rows))
}

fn finding_rows(run: &Run, is_wanted: fn(&RecordedFinding) -> bool) -> String {
    run.findings.iter().filter(|found| is_wanted(found)).map(|found| finding_row(&found.finding)).collect()
}

fn finding_row(finding: &Finding) -> String {
    let mut row = format!(
        "- **{}** ({}) {}: {}\n",
        finding.kind,
        finding.priority.name(),
        code(&place(finding)),
        escaped(&finding.message)
    );
    // The last evidence is what the last step had to say, such as why it deferred the finding.
    if let Some(evidence) = finding.evidence.last() {
        row += &format!("  - {}\n", escaped(evidence));
    }
    row
}

fn change_row(file: &ClassifiedFile, findings: &[RecordedFinding]) -> String {
    let mut in_file = Vec::new();
    for found in findings.iter().filter(|found| found.finding.path == file.path) {
        in_file.push(format!("{} {}", found.finding.kind, found.state.name()));
    }
    let result = if !in_file.is_empty() {
        in_file.join(", ")
    } else if let Some(reason) = &file.not_analysed {
        format!("not fully analysed: {}", escaped(reason))
    } else {
        "no finding in this file".into()
    };
    format!("- {} ({}): {result}\n", code(&file.path), file.change_type)
}

fn step_row(step: &StepResult) -> String {
    let mut row = format!("- {}: {}", step.id, step.status);
    if let Some(reason) = &step.reason {
        row += &format!(" ({})", escaped(reason));
    }
    row += "\n";
    for path in &step.delivered {
        row += &format!("  - delivered {}\n", code(path));
    }
    row
}
