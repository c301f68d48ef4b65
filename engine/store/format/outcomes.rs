//! Steps' outcomes and the moves of a run's own branch, as they are stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::findings::{ClassifiedFile, RecordedFinding, State};
use super::{stored_enum, stored_struct};
use crate::model::convert::Convert;
use crate::model::{branch, outcome};

stored_enum!(outcome::StepStatus => #[serde(rename_all = "lowercase")] StepStatus {
    Passed, Failed, Unchecked, Skipped, Error, Parked, Running, Pending
});

stored_struct!(outcome::StepOutcome => StepOutcome {
    id: String,
    status: StepStatus,
    reason: Option<String>,
    blocks: bool,
    cached: bool,
    #[serde(default)]
    timed_out: bool,
    ms: u64,
    gathered: Gathered,
});

stored_struct!(outcome::Gathered => Gathered {
    findings: Vec<RecordedFinding>,
    settlements: Vec<Settlement>,
    classified: Vec<ClassifiedFile>,
    outputs: BTreeMap<String, String>,
    edits: BTreeMap<String, Option<String>>,
    deliveries: Vec<Delivery>,
    artifacts: BTreeMap<String, String>,
    moved: Option<Move>,
    #[serde(default)]
    unchecked: Vec<String>,
});

stored_struct!(outcome::Settlement => Settlement {
    id: String,
    state: State,
    evidence: Vec<String>,
});

stored_struct!(outcome::Delivery => Delivery {
    message: String,
    files: BTreeMap<String, Option<String>>,
});

stored_struct!(branch::BranchPosition => BranchPosition {
    base: String,
    head: String,
    cause: Cause,
    onto: Option<String>,
    incorporated: Option<String>,
});

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Start,
    Work,
    Fix { step: String, failure: String, before: String },
    Delivery,
    Rebase,
}

impl Convert<Cause> for branch::Cause {
    fn convert(self) -> Cause {
        match self {
            Self::Start => Cause::Start,
            Self::Work => Cause::Work,
            Self::Fix { step, failure, before } => Cause::Fix { step, failure, before },
            Self::Delivery => Cause::Delivery,
            Self::Rebase => Cause::Rebase,
        }
    }
}

impl Convert<branch::Cause> for Cause {
    fn convert(self) -> branch::Cause {
        match self {
            Self::Start => branch::Cause::Start,
            Self::Work => branch::Cause::Work,
            Self::Fix { step, failure, before } => branch::Cause::Fix { step, failure, before },
            Self::Delivery => branch::Cause::Delivery,
            Self::Rebase => branch::Cause::Rebase,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Move {
    Commit { tree: String, message: Option<String> },
    To(BranchPosition),
}

impl Convert<Move> for branch::Move {
    fn convert(self) -> Move {
        match self {
            Self::Commit { tree, message } => Move::Commit { tree, message },
            Self::To(position) => Move::To(position.convert()),
        }
    }
}

impl Convert<branch::Move> for Move {
    fn convert(self) -> branch::Move {
        match self {
            Self::Commit { tree, message } => branch::Move::Commit { tree, message },
            Self::To(position) => branch::Move::To(position.convert()),
        }
    }
}
