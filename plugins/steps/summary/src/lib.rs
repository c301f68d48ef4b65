//! Accounts for every change and finding of a run, and says what blocks and what is put off.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tidegate_analysis::plan::{code, escaped, or_none, place};
use tidegate_sdk::report::{self, ClassifiedFile, RecordedFinding, State, StepResult};
use tidegate_sdk::{Outcome, Result, Step, repo};

struct Summary;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// The artifact for people.
    summary: String,
    /// The artifact for programs.
    state: Option<String>,
}

impl Step for Summary {
    type Settings = Settings;

    fn run(settings: Settings) -> Result<Outcome> {
        let (changes, findings, steps) =
            (report::classified_files(), report::earlier_findings(), report::earlier_steps());
        let changed = repo::changed_files();
        let unaccounted: Vec<&str> = changed
            .iter()
            .map(|it| it.path.as_str())
            .filter(|it| changes.binary_search_by(|c| c.path.as_str().cmp(it)).is_err())
            .collect();
        let any_step = |status: &str| steps.iter().any(|step| step.status == status);
        let status = match () {
            () if any_step("error") || !unaccounted.is_empty() => "ERROR",
            () if any_step("failed") || findings.iter().any(blocks) => "NEEDS_ATTENTION",
            () if any_step("unchecked") => "INCOMPLETE",
            () => "CLEAN",
        };

        let section = |title: &str, wanted: &dyn Fn(&RecordedFinding) -> bool| {
            format!(
                "## {title}\n\n{}",
                or_none(findings.iter().filter(|found| wanted(found)).map(finding_row).collect())
            )
        };
        let text = [
            format!("# Summary\n\nStatus: **{status}**\n"),
            section("Blocking", &blocks),
            section("Fixed", &|found| found.state == State::Fixed),
            section("Deferred", &|found| found.state == State::Deferred),
            section("Open, not blocking", &|found| found.state == State::Open && !blocks(found)),
            section("Waived", &|found| found.state == State::Waived),
            format!("## Changes\n\n{}", or_none(changes.iter().map(|file| change_row(file, &findings)).collect())),
            format!("## Steps\n\n{}", or_none(steps.iter().map(step_row).collect())),
        ];
        report::artifact(&settings.summary, &text.join("\n"));
        if let Some(name) = &settings.state {
            report::artifact(name, &format!("{:#}\n", state(status, &changes, &findings, &steps)));
        }
        if !unaccounted.is_empty() && !any_step("error") {
            return Err(format!("no step classified {}", unaccounted.join(", ")).into());
        }
        Ok(Outcome::Passed)
    }
}

fn blocks(found: &RecordedFinding) -> bool {
    found.state == State::Open && found.finding.priority.blocks()
}

/// The last evidence is what the last step had to say, such as why it was put off.
fn finding_row(RecordedFinding { finding, .. }: &RecordedFinding) -> String {
    let latest = finding.evidence.last().map(|evidence| format!("\n  - {}", escaped(evidence))).unwrap_or_default();
    format!(
        "- **{}** ({}) {}: {}{latest}\n",
        finding.kind,
        finding.priority.name(),
        code(&place(finding)),
        escaped(&finding.message)
    )
}

fn change_row(file: &ClassifiedFile, findings: &[RecordedFinding]) -> String {
    let own = findings.iter().filter(|found| found.finding.path == file.path);
    let own: Vec<String> = own.map(|found| format!("{} {}", found.finding.kind, found.state.name())).collect();
    let result = match &file.not_analysed {
        _ if !own.is_empty() => own.join(", "),
        Some(why) => format!("not fully analysed: {}", escaped(why)),
        None => "no finding in this file".into(),
    };
    format!("- {} ({}): {result}\n", code(&file.path), file.change_type)
}

fn step_row(step: &StepResult) -> String {
    let reason = step.reason.as_ref().map(|reason| format!(" ({})", escaped(reason))).unwrap_or_default();
    let delivered: String = step.delivered.iter().map(|path| format!("\n  - delivered {}", code(path))).collect();
    format!("- {}: {}{reason}{delivered}\n", step.id, step.status)
}

fn state(status: &str, changes: &[ClassifiedFile], findings: &[RecordedFinding], steps: &[StepResult]) -> Value {
    let change = repo::current_change();
    let item = |RecordedFinding { id, step, state, finding }: &RecordedFinding| {
        json!({
            "id": id, "step": step, "kind": finding.kind, "priority": finding.priority.name(), "state": state.name(),
            "path": finding.path, "symbol": finding.symbol, "message": finding.message,
        })
    };
    json!({
        "run": report::param("run"),
        "base": change.base,
        "commit": change.head,
        "status": status,
        "changes": changes.iter().map(|it| json!({"path": it.path, "type": it.change_type, "reason": it.reason})).collect::<Value>(),
        "items": findings.iter().map(item).collect::<Value>(),
        "stories": steps.iter().map(|it| json!({"id": it.id, "status": it.status, "reason": it.reason})).collect::<Value>(),
    })
}

tidegate_sdk::export_step!(Summary);
