//! Accounts for every change and finding of a run, and says what blocks and what is put off.

mod markdown;
mod state;

use schemars::JsonSchema;
use serde::Deserialize;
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
        let run = Run::load();
        report::artifact(&settings.summary, &markdown::render(&run));
        if let Some(name) = &settings.state {
            report::artifact(name, &state::render(&run));
        }
        // A step's error already explains why files went unclassified.
        if !run.unclassified.is_empty() && !run.has_step_with("error") {
            return Err(format!("no step classified {}", run.unclassified.join(", ")).into());
        }
        Ok(Outcome::Passed)
    }
}

/// What the earlier steps reported.
#[derive(Default)]
struct Run {
    /// Sorted by path.
    changes: Vec<ClassifiedFile>,
    findings: Vec<RecordedFinding>,
    steps: Vec<StepResult>,
    /// The changed files that are missing from `changes`.
    unclassified: Vec<String>,
}

impl Run {
    fn load() -> Self {
        let changes = report::classified_files();
        let findings = report::earlier_findings();
        let steps = report::earlier_steps();
        let mut unclassified = Vec::new();
        for file in repo::changed_files() {
            if changes.binary_search_by(|classified| classified.path.cmp(&file.path)).is_err() {
                unclassified.push(file.path);
            }
        }
        Self { changes, findings, steps, unclassified }
    }

    fn status(&self) -> &'static str {
        if self.has_step_with("error") || !self.unclassified.is_empty() {
            "ERROR"
        } else if self.has_step_with("failed") || self.findings.iter().any(blocks) {
            "NEEDS_ATTENTION"
        } else if self.has_step_with("unchecked") {
            "INCOMPLETE"
        } else {
            "CLEAN"
        }
    }

    fn has_step_with(&self, status: &str) -> bool {
        self.steps.iter().any(|step| step.status == status)
    }
}

fn blocks(found: &RecordedFinding) -> bool {
    found.state == State::Open && found.finding.priority.blocks()
}

tidegate_sdk::export_step!(Summary);

#[cfg(test)]
mod tests {
    use tidegate_sdk::report::{Finding, Priority};

    use super::*;

    fn with_steps(statuses: &[&str]) -> Run {
        let step = |status: &&str| StepResult {
            id: "step".into(),
            title: String::new(),
            needs: Vec::new(),
            status: status.to_string(),
            reason: None,
            delivered: Vec::new(),
        };
        Run { steps: statuses.iter().map(step).collect(), ..Run::default() }
    }

    fn with_finding(priority: Priority, state: State) -> Run {
        let finding = Finding::new("GAP", priority, "a", "");
        Run {
            findings: vec![RecordedFinding { id: "1".into(), step: "step".into(), state, finding }],
            ..Run::default()
        }
    }

    #[test]
    fn the_status_is_that_of_the_worst_result() {
        let cases = [
            (with_steps(&["passed", "skipped"]), "CLEAN"),
            (with_steps(&["passed", "unchecked"]), "INCOMPLETE"),
            (with_steps(&["unchecked", "failed"]), "NEEDS_ATTENTION"),
            (with_steps(&["failed", "error"]), "ERROR"),
            (with_finding(Priority::High, State::Open), "NEEDS_ATTENTION"),
            (with_finding(Priority::High, State::Fixed), "CLEAN"),
            (with_finding(Priority::Medium, State::Open), "CLEAN"),
            (Run { unclassified: vec!["a".into()], ..Run::default() }, "ERROR"),
        ];
        for (index, (run, expected)) in cases.into_iter().enumerate() {
            assert_eq!(run.status(), expected, "case {index}");
        }
    }
}
