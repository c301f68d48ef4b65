//! Native processes, bounded in time and output, that leave nothing running.

mod group;
mod launch;
pub mod orphans;
mod run;

use std::collections::VecDeque;
use std::io;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nix::sys::signal::Signal;
use tokio_util::sync::CancellationToken;

pub use group::{Group, Pipes};
pub use launch::{Launch, Limits, Purpose};
pub use run::run;

/// Set for every command and agent of a run, so that their commits set off no hook of ours.
pub const RUN_VARIABLE: &str = "TIDEGATE_RUN";

pub const STOP_SIGNALS: [Signal; 3] = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP];
pub const MAX_STREAM_BYTES: usize = 4 << 20;
/// How far past a cut the end of its line is looked for.
const MAX_CUT_LINE_BYTES: usize = 4096;

/// Stops every run. Ctrl-C reaches git too, and git's death may be seen before our own signal is.
pub static INTERRUPTED: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);
static HAS_OUTPUT: AtomicBool = AtomicBool::new(false);

pub fn note_output() {
    HAS_OUTPUT.store(true, Ordering::Relaxed);
}

/// Whether any child has printed something since this was last asked.
pub fn take_sign_of_life() -> bool {
    HAS_OUTPUT.swap(false, Ordering::Relaxed)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Exited(i32),
    Signalled,
    TimedOut,
    Idle,
    /// It gave its result and then did not exit.
    Lingered,
    /// The run was stopped.
    Stopped,
}

impl Ending {
    pub fn code(self) -> Option<i32> {
        if let Self::Exited(code) = self { Some(code) } else { None }
    }
}

pub struct Output {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

/// The end of a stream.
#[derive(Default)]
pub struct Tail {
    bytes: VecDeque<u8>,
    is_cut: bool,
}

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        let excess = self.bytes.len().saturating_sub(MAX_STREAM_BYTES);
        if excess > 0 {
            self.is_cut = true;
            self.bytes.drain(..excess);
        }
    }

    pub fn text(mut self) -> String {
        let bytes = self.bytes.make_contiguous();
        let mut start = 0;
        // The cut may have split a secret, and half of one would not be masked, so the rest of its line goes too.
        if self.is_cut {
            let line_end = bytes.iter().take(MAX_CUT_LINE_BYTES).position(|byte| *byte == b'\n');
            start = line_end.unwrap_or(MAX_CUT_LINE_BYTES);
        }
        String::from_utf8_lossy(&bytes[start..]).into()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Stdout,
    Stderr,
}

pub fn start_failure(program: &str, error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => format!("`{program}` is not installed, or not on PATH"),
        _ => format!("cannot start `{program}`: {error}"),
    }
}

/// For a blocking thread of a run.
pub fn sleep_unless_stopped(span: Duration, cancel: &CancellationToken) {
    tokio::runtime::Handle::current().block_on(async {
        let _ = tokio::time::timeout(span, cancel.cancelled()).await;
    });
}
