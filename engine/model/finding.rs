//! What steps report: findings, and the kind of change that each file is.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::outline::Parameter;

/// An open `critical` or `high` finding blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Priority {
    Critical,
    High,
    Medium,
    Low,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    Open,
    Fixed,
    Deferred,
    Waived,
}

/// Replaces each `old` on one line that is not part of a longer word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replacement {
    pub path: String,
    pub line: u32,
    pub old: String,
    pub new: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The rule, in capitals by custom.
    pub kind: String,
    pub priority: Priority,
    /// From 0 to 100. It orders findings of one priority.
    pub confidence: u8,
    /// Where the problem shows. Empty when it is in no file.
    pub path: String,
    pub line: Option<u32>,
    pub symbol: Option<String>,
    /// Tells apart findings of one kind, path and symbol. A finding's id is
    /// made from these four, so keep line numbers out of it.
    pub key: String,
    /// The file to edit or create.
    pub suggested_path: Option<String>,
    /// What is wrong, in one sentence.
    pub message: String,
    /// The next thing to do.
    pub advice: String,
    pub evidence: Vec<String>,
    /// Edits that mend it without an agent. The engine makes them for a step
    /// that has a `fix` key.
    pub fixes: Vec<Replacement>,
    /// Only a person may close it.
    pub needs_person: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedFinding {
    pub id: String,
    pub step: String,
    pub state: State,
    pub finding: Finding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SymbolChange {
    Added,
    Removed,
    Renamed,
    Signature,
    Body,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedSymbol {
    /// A route is named by method and full path: `GET /orders/{id}`.
    pub name: String,
    /// A kind from `syntax.symbol`, `route`, or any other.
    pub kind: String,
    pub change: SymbolChange,
    pub parent: Option<String>,
    pub exported: bool,
    /// Its lines in `head`, or in `base` if it was removed.
    pub line: u32,
    pub end_line: u32,
    pub signature: String,
    pub parameters: Vec<Parameter>,
    pub old_name: Option<String>,
    pub old_signature: Option<String>,
    pub old_parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassifiedFile {
    pub path: String,
    pub old_path: Option<String>,
    /// The type of change, such as `BUGFIX`.
    pub change_type: String,
    /// From 0 to 100.
    pub confidence: u8,
    pub reason: String,
    /// Why its code was not analysed, or only in part.
    pub not_analysed: Option<String>,
    /// Shared, since each view of a run's state has every file.
    pub symbols: Arc<[ChangedSymbol]>,
}

impl Priority {
    /// Whether an open finding of this priority blocks.
    pub fn is_blocking(self) -> bool {
        matches!(self, Self::Critical | Self::High)
    }
}

impl Finding {
    /// The same from run to run, wherever edits move its line. Its id is this, with a number if it is repeated.
    pub fn identity(&self) -> String {
        let parts =
            postcard::to_stdvec(&(&self.kind, &self.path, &self.symbol, &self.key)).expect("texts can be encoded");
        format!("{:010x}", xxhash_rust::xxh3::xxh3_64(&parts) >> 24)
    }

    /// What is wrong, then what to do.
    pub fn sentences(&self) -> String {
        format!("{} {}", self.message, self.advice).trim().into()
    }

    /// `path:line`, or as much of that as it has.
    pub fn place(&self) -> String {
        match self.line {
            Some(line) => format!("{}:{line}", self.path),
            None => self.path.clone(),
        }
    }
}

impl RecordedFinding {
    /// A guess, which people see only if they ask for it.
    pub fn is_hint(&self) -> bool {
        self.finding.priority == Priority::Low
    }

    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }

    pub fn blocks(&self) -> bool {
        self.is_open() && self.finding.priority.is_blocking()
    }
}

/// Most urgent first.
pub fn sort(findings: &mut [RecordedFinding]) {
    findings.sort_by_key(|found| (found.finding.priority as u8, std::cmp::Reverse(found.finding.confidence)));
}
