//! The `process` capability.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use wasmtime::Result;

use super::host::Host;
use super::{Guest, workspace};
use crate::files::read_limited;
use crate::git::subject::Target;
use crate::process::{self, Ending, Limits};
use crate::wit::process::{Command, Finished};
use crate::wit::repo::Tree;
use crate::workspace::bench::{Bench, Purpose};
use crate::{paths, rules};

const MAX_SCRATCH_FILE_BYTES: usize = 32 << 20;

impl crate::wit::process::Host for Guest {
    fn scratch_dir(&mut self) -> Result<String> {
        self.serve(|host| {
            let scratch =
                host.scratch.take().map_or_else(|| tempfile::Builder::new().prefix("tidegate-").tempdir(), Ok)?;
            Ok(host.scratch.insert(scratch).path().to_string_lossy().into())
        })
    }

    fn run(&mut self, command: Command) -> Result<Result<Finished, String>> {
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
    fn run_command(&mut self, mut command: Command) -> anyhow::Result<Result<Finished, String>> {
        let argv = self.granted_argv(&command)?;
        if !self.step.grant.branch.is_empty() {
            let folder = tempfile::Builder::new().prefix("tidegate-").tempdir()?;
            return self.spawn(&argv, &command, &folder.path().canonicalize()?);
        }
        let unedited = command.edits.is_empty()
            && (command.tree == Tree::Head && !self.judges_draft || self.draft_edits().is_empty());
        if self.stage.subject.target == Target::Worktree && command.tree != Tree::Base && unedited {
            let checkout = self.run.plan.repo.checkout()?.to_path_buf();
            // What is installed in the user's checkout is the user's to manage.
            return if command.setup_key.is_some() {
                Ok(Ok(nothing_to_do(&checkout)))
            } else {
                self.spawn(&argv, &command, &checkout)
            };
        }

        let files = self.snapshot(command.tree)?;
        let files = files.edited(workspace::as_stored(&files, std::mem::take(&mut command.edits))?);
        if self.stage.subject.target == Target::Worktree && command.tree == Tree::Base {
            // It borrows what the checkout has installed.
            if command.setup_key.is_some() {
                return Ok(Ok(nothing_to_do(self.run.plan.repo.checkout()?)));
            }
            return self.run_on_bench(
                &Bench::lease(&self.run.plan.repo, Purpose::OlderState)?,
                &files,
                &argv,
                &command,
            );
        }
        let purpose = if self.run.plan.is_on_branch() { Purpose::Gate } else { Purpose::Commands };
        let bench = self.bench.take().map_or_else(|| Bench::lease(&self.run.plan.repo, purpose), Ok)?;
        let finished = self.run_on_bench(&bench, &files, &argv, &command);
        self.bench = Some(bench);
        finished
    }

    fn run_on_bench(
        &mut self,
        bench: &Bench,
        files: &crate::git::snapshot::Snapshot,
        argv: &[String],
        command: &Command,
    ) -> anyhow::Result<Result<Finished, String>> {
        if command.setup_key.as_ref().is_some_and(|key| bench.is_set_up(&command.dir, key)) {
            return Ok(Ok(nothing_to_do(&bench.root)));
        }
        bench.show(&self.stage.subject, files)?;
        if command.setup_key.is_some() {
            bench.forget_setup(&command.dir);
        }
        let env_files = bench.lend(self.run.secrets()?.lendable_files())?;
        let finished = self.spawn(argv, command, &bench.root);
        drop(env_files);
        if let (Some(key), Ok(Ok(Finished { exit_code: Some(0), .. }))) = (&command.setup_key, &finished) {
            bench.record_setup(&command.dir, key)?;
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

    fn spawn(&mut self, argv: &[String], command: &Command, root: &Path) -> anyhow::Result<Result<Finished, String>> {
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
        child.args(&argv[1..]).current_dir(&folder).env("PWD", &folder).envs(command.env.iter().cloned());
        let total = command.timeout_ms.map_or(Duration::MAX, Duration::from_millis).min(self.time_left());
        self.waited_outside = true;
        let running = process::run(child, None, Limits { total, idle: None }, &self.run.cancel, |_| false);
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
        self.run.log_output(&self.step.id, argv, &finished)?;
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

fn nothing_to_do(root: &Path) -> Finished {
    Finished {
        exit_code: Some(0),
        timed_out: false,
        stdout: String::new(),
        stderr: String::new(),
        root: root.to_string_lossy().into(),
        scratch_files: Vec::new(),
    }
}
