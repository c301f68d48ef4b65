//! What the host needs from a run to serve one step.
//!
//! The host checks each call against the step's grant and limits. Whatever then touches the store, a private copy,
//! an agent or a branch is behind these traits, which `run` implements.

use std::time::{Duration, Instant};

use crate::git::snapshot::Snapshot;
use crate::model::agent::{Answer, Prompt};
use crate::model::branch::BranchOutcome;
use crate::model::change::Edits;
use crate::model::command::{Setup, Started};
use crate::model::error::Result;
use crate::model::finding::{Finding, RecordedFinding};
use crate::pipeline::Pipeline;

pub trait Services: RunAccess + Commands + AgentAccess + BranchAccess + Send {}

/// Reading from the run, and recording in it.
pub trait RunAccess {
    fn pipeline(&self) -> &Pipeline;

    /// A fact that the WIT's `report.param` lists.
    fn param(&self, name: &str) -> Result<Option<String>>;

    /// The line of that name for a folder, or else for the root.
    fn configured_command(&self, name: &str, dir: &str) -> Option<String>;

    fn findings_so_far(&self) -> Vec<RecordedFinding>;

    /// Why the user has waived a finding, if they have.
    fn waiver_for(&self, finding: &Finding) -> Result<Option<String>>;

    /// Refuses the paths that no grant can open.
    fn check_editable(&self, path: &str) -> Result<()>;

    /// Takes the user's secrets out of a text.
    fn mask(&self, text: &str) -> Result<String>;

    fn log(&self, line: &str);

    fn recall(&self) -> Result<Option<String>>;

    fn remember(&self, text: &str) -> Result<()>;
}

pub trait Commands {
    fn scratch_dir(&mut self) -> Result<String>;

    /// Writes a file outside the repository, and gives its absolute path.
    fn support_file(&mut self, name: &str, text: &str) -> Result<String>;

    fn run_command(&mut self, command: &GrantedCommand) -> Result<Started>;

    /// Starts a command that will be asked for, if that can be done now, and says whether it did.
    fn run_command_ahead(&mut self, command: GrantedCommand) -> Result<bool>;

    /// Why confinement has kept checks from being made, since this was last asked.
    fn take_unchecked(&mut self) -> Vec<String>;

    /// Each committed file that the last command changed in its private copy, with the patch.
    fn rewritten(&self) -> Result<Vec<(String, String)>>;
}

/// A command that the step's grant allows.
pub struct GrantedCommand {
    pub argv: Vec<String>,
    /// From the root.
    pub dir: String,
    pub env: Vec<(String, String)>,
    pub place: Place,
    pub code: Code,
    pub setup: Option<Setup>,
    /// It is run only to learn whether it tries to connect where it may not.
    pub is_watched: bool,
    /// What the step asked for, if anything.
    pub timeout: Option<Duration>,
    /// When the step's own time ends.
    pub deadline: Instant,
}

/// Whose code a command runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Code {
    /// What a commit or the checkout has.
    Users,
    /// That, with a draft's edits, such as written tests.
    Written,
    /// It has edits that are never meant to be kept, such as a mutant or a reverted fix.
    MadeUp,
}

/// Where a command runs.
pub enum Place {
    /// For a step that may move the branch, whose commands talk to a forge and must run no project code.
    EmptyFolder,
    Checkout,
    PrivateCopy(Snapshot),
    /// A private copy of what the working tree was before the change.
    OlderTree(Snapshot),
}

pub trait AgentAccess {
    /// Why no agent can be asked, if that is so.
    fn why_no_agent(&self) -> Result<Option<String>>;

    fn edit_draft(&self, job: &DraftJob) -> Result<DraftWork>;

    fn set_guardrails(&self, text: &str) -> Result<()>;
}

pub struct DraftJob<'a> {
    pub prompt: &'a Prompt,
    pub draft: Snapshot,
    pub may_edit: bool,
    pub time_left: Duration,
    /// Refuses a path that the step may not write.
    pub check_granted: &'a dyn Fn(&str) -> Result<()>,
}

pub struct DraftWork {
    pub answer: Answer,
    /// Those that were accepted.
    pub edits: Edits,
}

pub trait BranchAccess {
    fn edit_branch(&self, prompt: &Prompt) -> Result<BranchWork>;

    fn rebase(&self) -> Result<BranchOutcome>;

    fn merge(&self) -> Result<BranchOutcome>;

    fn push(&self) -> Result<BranchOutcome>;
}

pub struct BranchWork {
    pub answer: Answer,
    /// The id of the git tree with the accepted edits. None if there are none.
    pub tree: Option<String>,
}
