//! Failures and findings as Markdown, in full, as an agent needs them to make a repair.

use crate::model::finding::{Finding, RecordedFinding};
use crate::model::state::StepRow;
use crate::util::markdown::{block, inline, join_within};

pub const PLEASE_FIX: &str = "Please fix the above issues before continuing.";
const MAX_BYTES: usize = 40_000;

pub fn text(failed: &[&StepRow], findings: &[RecordedFinding]) -> String {
    let mut others: Vec<&RecordedFinding> = findings.iter().collect();
    let mut paragraphs = failures(failed, &mut others);
    if !others.is_empty() {
        paragraphs.push("## Findings".into());
    }
    paragraphs.extend(others.into_iter().flat_map(|found| in_full(&found.finding)));
    format!("{}\n\n{PLEASE_FIX}\n", join_within(paragraphs, MAX_BYTES))
}

/// The paragraphs about each failed step. It takes those steps' open findings out of `findings`.
pub fn failures(failed: &[&StepRow], findings: &mut Vec<&RecordedFinding>) -> Vec<String> {
    let mut paragraphs = Vec::new();
    for StepRow { planned, outcome, .. } in failed {
        let title = if planned.title.is_empty() { &planned.id } else { &planned.title };
        paragraphs.push(format!("## {} Failed", inline(title)));
        let own: Vec<_> = findings.extract_if(.., |found| found.step == planned.id && found.is_open()).collect();
        if own.is_empty() {
            paragraphs.extend(outcome.reason.as_deref().map(block));
        }
        paragraphs.extend(own.into_iter().flat_map(|found| in_full(&found.finding)));
    }
    paragraphs
}

pub fn heading(finding: &Finding) -> String {
    let name = finding.symbol.as_deref().unwrap_or(&finding.kind);
    let place = finding.place();
    if place.is_empty() { name.into() } else { format!("{name} in {place}") }
}

fn in_full(finding: &Finding) -> Vec<String> {
    let mut paragraphs = vec![
        format!("### {}", inline(&heading(finding))),
        format!("{}: {}", inline(&finding.kind), inline(&finding.sentences())),
    ];
    paragraphs.extend(finding.evidence.iter().map(|text| block(text)));
    paragraphs
}
