//! A child and all that it starts, ended together.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

use super::Launch;
use super::orphans::{self, OnDeath};

/// Between asking a group to stop and killing it.
const GRACE: Duration = Duration::from_millis(500);

pub struct Group {
    child: Child,
    id: Pid,
    ended: bool,
    _on_death: OnDeath,
}

pub struct Pipes {
    /// None unless a pipe was asked for.
    pub stdin: Option<ChildStdin>,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

impl Group {
    pub fn spawn(launch: &Launch, stdin: Stdio) -> io::Result<(Self, Pipes)> {
        orphans::prepare();
        let mut child =
            Command::from(launch.command()).stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let id = Pid::from_raw(child.id().ok_or(io::ErrorKind::NotFound)? as i32);
        let _on_death = OnDeath::kill(-id.as_raw());
        let pipes = Pipes {
            stdin: child.stdin.take(),
            stdout: child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?,
            stderr: child.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?,
        };
        Ok((Self { child, id, ended: false, _on_death }, pipes))
    }

    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Signalling fails only where nothing is left to signal.
    pub async fn end(&mut self) {
        let running = matches!(self.child.try_wait(), Ok(None));
        // Those that made a group of their own can be found only while their parent lives.
        let strays = if running { orphans::descendants(self.id) } else { Vec::new() };
        if killpg(self.id, Signal::SIGTERM).is_ok() {
            let _ = tokio::time::timeout(GRACE, self.child.wait()).await;
            let _ = killpg(self.id, Signal::SIGKILL);
        }
        for stray in strays {
            let _ = kill(stray, Signal::SIGKILL);
        }
        self.ended = true;
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.ended {
            let _ = killpg(self.id, Signal::SIGKILL);
        }
    }
}
