//! The files that a run leaves in its folder: artifacts and logs.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::Run;
use super::command_log::CommandLog;
use super::events::Event;
use crate::files::{put_file, read_folder};
use crate::paths;

const ARTIFACTS: &str = "artifacts";
/// A pipeline chooses the names in this folder, so it holds nothing else of ours.
const LATEST: &str = "latest";
pub const LOGS: &str = "logs";
const MAX_LOG_CHARS: usize = 4000;

impl Run {
    pub(super) fn write_artifacts(&self, artifacts: BTreeMap<String, String>) -> Result<()> {
        let Some(folder) = self.journal.folder().filter(|_| !artifacts.is_empty()) else { return Ok(()) };
        let folder = folder.join(ARTIFACTS);
        for (name, text) in artifacts {
            let text = self.mask(&text)?;
            put_file(&folder, &name, Some(text.as_bytes()))?;
            // An analysis may follow a stranger's rules, so it leaves nothing outside its own run's folder.
            if self.plan.analysis_only.is_none() && self.plan.pipeline.deliver.latest.contains(&name) {
                put_file(&self.plan.repo.state_dir().join(LATEST), &name, Some(text.as_bytes()))?;
            }
        }
        self.emit(Event::ArtifactsWritten { folder });
        Ok(())
    }

    pub fn artifacts(&self) -> Result<Vec<(String, Vec<u8>)>> {
        self.journal.folder().map_or_else(|| Ok(Vec::new()), |folder| read_folder(&folder.join(ARTIFACTS)))
    }

    pub fn log(&self, step: &str, line: &str) {
        // A line that cannot be masked is not worth the risk.
        let line = self.mask(line).unwrap_or_default().chars().take(MAX_LOG_CHARS).collect();
        self.emit(Event::Log { step: step.into(), line });
    }

    /// Keeps a text among the logs as `STEP-N-NAME`.
    pub fn log_file(&self, step: &str, name: &str, text: &str) -> Result<()> {
        let Some(folder) = self.journal.folder().filter(|_| !text.trim().is_empty()) else { return Ok(()) };
        let folder = folder.join(LOGS);
        put_file(&folder, &free_name(&folder, step, name), Some(self.mask(text)?.as_bytes()))
    }

    pub fn command_log(&self, step: &str, argv: &[String]) -> Result<CommandLog> {
        let folder = self.journal.folder().map(|folder| folder.join(LOGS));
        let path = folder.map(|folder| folder.join(free_name(&folder, step, "command.log")));
        let line = argv.iter().map(|word| paths::shell_word(word)).collect::<Vec<_>>().join(" ");
        Ok(CommandLog::new(path, line, self.secrets()?))
    }
}

fn free_name(folder: &Path, step: &str, name: &str) -> String {
    let mut names = (1..).map(|number| format!("{step}-{number}-{name}"));
    names.find(|name| !folder.join(name).exists()).unwrap_or_default()
}
