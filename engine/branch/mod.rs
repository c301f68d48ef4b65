//! The branch that a task or a push works on: its commits, and how they leave it.

pub mod address;
pub mod commit;
mod conflict;
pub mod keep;
pub mod land;
mod outgoing;
pub mod push;
pub mod rebase;
pub mod remote;
pub mod replay;
pub mod work;

use anyhow::Result;
use git2::Oid;
use serde::{Deserialize, Serialize};

use crate::git::Repo;

/// Where the branch stands. All are commit ids.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Tip {
    pub base: String,
    pub head: String,
    pub cause: Cause,
    /// The newest commit of the remote's default branch that is known.
    pub onto: Option<String>,
    /// The commit of the remote's copy whose work `head` holds, or that the user has replaced.
    pub incorporated: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Start,
    Work,
    Fix {
        step: String,
        /// A hash of what was wrong.
        failure: String,
        /// The head that it was wrong with.
        before: String,
    },
    Delivery,
    Rebase,
}

impl Tip {
    pub fn base(&self, repo: &Repo) -> Result<Oid> {
        repo.oid(&self.base)
    }

    pub fn head(&self, repo: &Repo) -> Result<Oid> {
        repo.oid(&self.head)
    }
}

/// What a step asks to become of the branch once it has ended.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Move {
    Commit { tree: String, message: Option<String> },
    To(Tip),
}
