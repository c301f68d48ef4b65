//! What a run's commands and agents get besides the files that are judged: programs, dependencies and secrets.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::thread::Scope;
use std::time::Duration;

use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::plan::Plan;
use crate::checkout::private_copy::{CopyUse, PrivateCopy};
use crate::checkout::secrets::{self, Secrets};
use crate::checkout::untracked::Untracked;
use crate::files::temporary_folder;
use crate::git::change::Change;
use crate::model::change::Target;
use crate::model::error::{Error, Result, ensure};
use crate::pipeline::config;
use crate::process::{self, Ending, Launch, Limits, Purpose, RUN_VARIABLE};
use crate::util::sync::{Locked, Memo};

/// Long enough for a person to unlock a secrets manager.
const WRAPPER_TIMEOUT: Duration = Duration::from_mins(3);
/// Any shell in between sets these, so they are no secrets of the wrapper's.
const SHELL_VARIABLES: [&str; 5] = ["PATH", "PWD", "OLDPWD", "_", RUN_VARIABLE];

pub struct Environment {
    plan: Arc<Plan>,
    run_id: String,
    secrets: Memo<Arc<Secrets>>,
    /// The folder of the lists of changed files. The steps that use it own it.
    lists: Mutex<Weak<TempDir>>,
    /// In a push: the default branch's files, which hold the scripts that the configuration names.
    rules_copy: OnceLock<PrivateCopy>,
    /// In a push: the variables that the wrapper sets, with their values.
    supplied: OnceLock<BTreeMap<String, String>>,
    /// What the working tree was. Steps take turns in it, so that the dependencies are copied once.
    pub(super) older_copy: Mutex<Option<PrivateCopy>>,
}

/// The file is there for as long as this is held.
pub(super) struct SharedList {
    pub file: PathBuf,
    _folder: Arc<TempDir>,
}

impl Environment {
    pub(super) fn new(plan: Arc<Plan>, run_id: &str) -> Self {
        Self {
            plan,
            run_id: run_id.into(),
            secrets: Memo::default(),
            lists: Mutex::default(),
            rules_copy: OnceLock::new(),
            supplied: OnceLock::new(),
            older_copy: Mutex::default(),
        }
    }

    /// Starts on what the first command would wait for, while the steps are being loaded. A failure here comes up
    /// again when that is asked for.
    pub(super) fn prepare_for_commands<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        scope.spawn(|| drop(self.secrets()));
        scope.spawn(|| drop(self.plan.indexed.change.paths()));
        scope.spawn(process::orphans::prepare);
    }

    /// Puts a list where commands can read it. Steps with the same list share its file.
    pub(super) fn write_list(&self, list: &str) -> Result<SharedList> {
        let mut shared = self.lists.locked();
        let folder = match shared.upgrade() {
            Some(folder) => folder,
            None => Arc::new(temporary_folder()?),
        };
        *shared = Arc::downgrade(&folder);
        let file = folder.path().join(format!("{:032x}", xxhash_rust::xxh3::xxh3_128(list.as_bytes())));
        // An unconfined command may have edited it.
        if !std::fs::read(&file).is_ok_and(|found| found == list.as_bytes()) {
            std::fs::write(&file, list)?;
        }
        Ok(SharedList { file, _folder: folder })
    }

    /// A program that is marked as this run's, with the configured `PATH`.
    pub fn launch(&self, purpose: Purpose, program: impl AsRef<OsStr>) -> Launch {
        let launch = Launch::new(purpose, program).env(RUN_VARIABLE, &self.run_id);
        let env = &self.plan.config.env;
        if env.path.is_empty() {
            launch
        } else {
            launch.env("PATH", env.search_path(self.plan.repo.checkout.as_deref()))
        }
    }

    /// The command line of a program that the configuration names.
    ///
    /// Its script is the file that goes with the rules, never the one in the change that is judged.
    pub(super) fn configured(&self, argv: &[String]) -> Vec<OsString> {
        let mut words: Vec<OsString> = argv.iter().map(OsString::from).collect();
        if let Some(index) = config::script_at(argv) {
            let roots = self.rules_folder().into_iter().chain(self.plan.repo.checkout.as_deref());
            if let Some(script) = roots.map(|root| root.join(&argv[index])).find(|file| file.exists()) {
                words[index] = script.into();
            }
        }
        words
    }

    /// In a push, where the default branch's scripts are.
    pub(super) fn rules_folder(&self) -> Option<&Path> {
        Some(&self.rules_copy.get()?.root)
    }

    /// In a push, what starts each of the project's commands and gives it credentials. It may be empty.
    pub(super) fn wrapper(&self) -> Vec<OsString> {
        if self.plan.request.push().is_some() { self.configured(&self.plan.config.push.wrapper) } else { Vec::new() }
    }

    pub(super) fn is_supplied_by_wrapper(&self, variable: &str) -> bool {
        self.supplied.get().is_some_and(|supplied| supplied.contains_key(variable))
    }

    /// In a push, checks out the default branch's scripts, and learns which secrets the wrapper supplies.
    pub(super) async fn prepare_for_push(&self, cancel: &CancellationToken) -> Result<()> {
        let Plan { repo, config, request, .. } = &*self.plan;
        let Some(push) = request.push() else { return Ok(()) };
        if config.scripts().next().is_some() {
            let copy = PrivateCopy::lease(repo, CopyUse::Rules)?;
            let rules = Change::between(repo, None, repo.oid(&push.base)?)?;
            copy.show(&rules, &rules.head()?)?;
            self.rules_copy.get_or_init(|| copy);
        }
        if let Some(wrapper) = config.push.wrapper.first() {
            let supplied = self.variables_supplied_by(wrapper, cancel).await?;
            self.supplied.get_or_init(|| supplied);
            self.secrets.set(self.find_secrets()?);
        }
        Ok(())
    }

    async fn variables_supplied_by(
        &self,
        wrapper: &str,
        cancel: &CancellationToken,
    ) -> Result<BTreeMap<String, String>> {
        let launch = self.launch(Purpose::Helper, "env").arg("-0").through(self.wrapper());
        let launch = launch.in_folder(self.plan.repo.home()).within(Limits::total(WRAPPER_TIMEOUT));
        let output = process::run(&launch, None, cancel, |_, _| false).await;
        let output = output.map_err(|error| Error::new(process::start_failure(wrapper, &error)))?;
        ensure!(output.ending == Ending::Exited(0), "`push.wrapper` failed: {:.600}", output.stderr.trim());
        let mut supplied = BTreeMap::new();
        for (name, value) in output.stdout.split('\0').filter_map(|setting| setting.split_once('=')) {
            if !SHELL_VARIABLES.contains(&name) && std::env::var(name).as_deref() != Ok(value) {
                supplied.insert(name.into(), value.into());
            }
        }
        Ok(supplied)
    }

    pub(super) fn secrets(&self) -> Result<Arc<Secrets>> {
        self.secrets.get_or(|| self.find_secrets())
    }

    fn find_secrets(&self) -> Result<Arc<Secrets>> {
        let Plan { repo, config, request, indexed, .. } = &*self.plan;
        let public = match request.push() {
            Some(push) => Some(repo.oid(&push.base)?),
            None => secrets::public_commit(repo, indexed.change.base_id),
        };
        let supplied = self.supplied.get().cloned().unwrap_or_default();
        Ok(Arc::new(Secrets::find(repo, &config.env, &supplied, public)?))
    }

    pub(super) fn mask(&self, text: &str) -> Result<String> {
        // Analysis of a commit sees nothing but what is committed.
        let sees_no_secret = self.plan.analysis_only.is_some() && self.plan.indexed.change.head_id.is_some();
        if text.is_empty() || sees_no_secret {
            return Ok(text.into());
        }
        Ok(self.secrets()?.mask(text))
    }

    pub(super) fn untracked(&self) -> Result<Arc<Untracked>> {
        self.plan.untracked.get_or(|| Ok(Arc::new(Untracked::of(&self.plan.repo)?)))
    }

    /// A digest of what commands rest on and git does not record. A pass stands only while this is the same.
    pub(super) fn surroundings(&self) -> Result<String> {
        Ok(self.untracked()?.surroundings_digest(&self.plan.config.env))
    }

    /// The checkout's untracked paths that a private copy gets, in the order that they are copied.
    pub(super) fn borrowed(&self) -> Result<Vec<String>> {
        let config = &self.plan.config;
        let untracked = self.untracked()?;
        let is_working_tree = self.plan.indexed.change.target == Target::Worktree;
        let mut paths: Vec<String> = config.env.copy.iter().map(|path| path.0.clone()).collect();
        // A copy of the working tree stands in for it, so it has what was generated there. A commit builds its own.
        if is_working_tree {
            paths.extend(untracked.generated());
        }
        if is_working_tree || config.param("commands.install").is_none() {
            paths.extend(untracked.dependencies.iter().cloned());
        }
        Ok(paths)
    }
}
