//! The report as Markdown, for a pull request's comment or an agent.

use super::{human, json};
use crate::agent::feedback;
use crate::model::finding::{RecordedFinding, State};
use crate::model::outcome::StepStatus;
use crate::model::state::{RunState, Status};
use crate::util::markdown::{block, inline, join_within};
use crate::util::text::{counted, printable};

/// A comment on GitHub may have 65,536 characters.
const MAX_COMMENT_BYTES: usize = 60_000;
const MAX_ROWS: usize = 50;
const MAX_CELL_CHARS: usize = 400;

/// Failed steps come first and in full, as an agent needs them.
pub fn render(report: &RunState) -> String {
    let mut findings = report.open_first();
    let mut parts = feedback::failures(&report.broken_steps().collect::<Vec<_>>(), &mut findings);
    let has_failed = !parts.is_empty();
    let mut rest = vec![format!("## tidegate: {}", report.status.name().replace('_', " ").to_lowercase())];
    rest.push(format!("{} ({})", inline(report.title()), human::tallies(report).join(", ")));
    rest.extend(report.reason.iter().map(|reason| block(reason)));
    let spots = report.audit.iter().flat_map(|audit| &audit.folders).take(MAX_ROWS);
    let spots =
        spots.map(|it| format!("| {} | {} | {} | {} |", inline(&it.name), it.blocking, it.findings, it.commits));
    rest.extend(table(&["Folder", "Blocking", "Findings", "Commits"], spots.collect()));
    rest.extend(table(
        &["", "Kind", "Where", "What"],
        findings.iter().take(MAX_ROWS).map(|found| row(found)).collect(),
    ));
    rest.extend(
        (findings.len() > MAX_ROWS).then(|| format!("And {}.", counted(findings.len() - MAX_ROWS, "more finding"))),
    );
    for caveat in report.caveats() {
        let mut lines: Vec<String> = caveat.items.iter().take(MAX_ROWS).cloned().collect();
        if caveat.items.len() > MAX_ROWS {
            lines.push(format!("And {} more.", caveat.items.len() - MAX_ROWS));
        }
        rest.push(format!("### {}\n\n{}", caveat.title, block(&lines.join("\n"))));
    }
    rest.extend(report.branch().map(|branch| format!("The gate's commits are on {}.", inline(branch))));
    let steps = report.whole_steps().into_iter().filter(|it| it.outcome.status == StepStatus::Skipped).take(MAX_ROWS);
    let steps: Vec<_> = steps
        .map(|it| format!("- {}: {}", inline(&it.planned.id), cell(it.outcome.reason.as_deref().unwrap_or_default())))
        .collect();
    rest.extend((!steps.is_empty()).then(|| details(&counted(steps.len(), "skipped step"), &steps.join("\n"))));
    let with_evidence = findings.iter().take(MAX_ROWS).filter(|found| !found.finding.evidence.is_empty());
    rest.extend(with_evidence.map(|found| {
        details(
            &format!("Evidence for {}", feedback::heading(&found.finding)),
            &block(&found.finding.evidence.join("\n")),
        )
    }));

    parts.append(&mut rest);
    let mut text = join_within(parts, MAX_COMMENT_BYTES);
    if has_failed || report.status == Status::NeedsAttention {
        text += &format!("\n\n{}", feedback::PLEASE_FIX);
    }
    text + "\n"
}

fn row(RecordedFinding { state, finding, .. }: &RecordedFinding) -> String {
    let label = if *state == State::Open { format!("**{}**", json::name(finding.priority)) } else { json::name(state) };
    format!("| {label} | {} | {} | {} |", cell(&finding.kind), cell(&finding.place()), cell(&finding.sentences()))
}

fn table(columns: &[&str], rows: Vec<String>) -> Option<String> {
    (!rows.is_empty())
        .then(|| format!("| {} |\n|{}\n{}", columns.join(" | "), "---|".repeat(columns.len()), rows.join("\n")))
}

fn details(summary: &str, body: &str) -> String {
    let summary = printable(summary).replace('&', "&amp;").replace('<', "&lt;").replace('@', "@&#8203;");
    format!("<details><summary>{summary}</summary>\n\n{body}\n\n</details>")
}

fn cell(text: &str) -> String {
    inline(&format!("{text:.MAX_CELL_CHARS$}"))
}
