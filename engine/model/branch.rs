//! The branch that a task or a push works on.

/// Where the branch stands. All are commit ids.
#[derive(Clone, Debug, PartialEq)]
pub struct BranchPosition {
    pub base: String,
    pub head: String,
    pub cause: Cause,
    /// The newest commit of the remote's default branch that is known.
    pub onto: Option<String>,
    /// The commit of the remote's copy whose work `head` holds, or that the user has replaced.
    pub incorporated: Option<String>,
}

/// What last moved the branch.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    Start,
    /// The agent did a task.
    Work,
    /// The agent repaired what a step found.
    Fix {
        step: String,
        /// A hash of what was wrong.
        failure: String,
        /// The head that it was wrong with.
        before: String,
    },
    /// Steps delivered files.
    Delivery,
    Rebase,
}

/// What a step asks to become of the branch once it has ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    Commit { tree: String, message: Option<String> },
    To(BranchPosition),
}

/// How a rebase, a merge or a push ended.
pub enum BranchOutcome {
    Done,
    /// The branch has to move here, and be checked again.
    MovesTo(BranchPosition),
    Obstructed(Obstacle),
}

pub enum Obstacle {
    /// The files whose conflicts no agent resolved.
    Conflict(Vec<String>),
    /// The commits that someone else pushed meanwhile, a line each.
    Overtaken(Vec<String>),
    /// The outgoing files that hold a secret, a line each.
    Secret(Vec<String>),
    /// Any other reason.
    Refused(String),
}

impl BranchOutcome {
    pub fn refused(reason: impl Into<String>) -> Self {
        Self::Obstructed(Obstacle::Refused(reason.into()))
    }
}
