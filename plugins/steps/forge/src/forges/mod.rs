//! The forges that the step knows, and what it needs from each.
//!
//! To add one, write a file here that implements [`Forge`] and has a [`ForgeKind`], and list that in [`KINDS`]. Like
//! any program that a step runs, its program must be granted: in [`GRANT`], and in pipelines/push.toml.

mod github;
mod gitlab;

use tidegate_outputs::{PullRequest, Push};
use tidegate_sdk::Result;

pub static KINDS: &[ForgeKind] = &[github::KIND, gitlab::KIND];

pub const GRANT: &str = r#"{ branch = ["pause"], run = [["gh"], ["glab"]], env = ["GLAB_CHECK_UPDATE"] }"#;

/// How to recognise a forge from a remote's address.
pub struct ForgeKind {
    /// The value of `push.forge`. A host with this in its name is taken for such a forge.
    pub name: &'static str,
    /// Where its makers run it.
    pub public_host: &'static str,
    pub new: fn(Project) -> Box<dyn Forge>,
}

/// Where a repository is on a forge.
#[derive(Clone, Debug, PartialEq)]
pub struct Project {
    pub host: String,
    /// Such as `owner/name`.
    pub path: String,
}

pub trait Forge {
    /// Opens the branch's pull request, or puts `section` into the description of the open one.
    fn open(&self, push: &Push, title: &str, section: &str) -> Result<PullRequest>;

    fn status(&self, request: &PullRequest) -> Result<PullRequestStatus>;

    /// The checks of any commit. Only their names and verdicts are used.
    fn checks_of(&self, commit: &str) -> Result<Vec<Check>>;

    /// What a failed check printed.
    fn log(&self, check: &Check) -> Result<String>;
}

pub struct PullRequestStatus {
    pub is_open: bool,
    /// The commit that the forge has as its head. Just after a push, this can be the one before.
    pub head: String,
    pub has_conflicts: bool,
    pub checks: Vec<Check>,
}

pub struct Check {
    pub name: String,
    pub verdict: Verdict,
    pub link: String,
    pub description: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Passed,
    Failed,
    /// It will give no verdict by itself: it was cancelled, could not start, or waits for someone.
    Unfinished,
    Pending,
    Skipped,
}
