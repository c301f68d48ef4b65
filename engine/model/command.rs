//! What a project's command gave.

use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finished {
    /// None when a signal or the timeout ended it.
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    /// The last 4 MiB of each stream, with secrets masked.
    pub stdout: String,
    pub stderr: String,
    /// The absolute path of the files that it ran on.
    pub root: String,
    /// The name and text of each file that it left in `scratch_dir`.
    pub scratch_files: Vec<(String, String)>,
}

/// A command's end, or why it could not start.
pub type Started = Result<Finished, String>;

/// A command that installs dependencies. What it leaves in a private copy is kept.
pub struct Setup {
    /// The same for the same command in the same folder.
    pub name: String,
    pub dir: String,
    /// It is not run again until this changes.
    pub key: String,
}

impl Finished {
    /// For a command that need not run.
    pub fn at_once(root: &Path) -> Self {
        Self {
            exit_code: Some(0),
            timed_out: false,
            stdout: String::new(),
            stderr: String::new(),
            root: root.to_string_lossy().into(),
            scratch_files: Vec::new(),
        }
    }
}
