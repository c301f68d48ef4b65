//! The `report` capability, for a step that no other step ran before.

use super::CURRENT;
use crate::report::{ClassifiedFile, Finding, RecordedFinding};

pub fn add_finding(finding: &Finding) -> String {
    CURRENT.with_borrow_mut(|(_, reported)| {
        reported.findings.push(finding.clone());
        reported.findings.len().to_string()
    })
}

pub fn earlier_findings() -> Vec<RecordedFinding> {
    Vec::new()
}

pub fn classify(files: &[ClassifiedFile]) {
    CURRENT.with_borrow_mut(|(_, reported)| reported.classified.extend_from_slice(files));
}

pub fn classified_files() -> Vec<ClassifiedFile> {
    Vec::new()
}

pub fn set_output(name: &str, json: &str) {
    CURRENT.with_borrow_mut(|(_, reported)| reported.outputs.insert(name.into(), json.into()));
}

pub fn earlier_outputs(name: &str) -> Vec<String> {
    CURRENT.with_borrow(|(change, _)| {
        change.earlier_outputs.iter().filter(|it| it.0 == name).map(|it| it.1.clone()).collect()
    })
}

pub fn artifact(name: &str, text: &str) {
    CURRENT.with_borrow_mut(|(_, reported)| reported.artifacts.insert(name.into(), text.into()));
}

pub fn unchecked(reason: &str) {
    CURRENT.with_borrow_mut(|(_, reported)| reported.unchecked.push(reason.into()));
}

pub fn param(_name: &str) -> Option<String> {
    None
}

pub fn log(line: &str) {
    println!("{line}");
}
