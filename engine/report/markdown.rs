//! The report as Markdown: for a pull request's comment, and as feedback for an agent.

use super::terminal::{counted, printable, printable_lines};
use super::{Report, Status, human, json};
use crate::agent::prompt::fenced;
use crate::run::outcome::StepStatus;
use crate::wit::report::{RecordedFinding, State};

const PLEASE_FIX: &str = "Please fix the above issues before continuing.";
const MAX_FEEDBACK_BYTES: usize = 40_000;
/// A comment on GitHub may have 65,536 characters.
const MAX_COMMENT_BYTES: usize = 60_000;
const MAX_ROWS: usize = 50;
const MAX_CELL_CHARS: usize = 400;

/// Failed steps come first and in full, as an agent needs them.
pub fn render(report: &Report) -> String {
    let mut findings = report.open_first();
    let mut parts = failures(report, &mut findings, |_| true);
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
    rest.extend(
        with_evidence.map(|found| {
            details(&format!("Evidence for {}", heading(found)), &block(&found.finding.evidence.join("\n")))
        }),
    );

    parts.append(&mut rest);
    let last_word = (has_failed || report.status == Status::NeedsAttention).then(|| PLEASE_FIX.into());
    within(parts, MAX_COMMENT_BYTES).into_iter().chain(last_word).collect::<Vec<_>>().join("\n\n") + "\n"
}

/// What an agent is to mend: these findings, and the failures of the steps that are wanted.
pub fn feedback(report: &Report, findings: &[&RecordedFinding], is_wanted: impl Fn(&str) -> bool) -> String {
    let mut open = findings.to_vec();
    let mut parts = failures(report, &mut open, is_wanted);
    parts.extend((!open.is_empty()).then(|| "## Findings".into()));
    parts.extend(open.into_iter().flat_map(in_full));
    format!("{}\n\n{PLEASE_FIX}\n", within(parts, MAX_FEEDBACK_BYTES).join("\n\n"))
}

/// Takes the failed steps' own findings out of `findings`.
fn failures(report: &Report, findings: &mut Vec<&RecordedFinding>, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let mut parts = Vec::new();
    let broken = report.broken_steps();
    for step in broken.filter(|step| is_wanted(&step.planned.id)) {
        let title = if step.planned.title.is_empty() { &step.planned.id } else { &step.planned.title };
        parts.push(format!("## {} Failed", inline(title)));
        let own: Vec<_> =
            findings.extract_if(.., |found| found.step == step.planned.id && found.state == State::Open).collect();
        parts.extend(step.outcome.reason.iter().filter(|_| own.is_empty()).map(|reason| block(reason)));
        parts.extend(own.into_iter().flat_map(in_full));
    }
    parts
}

/// Whole parts, so that no code block is left open.
fn within(mut parts: Vec<String>, limit: usize) -> Vec<String> {
    let (mut left, count) = (limit, parts.len());
    parts.retain(|part| left.checked_sub(part.len() + 2).map(|rest| left = rest).is_some());
    parts.extend((parts.len() < count).then(|| "Some of this is left out, for its length.".into()));
    parts
}

fn heading(RecordedFinding { finding, .. }: &RecordedFinding) -> String {
    let place = super::place(finding);
    [finding.symbol.as_deref().unwrap_or(&finding.kind), &place].join(if place.is_empty() { "" } else { " in " })
}

fn in_full(found: &RecordedFinding) -> Vec<String> {
    let finding = &found.finding;
    let words = [
        format!("### {}", inline(&heading(found))),
        format!("{}: {}", inline(&finding.kind), inline(&super::sentences(finding))),
    ];
    words.into_iter().chain(finding.evidence.iter().map(|text| block(text))).collect()
}

fn row(RecordedFinding { state, finding, .. }: &RecordedFinding) -> String {
    let label = if *state == State::Open { format!("**{}**", json::name(finding.priority)) } else { json::name(state) };
    format!(
        "| {label} | {} | {} | {} |",
        cell(&finding.kind),
        cell(&super::place(finding)),
        cell(&super::sentences(finding))
    )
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

/// A pair of backticks still marks code. Nothing else is markup, and nobody is notified.
fn inline(text: &str) -> String {
    let text = printable(text);
    let has_spans = text.matches('`').count().is_multiple_of(2) && !text.contains("``") && !text.contains('|');
    let (mut shown, mut in_code, mut last) = (String::new(), false, ' ');
    for character in text.chars() {
        in_code ^= has_spans && character == '`';
        let is_markup = "\\*[]<>&~|#$".contains(character)
            || character == '`' && !has_spans
            || character == '_' && !last.is_alphanumeric();
        shown.extend((is_markup && !in_code).then_some('\\'));
        shown.push(character);
        shown.extend((character == '@' && !in_code && !last.is_alphanumeric()).then_some('\u{200b}'));
        last = character;
    }
    shown
}

fn block(text: &str) -> String {
    fenced(&printable_lines(text), None)
}
