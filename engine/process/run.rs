//! Running a command to its end, within its limits.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::ChildStdin;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{Ending, Group, Launch, Limits, Output, Stream, Tail, note_output};

/// How long the pipes are still read once the command has ended. A grandchild that left the group may hold them open
/// for ever.
const DRAIN: Duration = Duration::from_millis(250);
/// How long a process that has given its result may take to exit.
const LINGER: Duration = Duration::from_secs(5);

/// Runs a command to its end. `has_result` sees each piece of output, and says when the process is done.
pub async fn run(
    launch: &Launch,
    input: Option<&[u8]>,
    cancel: &CancellationToken,
    mut has_result: impl FnMut(Stream, &[u8]) -> bool,
) -> io::Result<Output> {
    let (mut group, mut pipes) = Group::spawn(launch, if input.is_some() { Stdio::piped() } else { Stdio::null() })?;
    let mut writing_input = std::pin::pin!(write_input(pipes.stdin, input));
    let mut stdout = Received::with_buffer(64 << 10);
    let mut stderr = Received::with_buffer(8 << 10);
    let mut timer = Timer::start(launch.limits, Instant::now());

    // Each pass handles one event. Once the command has ended, the loop only reads what is left in the pipes.
    while timer.ending.is_none() || stdout.is_open || stderr.is_open {
        let is_running = timer.ending.is_none();
        let alarm = timer.next_alarm();
        let mut ended_by = None;
        tokio::select! {
            count = pipes.stdout.read_buf(&mut stdout.new_bytes), if stdout.is_open => {
                stdout.is_open = count? > 0;
                if has_result(Stream::Stdout, &stdout.new_bytes) {
                    timer.note_result(Instant::now());
                }
            }
            count = pipes.stderr.read_buf(&mut stderr.new_bytes), if stderr.is_open => {
                stderr.is_open = count? > 0;
                // Only stdout can carry the result.
                has_result(Stream::Stderr, &stderr.new_bytes);
            }
            status = group.wait(), if is_running => {
                ended_by = Some(status?.code().map_or(Ending::Signalled, Ending::Exited));
            }
            () = cancel.cancelled(), if is_running => ended_by = Some(Ending::Stopped),
            () = sleep_until(alarm.at) => {
                if !is_running {
                    break;
                }
                ended_by = Some(alarm.ending);
            }
            () = &mut writing_input => {}
        }
        for stream in [&mut stdout, &mut stderr] {
            if !stream.new_bytes.is_empty() {
                stream.tail.push(&stream.new_bytes);
                stream.new_bytes.clear();
                timer.last_output = Instant::now();
                note_output();
            }
        }
        if let Some(ending) = ended_by {
            group.end().await;
            timer.note_ending(ending, Instant::now());
        }
    }
    let ending = timer.ending.unwrap_or(Ending::Signalled);
    Ok(Output { ending, stdout: stdout.tail.text(), stderr: stderr.tail.text() })
}

/// Writes the input and closes the pipe. It never returns, so the loop can go on polling it.
async fn write_input(stdin: Option<ChildStdin>, input: Option<&[u8]>) {
    if let Some((mut stdin, input)) = stdin.zip(input) {
        // The command may well exit without reading all of it.
        let _ = stdin.write_all(input).await;
    }
    std::future::pending().await
}

/// What has come from one of the command's output streams.
struct Received {
    is_open: bool,
    /// Just read, and not yet in `tail`.
    new_bytes: Vec<u8>,
    tail: Tail,
}

impl Received {
    fn with_buffer(bytes: usize) -> Self {
        Self { is_open: true, new_bytes: Vec::with_capacity(bytes), tail: Tail::default() }
    }
}

/// Decides how long to wait for the command.
struct Timer {
    deadline: Instant,
    idle_limit: Option<Duration>,
    last_output: Instant,
    has_result: bool,
    /// None while the command runs.
    ending: Option<Ending>,
}

/// When to stop waiting if nothing happens first, and how the command will then have ended.
struct Alarm {
    at: Instant,
    ending: Ending,
}

impl Timer {
    fn start(limits: Limits, now: Instant) -> Self {
        Self {
            deadline: now + limits.total,
            idle_limit: limits.idle,
            last_output: now,
            has_result: false,
            ending: None,
        }
    }

    fn note_result(&mut self, now: Instant) {
        if self.ending.is_none() && !self.has_result {
            self.has_result = true;
            self.deadline = self.deadline.min(now + LINGER);
        }
    }

    fn note_ending(&mut self, ending: Ending, now: Instant) {
        self.ending = Some(ending);
        self.deadline = now + DRAIN;
    }

    fn next_alarm(&self) -> Alarm {
        if let Some(ending) = self.ending {
            return Alarm { at: self.deadline, ending };
        }
        if self.has_result {
            return Alarm { at: self.deadline, ending: Ending::Lingered };
        }
        if let Some(idle_limit) = self.idle_limit
            && self.last_output + idle_limit < self.deadline
        {
            return Alarm { at: self.last_output + idle_limit, ending: Ending::Idle };
        }
        Alarm { at: self.deadline, ending: Ending::TimedOut }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_alarm_is_for_the_first_limit_that_applies() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        // In seconds, with 60 in all: the idle limit, the last output, the result, and the alarm.
        let cases = [
            (None, 0, None, 60, Ending::TimedOut),
            (Some(10), 20, None, 30, Ending::Idle),
            (Some(10), 55, None, 60, Ending::TimedOut),
            (Some(2), 20, Some(20), 25, Ending::Lingered),
            (None, 58, Some(58), 60, Ending::Lingered),
        ];
        for (case, (idle, last_output, result, expected_at, expected_ending)) in cases.into_iter().enumerate() {
            let limits = Limits { total: Duration::from_secs(60), idle: idle.map(Duration::from_secs) };
            let mut timer = Timer::start(limits, start);
            timer.last_output = at(last_output);
            if let Some(result) = result {
                timer.note_result(at(result));
            }
            let alarm = timer.next_alarm();
            assert_eq!(alarm.at, at(expected_at), "case {case}");
            assert!(alarm.ending == expected_ending, "case {case}");
        }
    }
}
