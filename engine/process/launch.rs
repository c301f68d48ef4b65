//! The one description of a program to start. Every child of tidegate's is started from one of these.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const BACKGROUND_NICENESS: i32 = 10;

/// What a program is started for. This decides what it inherits from tidegate.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// A test, a build, a checker or any other command of a step's.
    StepCommand,
    /// A step's command that installs dependencies.
    Install,
    Agent,
    /// A program that the user configured for tidegate itself, such as the notifier.
    Helper,
    Git,
    /// A git that must finish whatever becomes of tidegate, so Ctrl-C does not reach it.
    UninterruptibleGit,
    /// A tool that the user waits for outside any run, such as a step's compiler.
    Foreground,
    /// Another tidegate, which goes on after this one has ended.
    Background,
    /// The shell that cleans up if tidegate dies.
    Watchdog,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub total: Duration,
    /// The longest that it may print nothing.
    pub idle: Option<Duration>,
}

impl Limits {
    /// Long enough never to be reached, and short enough to add to the time of day.
    pub const NONE: Self = Self::total(Duration::from_hours(24 * 365));

    pub const fn total(total: Duration) -> Self {
        Self { total, idle: None }
    }
}

pub struct Launch {
    purpose: Purpose,
    program: OsString,
    arguments: Vec<OsString>,
    /// None for tidegate's own.
    folder: Option<PathBuf>,
    /// Changes to tidegate's own environment, in order. None removes a variable.
    variables: Vec<(OsString, Option<OsString>)>,
    /// `process::run` enforces these.
    pub limits: Limits,
}

impl Launch {
    pub fn new(purpose: Purpose, program: impl AsRef<OsStr>) -> Self {
        Self {
            purpose,
            program: program.as_ref().into(),
            arguments: Vec::new(),
            folder: None,
            variables: Vec::new(),
            limits: Limits::NONE,
        }
    }

    pub fn for_purpose(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args<S: AsRef<OsStr>>(mut self, arguments: impl IntoIterator<Item = S>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().into()));
        self
    }

    pub fn in_folder(self, folder: &Path) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.as_ref().into(), Some(value.as_ref().into())));
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.variables.push((name.into(), None));
        self
    }

    pub fn within(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Has another program, with these words as its command line, start this one.
    pub fn through<S: AsRef<OsStr>>(mut self, words: impl IntoIterator<Item = S>) -> Self {
        let mut argv: Vec<OsString> = words.into_iter().map(|word| word.as_ref().into()).collect();
        argv.push(self.program);
        argv.append(&mut self.arguments);
        Self { program: argv.remove(0), arguments: argv, ..self }
    }

    /// The file that would be run.
    pub fn find_program(&self) -> io::Result<PathBuf> {
        let search_path = match self.variables.iter().rfind(|(name, _)| name == "PATH") {
            Some((_, changed)) => changed.clone(),
            None => std::env::var_os("PATH"),
        };
        let folder = self.folder.as_deref().unwrap_or(Path::new("."));
        which::which_in(&self.program, search_path, folder).map_err(|_| io::ErrorKind::NotFound.into())
    }

    pub fn arguments(&self) -> &[OsString] {
        &self.arguments
    }

    pub fn program(&self) -> String {
        self.program.to_string_lossy().into()
    }

    /// The caller connects the streams, and starts it.
    pub fn command(&self) -> Command {
        #[expect(clippy::disallowed_methods, reason = "the one place where a child is made")]
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
            // Some tools trust this variable over the folder that they are in.
            if folder.is_absolute() {
                command.env("PWD", folder);
            }
        }
        match self.purpose {
            Purpose::Git | Purpose::Foreground => {}
            // A group of its own can be ended as a whole, and gets no signal from the terminal.
            Purpose::StepCommand
            | Purpose::Install
            | Purpose::Agent
            | Purpose::Helper
            | Purpose::UninterruptibleGit => {
                command.process_group(0);
            }
            Purpose::Watchdog => {
                command.env_clear().process_group(0);
            }
            // SAFETY: both calls are safe between fork and exec.
            Purpose::Background => unsafe {
                command.pre_exec(|| {
                    nix::libc::nice(BACKGROUND_NICENESS);
                    nix::unistd::setsid()?;
                    Ok(())
                });
            },
        }
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}
