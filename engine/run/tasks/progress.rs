//! How far each task file has come. The store holds it, and a file in the checkout mirrors it for other tools.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::files::replace_file;
use crate::git::Repo;
use crate::model::error::{Context, Result, ensure, failure};
use crate::model::task::Reflection;
use crate::pipeline::task_file::{Entry, Status};
use crate::store::Store;

pub const MIRROR: &str = ".ralph/progress.json";
const MAX_REFLECTIONS: usize = 10;

#[derive(Serialize, Deserialize)]
pub struct Progress {
    started_at: String,
    /// By their keys.
    tasks: BTreeMap<String, Record>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub title: String,
    pub status: Status,
    /// The file was told of this status.
    pub is_written: bool,
    /// The task's own run.
    pub run: String,
    /// The run of the file.
    pub parent: String,
    pub started_at: String,
    pub ended_at: Option<String>,
    pub error: Option<String>,
    pub reflection: Option<Reflection>,
}

pub fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}

fn key(file: &Path) -> String {
    format!("tasks/{}", file.display())
}

/// The lock that is held for as long as a run works on the file.
pub fn claim(repo: &Repo, file: &Path) -> Result<File> {
    let name = format!("tasks-{:016x}.lock", xxhash_rust::xxh3::xxh3_64(key(file).as_bytes()));
    let lock = File::create(repo.state_dir().join(name))?;
    if lock.try_lock().is_err() {
        return Err(failure!("another run is working on {}", file.display()).hint("see `tidegate runs`"));
    }
    Ok(lock)
}

impl Progress {
    pub fn load(store: &Store, file: &Path) -> Result<Self> {
        match store.recall(&key(file))? {
            Some(json) => Ok(serde_json::from_str(&json)?),
            None => Ok(Self { started_at: now(), tasks: BTreeMap::new() }),
        }
    }

    pub fn of(&self, entry: &Entry) -> Option<&Record> {
        let record = self.tasks.get(&entry.key)?;
        // Another title is another plan's task, unless this one was reworded while it ran.
        if record.title != entry.title && entry.status != Status::InProgress {
            return None;
        }
        Some(record)
    }

    /// Those of the tasks that it needs, then the newest.
    pub fn reflections_for(&self, entry: &Entry) -> Vec<Reflection> {
        let is_needed = |key: &str| entry.needs.iter().any(|need| need.id == key);
        let mut others: Vec<_> = self.tasks.iter().filter(|(key, _)| **key != entry.key).collect();
        others.sort_by_key(|(key, record)| Reverse((is_needed(key), &record.ended_at)));
        others.into_iter().filter_map(|(_, record)| record.reflection.clone()).take(MAX_REFLECTIONS).collect()
    }

    pub fn set(&mut self, entry: &Entry, record: Record) {
        self.tasks.insert(entry.key.clone(), record);
    }

    pub fn save(&self, store: &Store, repo: &Repo, file: &Path) -> Result<()> {
        store.remember(&key(file), &serde_json::to_string(self)?)?;
        self.write_mirror(repo, file).with_context(|| format!("cannot write {MIRROR}"))
    }

    /// The mirror has this file's progress at its top level, and that of every file under `prds`.
    fn write_mirror(&self, repo: &Repo, file: &Path) -> Result<()> {
        let checkout = repo.checkout()?;
        let mirror = checkout.join(MIRROR);
        ensure!(!mirror.parent().is_some_and(Path::is_symlink), "its folder is a symbolic link");
        let lock = File::create(repo.state_dir().join("progress.lock"))?;
        lock.lock()?;

        let source = file.strip_prefix(checkout).unwrap_or(file).to_string_lossy();
        let mut tasks = Map::new();
        for record in self.tasks.values() {
            tasks.insert(record.id.clone(), record.as_mirrored());
        }
        let mut whole = json!({
            "sourcePath": source,
            "tasks": tasks,
            "startedAt": self.started_at,
            "lastUpdatedAt": now(),
            "paused": false,
        });
        let old: Value = serde_json::from_slice(&std::fs::read(&mirror).unwrap_or_default()).unwrap_or_default();
        let mut files = old["prds"].as_object().cloned().unwrap_or_default();
        files.insert(name_in_mirror(&source, &files), whole.clone());
        whole["prds"] = files.into();
        replace_file(&mirror, format!("{whole:#}\n").as_bytes())
    }
}

impl Record {
    fn as_mirrored(&self) -> Value {
        let reflection = self.reflection.as_ref().map(|Reflection { title, summary, files }| {
            json!({"taskId": self.id, "title": title, "summary": summary, "filesChanged": files})
        });
        json!({
            "status": self.status,
            "startedAt": self.started_at,
            "completedAt": self.ended_at,
            "error": self.error,
            "reflection": reflection,
            "run": self.run,
        })
    }
}

/// The path with dashes for its punctuation, or the path itself where another file has taken that name.
fn name_in_mirror(source: &str, files: &Map<String, Value>) -> String {
    let dashed = source.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    let name = dashed.trim_matches('-');
    let is_taken = files.get(name).is_some_and(|other| other["sourcePath"] != source);
    if is_taken { source.into() } else { name.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_record_is_written_back_as_it_was() {
        let stored = concat!(
            r#"{"started_at":"t0","tasks":{"01":{"id":"01","title":"Walls","status":"in_progress","is_written":true,"#,
            r#""run":"own","parent":"file","started_at":"t1","ended_at":null,"error":null,"#,
            r#""reflection":{"title":"Walls","summary":"Built.","files":["wall.js"]}}}}"#,
        );
        let progress: Progress = serde_json::from_str(stored).unwrap();
        assert_eq!(serde_json::to_string(&progress).unwrap(), stored);
    }

    #[test]
    fn two_files_never_share_a_name_in_the_mirror() {
        let files = Map::from_iter([("docs-plan-md".into(), json!({"sourcePath": "docs/plan.md"}))]);
        for (source, expected) in
            [("docs/plan.md", "docs-plan-md"), ("docs-plan.md", "docs-plan.md"), (".a/to_do.md", "a-to_do-md")]
        {
            assert_eq!(name_in_mirror(source, &files), expected);
        }
    }
}
