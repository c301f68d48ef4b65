//! A change, and the files around it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Each edited path's new content as it is to be stored, or none if it is deleted.
pub type Edits = BTreeMap<String, Option<String>>;

/// What a run is asked to judge.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// A commit, or a range with `..`.
    Revision(String),
    Staged,
    Worktree,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum ReadError {
    Absent,
    /// It is there and is not text, for this reason.
    Unreadable(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    pub message: String,
    /// The files that it changed.
    pub paths: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Added,
    Modified,
    Deleted,
    Renamed,
}

/// Adjacent changed lines. On a side with no lines, `start` is the line
/// before the gap.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hunk {
    pub old_start: u32,
    pub old_lines: u32,
    pub new_start: u32,
    pub new_lines: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    /// Where a renamed file was.
    pub old_path: Option<String>,
    pub status: Status,
    pub hunks: Vec<Hunk>,
    /// Why it has no text to compare, such as being binary.
    pub unreadable: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EntryKind {
    File,
    Directory,
    Symlink,
    Submodule,
}

/// How `search` compares words, which are runs of letters, digits, `_` and `$`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Matching {
    /// The whole word, in the same case.
    Exact,
    /// Any part of a word, in any case, singular or plural: `order`
    /// matches `listOrders` and `ORDER_ID`.
    Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    /// An index into the searched words.
    pub word: u32,
    /// How often it occurs, up to 255.
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MatchedFile {
    pub path: String,
    /// How many different words the file has.
    pub vocabulary: u32,
    pub hits: Vec<Hit>,
}
