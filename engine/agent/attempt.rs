//! What every adapter is given, gives back and does alike.

use std::time::Duration;

use serde_json::Value;

use super::{Caller, Job};
use crate::model::agent::{AgentName, Usage};
use crate::process::{self, Ending, Launch, Limits, Output};

/// How services say that trying again later may work.
const TRANSIENT_FAULTS: [&str; 12] = [
    "rate limit",
    "rate_limit",
    "overloaded",
    "too many requests",
    "temporarily",
    "service unavailable",
    "bad gateway",
    "internal server error",
    "econnreset",
    "connection reset",
    "stream disconnected",
    "high demand",
];
const MAX_REASON_CHARS: usize = 600;

pub struct Attempt<'a> {
    pub caller: &'a dyn Caller,
    pub job: &'a Job<'a>,
    pub agent: AgentName,
    pub model: Option<&'a str>,
    pub budget_usd: f64,
    pub limits: Limits,
}

pub type Reply = Result<String, Failure>;

pub struct Ended {
    pub reply: Reply,
    pub usage: Usage,
}

pub struct Failure {
    pub reason: String,
    /// Trying again later may work.
    pub is_transient: bool,
    pub ran_out_of_time: bool,
}

impl Failure {
    pub fn lasting(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), is_transient: false, ran_out_of_time: false }
    }

    fn late(reason: String) -> Self {
        Self { ran_out_of_time: true, ..Self::lasting(reason) }
    }

    /// A failure in the agent's own words.
    pub fn said(text: &str) -> Self {
        let lower = text.to_lowercase();
        let text = text.trim();
        let skip = text.chars().count().saturating_sub(MAX_REASON_CHARS);
        Self {
            is_transient: TRANSIENT_FAULTS.iter().any(|fault| lower.contains(fault)),
            ..Self::lasting(text.chars().skip(skip).collect::<String>())
        }
    }
}

impl From<Failure> for Ended {
    fn from(failure: Failure) -> Self {
        Self { reply: Err(failure), usage: Usage::default() }
    }
}

impl Attempt<'_> {
    /// `argv` is not empty.
    pub fn launch(&self, argv: &[String]) -> Launch {
        self.caller.launch(argv).in_folder(self.job.root).env("TIDEGATE_ROLE", self.job.role).within(self.limits)
    }

    pub fn confine(&self, launch: Launch) -> Result<Launch, Failure> {
        self.caller.confine(self.agent, launch).map_err(Failure::lasting)
    }

    pub fn over_budget(&self) -> Failure {
        Failure::lasting(format!("it spent more than the ${:.2} that the caps on cost left it", self.budget_usd))
    }

    /// Gives the prompt on stdin, and shows each JSON line of stdout to `is_result`.
    pub async fn converse(&self, launch: Launch, mut is_result: impl FnMut(Value) -> bool) -> Result<Output, Failure> {
        let launch = self.confine(launch)?;
        let mut partial = Vec::new();
        let on_output = |stream: process::Stream, piece: &[u8]| {
            if stream == process::Stream::Stderr {
                return false;
            }
            let mut done = false;
            for part in piece.split_inclusive(|byte| *byte == b'\n') {
                partial.extend(part.iter().take(process::MAX_STREAM_BYTES.saturating_sub(partial.len())));
                if part.ends_with(b"\n") {
                    done |= serde_json::from_slice(&std::mem::take(&mut partial)).is_ok_and(&mut is_result);
                }
            }
            done
        };
        let running = process::run(&launch, Some(self.job.prompt.as_bytes()), self.job.cancel, on_output);
        running.await.map_err(|error| Failure::lasting(process::start_failure(&launch.program(), &error)))
    }

    /// Why a process gave no result.
    pub fn failure(&self, output: &Output) -> Failure {
        let span =
            |limit: Duration| humantime::format_duration(Duration::from_secs(limit.as_secs_f64().round() as u64));
        let how = match output.ending {
            Ending::TimedOut => {
                return Failure::late(format!("it ran past its timeout of {}", span(self.limits.total)));
            }
            Ending::Idle => {
                return Failure::late(format!("it was silent for {}", span(self.limits.idle.unwrap_or_default())));
            }
            Ending::Stopped => return Failure::lasting("the run was stopped"),
            Ending::Exited(code) => format!("it exited with {code} and no result"),
            Ending::Signalled | Ending::Lingered => "a signal ended it".into(),
        };
        let said = Failure::said(if output.stderr.trim().is_empty() { &output.stdout } else { &output.stderr });
        Failure { reason: if said.reason.is_empty() { how } else { format!("{how}: {}", said.reason) }, ..said }
    }
}
