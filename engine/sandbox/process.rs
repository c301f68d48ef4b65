//! The `process` capability.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use wasmtime::Result;

use super::host::Host;
use super::{Guest, workspace};
use crate::files::{put_file, read_limited};
use crate::git::subject::Target;
use crate::process::{self, Ending, Limits};
use crate::wit::process::{Command, Finished};
use crate::wit::repo::Tree;
use crate::workspace::bench::{Bench, Purpose};
use crate::workspace::copies;
use crate::{paths, rules};

const MAX_SCRATCH_FILE_BYTES: usize = 32 << 20;
/// An activated environment puts the checkout's folders into these.
const SEARCH_PATHS: [&str; 4] = ["PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV"];

/// An error says why the command could not start.
pub(super) type Started = Result<Finished, String>;

impl crate::wit::process::Host for Guest {
    fn scratch_dir(&mut self) -> Result<String> {
        self.serve(|host| {
            let scratch =
                host.scratch.take().map_or_else(|| tempfile::Builder::new().prefix("tidegate-").tempdir(), Ok)?;
            Ok(host.scratch.insert(scratch).path().to_string_lossy().into())
        })
    }

    fn support_file(&mut self, name: String, text: String) -> Result<String> {
        self.serve(|host| {
            ensure!(host.step.grant.runs_commands(), "it wrote a file for commands, and may run none");
            host.charge(text.len())?;
            paths::check_relative(&name)?;
            // The same text has the same path in every run, so a command that names it is the same command.
            let mut folder = copies::folder(&host.run.plan.repo).unwrap_or_default().join("support");
            let path = format!("{:016x}/{name}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()));
            let is_there = std::fs::read(folder.join(&path)).is_ok_and(|found| found == text.as_bytes());
            if folder.is_relative() || !is_there && put_file(&folder, &path, Some(text.as_bytes())).is_err() {
                let temporary =
                    host.support.take().map_or_else(|| tempfile::Builder::new().prefix("tidegate-").tempdir(), Ok)?;
                folder = host.support.insert(temporary).path().into();
                put_file(&folder, &path, Some(text.as_bytes()))?;
            }
            Ok(folder.join(path).to_string_lossy().into())
        })
    }

    fn run(&mut self, command: Command) -> Result<Started> {
        self.serve(|host| host.run_command(command))
    }

    fn rewritten(&mut self) -> Result<Vec<(String, String)>> {
        self.serve(|host| {
            let patches = host.bench.as_ref().map(Bench::rewritten).transpose()?.unwrap_or_default();
            patches.into_iter().map(|(path, patch)| Ok((path, host.run.mask(&patch)?))).collect()
        })
    }
}

impl Host {
    fn run_command(&mut self, mut command: Command) -> anyhow::Result<Started> {
        let argv = self.granted_argv(&command)?;
        if self.run.plan.records_start && command.tree != Tree::Base {
            return Ok(Err("only the session's start is being checked".into()));
        }
        if !self.step.grant.branch.is_empty() {
            let folder = tempfile::Builder::new().prefix("tidegate-").tempdir()?;
            return self.spawn(&argv, &command, &folder.path().canonicalize()?, &[]);
        }
        let is_working_tree = self.stage.subject.target == Target::Worktree;
        let checkout = self.run.plan.repo.home().to_path_buf();
        // What is installed in the user's checkout is the user's to manage, and a copy of it borrows that.
        if is_working_tree && command.setup_key.is_some() {
            return Ok(Ok(nothing_to_do(&checkout)));
        }
        let unedited = command.edits.is_empty()
            && (command.tree == Tree::Head && !self.judges_draft || self.draft_edits().is_empty());
        if is_working_tree && command.tree != Tree::Base && unedited {
            return self.spawn(&argv, &command, &checkout, &[]);
        }

        let files = self.snapshot(command.tree)?;
        let files = files.edited(workspace::as_stored(&files, std::mem::take(&mut command.edits))?);
        if is_working_tree && command.tree == Tree::Base {
            return self.run_on_older_tree(&files, &argv, &command);
        }
        let bench = self.bench.take().map_or_else(|| Bench::lease(&self.run.plan.repo, Purpose::Commands), Ok)?;
        let finished = self.run_on_bench(&bench, &files, &argv, &command);
        self.bench = Some(bench);
        finished
    }

    pub(super) fn run_on_bench(
        &mut self,
        bench: &Bench,
        files: &crate::git::snapshot::Snapshot,
        argv: &[String],
        command: &Command,
    ) -> anyhow::Result<Started> {
        let checkout = self.run.plan.repo.home().to_path_buf();
        bench.show(&self.stage.subject, files)?;
        if !bench.has_borrowed() {
            bench.borrow(&checkout, &self.run.borrowed()?, command)?;
        }
        if bench.is_set_up(command) {
            return Ok(Ok(nothing_to_do(&bench.root)));
        }
        if command.setup_key.is_some() {
            bench.forget_setup(command)?;
        }
        let env_files = bench.lend(self.run.secrets()?.lendable_files())?;
        let mut variables =
            vec![("TIDEGATE_COPY", bench.root.clone().into()), ("TIDEGATE_CHECKOUT", checkout.clone().into())];
        for name in SEARCH_PATHS {
            let value = match name {
                "PATH" => Some(self.run.plan.config.env.search_path(Some(&checkout))),
                _ => std::env::var_os(name),
            };
            variables.extend(value.map(|value| (name, relocated(value, &checkout, bench))));
        }
        let finished = self.spawn(argv, command, &bench.root, &variables);
        drop(env_files);
        if let (Some(key), Ok(Ok(Finished { exit_code: Some(0), .. }))) = (&command.setup_key, &finished) {
            bench.record_setup(command, key)?;
        }
        finished
    }

    fn granted_argv(&self, command: &Command) -> anyhow::Result<Vec<String>> {
        let grant = &self.step.grant;
        command.env.iter().try_for_each(|(name, _)| grant.check_env(name))?;
        if !command.dir.is_empty() {
            paths::check_relative(&command.dir)?;
        }
        let Some(name) = &command.configured else {
            return grant.check_run(&command.argv).map(|()| command.argv.clone());
        };
        grant.check_command(name)?;
        let line = self.run.plan.config.param(&format!("commands.{name}"));
        let line = line.with_context(|| format!("there is no `{name}` under [commands] in {}", rules::CONFIG_FILE))?;
        let line = if command.argv.is_empty() { line } else { format!("{} \"$@\"", line.trim_end()) };
        Ok(["sh".into(), "-c".into(), line, "sh".into()].into_iter().chain(command.argv.iter().cloned()).collect())
    }

    fn spawn(
        &mut self,
        argv: &[String],
        command: &Command,
        root: &Path,
        variables: &[(&str, OsString)],
    ) -> anyhow::Result<Started> {
        let Ok(folder) = root.join(&command.dir).canonicalize() else {
            return Ok(Err(format!("there is no folder {}", command.dir)));
        };
        ensure!(
            folder.starts_with(root),
            "it tried to run a command in {}, which leads out of the repository",
            command.dir
        );
        let program: PathBuf = match argv[0].strip_prefix("**/") {
            Some(path) => {
                let mut places = folder.ancestors().filter(|it| it.starts_with(root)).map(|it| it.join(path));
                places.find(|place| place.exists()).unwrap_or_else(|| folder.join(path))
            }
            None if argv[0].contains('/') => folder.join(&argv[0]),
            None => (&argv[0]).into(),
        };
        let mut child =
            if self.step.grant.branch.is_empty() { self.run.wrapped(&program) } else { self.run.command(&program) };
        child.env_remove("TIDEGATE_COPY").envs(variables.iter().cloned());
        child.args(&argv[1..]).current_dir(&folder).env("PWD", &folder).envs(command.env.iter().cloned());
        let total = command.timeout_ms.map_or(Duration::MAX, Duration::from_millis).min(self.time_left());
        self.waited_outside = true;
        let mut log = self.run.command_log(&self.step.id, argv)?;
        let write_to_log = |stream, piece: &[u8]| {
            log.push(stream, piece);
            false
        };
        let running = process::run(child, None, Limits { total, idle: None }, &self.run.cancel, write_to_log);
        let output = match tokio::runtime::Handle::current().block_on(running) {
            Ok(output) => output,
            Err(error) => return Ok(Err(process::start_failure(&argv[0], &error))),
        };
        ensure!(output.ending != Ending::Stopped, "the run was stopped");
        let finished = Finished {
            exit_code: output.ending.code(),
            timed_out: output.ending == Ending::TimedOut,
            stdout: self.run.mask(&output.stdout)?,
            stderr: self.run.mask(&output.stderr)?,
            root: root.to_string_lossy().into(),
            scratch_files: self.take_scratch_files()?,
        };
        self.command_timed_out |= finished.timed_out && command.tree != Tree::Base;
        Ok(Ok(finished))
    }

    fn take_scratch_files(&self) -> anyhow::Result<Vec<(String, String)>> {
        let Some(scratch) = &self.scratch else { return Ok(Vec::new()) };
        let mut files = Vec::new();
        for entry in std::fs::read_dir(scratch.path())? {
            let entry = entry?;
            if entry.file_type()?.is_file() {
                let name = entry.file_name().to_string_lossy().into_owned();
                let bytes = read_limited(&entry.path(), MAX_SCRATCH_FILE_BYTES)
                    .with_context(|| format!("cannot read the report {name}"))?;
                files.push((name, self.run.mask(&String::from_utf8_lossy(&bytes))?));
                std::fs::remove_file(entry.path())?;
            }
        }
        files.sort();
        Ok(files)
    }
}

/// A list of folders, in which each of the checkout's is replaced by the copy's, if the copy has it.
fn relocated(list: OsString, checkout: &Path, bench: &Bench) -> OsString {
    let mut folders = Vec::new();
    for folder in std::env::split_paths(&list) {
        match folder.strip_prefix(checkout) {
            Ok(inside) if bench.root.join(inside).exists() => folders.push(bench.root.join(inside)),
            _ => folders.push(folder),
        }
    }
    std::env::join_paths(folders).unwrap_or(list)
}

pub(super) fn nothing_to_do(root: &Path) -> Finished {
    Finished {
        exit_code: Some(0),
        timed_out: false,
        stdout: String::new(),
        stderr: String::new(),
        root: root.to_string_lossy().into(),
        scratch_files: Vec::new(),
    }
}
