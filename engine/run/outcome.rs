//! What a finished step leaves behind, and how the outcomes of several add up.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::branch::Move;
use crate::git::snapshot::Edits;
use crate::pipeline::Step;
use crate::wit::report::{ClassifiedFile, Priority, RecordedFinding, State, StepResult};

/// The outputs that the engine itself reads.
pub const BRIEF: &str = "brief";
pub const MILESTONE: &str = "milestone";
pub const REFLECTION: &str = "reflection";
pub const TEST_SUMMARY: &str = "test-summary";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StepStatus {
    Passed,
    Failed,
    /// It applies, and could not check.
    Unchecked,
    /// It does not apply, or was turned off.
    Skipped,
    Error,
    /// Only ever shown: what the step itself gave stands once it is answered.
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
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StepOutcome {
    pub id: String,
    pub status: StepStatus,
    pub reason: Option<String>,
    /// The steps that need this one must not run.
    pub blocks: bool,
    pub cached: bool,
    /// It failed for lack of time.
    #[serde(default)]
    pub timed_out: bool,
    pub ms: u64,
    pub gathered: Gathered,
}

#[derive(Clone, Default, Serialize, Deserialize)]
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
    #[serde(default)]
    pub moved: Option<Move>,
    /// For each check that could not be made, why not.
    #[serde(default)]
    pub unchecked: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Settlement {
    pub id: String,
    pub state: State,
    pub evidence: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Delivery {
    pub message: String,
    pub files: Edits,
}

impl StepOutcome {
    pub fn new(id: &str, status: StepStatus, reason: Option<String>) -> Self {
        let blocks = matches!(status, StepStatus::Failed | StepStatus::Error);
        Self {
            id: id.into(),
            status,
            reason,
            blocks,
            cached: false,
            timed_out: false,
            ms: 0,
            gathered: Gathered::default(),
        }
    }

    /// As it stands once its edits are on the branch.
    pub fn without_edits(&self) -> Self {
        let gathered = Gathered { edits: Edits::new(), deliveries: Vec::new(), moved: None, ..self.gathered.clone() };
        Self { gathered, ..self.clone() }
    }

    pub fn as_result(&self, step: &Step) -> StepResult {
        let delivered = self.gathered.deliveries.iter().flat_map(|delivery| delivery.files.keys().cloned()).collect();
        StepResult {
            id: self.id.clone(),
            title: step.title.clone(),
            needs: step.needs.clone(),
            status: self.status.name().into(),
            reason: self.reason.clone(),
            delivered,
        }
    }
}

pub fn blocks(found: &RecordedFinding) -> bool {
    found.state == State::Open && is_grave(found.finding.priority)
}

pub fn is_grave(priority: Priority) -> bool {
    matches!(priority, Priority::Critical | Priority::High)
}

pub fn sort(findings: &mut [RecordedFinding]) {
    findings.sort_by_key(|found| (found.finding.priority as u8, std::cmp::Reverse(found.finding.confidence)));
}

/// All findings in their latest state, most urgent first. `outcomes` is in running order.
pub fn findings(outcomes: &[Arc<StepOutcome>]) -> Vec<RecordedFinding> {
    let (mut all, mut positions) = (Vec::new(), HashMap::new());
    for gathered in outcomes.iter().map(|outcome| &outcome.gathered) {
        for found in &gathered.findings {
            positions.entry(&found.id).or_insert_with(|| {
                all.push(found.clone());
                all.len() - 1
            });
        }
        for settlement in &gathered.settlements {
            let found = positions.get(&settlement.id).map(|&at| &mut all[at]);
            let Some(found) = found.filter(|found| found.state != State::Waived) else { continue };
            found.finding.evidence.extend(settlement.evidence.iter().cloned());
            found.state = settlement.state;
            // Putting off a blocking finding does not close it.
            if settlement.state == State::Deferred && is_grave(found.finding.priority) {
                found.state = State::Open;
            }
        }
    }
    sort(&mut all);
    all
}

/// Each file once, by path, with what later steps added to it.
pub fn classified(outcomes: &[Arc<StepOutcome>]) -> Vec<ClassifiedFile> {
    let mut files: BTreeMap<&str, ClassifiedFile> = BTreeMap::new();
    for file in outcomes.iter().flat_map(|outcome| &outcome.gathered.classified) {
        let Some(known) = files.get_mut(file.path.as_str()) else {
            files.insert(&file.path, file.clone());
            continue;
        };
        let mut symbols = std::mem::take(&mut known.symbols);
        let fresh: Vec<_> = file.symbols.iter().filter(|symbol| !symbols.contains(symbol)).cloned().collect();
        symbols.extend(fresh);
        if !file.change_type.is_empty() {
            *known = ClassifiedFile { old_path: known.old_path.take(), ..file.clone() };
        }
        known.symbols = symbols;
    }
    files.into_values().collect()
}
