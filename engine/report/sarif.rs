//! The report as SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::model::finding::{Priority, RecordedFinding, State};
use crate::model::state::{RunState, Status};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
/// GitHub takes no more.
const MAX_RESULTS: usize = 25_000;

pub fn render(report: &RunState) -> String {
    let findings: Vec<_> =
        report.findings.iter().filter(|found| found.state != State::Fixed).take(MAX_RESULTS).collect();
    let kinds: BTreeSet<&String> = findings.iter().map(|found| &found.finding.kind).collect();
    let broken = report.broken_steps();
    let troubles =
        broken.map(|step| format!("{}: {}", step.planned.id, step.outcome.reason.as_deref().unwrap_or_default()));
    let notes = troubles.chain(report.reason.clone()).map(|text| json!({"level": "error", "message": message(&text)}));
    let mut notes: Vec<Value> = notes.collect();
    for caveat in report.caveats() {
        let text = format!("{}:\n{}", caveat.title, caveat.items.join("\n"));
        notes.push(json!({"level": "warning", "message": message(&text)}));
    }
    notes.extend(report.tests().map(|tests| json!({"level": "note", "message": message(&tests.counts())})));
    let run = json!({
        "tool": {"driver": {
            "name": "tidegate",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": kinds.iter().map(|kind| json!({"id": kind})).collect::<Value>(),
        }},
        "invocations": [{
            "executionSuccessful": matches!(report.status, Status::Clean | Status::NeedsAttention),
            "toolExecutionNotifications": notes,
        }],
        "results": findings.into_iter().map(result).collect::<Value>(),
    });
    format!(
        "{:#}\n",
        json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
    )
}

fn result(RecordedFinding { id, state, finding, .. }: &RecordedFinding) -> Value {
    let level = match finding.priority {
        Priority::Critical | Priority::High => "error",
        Priority::Medium => "warning",
        Priority::Low => "note",
    };
    // Code scanning refuses a result that has no place.
    let uri = utf8_percent_encode(if finding.path.is_empty() { "." } else { &finding.path }, ESCAPED).to_string();
    let place = json!({"artifactLocation": {"uri": uri}, "region": {"startLine": finding.line.unwrap_or(1).max(1)}});
    let suppressions =
        (*state == State::Waived).then(|| json!({"kind": "external", "justification": finding.evidence.concat()}));
    json!({
        "ruleId": finding.kind,
        "level": level,
        "message": message(&finding.sentences()),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"tidegate/v1": id},
        "suppressions": suppressions.into_iter().collect::<Value>(),
        "properties": {"evidence": finding.evidence, "suggestedPath": finding.suggested_path},
    })
}

/// SARIF's plain text has links, in brackets.
fn message(text: &str) -> Value {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")})
}
