//! Running a step's commands in the place that the host chose.

mod ahead;
mod in_copy;
mod log;
mod older_tree;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::Run;
use super::environment::SharedList;
use crate::checkout::copies;
use crate::checkout::private_copy::{CopyUse, PrivateCopy};
use crate::files::{put_file, read_limited, temporary_folder};
use crate::host::services::{GrantedCommand, Place};
use crate::model::command::{Finished, Started};
use crate::model::error::{Context, Error, Result, ensure};
use crate::pipeline::Step;
use crate::process::{self, Ending, Launch, Limits, Purpose};
use crate::syntax::index::IndexedChange;
use ahead::Ahead;
pub use log::CommandLog;

const MAX_SCRATCH_FILE_BYTES: usize = 32 << 20;
const COPY_VARIABLE: &str = "TIDEGATE_COPY";
const BASE_VARIABLE: &str = "TIDEGATE_BASE";
const CHANGED_FILES_VARIABLE: &str = "TIDEGATE_CHANGED_FILES";
/// The folder of support files, among the private copies.
const SUPPORT: &str = "support";

/// Each folder is made when it is first needed, and given up when the step ends.
pub struct StepCommands {
    run: Arc<Run>,
    step: Arc<Step>,
    indexed: Arc<IndexedChange>,
    cancel: CancellationToken,
    ahead: Ahead,
    copy: Option<Arc<PrivateCopy>>,
    has_installed: bool,
    scratch: Option<TempDir>,
    changed_files: Option<SharedList>,
    /// For support files, where the shared folder cannot be written.
    own_support: Option<TempDir>,
    /// What confined commands get as their temporary folder.
    temporary: Option<TempDir>,
    /// Why confinement kept a check from being made, for each time that it has.
    pub unchecked: Vec<String>,
}

impl StepCommands {
    pub fn new(run: Arc<Run>, step: &Arc<Step>, indexed: Arc<IndexedChange>) -> Self {
        Self {
            cancel: run.cancel.clone(),
            ahead: Ahead::new(&run.cancel),
            run,
            step: step.clone(),
            indexed,
            copy: None,
            has_installed: false,
            scratch: None,
            changed_files: None,
            own_support: None,
            temporary: None,
            unchecked: Vec::new(),
        }
    }

    pub fn scratch_dir(&mut self) -> Result<String> {
        Ok(made_once(&mut self.scratch)?.to_string_lossy().into())
    }

    pub fn support_file(&mut self, name: &str, text: &str) -> Result<String> {
        // The same text has the same path in every run, so a command that names it is the same command.
        let path = format!("{:016x}/{name}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()));
        if let Some(copies) = copies::folder(&self.run.plan.repo) {
            let shared = copies.join(SUPPORT);
            let is_there = std::fs::read(shared.join(&path)).is_ok_and(|found| found == text.as_bytes());
            if is_there || put_file(&shared, &path, Some(text.as_bytes())).is_ok() {
                return Ok(shared.join(path).to_string_lossy().into());
            }
        }
        let own = made_once(&mut self.own_support)?;
        put_file(own, &path, Some(text.as_bytes()))?;
        Ok(own.join(path).to_string_lossy().into())
    }

    pub fn rewritten(&self) -> Result<Vec<(String, String)>> {
        let Some(copy) = &self.copy else { return Ok(Vec::new()) };
        let mut patches = copy.rewritten()?;
        for (_, patch) in &mut patches {
            *patch = self.run.environment.mask(patch)?;
        }
        Ok(patches)
    }

    pub fn run(&mut self, command: &GrantedCommand) -> Result<Started> {
        if self.run.plan.only_records_session_start && !matches!(command.place, Place::OlderTree(_)) {
            return Ok(Err("only the session's start is being checked".into()));
        }
        if command.is_watched && !self.is_confined(command)? {
            return Ok(Err("it is not confined".into()));
        }
        if let Some(finished) = self.result_from_ahead(command) {
            return Ok(Ok(finished));
        }
        self.has_installed |= command.setup.is_some();
        match &command.place {
            Place::EmptyFolder => {
                let folder = temporary_folder()?;
                self.run_unconfined(&folder.path().canonicalize()?, command)
            }
            Place::Checkout => self.run_unconfined(self.run.plan.repo.clone().home(), command),
            Place::OlderTree(files) => self.run_on_older_tree(files, command),
            Place::PrivateCopy(files) => {
                let copy = match &self.copy {
                    Some(copy) => copy.clone(),
                    None => Arc::new(PrivateCopy::lease(&self.run.plan.repo, CopyUse::Commands)?),
                };
                self.copy = Some(copy.clone());
                self.run_in_copy(&copy, files, command)
            }
        }
    }

    fn is_confined(&self, command: &GrantedCommand) -> Result<bool> {
        let is_in_copy = matches!(command.place, Place::PrivateCopy(_));
        Ok(is_in_copy && self.run.confinement.method()?.confines())
    }

    fn run_unconfined(&mut self, root: &Path, command: &GrantedCommand) -> Result<Started> {
        match self.describe(root, command)? {
            Ok(launch) => self.run_to_its_end(launch.without_env(COPY_VARIABLE), root, command),
            Err(reason) => Ok(Err(reason)),
        }
    }

    /// The inner error says why the command cannot be started.
    fn describe(&mut self, root: &Path, command: &GrantedCommand) -> Result<Result<Launch, String>> {
        let GrantedCommand { argv, dir, .. } = command;
        let Ok(folder) = root.join(dir).canonicalize() else { return Ok(Err(format!("there is no folder {dir}"))) };
        ensure!(folder.starts_with(root), "it tried to run a command in {dir}, which leads out of the repository");

        let program = find_program(&argv[0], &folder, root);
        let purpose = if command.setup.is_some() { Purpose::Install } else { Purpose::StepCommand };
        let time_left = command.deadline.saturating_duration_since(Instant::now());
        let limits = Limits::total(command.timeout.unwrap_or(time_left).min(time_left));
        let launch = self.run.environment.launch(purpose, program).args(&argv[1..]).in_folder(&folder).within(limits);
        let base = self.indexed.change.base_id.map(|id| id.to_string()).unwrap_or_default();
        Ok(Ok(launch.env(BASE_VARIABLE, base).env(CHANGED_FILES_VARIABLE, self.list_changed_files()?)))
    }

    /// Gives the list's path. Deleted files are left out, since most tools refuse one.
    fn list_changed_files(&mut self) -> Result<PathBuf> {
        let mut list = String::new();
        for file in self.indexed.change.paths()?.iter() {
            if !file.is_deleted && self.step.paths.admits(&file.path) {
                // A name must not pass for two.
                list += &file.path.replace('\n', "\\n");
                list.push('\n');
            }
        }
        let written = self.run.environment.write_list(&list)?;
        Ok(self.changed_files.insert(written).file.clone())
    }

    fn run_to_its_end(&self, mut launch: Launch, root: &Path, command: &GrantedCommand) -> Result<Started> {
        let argv = &command.argv;
        let environment = &self.run.environment;
        for (name, value) in &command.env {
            launch = launch.env(name, value);
        }

        let mut log = self.run.records.command_log(&self.step.id, argv)?;
        let write_to_log = |stream, piece: &[u8]| {
            log.push(stream, piece);
            false
        };
        let running = process::run(&launch, None, &self.cancel, write_to_log);
        let output = match tokio::runtime::Handle::current().block_on(running) {
            Ok(output) if output.ending == Ending::Stopped => return Err(Error::stopped()),
            Ok(output) => output,
            Err(error) => return Ok(Err(process::start_failure(&launch.program(), &error))),
        };
        Ok(Ok(Finished {
            exit_code: output.ending.code(),
            timed_out: output.ending == Ending::TimedOut,
            stdout: environment.mask(&output.stdout)?,
            stderr: environment.mask(&output.stderr)?,
            root: root.to_string_lossy().into(),
            scratch_files: self.take_scratch_files()?,
        }))
    }

    fn take_scratch_files(&self) -> Result<Vec<(String, String)>> {
        let Some(scratch) = &self.scratch else { return Ok(Vec::new()) };
        let mut files = Vec::new();
        for entry in std::fs::read_dir(scratch.path())? {
            let entry = entry?;
            if entry.file_type()?.is_file() {
                let name = entry.file_name().to_string_lossy().into_owned();
                let bytes = read_limited(&entry.path(), MAX_SCRATCH_FILE_BYTES)
                    .with_context(|| format!("cannot read the report {name}"))?;
                files.push((name, self.run.environment.mask(&String::from_utf8_lossy(&bytes))?));
                std::fs::remove_file(entry.path())?;
            }
        }
        files.sort();
        Ok(files)
    }
}

fn made_once(slot: &mut Option<TempDir>) -> Result<&Path> {
    let folder = match slot.take() {
        Some(folder) => folder,
        None => temporary_folder()?,
    };
    Ok(slot.insert(folder).path())
}

/// A path that starts with `**/` is looked for in the command's folder, and then above it.
fn find_program(written: &str, folder: &Path, root: &Path) -> PathBuf {
    if let Some(path) = written.strip_prefix("**/") {
        let mut places = folder.ancestors().filter(|above| above.starts_with(root)).map(|above| above.join(path));
        return places.find(|place| place.exists()).unwrap_or_else(|| folder.join(path));
    }
    if written.contains('/') { folder.join(written) } else { written.into() }
}
