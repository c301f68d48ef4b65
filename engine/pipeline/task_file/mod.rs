//! Task files: reading each format into one shape, and writing a task's status back.

mod dependencies;
mod graph;
mod markdown;
mod node;
mod structured;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::files::{read_limited, rewrite_file};
use crate::model::error::{Context, Result, ensure};
use crate::model::events::PlannedStep;
use crate::pipeline::toml_file::{self, TomlFile};
use crate::util::{paths, text};

const BOM: &str = "\u{feff}";
const MAX_SPEC_BYTES: usize = 30_000;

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
    /// Each with the offset where it is named.
    pub needs: Vec<(String, usize)>,
    pub timeout: Option<Duration>,
    offset: usize,
    slot: Slot,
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
        let parsed = match path.extension().map(|it| it.to_string_lossy().to_lowercase()).as_deref() {
            _ if let Some(at) = text.find('\0') => {
                Err(Fault::at(at, "it has a NUL byte").hint("save it as UTF-8 text"))
            }
            Some("yaml" | "yml") => node::of_yaml(&text).and_then(|root| structured::read(&text, &root, false)),
            Some("json") => node::of_json(&text).and_then(|root| structured::read(&text, &root, true)),
            _ => markdown::read(&text),
        };
        let parsed = parsed.map(Self::with_keys);
        let checked = parsed.and_then(|file| graph::check(&file.entries).map(|()| Self { path: path.into(), ..file }));
        checked.map_err(|Fault { offset, message, hint }| {
            let here = std::env::current_dir().unwrap_or_default();
            let name = path.strip_prefix(here).unwrap_or(path).display().to_string();
            TomlFile { name, text }.error_at(offset..offset, &message, &hint)
        })
    }

    fn with_keys(mut self) -> Self {
        let mut seen = HashMap::new();
        for entry in &mut self.entries {
            let count = seen.entry(entry.title.clone()).and_modify(|count| *count += 1).or_insert(1);
            entry.key = if entry.has_own_id { entry.id.clone() } else { format!("{} #{count}", entry.title) };
        }
        self
    }

    pub fn as_steps(&self) -> Vec<PlannedStep> {
        let step = |entry: &Entry| PlannedStep {
            id: entry.id.clone(),
            title: entry.title.clone(),
            needs: entry.needs.iter().map(|need| need.0.clone()).collect(),
            part_of: None,
        };
        self.entries.iter().map(step).collect()
    }

    /// All that the agent is told of one task.
    pub fn text_of(&self, entry: &Entry) -> Result<String> {
        let spec = entry.spec.as_ref().map(|name| match self.spec_file(name) {
            Some(file) => {
                let spec = text::normalise(&read_text(&file)?);
                let rest = if spec.len() > MAX_SPEC_BYTES { "\n[The rest is in that file.]" } else { "" };
                Result::<_>::Ok(format!("From {name}:\n\n{}{rest}", &spec[..spec.floor_char_boundary(MAX_SPEC_BYTES)]))
            }
            None => Ok(format!("Its details are in {name}, if the project has that file.")),
        });
        let parts = [entry.title.clone(), entry.description.clone()].into_iter().chain(spec.transpose()?);
        Ok(parts.map(|part| part.trim().to_string()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"))
    }

    /// Only one under the task file's folder is quoted, since a stranger's list could name any file of the user's.
    pub fn spec_file(&self, name: &str) -> Option<PathBuf> {
        let folder = self.path.parent()?;
        let mut places = folder.ancestors().filter_map(|above| above.join(name).canonicalize().ok());
        places.find(|file| file.is_file() && paths::is_plain_inside(folder, file))
    }

    /// Reads the file again, since its owner may have edited it meanwhile.
    pub fn write_status(&self, entry: &Entry, status: Status) -> Result<()> {
        let old = read_text(&self.path)?;
        let (bom, body) = old.split_at(old.len() - old.trim_start_matches(BOM).len());
        let new = with_status(&self.path, body, entry, status)?;
        let written = if new == body { Ok(()) } else { rewrite_file(&self.path, &format!("{bom}{new}")) };
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn with_status(path: &Path, text: &str, entry: &Entry, status: Status) -> Result<String> {
    let before = TaskFile::parse(path, text)?;
    let found = before.entries.iter().position(|it| it.key == entry.key);
    let at = found.with_context(|| format!("it no longer has the task \"{}\"", entry.title))?;
    if before.entries[at].status == status {
        return Ok(text.into());
    }
    let Slot { span, before: lead, after, words } = &before.entries[at].slot;
    let newline = ["\r\n", "\r"].into_iter().find(|it| text.contains(it)).unwrap_or("\n");
    let mut new = text.to_string();
    new.replace_range(span.clone(), &format!("{lead}{}{}", words[status as usize], after.replace('\n', newline)));

    let gist = |file: &TaskFile| {
        file.entries.iter().map(|it| (it.id.clone(), it.title.clone(), it.needs.len())).collect::<Vec<_>>()
    };
    let is_intact = TaskFile::parse(path, &new).is_ok_and(|after| gist(&after) == gist(&before));
    ensure!(is_intact, "that would change more of {} than the status of {}", path.display(), entry.id);
    Ok(new)
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = read_limited(path, toml_file::MAX_BYTES).with_context(|| format!("cannot read {}", path.display()))?;
    String::from_utf8(bytes).ok().with_context(|| format!("{} is not UTF-8 text", path.display()))
}

/// A bare number is minutes, or from 1000 on milliseconds.
fn duration(text: &str) -> Option<Duration> {
    let span = match text.trim().parse::<u64>() {
        Ok(minutes @ ..1000) => Some(Duration::from_mins(minutes)),
        Ok(ms) => Some(Duration::from_millis(ms)),
        Err(_) => humantime::parse_duration(text.trim()).ok(),
    };
    span.filter(|span| *span < Duration::from_hours(24 * 365))
}
