//! A command in a private copy: what it is lent, and whether it may run at all.

use std::ffi::OsString;
use std::path::Path;

use super::{COPY_VARIABLE, StepCommands, made_once};
use crate::checkout::copies;
use crate::checkout::private_copy::PrivateCopy;
use crate::git::snapshot::Snapshot;
use crate::host::services::{Code, GrantedCommand, Place};
use crate::model::command::{Finished, Started};
use crate::model::error::Result;
use crate::process::Launch;
use crate::run::confinement::{Needs, Prepared, Setting, ToolsOwnFiles};
use crate::sandbox::denial::{self, Denial};
use crate::sandbox::{Method, Policy};
use crate::syntax::languages;

const CHECKOUT_VARIABLE: &str = "TIDEGATE_CHECKOUT";
const LENT_VARIABLE: &str = "TIDEGATE_LENT";
const ATTEMPTS_FILE: &str = "tidegate-connections";

impl StepCommands {
    pub(super) fn run_in_copy(
        &mut self,
        copy: &PrivateCopy,
        files: &Snapshot,
        command: &GrantedCommand,
    ) -> Result<Started> {
        let run = self.run.clone();
        let method = run.confinement.method()?;
        if let Method::Unavailable(reason) = method
            && command.code != Code::Users
        {
            let refusal = format!(
                "Written tests, reverted code and mutants were not run, since nothing can confine them: {reason}.\n\
                 hint: to run them unconfined, set TIDEGATE_SANDBOX=off"
            );
            self.unchecked.push(refusal.clone());
            return Ok(Err(refusal));
        }
        copy.show(&self.indexed.change, files)?;
        if !copy.has_borrowed() {
            copy.borrow(run.plan.repo.home(), &run.environment.borrowed()?, command.setup.as_ref())?;
        }
        if let Some(setup) = &command.setup {
            if copy.is_set_up(setup) {
                return Ok(Ok(Finished::at_once(&copy.root)));
            }
            copy.forget_setup(setup)?;
        }
        let started = self.run_confined(copy, command, method)?;
        if let Some(setup) = &command.setup
            && started.as_ref().is_ok_and(|finished| finished.exit_code == Some(0))
        {
            copy.record_setup(setup)?;
        }
        Ok(started)
    }

    fn run_confined(&mut self, copy: &PrivateCopy, command: &GrantedCommand, method: &Method) -> Result<Started> {
        let run = self.run.clone();
        let is_install = command.setup.is_some();
        // With a credential and a way out, wrong code could act on a real system.
        let gets_credentials = command.code != Code::MadeUp || method.cuts_the_network() || *method == Method::Off;
        let secrets = run.environment.secrets()?;
        let env_files = if gets_credentials && !is_install { secrets.files_to_lend() } else { Vec::new() };
        let in_use = copy.start_using(env_files)?;

        let launch = match self.describe(&copy.root, command)? {
            Ok(launch) => self.with_copys_variables(launch, copy).env(LENT_VARIABLE, in_use.lent.join("\n")),
            Err(reason) => return Ok(Err(reason)),
        };
        let mut needs =
            if is_install { Needs::of_installs(&run.plan) } else { Needs::of_tests(&run.plan.config, &command.argv) };
        needs.write.extend(self.scratch.iter().map(|folder| folder.path().into()));
        needs.read.extend(self.changed_files.iter().flat_map(|list| list.file.parent()).map(Into::into));
        needs.read.extend(self.own_support.iter().map(|folder| folder.path().into()));
        needs.read.extend(copies::folder(&run.plan.repo).map(|folder| folder.join(super::SUPPORT)));
        let temporary = made_once(&mut self.temporary)?;
        if command.is_watched {
            needs.attempts_file = Some(temporary.join(ATTEMPTS_FILE));
        }
        let setting = Setting { copy, temporary, needs, is_wrapped: gets_credentials };
        let Prepared { confined, policy, withheld } = match run.confinement.prepare(launch, &setting)? {
            Ok(prepared) => prepared,
            Err(reason) => return Ok(Err(reason)),
        };

        let started = self.run_to_its_end(confined.launch, &copy.root, command)?;
        drop(confined.forwarding);
        drop(in_use);
        // What made-up code was refused is nothing to allow.
        if let Ok(finished) = &started
            && finished.exit_code != Some(0)
            && command.code == Code::Users
            && matches!(command.place, Place::PrivateCopy(_))
        {
            let mut denials = policy.map(|policy| denials_of(&policy, finished)).unwrap_or_default();
            denials.extend(copy.variables_named_in_code(&withheld)?.into_iter().map(Denial::Variable));
            // A test that confinement stops fails on the parent too, and would pass for an older failure.
            self.unchecked.extend(denials.iter().map(Denial::describe));
        }
        Ok(started)
    }

    /// An activated environment points search paths at the checkout, and in a copy they must lead to the copy.
    fn with_copys_variables(&self, launch: Launch, copy: &PrivateCopy) -> Launch {
        let checkout = self.run.plan.repo.home();
        let programs = self.run.plan.config.env.search_path(Some(checkout));
        let mut launch = launch.env(COPY_VARIABLE, &copy.root).env(CHECKOUT_VARIABLE, checkout);
        launch = launch.env("PATH", relocated(programs, checkout, &copy.root));
        for name in languages::all_of(|language| language.search_path_variables) {
            if let Some(folders) = std::env::var_os(name) {
                launch = launch.env(name, relocated(folders, checkout, &copy.root));
            }
        }
        launch
    }
}

fn denials_of(policy: &Policy, finished: &Finished) -> Vec<Denial> {
    let reports = finished.scratch_files.iter().map(|(_name, text)| text.as_str());
    denial::find(policy, [finished.stdout.as_str(), &finished.stderr].into_iter().chain(reports), &ToolsOwnFiles)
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
