//! The report as Markdown, for an agent or a pull request.

use super::{Report, Status};
use crate::agent::prompt::fenced;
use crate::report::terminal::printable;
use crate::run::outcome::StepStatus;
use crate::wit::report::{RecordedFinding, State};

const PLEASE_FIX: &str = "Please fix the above issues before continuing.";
const MAX_FEEDBACK_BYTES: usize = 40_000;

pub fn render(report: &Report) -> String {
    let open: Vec<_> = report.findings.iter().filter(|found| found.state == State::Open).collect();
    let mut parts = problems(report, &open, |_| true);
    parts.extend(report.reason.iter().flat_map(|reason| [format!("## {}", report.status.name()), block(reason)]));
    parts.push(match report.status {
        Status::Clean => "Nothing blocking is open.".into(),
        Status::Running => "The run has not ended yet.".into(),
        _ => PLEASE_FIX.into(),
    });
    parts.join("\n\n") + "\n"
}

/// What an agent is to mend: these findings, and the failures of the steps that are wanted.
pub fn feedback(report: &Report, findings: &[&RecordedFinding], is_wanted: impl Fn(&str) -> bool) -> String {
    let shown = problems(report, findings, is_wanted).join("\n\n");
    format!("{}\n\n{PLEASE_FIX}\n", &shown[..shown.floor_char_boundary(MAX_FEEDBACK_BYTES)])
}

fn problems(report: &Report, findings: &[&RecordedFinding], is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let (mut parts, mut open) = (Vec::new(), findings.to_vec());
    let broken = report.steps.iter().filter(|it| matches!(it.outcome.status, StepStatus::Failed | StepStatus::Error));
    for step in broken.filter(|step| is_wanted(&step.planned.id)) {
        let title = if step.planned.title.is_empty() { &step.planned.id } else { &step.planned.title };
        parts.push(format!("## {} Failed", inline(title)));
        let own: Vec<_> = open.extract_if(.., |found| found.step == step.planned.id).collect();
        parts.extend(step.outcome.reason.iter().filter(|_| own.is_empty()).map(|reason| block(reason)));
        parts.extend(own.into_iter().flat_map(finding));
    }
    parts.extend((!open.is_empty()).then(|| "## Findings".into()));
    parts.extend(open.into_iter().flat_map(finding));
    parts
}

fn finding(RecordedFinding { finding, .. }: &RecordedFinding) -> Vec<String> {
    let place = super::place(finding);
    let heading =
        [finding.symbol.as_deref().unwrap_or(&finding.kind), &place].join(if place.is_empty() { "" } else { " in " });
    let sentences = format!("{} {}", finding.message, finding.advice);
    let words = [format!("### {}", inline(&heading)), format!("{}: {}", finding.kind, inline(sentences.trim()))];
    words.into_iter().chain(finding.evidence.iter().map(|text| block(text))).collect()
}

fn inline(text: &str) -> String {
    let escaped = |c: char| "\\`*_[]<>&~|#$".contains(c).then_some('\\').into_iter().chain([c]);
    printable(text).chars().flat_map(escaped).collect()
}

fn block(text: &str) -> String {
    fenced(&text.lines().map(printable).collect::<Vec<_>>().join("\n"), None)
}
