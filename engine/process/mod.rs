//! Native processes, bounded in time and output, that leave nothing running.

mod group;
mod launch;
pub mod orphans;

use std::collections::VecDeque;
use std::io;
use std::process::Stdio;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use group::Group;
pub use launch::{Launch, Limits, Purpose};
use nix::sys::signal::Signal;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

/// Set for every command and agent of a run, so that their commits set off no hook of ours.
pub const RUN_VARIABLE: &str = "TIDEGATE_RUN";

pub const STOP_SIGNALS: [Signal; 3] = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP];
pub const MAX_STREAM_BYTES: usize = 4 << 20;
/// A grandchild that left the group may hold the pipes open for ever.
const DRAIN: Duration = Duration::from_millis(250);
/// How long a process that has given its result may take to exit.
const LINGER: Duration = Duration::from_secs(5);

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
    cut: bool,
}

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        let excess = self.bytes.len().saturating_sub(MAX_STREAM_BYTES);
        self.cut |= excess > 0;
        self.bytes.drain(..excess);
    }

    pub fn text(mut self) -> String {
        let bytes = self.bytes.make_contiguous();
        // The cut may have split a secret, and half of one would not be masked.
        let start = if self.cut { bytes.iter().take(4096).position(|byte| *byte == b'\n').unwrap_or(4096) } else { 0 };
        String::from_utf8_lossy(&bytes[start..]).into()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Runs a command to its end. `has_result` sees each piece of output, and says when the process is done.
pub async fn run(
    launch: &Launch,
    input: Option<&[u8]>,
    cancel: &CancellationToken,
    mut has_result: impl FnMut(Stream, &[u8]) -> bool,
) -> io::Result<Output> {
    let limits = launch.limits;
    let (mut group, stdin, mut stdout, mut stderr) =
        Group::spawn(launch, if input.is_some() { Stdio::piped() } else { Stdio::null() })?;
    let mut feed = std::pin::pin!(async move {
        if let Some((mut stdin, input)) = stdin.zip(input) {
            // It may well exit without reading all of it.
            let _ = stdin.write_all(input).await;
        }
        std::future::pending::<()>().await
    });

    let mut limit = (Instant::now() + limits.total, Ending::TimedOut);
    let (mut heard, mut ending) = (Instant::now(), None);
    let (mut tails, mut open) = ([Tail::default(), Tail::default()], [true, true]);
    let (mut out, mut err) = (Vec::with_capacity(64 << 10), Vec::with_capacity(8 << 10));
    while ending.is_none() || open.contains(&true) {
        let quiet = limits.idle.filter(|_| ending.is_none()).map(|idle| (heard + idle, Ending::Idle));
        let (alarm, reason) = quiet.filter(|quiet| quiet.0 < limit.0 && limit.1 != Ending::Lingered).unwrap_or(limit);
        let ended = tokio::select! {
            read = stdout.read_buf(&mut out), if open[0] => {
                open[0] = read? > 0;
                if has_result(Stream::Stdout, &out) && ending.is_none() && limit.1 != Ending::Lingered {
                    limit = (limit.0.min(Instant::now() + LINGER), Ending::Lingered);
                }
                None
            }
            read = stderr.read_buf(&mut err), if open[1] => {
                open[1] = read? > 0;
                has_result(Stream::Stderr, &err);
                None
            }
            status = group.wait(), if ending.is_none() => Some(status?.code().map_or(Ending::Signalled, Ending::Exited)),
            () = cancel.cancelled(), if ending.is_none() => Some(Ending::Stopped),
            () = sleep_until(alarm) => if ending.is_some() { break } else { Some(reason) },
            () = &mut feed => None,
        };
        for (tail, piece) in tails.iter_mut().zip([&mut out, &mut err]).filter(|(_, piece)| !piece.is_empty()) {
            tail.push(piece);
            piece.clear();
            heard = Instant::now();
            note_output();
        }
        if ended.is_some() {
            group.end().await;
            (ending, limit.0) = (ended, Instant::now() + DRAIN);
        }
    }
    let [stdout, stderr] = tails.map(Tail::text);
    Ok(Output { ending: ending.unwrap_or(Ending::Signalled), stdout, stderr })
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
