//! The part of the `report` capability that a checker uses.

use std::cmp::Reverse;

use super::{CHANGE, REPORTED};
use crate::report::{ClassifiedFile, Finding, RecordedFinding, State};

pub fn add_finding(finding: &Finding) -> String {
    REPORTED.with_borrow_mut(|reported| {
        reported.findings.push(finding.clone());
        reported.findings.len().to_string()
    })
}

/// All are open, and the most urgent comes first.
pub fn earlier_findings() -> Vec<RecordedFinding> {
    let findings = CHANGE.with_borrow(|change| change.earlier.findings.clone());
    let mut recorded = Vec::new();
    for (number, finding) in (1..).zip(findings) {
        let id = format!("earlier-{number}");
        recorded.push(RecordedFinding { id, step: "earlier".into(), state: State::Open, finding });
    }
    recorded.sort_by_key(|found| (found.finding.priority, Reverse(found.finding.confidence)));
    recorded
}

pub fn classify(files: &[ClassifiedFile]) {
    REPORTED.with_borrow_mut(|reported| reported.classified.extend_from_slice(files));
}

pub fn classified_files() -> Vec<ClassifiedFile> {
    CHANGE.with_borrow(|change| change.earlier.classified.values().cloned().collect())
}

pub fn classes_of(paths: &[String]) -> Vec<Option<ClassifiedFile>> {
    CHANGE.with_borrow(|change| paths.iter().map(|path| change.earlier.classified.get(path).cloned()).collect())
}

pub fn set_output(name: &str, json: &str) {
    REPORTED.with_borrow_mut(|reported| reported.outputs.insert(name.into(), json.into()));
}

pub fn earlier_outputs(name: &str) -> Vec<String> {
    CHANGE.with_borrow(|change| change.earlier.outputs.get(name).cloned().unwrap_or_default())
}

pub fn artifact(name: &str, text: &str) {
    REPORTED.with_borrow_mut(|reported| reported.artifacts.insert(name.into(), text.into()));
}

pub fn unchecked(reason: &str) {
    REPORTED.with_borrow_mut(|reported| reported.unchecked.push(reason.into()));
}

pub fn param(_name: &str) -> Option<String> {
    None
}

pub fn log(line: &str) {
    println!("{line}");
}
