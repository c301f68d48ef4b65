//! What a finished step leaves behind, and how the outcomes of several add up.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::branch::Move;
use super::change::Edits;
use super::finding::{self, ClassifiedFile, RecordedFinding, State};

/// What a step itself says when it ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Returned {
    Passed,
    Failed(String),
    Skipped(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StepStatus {
    Passed,
    Failed,
    /// It applies, and could not check.
    Unchecked,
    /// It does not apply, or was turned off.
    Skipped,
    Error,
    /// Reports show this while the step waits for an answer. It is never stored.
    Parked,
    Running,
    Pending,
}

impl StepStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Unchecked => "unchecked",
            Self::Skipped => "skipped",
            Self::Error => "error",
            Self::Parked => "parked",
            Self::Running => "running",
            Self::Pending => "pending",
        }
    }

    pub fn is_broken(self) -> bool {
        matches!(self, Self::Failed | Self::Error)
    }
}

#[derive(Clone)]
pub struct StepOutcome {
    pub id: String,
    pub status: StepStatus,
    pub reason: Option<String>,
    /// The steps that need this one must not run.
    pub blocks: bool,
    pub cached: bool,
    /// It failed for lack of time.
    pub timed_out: bool,
    pub ms: u64,
    pub gathered: Gathered,
}

/// Outcomes by their steps' ids.
pub type Finished = HashMap<String, Arc<StepOutcome>>;

/// All that a step reported and wrote.
#[derive(Clone, Default)]
pub struct Gathered {
    pub findings: Vec<RecordedFinding>,
    pub settlements: Vec<Settlement>,
    pub classified: Vec<ClassifiedFile>,
    /// JSON, by name.
    pub outputs: BTreeMap<String, String>,
    /// The step's own edits to the draft.
    pub edits: Edits,
    pub deliveries: Vec<Delivery>,
    /// Emptied once they are on disk.
    pub artifacts: BTreeMap<String, String>,
    pub moved: Option<Move>,
    /// For each check that could not be made, why not.
    pub unchecked: Vec<String>,
}

/// A new state for a finding.
#[derive(Clone)]
pub struct Settlement {
    pub id: String,
    pub state: State,
    pub evidence: Vec<String>,
}

/// Files that a step asks to have committed.
#[derive(Clone)]
pub struct Delivery {
    pub message: String,
    pub files: Edits,
}

impl StepOutcome {
    pub fn new(id: &str, status: StepStatus, reason: Option<String>) -> Self {
        Self {
            id: id.into(),
            status,
            reason,
            blocks: status.is_broken(),
            cached: false,
            timed_out: false,
            ms: 0,
            gathered: Gathered::default(),
        }
    }

    /// For a step that was kept from running, and so keeps those that need it from running.
    pub fn held_back(id: &str, reason: String) -> Self {
        Self { blocks: true, ..Self::new(id, StepStatus::Skipped, Some(reason)) }
    }

    /// As it stands once its edits are on the branch.
    pub fn without_edits(&self) -> Self {
        let gathered = Gathered { edits: Edits::new(), deliveries: Vec::new(), moved: None, ..self.gathered.clone() };
        Self { gathered, ..self.clone() }
    }
}

/// All findings in their latest state, most urgent first. `outcomes` is in running order.
pub fn findings(outcomes: &[Arc<StepOutcome>]) -> Vec<RecordedFinding> {
    let mut all = Vec::new();
    let mut position_by_id = HashMap::new();
    for outcome in outcomes {
        for found in &outcome.gathered.findings {
            if let Some(&position) = position_by_id.get(&found.id) {
                restate(&mut all[position], found);
            } else {
                position_by_id.insert(&found.id, all.len());
                all.push(found.clone());
            }
        }
        for settlement in &outcome.gathered.settlements {
            if let Some(&position) = position_by_id.get(&settlement.id) {
                settle(&mut all[position], settlement);
            }
        }
    }
    finding::sort(&mut all);
    all
}

/// A later step may know more of an open finding, but cannot make it less urgent by reporting it again.
fn restate(known: &mut RecordedFinding, later: &RecordedFinding) {
    let is_as_urgent = later.finding.priority as u8 <= known.finding.priority as u8;
    if known.is_open() && later.is_open() && is_as_urgent && !known.finding.needs_person {
        *known = later.clone();
    }
}

fn settle(found: &mut RecordedFinding, settlement: &Settlement) {
    if found.state == State::Waived {
        return;
    }
    found.finding.evidence.extend(settlement.evidence.iter().cloned());
    found.state = settlement.state;
    // Putting off a blocking finding does not close it.
    if settlement.state == State::Deferred && found.finding.priority.is_blocking() {
        found.state = State::Open;
    }
}

/// Each file once, by path, with what later steps added to it.
pub fn classified(outcomes: &[Arc<StepOutcome>]) -> Vec<ClassifiedFile> {
    classes(outcomes, |_| true).into_values().collect()
}

/// The same for the wanted files only.
pub fn classes(
    outcomes: &[Arc<StepOutcome>],
    is_wanted: impl Fn(&String) -> bool,
) -> BTreeMap<&String, ClassifiedFile> {
    let mut files: BTreeMap<&String, ClassifiedFile> = BTreeMap::new();
    for file in outcomes.iter().flat_map(|outcome| &outcome.gathered.classified).filter(|file| is_wanted(&file.path)) {
        let Some(known) = files.get_mut(&file.path) else {
            files.insert(&file.path, file.clone());
            continue;
        };
        let new_symbols = file.symbols.iter().filter(|symbol| !known.symbols.contains(symbol));
        let symbols = known.symbols.iter().chain(new_symbols).cloned().collect();
        if !file.change_type.is_empty() {
            *known = ClassifiedFile { old_path: known.old_path.take(), ..file.clone() };
        }
        known.symbols = symbols;
    }
    files
}

/// Outcomes for the tables of cases in unit tests.
#[cfg(test)]
impl StepOutcome {
    pub fn example(id: &str, status: StepStatus) -> Self {
        Self::new(id, status, None)
    }

    pub fn with_finding(mut self, priority: finding::Priority, needs_person: bool) -> Self {
        let finding = finding::Finding {
            kind: "EXAMPLE".into(),
            priority,
            confidence: 100,
            path: "cart.js".into(),
            line: Some(1),
            symbol: None,
            key: String::new(),
            suggested_path: None,
            message: "It is wrong.".into(),
            advice: String::new(),
            evidence: Vec::new(),
            fixes: Vec::new(),
            needs_person,
        };
        let id = format!("{}-{}", self.id, self.gathered.findings.len());
        self.gathered.findings.push(RecordedFinding { id, step: self.id.clone(), state: State::Open, finding });
        self
    }

    pub fn with_delivery(mut self, path: &str, text: &str) -> Self {
        let files = Edits::from([(path.into(), Some(text.into()))]);
        self.gathered.deliveries.push(Delivery { message: "test: add".into(), files });
        self
    }

    pub fn with_move(mut self) -> Self {
        self.gathered.moved = Some(Move::Commit { tree: "tree".into(), message: None });
        self
    }

    pub fn shared(outcomes: Vec<Self>) -> Vec<Arc<Self>> {
        outcomes.into_iter().map(Arc::new).collect()
    }
}
