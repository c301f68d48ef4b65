//! Running a step's commands in the place that the host chose.

mod log;
mod older_tree;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use tempfile::TempDir;

use super::Run;
use crate::checkout::copies;
use crate::checkout::private_copy::{CopyUse, PrivateCopy};
use crate::files::{put_file, read_limited, temporary_folder};
use crate::git::snapshot::Snapshot;
use crate::host::services::{GrantedCommand, Place};
use crate::model::command::{Finished, Started};
use crate::model::error::{Context, Error, Result, ensure};
use crate::process::{self, Ending, Limits, Purpose};
use crate::syntax::index::IndexedChange;
use crate::syntax::languages;
pub use log::CommandLog;

const MAX_SCRATCH_FILE_BYTES: usize = 32 << 20;
const COPY_VARIABLE: &str = "TIDEGATE_COPY";
const CHECKOUT_VARIABLE: &str = "TIDEGATE_CHECKOUT";

type Variables = Vec<(&'static str, OsString)>;

/// Each folder is made when it is first needed, and given up when the step ends.
pub struct StepCommands {
    run: Arc<Run>,
    step: String,
    indexed: Arc<IndexedChange>,
    copy: Option<Arc<PrivateCopy>>,
    scratch: Option<TempDir>,
    /// For support files, where the shared folder cannot be written.
    own_support: Option<TempDir>,
}

impl StepCommands {
    pub fn new(run: Arc<Run>, step: &str, indexed: Arc<IndexedChange>) -> Self {
        Self { run, step: step.into(), indexed, copy: None, scratch: None, own_support: None }
    }

    pub fn scratch_dir(&mut self) -> Result<String> {
        Ok(made_once(&mut self.scratch)?.to_string_lossy().into())
    }

    pub fn support_file(&mut self, name: &str, text: &str) -> Result<String> {
        // The same text has the same path in every run, so a command that names it is the same command.
        let path = format!("{:016x}/{name}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()));
        if let Some(copies) = copies::folder(&self.run.plan.repo) {
            let shared = copies.join("support");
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
        match &command.place {
            Place::EmptyFolder => {
                let folder = temporary_folder()?;
                self.run_in(&folder.path().canonicalize()?, command, Variables::new())
            }
            Place::Checkout => self.run_in(self.run.plan.repo.home(), command, Variables::new()),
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

    fn run_in_copy(&self, copy: &PrivateCopy, files: &Snapshot, command: &GrantedCommand) -> Result<Started> {
        let environment = &self.run.environment;
        copy.show(&self.indexed.change, files)?;
        if !copy.has_borrowed() {
            copy.borrow(self.run.plan.repo.home(), &environment.borrowed()?, command.setup.as_ref())?;
        }
        if let Some(setup) = &command.setup {
            if copy.is_set_up(setup) {
                return Ok(Ok(Finished::at_once(&copy.root)));
            }
            copy.forget_setup(setup)?;
        }
        let env_files = copy.add_temporarily(environment.secrets()?.files_for_commands())?;
        let started = self.run_in(&copy.root, command, self.variables_for(copy))?;
        drop(env_files);
        if let Some(setup) = &command.setup
            && started.as_ref().is_ok_and(|finished| finished.exit_code == Some(0))
        {
            copy.record_setup(setup)?;
        }
        Ok(started)
    }

    /// An activated environment points search paths at the checkout, and in a copy they must lead to the copy.
    fn variables_for(&self, copy: &PrivateCopy) -> Variables {
        let checkout = self.run.plan.repo.home();
        let programs = self.run.plan.config.env.search_path(Some(checkout));
        let mut variables = vec![
            (COPY_VARIABLE, copy.root.clone().into()),
            (CHECKOUT_VARIABLE, checkout.into()),
            ("PATH", relocated(programs, checkout, &copy.root)),
        ];
        for name in languages::all_of(|language| language.search_path_variables) {
            if let Some(folders) = std::env::var_os(name) {
                variables.push((name, relocated(folders, checkout, &copy.root)));
            }
        }
        variables
    }

    fn run_in(&self, root: &Path, command: &GrantedCommand, variables: Variables) -> Result<Started> {
        let GrantedCommand { argv, dir, .. } = command;
        let environment = &self.run.environment;
        let Ok(folder) = root.join(dir).canonicalize() else { return Ok(Err(format!("there is no folder {dir}"))) };
        ensure!(folder.starts_with(root), "it tried to run a command in {dir}, which leads out of the repository");

        let program = find_program(&argv[0], &folder, root);
        let purpose = if command.setup.is_some() { Purpose::Install } else { Purpose::StepCommand };
        let launch = match command.place {
            // The wrapper's credentials are for the project's own commands.
            Place::EmptyFolder => environment.launch(purpose, program),
            _ => environment.launch_wrapped(purpose, program),
        };
        let time_left = command.deadline.saturating_duration_since(Instant::now());
        let limits = Limits::total(command.timeout.unwrap_or(time_left).min(time_left));
        let mut launch = launch.args(&argv[1..]).in_folder(&folder).without_env(COPY_VARIABLE).within(limits);
        for (name, value) in variables {
            launch = launch.env(name, value);
        }
        for (name, value) in &command.env {
            launch = launch.env(name, value);
        }

        let mut log = self.run.records.command_log(&self.step, argv)?;
        let write_to_log = |stream, piece: &[u8]| {
            log.push(stream, piece);
            false
        };
        let running = process::run(&launch, None, &self.run.cancel, write_to_log);
        let output = match tokio::runtime::Handle::current().block_on(running) {
            Ok(output) if output.ending == Ending::Stopped => return Err(Error::stopped()),
            Ok(output) => output,
            Err(error) => return Ok(Err(process::start_failure(&argv[0], &error))),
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

/// A list of folders, in which each of the checkout's is replaced by the copy's, if the copy has it.
fn relocated(list: OsString, checkout: &Path, copy: &Path) -> OsString {
    let mut folders = Vec::new();
    for folder in std::env::split_paths(&list) {
        match folder.strip_prefix(checkout) {
            Ok(inside) if copy.join(inside).exists() => folders.push(copy.join(inside)),
            _ => folders.push(folder),
        }
    }
    std::env::join_paths(folders).unwrap_or(list)
}
