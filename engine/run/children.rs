//! How a run starts its commands and agents.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use tokio::process::Command;

use super::{RUN_VARIABLE, Run};
use crate::config;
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
        #[expect(clippy::disallowed_methods, reason = "the one place where a run's children are made")]
        let mut command = Command::new(program);
        command.env(RUN_VARIABLE, &self.id);
        let env = &self.plan.config.env;
        command.envs((!env.path.is_empty()).then(|| ("PATH", env.search_path(self.plan.repo.checkout.as_deref()))));
        command
    }

    /// A command of the project's, which in a push gets its credentials from the wrapper.
    pub fn wrapped(&self, program: impl AsRef<OsStr>) -> Command {
        let Some(mut command) = self.configured(self.wrapper()) else { return self.command(program) };
        command.arg(program);
        command
    }

    fn wrapper(&self) -> &[String] {
        if self.plan.request.push.is_some() { &self.plan.config.push.wrapper } else { &[] }
    }

    /// A program that the configuration names. Its script is the file that goes with the rules, never the copy that is judged.
    pub fn configured(&self, argv: &[String]) -> Option<Command> {
        let mut words: Vec<PathBuf> = argv.iter().map(PathBuf::from).collect();
        if let Some(at) = config::script_at(argv) {
            let roots = self.rules_bench.get().map(|bench| &bench.root).into_iter().chain(&self.plan.repo.checkout);
            words[at] = roots.map(|root| root.join(&argv[at])).find(|file| file.exists()).unwrap_or(words[at].clone());
        }
        let mut command = self.command(words.first()?);
        command.args(&words[1..]);
        Some(command)
    }

    pub(super) async fn prepare_children(&self) -> Result<()> {
        let (repo, config) = (&self.plan.repo, &self.plan.config);
        let Some(push) = &self.plan.request.push else { return Ok(()) };
        if config.scripts().next().is_some() {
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
        command.arg("-0").current_dir(self.plan.repo.home());
        let running =
            process::run(command, None, Limits { total: WRAPPER_TIMEOUT, idle: None }, &self.cancel, |_, _| false);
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
