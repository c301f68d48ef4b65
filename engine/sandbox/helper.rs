//! The tidegate that is started in a program's place, confines itself, and then starts that program.
//!
//! It is a process of its own because one with threads cannot enter a user namespace.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::LazyLock;

use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use super::policy::Policy;
use super::ports::Forwarding;
use crate::model::error::{Context, Result, bail};
use crate::process::{Launch, Purpose};

/// It is followed by a task as JSON, and then by the program and its arguments.
const FLAG: &str = "--confined";
/// As `env` exits when it fails itself.
const CANNOT_CONFINE: u8 = 125;
/// A shell adds a signal's number to this.
const SIGNALLED: u8 = 128;

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    Namespaces {
        policy: Policy,
        forwarding: Option<Forwarding>,
    },
    Landlock {
        policy: Policy,
        version: u8,
    },
    /// Inside namespaces that bubblewrap has made.
    Forward(Forwarding),
    /// Inside namespaces of either kind.
    Watch {
        attempts_file: PathBuf,
    },
}

impl Task {
    pub fn command_line(&self) -> io::Result<Vec<OsString>> {
        Ok(vec![own_program()?.into(), FLAG.into(), serde_json::to_string(self)?.into()])
    }
}

/// It is asked for only once, since Linux gives another path when tidegate has been upgraded during a run.
pub(super) fn own_program() -> io::Result<&'static Path> {
    static PROGRAM: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::current_exe().ok());
    PROGRAM.as_deref().ok_or_else(|| io::Error::other("tidegate cannot find its own program"))
}

/// None unless this process was started as the helper.
pub fn main() -> Option<ExitCode> {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let [_, flag, task, program, rest @ ..] = &arguments[..] else { return None };
    if flag != FLAG {
        return None;
    }
    let command = Launch::new(Purpose::Foreground, program).args(rest).command();
    let status = perform(task, command).unwrap_or_else(|error| {
        eprintln!("tidegate cannot confine {}: {error}", program.display());
        CANNOT_CONFINE
    });
    Some(status.into())
}

fn perform(task: &OsString, command: Command) -> Result<u8> {
    match serde_json::from_slice(task.as_encoded_bytes())? {
        #[cfg(target_os = "linux")]
        Task::Namespaces { policy, forwarding } => super::namespaces::run(&policy, forwarding, command),
        #[cfg(target_os = "linux")]
        Task::Landlock { policy, version } => super::landlock::run(&policy, version, command),
        #[cfg(target_os = "linux")]
        Task::Watch { attempts_file } => super::attempts::watch(&attempts_file, command),
        #[cfg(not(target_os = "linux"))]
        Task::Namespaces { .. } | Task::Landlock { .. } | Task::Watch { .. } => bail!("only Linux has this method"),
        Task::Forward(forwarding) => {
            forwarding.listen()?.serve_in_background();
            run_to_its_end(command)
        }
    }
}

pub(super) fn run_to_its_end(mut command: Command) -> Result<u8> {
    let child = command.spawn().context("it cannot be started")?;
    wait_for(Pid::from_raw(child.id() as i32))
}

/// Gives the child's exit status. Orphans that end meanwhile are reaped.
pub(super) fn wait_for(child: Pid) -> Result<u8> {
    loop {
        match waitpid(None, None) {
            Ok(WaitStatus::Exited(id, code)) if id == child => return Ok(code as u8),
            Ok(WaitStatus::Signaled(id, signal, _)) if id == child => return Ok(SIGNALLED + signal as u8),
            Ok(_) | Err(nix::Error::EINTR) => {}
            Err(error) => bail!("cannot wait for it: {error}"),
        }
    }
}
