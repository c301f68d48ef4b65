//! How far each task file has come. The store holds it, and a file in the checkout mirrors it for other tools.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::files::replace_file;
use crate::model::error::{Context, Hint, Result};
use crate::model::task::Reflection;
use crate::pipeline::task_file::{Entry, Status};
use crate::run::Run;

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
    /// The task's own run, and that of the file.
    pub run: String,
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

/// Held for as long as a run works on the file.
pub fn claim(run: &Run, file: &Path) -> Result<File> {
    let name = format!("tasks-{:016x}.lock", xxhash_rust::xxh3::xxh3_64(key(file).as_bytes()));
    let lock = File::create(run.plan.repo.state_dir().join(name))?;
    lock.try_lock()
        .ok()
        .with_context(|| format!("another run is working on {}", file.display()))
        .hint("see `tidegate runs`")?;
    Ok(lock)
}

impl Progress {
    pub fn load(run: &Run, file: &Path) -> Result<Self> {
        let stored = run.journal.store()?.recall(&key(file))?.map(|json| serde_json::from_str(&json)).transpose()?;
        Ok(stored.unwrap_or_else(|| Self { started_at: now(), tasks: BTreeMap::new() }))
    }

    pub fn of(&self, entry: &Entry) -> Option<&Record> {
        // Another title is another plan's task, unless this one was reworded while it ran.
        self.tasks.get(&entry.key).filter(|record| record.title == entry.title || entry.status == Status::InProgress)
    }

    /// Those of the tasks that it needs, then the newest.
    pub fn reflections_for(&self, entry: &Entry) -> Vec<Reflection> {
        let mut done: Vec<_> = self.tasks.iter().filter(|(id, _)| **id != entry.key).collect();
        done.sort_by_key(|(id, record)| {
            std::cmp::Reverse((entry.needs.iter().any(|it| it.0 == **id), &record.ended_at))
        });
        done.into_iter().filter_map(|(_, record)| record.reflection.clone()).take(MAX_REFLECTIONS).collect()
    }

    pub fn set(&mut self, run: &Run, file: &Path, entry: &Entry, record: Record) -> Result<()> {
        self.tasks.insert(entry.key.clone(), record);
        run.journal.store()?.remember(&key(file), &serde_json::to_string(self)?)?;
        self.mirror(run, file).with_context(|| format!("cannot write {MIRROR}"))
    }

    fn mirror(&self, run: &Run, file: &Path) -> Result<()> {
        let checkout = run.plan.repo.checkout()?;
        let mirror = checkout.join(MIRROR);
        crate::model::error::ensure!(!mirror.parent().is_some_and(Path::is_symlink), "its folder is a symbolic link");
        let turn = File::create(run.plan.repo.state_dir().join("progress.lock"))?;
        turn.lock()?;

        let source = file.strip_prefix(checkout).unwrap_or(file).to_string_lossy();
        let task = |it: &Record| {
            let id = &it.id;
            let reflection = it
                .reflection
                .as_ref()
                .map(|it| json!({"taskId": id, "title": it.title, "summary": it.summary, "filesChanged": it.files}));
            let facts = json!({
                "status": it.status, "startedAt": it.started_at, "completedAt": it.ended_at, "error": it.error,
                "reflection": reflection, "run": it.run,
            });
            (id.clone(), facts)
        };
        let own = json!({
            "sourcePath": source, "tasks": self.tasks.values().map(task).collect::<Map<_, _>>(),
            "startedAt": self.started_at, "lastUpdatedAt": now(), "paused": false,
        });
        let old: Value =
            std::fs::read(&mirror).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        let mut files = old["prds"].as_object().cloned().unwrap_or_default();
        let plain: Vec<&str> = source.split(|it: char| !it.is_ascii_alphanumeric() && !"_-".contains(it)).collect();
        let is_free = |name: &String| files.get(name).is_none_or(|it| it["sourcePath"] == own["sourcePath"]);
        let name = Some(plain.join("-").trim_matches('-').to_string()).filter(is_free).unwrap_or(source.to_string());
        files.insert(name, own.clone());
        let mut all = own;
        all["prds"] = files.into();
        replace_file(&mirror, format!("{all:#}\n").as_bytes())
    }
}
