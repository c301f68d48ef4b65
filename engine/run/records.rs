//! What a run leaves for people to read, with secrets masked: artifacts and logs.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::commands::CommandLog;
use super::environment::Environment;
use super::journal::Journal;
use super::plan::Plan;
use crate::files::{put_file, read_folder};
use crate::model::error::Result;
use crate::model::events::Event;
use crate::util::paths;
use crate::util::sync::Locked;

const ARTIFACTS: &str = "artifacts";
/// A pipeline chooses the names in this folder, so it holds nothing else of ours.
const LATEST: &str = "latest";
pub const LOGS: &str = "logs";
const MAX_LOG_CHARS: usize = 4000;

pub struct Records {
    plan: Arc<Plan>,
    journal: Arc<Journal>,
    environment: Arc<Environment>,
    /// A command's log is made at its first output, and another command may start before that.
    given_names: Mutex<HashSet<String>>,
}

impl Records {
    pub fn new(plan: Arc<Plan>, journal: Arc<Journal>, environment: Arc<Environment>) -> Self {
        Self { plan, journal, environment, given_names: Mutex::default() }
    }

    pub fn write_artifacts(&self, artifacts: BTreeMap<String, String>) -> Result<()> {
        let Some(run_folder) = self.journal.folder() else { return Ok(()) };
        if artifacts.is_empty() {
            return Ok(());
        }
        let folder = run_folder.join(ARTIFACTS);
        for (name, text) in artifacts {
            let text = self.environment.mask(&text)?;
            put_file(&folder, &name, Some(text.as_bytes()))?;
            // An analysis may follow a stranger's rules, so it leaves nothing outside its own run's folder.
            if self.plan.analysis_only.is_none() && self.plan.pipeline.deliver.latest.contains(&name) {
                put_file(&self.plan.repo.state_dir().join(LATEST), &name, Some(text.as_bytes()))?;
            }
        }
        self.journal.emit(Event::ArtifactsWritten { folder });
        Ok(())
    }

    /// Each one's name and content.
    pub fn artifacts(&self) -> Result<Vec<(String, Vec<u8>)>> {
        match self.journal.folder() {
            Some(folder) => read_folder(&folder.join(ARTIFACTS)),
            None => Ok(Vec::new()),
        }
    }

    pub fn log(&self, step: &str, line: &str) {
        // A line that cannot be masked is not worth the risk.
        let line = self.environment.mask(line).unwrap_or_default().chars().take(MAX_LOG_CHARS).collect();
        self.journal.emit(Event::Log { step: step.into(), line });
    }

    /// Keeps a text among the logs as `STEP-N-NAME`.
    pub fn log_file(&self, step: &str, name: &str, text: &str) -> Result<()> {
        let Some(folder) = self.logs_folder() else { return Ok(()) };
        if text.trim().is_empty() {
            return Ok(());
        }
        put_file(&folder, &self.free_name(&folder, step, name), Some(self.environment.mask(text)?.as_bytes()))
    }

    pub fn command_log(&self, step: &str, argv: &[String]) -> Result<CommandLog> {
        let path = self.logs_folder().map(|folder| folder.join(self.free_name(&folder, step, "command.log")));
        let words: Vec<String> = argv.iter().map(|word| paths::shell_word(word)).collect();
        Ok(CommandLog::new(path, words.join(" "), self.environment.secrets()?))
    }

    fn logs_folder(&self) -> Option<PathBuf> {
        Some(self.journal.folder()?.join(LOGS))
    }

    fn free_name(&self, folder: &Path, step: &str, name: &str) -> String {
        let mut given = self.given_names.locked();
        let mut names = (1..).map(|number| format!("{step}-{number}-{name}"));
        let free = names.find(|name| !given.contains(name) && !folder.join(name).exists()).unwrap_or_default();
        given.insert(free.clone());
        free
    }
}
