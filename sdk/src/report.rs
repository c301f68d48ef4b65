//! What a step tells the user and later steps, and what earlier steps told it.

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use crate::bindings::tidegate::step::report::*;
#[cfg(not(target_arch = "wasm32"))]
pub use crate::testing::report::{
    add_finding, artifact, classes_of, classified_files, classify, earlier_findings, earlier_outputs, log, param,
    set_output, unchecked,
};
use crate::{Outcome, Result};

/// What to return from a step that applies, and could check nothing.
pub fn could_not_check(reason: &str) -> Outcome {
    unchecked(reason);
    Outcome::Passed
}

/// How the tests ended, for the run's report. Each name is a file's path and a case's name.
#[derive(Default, Serialize)]
pub struct TestSummary {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// How many of the failed ones fail without the change too.
    pub failed_before: usize,
    /// The cases that fail without the change too, and the files that do not load there either.
    pub older_failures: Vec<String>,
    /// The cases that failed once, and then passed.
    pub flaky: Vec<String>,
}

impl TestSummary {
    /// The report shows the last one that any step gave.
    pub fn report(&self) -> Result<()> {
        output("test-summary", self)
    }
}

/// Hands a value to the steps that need this one.
pub fn output<T: Serialize>(name: &str, value: &T) -> Result<()> {
    set_output(name, &serde_json::to_string(value)?);
    Ok(())
}

/// Each earlier step's value of that name.
pub fn outputs<T: DeserializeOwned>(name: &str) -> Result<Vec<T>> {
    let mut values = Vec::new();
    for json in earlier_outputs(name) {
        let value =
            serde_json::from_str(&json).map_err(|error| format!("an earlier step's output `{name}`: {error}"))?;
        values.push(value);
    }
    Ok(values)
}

/// A `param` that is JSON. It is an error if the run has no such parameter.
pub fn param_as<T: DeserializeOwned>(name: &str) -> Result<T> {
    let json = param(name).ok_or_else(|| format!("it works only under `tidegate {name}`"))?;
    Ok(serde_json::from_str(&json)?)
}

/// The earlier steps' findings of these kinds that are still open, most urgent first.
pub fn open_findings(kinds: &[&str]) -> Vec<RecordedFinding> {
    let mut findings = earlier_findings();
    findings.retain(|found| found.state == State::Open && kinds.contains(&found.finding.kind.as_str()));
    findings
}

impl Priority {
    /// Whether an open finding of this priority stops the change.
    pub fn blocks(self) -> bool {
        matches!(self, Self::Critical | Self::High)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Critical => "critical",
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
        }
    }
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Fixed => "fixed",
            Self::Deferred => "deferred",
            Self::Waived => "waived",
        }
    }
}

impl ChangedSymbol {
    /// An exported symbol on one line, for what is not declared as code: a route, a flag, a setting.
    pub fn new(name: &str, kind: &str, change: SymbolChange, line: u32) -> Self {
        Self {
            name: name.into(),
            kind: kind.into(),
            change,
            parent: None,
            exported: true,
            line,
            end_line: line,
            signature: name.into(),
            parameters: Vec::new(),
            old_name: None,
            old_signature: None,
            old_parameters: Vec::new(),
        }
    }
}

impl Finding {
    pub fn new(kind: &str, priority: Priority, path: &str, message: impl Into<String>) -> Self {
        Self {
            kind: kind.into(),
            priority,
            confidence: 100,
            path: path.into(),
            line: None,
            symbol: None,
            key: String::new(),
            suggested_path: None,
            message: message.into(),
            advice: String::new(),
            evidence: Vec::new(),
            fixes: Vec::new(),
            needs_person: false,
        }
    }

    pub fn line(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    pub fn symbol(self, symbol: impl Into<String>) -> Self {
        Self { symbol: Some(symbol.into()), ..self }
    }

    /// Tells apart findings of one kind, path and symbol. It is part of the id, so keep line numbers out of it.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: key.into(), ..self }
    }

    pub fn confidence(self, confidence: u8) -> Self {
        Self { confidence, ..self }
    }

    /// Names the file to edit or create.
    pub fn suggest(self, path: impl Into<String>) -> Self {
        Self { suggested_path: Some(path.into()), ..self }
    }

    pub fn advice(self, advice: impl Into<String>) -> Self {
        Self { advice: advice.into(), ..self }
    }

    pub fn evidence(mut self, evidence: impl IntoIterator<Item = String>) -> Self {
        self.evidence.extend(evidence);
        self
    }

    /// Only a person may close it.
    pub fn for_a_person(self) -> Self {
        Self { needs_person: true, ..self }
    }

    /// Reports the finding, and gives its id.
    pub fn report(&self) -> String {
        add_finding(self)
    }
}
