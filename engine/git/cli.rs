//! Running the git CLI.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::sync::OnceLock;

use crate::model::error::{Context, Result, bail};
use crate::process::orphans::{self, OnDeath};
use crate::process::{INTERRUPTED, Launch, Purpose, STOP_SIGNALS};

/// What a git hook inherits, and what would point a child's git at the user's repository.
const HOOK_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_AUTHOR_DATE",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_EDITOR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

static HOOK_INDEX: OnceLock<PathBuf> = OnceLock::new();

/// Drops a calling hook's variables, so no child sees them. Must run before any thread starts.
pub fn leave_hook_environment() {
    let index = std::env::var_os("GIT_INDEX_FILE").and_then(|index| std::path::absolute(index).ok());
    // A commit hook gets that commit's author; set anywhere else, it is the user's identity.
    let author_variables: &[&str] = if index.is_some() { &["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"] } else { &[] };
    if let Some(index) = index {
        HOOK_INDEX.get_or_init(|| index);
    }
    for name in HOOK_VARIABLES.iter().chain(author_variables) {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::remove_var(name) };
    }
}

/// The index that a calling hook is about to commit: `git commit -a` uses one of its own.
pub fn hook_index() -> Option<&'static Path> {
    HOOK_INDEX.get().map(PathBuf::as_path)
}

/// A git command that takes paths literally, sets off no hook and never prompts.
pub struct Git {
    /// With git's own options, which go before `arguments`.
    launch: Launch,
    arguments: Vec<OsString>,
    input: Option<Vec<u8>>,
    runs_hooks: bool,
    /// git gets this as its stdin, and so holds the lock for as long as it runs.
    lock: Option<File>,
    may_outlive_us: bool,
    dies_with_us: bool,
}

pub struct Answer {
    pub is_yes: bool,
    pub stdout: Vec<u8>,
}

impl Git {
    pub fn at(folder: &Path) -> Self {
        let launch = Launch::new(Purpose::Git, "git").arg("-C").arg(folder).env("GIT_TERMINAL_PROMPT", "0");
        Self {
            launch,
            arguments: Vec::new(),
            input: None,
            runs_hooks: false,
            lock: None,
            may_outlive_us: false,
            dies_with_us: false,
        }
    }

    /// Makes a throwaway repository, which needs none of the user's settings.
    pub fn init_scratch(root: &Path) -> Result<()> {
        Self::at(root).args(["init", "--quiet", "--template=", "--initial-branch=main"]).run()?;
        let settings =
            [["user.name", "tidegate"], ["user.email", "tidegate@example.invalid"], ["commit.gpgSign", "false"]];
        for setting in settings {
            Self::at(root).arg("config").args(setting).run()?;
        }
        Ok(())
    }

    /// For a throwaway repository only.
    pub fn commit_everything(root: &Path, message: &str) -> Result<()> {
        Self::at(root).args(["add", "--all", "--force"]).run()?;
        Self::at(root).args(["commit", "--quiet", "--allow-empty", "--message", message]).run()
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args<S: AsRef<OsStr>>(mut self, arguments: impl IntoIterator<Item = S>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().into()));
        self
    }

    pub fn config(self, setting: &str) -> Self {
        Self { launch: self.launch.args(["-c", setting]), ..self }
    }

    pub fn env(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Self { launch: self.launch.env(name, value), ..self }
    }

    pub fn stdin(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(input.into()), ..self }
    }

    /// Gives the paths on stdin, since a long list would not fit in arguments.
    pub fn paths<S: AsRef<str>>(self, paths: impl IntoIterator<Item = S>) -> Self {
        let list: String = paths.into_iter().map(|path| format!("{}\0", path.as_ref())).collect();
        self.args(["--pathspec-from-file=-", "--pathspec-file-nul"]).stdin(list)
    }

    /// Runs the user's hooks, in which git behaves as it usually does. Paths are then not taken literally.
    pub fn with_hooks(self) -> Self {
        Self { runs_hooks: true, ..self }
    }

    /// Uses another index file than the user's.
    pub fn with_index(self, index: &Path) -> Self {
        self.env("GIT_INDEX_FILE", index).config("core.splitIndex=false").config("core.safecrlf=false")
    }

    /// Lets it finish whatever becomes of tidegate, and holds a lock until then.
    pub fn uninterruptible(self, lock: File) -> Self {
        let launch = self.launch.for_purpose(Purpose::UninterruptibleGit);
        Self { launch, lock: Some(lock), may_outlive_us: true, ..self }
    }

    /// Ends it if tidegate dies, since it could wait on a network for ever.
    pub fn tied_to_us(self) -> Self {
        Self { dies_with_us: true, ..self }
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        Ok(self.output(&[0])?.stdout)
    }

    /// For a command that answers no by exiting with 1.
    pub fn yes_or_no(self) -> Result<Answer> {
        let output = self.output(&[0, 1])?;
        Ok(Answer { is_yes: output.status.success(), stdout: output.stdout })
    }

    fn output(mut self, good_codes: &[i32]) -> Result<Output> {
        if !self.runs_hooks {
            self = self.config("core.hooksPath=/dev/null").env("GIT_OPTIONAL_LOCKS", "0").env("GIT_EDITOR", "true");
            self.launch = self.launch.arg("--literal-pathspecs");
        }
        let without_input = self.lock.take().map_or_else(Stdio::null, Stdio::from);
        let stdin = if self.input.is_some() { Stdio::piped() } else { without_input };
        let mut command = self.launch.args(&self.arguments).command();
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().context("cannot run git; is it installed and on PATH?")?;
        if self.may_outlive_us {
            orphans::spare(child.id());
        }
        let _on_death = if self.dies_with_us { Some(OnDeath::kill(child.id() as i32)) } else { None };
        let output = std::thread::scope(|scope| {
            if let (Some(mut pipe), Some(input)) = (child.stdin.take(), &self.input) {
                // If git stops reading, its exit status says why.
                scope.spawn(move || pipe.write_all(input));
            }
            child.wait_with_output()
        })?;
        let name = self.arguments.first().map(|name| name.to_string_lossy()).unwrap_or_default();
        if let Some(signal) = output.status.signal() {
            if STOP_SIGNALS.iter().any(|stop| *stop as i32 == signal) {
                INTERRUPTED.cancel();
            }
            bail!("git {name} was ended by {}", output.status);
        }
        if !output.status.code().is_some_and(|code| good_codes.contains(&code)) {
            let said = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
            bail!("git {name} failed: {}", String::from_utf8_lossy(said).trim_end());
        }
        Ok(output)
    }

    /// Its output without the final newline.
    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_end_matches('\n').into())
    }

    /// The fields of `-z` output.
    pub fn fields(self) -> Result<Vec<String>> {
        Ok(String::from_utf8_lossy(&self.bytes()?).split_terminator('\0').map(String::from).collect())
    }

    pub fn run(self) -> Result<()> {
        self.bytes()?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_variable_that_git_calls_local_is_dropped() {
        let local = Git::at(Path::new("/")).args(["rev-parse", "--local-env-vars"]).text().unwrap();
        assert!(local.contains("GIT_DIR"));
        // git never sets this one itself: it holds the user's own settings, such as a login for the remote.
        for name in local.lines().filter(|name| *name != "GIT_CONFIG_COUNT") {
            assert!(HOOK_VARIABLES.contains(&name), "{name}");
        }
    }
}
