//! The `process` capability.

use std::time::{Duration, Instant};

use super::workspace;
use crate::cache;
use crate::host::StepContext;
use crate::host::bindings::process::{self, Command, Finished};
use crate::host::bindings::repo::Tree;
use crate::host::guest::Guest;
use crate::host::services::{Code, GrantedCommand, Place};
use crate::model::change::Target;
use crate::model::command::{self as model, Setup, Started};
use crate::model::convert::Convert;
use crate::model::error::{Context, Result, ensure};
use crate::pipeline::rules::CONFIG_FILE;
use crate::util::paths;

/// What a step says of a command's edits, if it has any.
#[derive(PartialEq)]
enum Edits {
    MadeUp,
    Harmless,
}

impl process::Host for Guest {
    fn scratch_dir(&mut self) -> wasmtime::Result<String> {
        self.serve(|context| context.services.scratch_dir())
    }

    fn support_file(&mut self, name: String, text: String) -> wasmtime::Result<String> {
        self.serve(|context| {
            ensure!(context.step.grant.runs_commands(), "it wrote a file for commands, and may run none");
            context.count_bytes(text.len())?;
            paths::check_relative(&name)?;
            context.services.support_file(&name, &text)
        })
    }

    fn run(&mut self, command: Command) -> wasmtime::Result<Result<Finished, String>> {
        self.serve(|context| Ok(context.run_command(command, Edits::MadeUp, false)?.convert()))
    }

    fn run_with_harmless_edits(&mut self, command: Command) -> wasmtime::Result<Result<Finished, String>> {
        self.serve(|context| Ok(context.run_command(command, Edits::Harmless, false)?.convert()))
    }

    fn run_watched(&mut self, command: Command) -> wasmtime::Result<Result<Finished, String>> {
        self.serve(|context| Ok(context.run_command(command, Edits::MadeUp, true)?.convert()))
    }

    fn run_ahead(&mut self, command: Command, has_harmless_edits: bool) -> wasmtime::Result<bool> {
        self.serve(|context| {
            let granted = context.granted(command, if has_harmless_edits { Edits::Harmless } else { Edits::MadeUp })?;
            context.services.run_command_ahead(granted)
        })
    }

    fn rewritten(&mut self) -> wasmtime::Result<Vec<(String, String)>> {
        self.serve(|context| context.services.rewritten())
    }

    fn spent_ms(&mut self) -> wasmtime::Result<u64> {
        self.serve(|context| Ok(context.time_in_commands.as_millis() as u64))
    }
}

impl StepContext {
    fn code_of(&self, tree: Tree) -> Code {
        let sees_the_draft = tree == Tree::Draft || (tree == Tree::Head && self.judges_draft);
        if sees_the_draft && !self.draft_edits().is_empty() { Code::Written } else { Code::Users }
    }

    fn granted(&self, command: Command, edits: Edits) -> Result<GrantedCommand> {
        let is_made_up = edits == Edits::MadeUp && !command.edits.is_empty();
        Ok(GrantedCommand {
            argv: self.granted_argv(&command)?,
            place: self.place_of(&command)?,
            code: if is_made_up { Code::MadeUp } else { self.code_of(command.tree) },
            setup: setup_of(&command),
            is_watched: false,
            dir: command.dir,
            env: command.env,
            timeout: command.timeout_ms.map(Duration::from_millis),
            deadline: self.deadline.at,
        })
    }

    fn run_command(&mut self, command: Command, edits: Edits, is_watched: bool) -> Result<Started> {
        let tree = command.tree;
        self.deadline.allow_grace();
        let granted = GrantedCommand { is_watched, ..self.granted(command, edits)? };
        let change = &self.indexed.change;
        // What is installed in the user's checkout is the user's to manage, and a copy of it borrows that.
        if change.target == Target::Worktree && granted.setup.is_some() {
            return Ok(Ok(model::Finished::at_once(change.repo.home())));
        }
        let start = Instant::now();
        let started = self.services.run_command(&granted)?;
        self.time_in_commands += start.elapsed();
        for reason in self.services.take_unchecked() {
            if !self.gathered.unchecked.contains(&reason) {
                self.gathered.unchecked.push(reason);
            }
        }
        if tree != Tree::Base && started.as_ref().is_ok_and(|finished| finished.timed_out) {
            self.command_timed_out = true;
        }
        Ok(started)
    }

    fn granted_argv(&self, command: &Command) -> Result<Vec<String>> {
        let grant = &self.step.grant;
        for (name, _) in &command.env {
            grant.check_env(name)?;
        }
        if !command.dir.is_empty() {
            paths::check_relative(&command.dir)?;
        }
        let Some(name) = &command.configured else {
            grant.check_run(&command.argv)?;
            return Ok(command.argv.clone());
        };
        grant.check_command(name)?;
        let line = self.services.configured_command(name, &command.dir);
        let mut line = line.with_context(|| format!("there is no `{name}` under [commands] in {CONFIG_FILE}"))?;
        if !command.argv.is_empty() {
            line = format!("{} \"$@\"", line.trim_end());
        }
        let mut argv = vec!["sh".into(), "-c".into(), line, "sh".into()];
        argv.extend(command.argv.iter().cloned());
        Ok(argv)
    }

    fn place_of(&self, command: &Command) -> Result<Place> {
        if !self.step.grant.branch.is_empty() {
            return Ok(Place::EmptyFolder);
        }
        let is_working_tree = self.indexed.change.target == Target::Worktree;
        let is_edited = !command.edits.is_empty() || self.code_of(command.tree) == Code::Written;
        if is_working_tree && command.tree != Tree::Base && !is_edited {
            return Ok(Place::Checkout);
        }
        let files = self.snapshot(command.tree)?;
        let files = files.edited(workspace::as_stored(&files, command.edits.clone())?);
        if is_working_tree && command.tree == Tree::Base {
            Ok(Place::OlderTree(files))
        } else {
            Ok(Place::PrivateCopy(files))
        }
    }
}

fn setup_of(command: &Command) -> Option<Setup> {
    let key = command.setup_key.clone()?;
    let identity = cache::encode(&(&command.dir, &command.configured, &command.argv));
    Some(Setup { name: format!("{:x}", xxhash_rust::xxh3::xxh3_64(&identity)), dir: command.dir.clone(), key })
}
