//! The one place where a command or an agent in a private copy is confined, and loses the user's secret variables.

mod credentials;
mod hidden;
mod home;
mod needs;
mod other_programs;
mod unasked;

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::environment::Environment;
use super::journal::Journal;
use super::plan::Plan;
use crate::checkout::private_copy::PrivateCopy;
use crate::checkout::secrets::variables;
use crate::model::error::Result;
use crate::model::events::Event;
use crate::model::sandbox::Confinement as Record;
use crate::process::{self, Launch};
use crate::sandbox::{self, Access, Confined, Method, Policy};
use crate::syntax::languages;
pub use needs::Needs;
pub use unasked::ToolsOwnFiles;

const CACHES_VARIABLE: &str = "TIDEGATE_CACHES";
/// Chromium does not start without a folder for crash reports, and Claude Code does not look at `TMPDIR`.
const TEMPORARY_VARIABLES: [&str; 5] = ["TMPDIR", "TMP", "TEMP", "CHROME_CONFIG_HOME", "CLAUDE_CODE_TMPDIR"];
const UNTRUSTED: &str = "The repository's [sandbox], agent.env, agent.read and agent.state were not followed.\n\
                         hint: review them, then run `tidegate trust`";

pub struct Confinement {
    plan: Arc<Plan>,
    journal: Arc<Journal>,
    environment: Arc<Environment>,
    method: OnceLock<Method>,
}

/// Where a program runs, and what it is given.
pub struct Setting<'a> {
    pub copy: &'a PrivateCopy,
    /// Its private temporary folder.
    pub temporary: &'a Path,
    pub needs: Needs,
    /// In a push, it gets the credentials of `push.wrapper`.
    pub is_wrapped: bool,
}

pub struct Prepared {
    pub confined: Confined,
    /// None if nothing is enforced.
    pub policy: Option<Policy>,
    /// The user's variables that it does not get.
    pub withheld: Vec<String>,
}

impl Confinement {
    pub fn new(plan: Arc<Plan>, journal: Arc<Journal>, environment: Arc<Environment>) -> Self {
        Self { plan, journal, environment, method: OnceLock::new() }
    }

    /// It is probed for and recorded when it is first needed.
    pub fn method(&self) -> Result<&Method> {
        let choice = self.plan.config.sandbox.choice()?;
        Ok(self.method.get_or_init(|| {
            let method = sandbox::first_that_works(choice);
            let mut notes = Vec::from_iter(method.limits());
            if self.plan.has_untrusted_widening {
                notes.push(UNTRUSTED.into());
            }
            self.journal.emit(Event::Confined(Record { method: method.name().into(), notes }));
            method
        }))
    }

    /// The inner error says why the program cannot be started.
    pub fn prepare(&self, mut launch: Launch, setting: &Setting) -> Result<Result<Prepared, String>> {
        let mut method = self.method()?;
        if setting.needs.has_own_sandbox {
            method = &Method::Off;
        }
        let withheld = variables::withheld(&setting.needs.variables);
        let mut policy = None;
        if method.confines() {
            let made = self.policy(&launch, setting, &withheld)?;
            launch = with_own_folders(without_hidden_settings(launch, &made), setting)?;
            policy = Some(made);
        }
        let program = launch.program();
        let mut confined = match method.confine(launch, policy.as_ref().unwrap_or(&Policy::default())) {
            Ok(confined) => confined,
            Err(error) => return Ok(Err(process::start_failure(&program, &error))),
        };
        confined.launch = self.without_secrets(confined.launch, setting, &withheld);
        Ok(Ok(Prepared { confined, policy, withheld }))
    }

    fn policy(&self, launch: &Launch, setting: &Setting, withheld: &[String]) -> Result<Policy> {
        let needs = &setting.needs;
        let mut policy = hidden::policy(&self.plan, &self.environment, launch, needs, withheld)?;
        for path in &needs.read {
            policy.set(path, Access::Read);
        }
        let own = [setting.copy.root.clone(), setting.copy.caches()?, setting.temporary.into()];
        for path in needs.write.iter().chain(&own) {
            if path.symlink_metadata().is_err() {
                // The program could not make it, since the folder above is not writable.
                let _ = std::fs::create_dir_all(path);
            }
            policy.set(path, Access::Write);
        }
        policy.network = needs.network;
        policy.ports.clone_from(&needs.ports);
        policy.attempts_file.clone_from(&needs.attempts_file);
        Ok(policy)
    }

    fn without_secrets(&self, mut launch: Launch, setting: &Setting, withheld: &[String]) -> Launch {
        // Yarn and pnpm refuse settings that name a variable which is not set.
        let in_settings = needs::variables_in_registry_settings(&self.plan);
        let (emptied, removed): (Vec<&String>, Vec<&String>) =
            withheld.iter().partition(|name| in_settings.contains(name));
        let wrapper = if setting.is_wrapped { self.environment.wrapper() } else { Vec::new() };
        if wrapper.is_empty() {
            for name in removed {
                launch = launch.without_env(name);
            }
            for name in emptied {
                launch = launch.env(name, "");
            }
            return launch;
        }
        // The wrapper itself is not confined, and may need the user's token. So they are taken away after it.
        let is_inherited = |name: &&String| !self.environment.is_supplied_by_wrapper(name);
        let mut words = wrapper;
        words.push("env".into());
        for name in removed.into_iter().filter(is_inherited) {
            words.extend(["-u".into(), name.into()]);
        }
        words.extend(emptied.into_iter().filter(is_inherited).map(|name| OsString::from(format!("{name}="))));
        launch.through(words)
    }
}

/// Keeps tools from what they would fail to read: registry settings that are hidden, and the key that signs commits.
fn without_hidden_settings(mut launch: Launch, policy: &Policy) -> Launch {
    for login in credentials::registry_logins() {
        if let Some(variable) = login.variable
            && login.file.canonicalize().is_ok_and(|real| policy.access(&real) == Access::Hidden)
        {
            launch = launch.env(variable, "/dev/null");
        }
    }
    // A link to the home folder may lie in a hidden one.
    if let Some(Ok(home)) = std::env::home_dir().map(|home| home.canonicalize()) {
        launch = launch.env("HOME", home);
    }
    launch.env("GIT_CONFIG_PARAMETERS", "'commit.gpgSign=false' 'tag.gpgSign=false'")
}

/// Points tools at folders that they can write, in place of the user's own.
fn with_own_folders(mut launch: Launch, setting: &Setting) -> Result<Launch> {
    let caches = setting.copy.caches()?;
    for language in languages::ALL {
        let more = if setting.needs.installs_packages { language.install_caches } else { &[] };
        for cache in language.caches.iter().chain(more) {
            launch = launch.env(cache.variable, caches.join(cache.folder));
        }
    }
    for variable in TEMPORARY_VARIABLES {
        launch = launch.env(variable, setting.temporary);
    }
    Ok(launch.env(CACHES_VARIABLE, caches))
}
