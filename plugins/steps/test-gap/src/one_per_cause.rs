//! One change is shown as one finding. Its other gaps stay as hints, which a written test can still close.

use tidegate_analysis::change::File;
use tidegate_sdk::report::{Finding, Priority};
use tidegate_text::words;

use crate::{habits, weighing};

pub struct Candidate<'a> {
    pub finding: Finding,
    pub file: &'a File,
    /// How likely it is to be the cause of the others. Only its order matters.
    pub weight: f32,
    /// It would be shown in a project that tested such code.
    pub is_worth_a_test: bool,
    pub why_only_a_hint: Option<&'static str>,
    /// Where another file of the change has new code, that is the likelier cause.
    pub only_removes: bool,
}

pub fn findings(mut candidates: Vec<Candidate>) -> Vec<Finding> {
    let order = |candidate: &Candidate| {
        let priority = candidate.finding.priority;
        (priority == Priority::Low, candidate.only_removes, priority as u8)
    };
    candidates.sort_by(|a, b| order(a).cmp(&order(b)).then(b.weight.total_cmp(&a.weight)));
    if let Some(first) = candidates.iter().position(|candidate| candidate.is_worth_a_test)
        && candidates[0].finding.priority == Priority::Low
        && !habits::has_any_test()
    {
        candidates[first].why_only_a_hint = None;
        let finding = &mut candidates[first].finding;
        finding.priority = Priority::Medium;
        finding.evidence.push("This project has no tests at all, so its other gaps are only hints.".into());
    }

    for index in 0..candidates.len() {
        let (done, later) = candidates.split_at_mut(index + 1);
        let cause = &mut done[index];
        if cause.finding.priority == Priority::Low {
            continue;
        }
        let mut others = Vec::new();
        for other in later.iter_mut().filter(|other| other.finding.priority != Priority::Low) {
            if is_same_change(cause, other) {
                other.finding.priority = Priority::Low;
                other.why_only_a_hint = Some("another finding stands for the same change");
                others.push(match &other.finding.symbol {
                    Some(symbol) if other.file.path() == cause.file.path() => symbol.clone(),
                    _ => other.finding.path.clone(),
                });
            }
        }
        if !others.is_empty() {
            cause
                .finding
                .evidence
                .push(format!("The same change also has no test for {}.", words::listed(&words::distinct(others))));
        }
    }
    let mut findings = Vec::new();
    for candidate in candidates {
        let mut finding = candidate.finding;
        finding.evidence.extend(candidate.why_only_a_hint.map(weighing::hint_evidence));
        findings.push(finding);
    }
    findings
}

/// In a range, one commit may fix a file and another add to it.
fn is_same_change(one: &Candidate, other: &Candidate) -> bool {
    let is_same_kind = one.finding.kind == other.finding.kind;
    one.file.messages == other.file.messages && (is_same_kind || one.file.messages.len() < 2)
}
