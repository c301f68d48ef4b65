//! Task files: reading each format into one shape, and writing a task's status back.

mod dependencies;
mod graph;
mod markdown;
mod node;
mod structured;
#[cfg(test)]
mod tests;
mod write;

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::files::read_limited;
use crate::model::error::{Context, Result};
use crate::model::events::PlannedStep;
use crate::pipeline::toml_file::{self, TomlFile};
use crate::util::{paths, text};

const BOM: &str = "\u{feff}";
const MAX_SPEC_BYTES: usize = 30_000;
/// For a timeout.
const TOO_LONG: Duration = Duration::from_hours(24 * 365);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Pending,
    InProgress,
    Completed,
    Failed,
    Skipped,
}

#[derive(Default)]
pub struct TaskFile {
    pub path: PathBuf,
    pub objective: Option<String>,
    pub exit_criteria: Vec<String>,
    pub gates: Vec<String>,
    pub entries: Vec<Entry>,
    /// The lines that look like tasks, in sections that hold none.
    pub strays: Vec<usize>,
}

#[derive(Default)]
pub struct Entry {
    pub id: String,
    /// Otherwise its id is its position.
    pub has_own_id: bool,
    /// What it is known by while the file is edited: its own id, or else its title.
    pub key: String,
    pub title: String,
    pub description: String,
    /// A file that says more, from the task file's folder.
    pub spec: Option<String>,
    pub status: Status,
    pub needs: Vec<Need>,
    pub timeout: Option<Duration>,
    offset: usize,
    slot: Slot,
}

/// A task that another must wait for.
pub struct Need {
    pub id: String,
    /// Where the file says so.
    offset: usize,
}

/// Where a status is written: `before`, its word and `after` take the place of `span`.
#[derive(Default)]
struct Slot {
    span: Range<usize>,
    before: String,
    after: String,
    /// For each `Status`, in order.
    words: [&'static str; 5],
}

/// What is wrong, and at which offset.
struct Fault {
    offset: usize,
    message: String,
    hint: String,
}

impl Fault {
    fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into(), hint: String::new() }
    }

    fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }
}

impl TaskFile {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, read_text(path)?.trim_start_matches(BOM))
    }

    fn parse(path: &Path, text: &str) -> Result<Self> {
        // Of the same length, so that offsets hold for the file itself.
        let text = text.replace("\r\n", " \n").replace('\r', "\n");
        match Self::parse_checked(path, &text) {
            Ok(file) => Ok(file),
            Err(Fault { offset, message, hint }) => {
                let here = std::env::current_dir().unwrap_or_default();
                let name = path.strip_prefix(here).unwrap_or(path).display().to_string();
                Err(TomlFile { name, text }.error_at(offset..offset, &message, &hint))
            }
        }
    }

    fn parse_checked(path: &Path, text: &str) -> Result<Self, Fault> {
        if let Some(offset) = text.find('\0') {
            return Err(Fault::at(offset, "it has a NUL byte").hint("save it as UTF-8 text"));
        }
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut file = match extension.as_str() {
            "yaml" | "yml" => structured::read(text, &node::of_yaml(text)?, false)?,
            "json" => structured::read(text, &node::of_json(text)?, true)?,
            _ => markdown::read(text)?,
        };
        file.path = path.into();
        file.assign_keys();
        graph::check(&file.entries)?;
        Ok(file)
    }

    fn assign_keys(&mut self) {
        let mut count_by_title = HashMap::new();
        for entry in &mut self.entries {
            let count = count_by_title.entry(entry.title.clone()).or_insert(0);
            *count += 1;
            entry.key = if entry.has_own_id { entry.id.clone() } else { format!("{} #{count}", entry.title) };
        }
    }

    pub fn as_steps(&self) -> Vec<PlannedStep> {
        let step = |entry: &Entry| PlannedStep {
            id: entry.id.clone(),
            title: entry.title.clone(),
            needs: entry.needs.iter().map(|need| need.id.clone()).collect(),
            part_of: None,
        };
        self.entries.iter().map(step).collect()
    }

    /// All that the agent is told of one task.
    pub fn text_of(&self, entry: &Entry) -> Result<String> {
        let spec = match &entry.spec {
            Some(name) => self.quote_spec(name)?,
            None => String::new(),
        };
        let mut parts = vec![entry.title.trim(), entry.description.trim(), spec.trim()];
        parts.retain(|part| !part.is_empty());
        Ok(parts.join("\n\n"))
    }

    fn quote_spec(&self, name: &str) -> Result<String> {
        let Some(file) = self.spec_file(name) else {
            return Ok(format!("Its details are in {name}, if the project has that file."));
        };
        let spec = text::normalise(&read_text(&file)?);
        let rest = if spec.len() > MAX_SPEC_BYTES { "\n[The rest is in that file.]" } else { "" };
        Ok(format!("From {name}:\n\n{}{rest}", &spec[..spec.floor_char_boundary(MAX_SPEC_BYTES)]))
    }

    /// Only one under the task file's folder is quoted, since a stranger's list could name any file of the user's.
    pub fn spec_file(&self, name: &str) -> Option<PathBuf> {
        let folder = self.path.parent()?;
        let mut places = folder.ancestors().filter_map(|above| above.join(name).canonicalize().ok());
        places.find(|file| file.is_file() && paths::is_plain_inside(folder, file))
    }
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = read_limited(path, toml_file::MAX_BYTES).with_context(|| format!("cannot read {}", path.display()))?;
    String::from_utf8(bytes).ok().with_context(|| format!("{} is not UTF-8 text", path.display()))
}

/// A bare number is minutes, or from 1000 on milliseconds.
fn duration(text: &str) -> Option<Duration> {
    let length = match text.trim().parse::<u64>() {
        Ok(minutes @ ..1000) => Duration::from_mins(minutes),
        Ok(ms) => Duration::from_millis(ms),
        Err(_) => humantime::parse_duration(text.trim()).ok()?,
    };
    if length < TOO_LONG { Some(length) } else { None }
}

/// A timeout of zero means that the task has none of its own.
fn unless_zero(timeout: Duration) -> Option<Duration> {
    if timeout.is_zero() { None } else { Some(timeout) }
}
