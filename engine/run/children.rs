//! How a run starts its commands and agents.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use tokio::process::Command;

use super::{RUN_VARIABLE, Run};
use crate::git::subject::Subject;
use crate::process::{self, Ending, Limits};
use crate::workspace::bench::{Bench, Purpose};
use crate::workspace::secrets::Secrets;

/// Long enough for a person to unlock a secrets manager.
const WRAPPER_TIMEOUT: Duration = Duration::from_mins(3);
/// What any shell in between sets.
const NO_SECRETS: [&str; 5] = ["PATH", "PWD", "OLDPWD", "_", RUN_VARIABLE];

impl Run {
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env(RUN_VARIABLE, &self.id);
        let first = &self.plan.config.env.path;
        if !first.is_empty() {
            let root = self.plan.repo.checkout.clone().unwrap_or_default();
            let rest = std::env::var_os("PATH").unwrap_or_default();
            let folders = first.iter().map(|folder| root.join(folder)).chain(std::env::split_paths(&rest));
            command.env("PATH", std::env::join_paths(folders).unwrap_or(rest));
        }
        command
    }

    /// A command of the project's, which in a push gets its credentials from the wrapper.
    pub fn wrapped(&self, program: impl AsRef<OsStr>) -> Command {
        let Some((wrapper, arguments)) = self.wrapper().split_first() else { return self.command(program) };
        let mut command = self.command(self.configured_program(wrapper));
        command.args(arguments).arg(program);
        command
    }

    fn wrapper(&self) -> &[String] {
        if self.plan.request.push.is_some() { &self.plan.config.push.wrapper } else { &[] }
    }

    /// A relative path means the file that goes with the rules, never the copy that is being judged.
    pub fn configured_program(&self, program: &str) -> PathBuf {
        let from_rules = self.rules_bench.get().map(|bench| bench.root.join(program)).filter(|file| file.exists());
        let local = self.plan.repo.checkout.as_ref().map(|checkout| checkout.join(program));
        from_rules.or(local).filter(|_| program.contains('/')).unwrap_or_else(|| program.into())
    }

    pub(super) async fn prepare_children(&self) -> Result<()> {
        let (repo, config) = (&self.plan.repo, &self.plan.config);
        let Some(push) = &self.plan.request.push else { return Ok(()) };
        let mut programs = [&config.agent.command, &config.agent.acp, &config.push.wrapper]
            .into_iter()
            .filter_map(|argv| argv.first());
        if programs.any(|program| program.contains('/') && !program.starts_with('/')) {
            let (bench, rules) =
                (Bench::lease(repo, Purpose::Rules)?, Subject::between(repo, None, repo.oid(&push.base)?)?);
            bench.show(&rules, &rules.head()?)?;
            self.rules_bench.get_or_init(|| bench);
        }
        if let Some(wrapper) = self.wrapper().first() {
            let supplied = self.supplied_values(wrapper).await?;
            self.secrets.set(Arc::new(Secrets::find(repo, &config.env, &supplied)?));
        }
        Ok(())
    }

    /// What the wrapper adds to the environment, so that it can be masked.
    async fn supplied_values(&self, wrapper: &str) -> Result<Vec<String>> {
        let mut command = self.wrapped("env");
        command.arg("-0").current_dir(self.plan.repo.checkout.as_ref().unwrap_or(&self.plan.repo.git_dir));
        let running =
            process::run(command, None, Limits { total: WRAPPER_TIMEOUT, idle: None }, &self.cancel, |_| false);
        let output = running.await.map_err(|error| anyhow!(process::start_failure(wrapper, &error)))?;
        ensure!(output.ending == Ending::Exited(0), "`push.wrapper` failed: {:.600}", output.stderr.trim());
        let is_added =
            |(name, value): &(&str, &str)| !NO_SECRETS.contains(name) && std::env::var(name).as_deref() != Ok(value);
        Ok(output
            .stdout
            .split('\0')
            .filter_map(|it| it.split_once('='))
            .filter(is_added)
            .map(|it| it.1.into())
            .collect())
    }
}
