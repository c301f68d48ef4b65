//! Asking a coding agent: which one, how often, and within what.

mod acp;
mod attempt;
pub mod budget;
mod claude;
mod codex;
mod command;
pub mod feedback;
mod pi;
pub mod profile;
pub mod prompt;

use std::path::Path;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::model::agent::{AgentCall, AgentName};
use crate::model::error::{Error, Result};
use crate::pipeline::config::AgentConfig;
use crate::process::{self, Launch, Limits};
use attempt::{Attempt, Ended, Failure};
use budget::Allowance;

/// The waits before each new try after a transient fault.
const BACKOFF: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(8)];

pub struct Job<'a> {
    pub step: &'a str,
    pub role: &'a str,
    pub prompt: &'a str,
    /// The folder that the agent starts in.
    pub root: &'a Path,
    /// A folder of its own, outside that.
    pub temporary: &'a Path,
    pub may_edit: bool,
    /// Tried in order.
    pub agents: Vec<AgentName>,
    pub config: &'a AgentConfig,
    /// For each try, in place of the configured one.
    pub timeout: Option<Duration>,
    /// For all tries together.
    pub time_left: Duration,
    pub cancel: &'a CancellationToken,
}

/// What asking needs from the run that asks.
pub trait Caller {
    /// Describes the start of a program that the configuration names. `argv` is not empty.
    fn launch(&self, argv: &[String]) -> Launch;

    /// The last thing before it is started. An error says why it cannot be.
    fn confine(&self, agent: AgentName, launch: Launch) -> Result<Launch, String>;

    /// Puts the files back as the job has them, so that no try sees what an earlier one left.
    fn reset_files(&mut self, agent: AgentName) -> Result<()>;

    /// Counts a call against the caps, unless one of them forbids it.
    fn begin_call(&mut self, agent: AgentName) -> Result<Allowance>;

    fn end_call(&mut self, call: AgentCall) -> Result<()>;
}

pub enum Outcome {
    Replied(String),
    /// No agent was tried.
    Unavailable(String),
    Failed {
        reason: String,
        /// This is how the last one that was tried failed.
        ran_out_of_time: bool,
    },
}

/// Tries each agent in turn, and each again after a transient fault.
pub fn ask(job: &Job, caller: &mut dyn Caller) -> Result<Outcome> {
    let started = Instant::now();
    let mut failures = Vec::new();
    let mut ran_out_of_time = false;
    let mut has_tried = false;
    for &agent in &job.agents {
        let mut waits = BACKOFF.iter();
        let failure = loop {
            caller.reset_files(agent)?;
            let budget_usd = match caller.begin_call(agent)? {
                Allowance::Dollars(dollars) => dollars,
                Allowance::Capped(cap) if has_tried => break Failure::lasting(cap),
                Allowance::Capped(cap) => return Ok(Outcome::Unavailable(cap)),
            };
            has_tried = true;
            let time_left = job.time_left.saturating_sub(started.elapsed());
            let reply = try_once(job, caller, agent, budget_usd, time_left)?;
            if job.cancel.is_cancelled() {
                return Err(Error::stopped());
            }
            let failure = match reply {
                Ok(text) => return Ok(Outcome::Replied(text)),
                Err(failure) => failure,
            };
            match waits.next() {
                Some(wait) if failure.is_transient => process::sleep_unless_stopped(*wait, job.cancel),
                _ => break failure,
            }
        };
        ran_out_of_time = failure.ran_out_of_time;
        failures.push(format!("{}: {}", agent.name(), failure.reason));
    }
    if failures.is_empty() {
        return Ok(Outcome::Unavailable(format!("no agent is configured for the role `{}`", job.role)));
    }
    Ok(Outcome::Failed { reason: format!("no agent could do it ({})", failures.join("; ")), ran_out_of_time })
}

fn try_once(
    job: &Job,
    caller: &mut dyn Caller,
    agent: AgentName,
    budget_usd: f64,
    time_left: Duration,
) -> Result<attempt::Reply> {
    let total = job.timeout.unwrap_or_else(|| job.config.timeout_for(job.role)).min(time_left);
    let attempt = Attempt {
        job,
        caller,
        agent,
        model: job.config.model_for(job.role, agent),
        budget_usd,
        limits: Limits { total, idle: Some(job.config.idle_timeout) },
    };
    let started = Instant::now();
    let Ended { reply, usage } = Handle::current().block_on(async {
        match agent {
            AgentName::Claude => claude::ask(&attempt).await,
            AgentName::Codex => codex::ask(&attempt).await,
            AgentName::Command => command::ask(&attempt).await,
            AgentName::Pi => pi::ask(&attempt).await,
            AgentName::Gemini | AgentName::Opencode | AgentName::Acp => acp::ask(&attempt).await,
        }
    });
    caller.end_call(AgentCall {
        step: job.step.into(),
        role: job.role.into(),
        agent: agent.name().into(),
        ms: started.elapsed().as_millis() as u64,
        usage,
        error: reply.as_ref().err().map(|failure| failure.reason.clone()),
    })?;
    Ok(reply)
}
