//! Asking a coding agent: which one, how often, and within what.

mod acp;
mod attempt;
pub mod budget;
mod claude;
mod codex;
mod command;
pub mod prompt;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::runtime::Handle;

use crate::config::{AgentConfig, AgentName, Models};
use crate::process::Limits;
use crate::run::Run;
use crate::run::events::{AgentCall, Event};
use crate::run::plan::Plan;
use crate::sync::Locked;
use crate::wit::agent::AgentError;
use attempt::{Answer, Attempt, Failure};

/// The waits before each new try after a passing fault.
const BACKOFF: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(8)];

pub struct Job<'a> {
    pub step: &'a str,
    pub role: &'a str,
    pub prompt: &'a str,
    /// The tree that it starts in.
    pub root: &'a Path,
    pub may_edit: bool,
    pub time_left: Duration,
}

/// No agent gave an answer.
pub struct NoAnswer {
    pub error: AgentError,
    /// The last one that was tried did.
    pub ran_out_of_time: bool,
}

pub fn is_configured(plan: &Plan) -> bool {
    !plan.request.agents.clone().unwrap_or_else(|| all_configured(&plan.config.agent)).is_empty()
}

/// For any role, each once.
pub fn all_configured(config: &AgentConfig) -> Vec<AgentName> {
    let all: Vec<_> =
        [""].into_iter().chain(config.roles.keys().map(String::as_str)).flat_map(|role| order(config, role)).collect();
    all.iter().enumerate().filter(|(at, agent)| !all[..*at].contains(agent)).map(|it| *it.1).collect()
}

/// Why no agent can be asked, if that is so.
pub fn unavailable(run: &Run) -> Result<Option<String>> {
    if run.plan.request.agents.as_ref().is_some_and(Vec::is_empty) {
        return Ok(Some("agents are turned off for this run".into()));
    }
    if !is_configured(&run.plan) {
        return Ok(Some("no agent is configured".into()));
    }
    let spent = *run.spent.locked();
    Ok(budget::allowance(run, spent)?.err())
}

/// Tries each agent in turn. `prepare` resets the tree before each try.
pub fn ask(run: &Run, job: &Job, mut prepare: impl FnMut() -> Result<()>) -> Result<Result<String, NoAnswer>> {
    let (started, mut failures, mut ran_out_of_time) = (Instant::now(), Vec::new(), false);
    run.log_file(job.step, "prompt.md", job.prompt)?;
    for agent in run.plan.request.agents.clone().unwrap_or_else(|| order(&run.plan.config.agent, job.role)) {
        let mut waits = BACKOFF.iter();
        let failure = loop {
            prepare()?;
            let answer = match counted_attempt(run, job, agent, job.time_left.saturating_sub(started.elapsed()))? {
                Ok(answer) => answer,
                Err(cap) if failures.is_empty() && waits.len() == BACKOFF.len() => {
                    return Ok(Err(NoAnswer { error: AgentError::Unavailable(cap), ran_out_of_time }));
                }
                Err(cap) => break Failure::lasting(cap),
            };
            ensure!(!run.cancel.is_cancelled(), "the run was stopped");
            match (answer.reply, waits.next()) {
                (Ok(reply), _) => {
                    run.log_file(job.step, "reply.md", &reply)?;
                    return run.mask(&reply).map(Ok);
                }
                (Err(failure), Some(wait)) if failure.may_pass => {
                    Handle::current()
                        .block_on(async { tokio::time::timeout(*wait, run.cancel.cancelled()).await.ok() });
                }
                (Err(failure), _) => break failure,
            }
        };
        ran_out_of_time = failure.ran_out_of_time;
        failures.push(format!("{}: {}", name(agent), failure.reason));
    }
    let error = match failures.is_empty() {
        true => AgentError::Unavailable(format!("no agent is configured for the role `{}`", job.role)),
        false => AgentError::Failed(run.mask(&format!("no agent could do it ({})", failures.join("; ")))?),
    };
    Ok(Err(NoAnswer { error, ran_out_of_time }))
}

/// One try, within the caps and on the record. An error is the cap that forbade it.
fn counted_attempt(run: &Run, job: &Job, agent: AgentName, time_left: Duration) -> Result<Result<Answer, String>> {
    let (budget_usd, number) = {
        let mut spent = run.spent.locked();
        let budget_usd = match budget::allowance(run, *spent)? {
            Ok(dollars) => dollars,
            Err(cap) => return Ok(Err(cap)),
        };
        spent.calls += 1;
        (budget_usd, run.store()?.count_agent_call()?)
    };
    let config = &run.plan.config.agent;
    let role = config.roles.get(job.role);
    let of_task = run.plan.request.task.as_ref().and_then(|task| task.timeout).filter(|_| job.may_edit);
    let total = of_task.or(role.and_then(|role| role.timeout)).unwrap_or(config.timeout).min(time_left);
    let model =
        role.map(|role| &role.models).into_iter().chain([&config.models]).find_map(|models| model_of(models, agent));
    let attempt = Attempt { run, job, model, budget_usd, limits: Limits { total, idle: Some(config.idle_timeout) } };

    run.emit(Event::Log { step: job.step.into(), line: format!("asking {} ({})", name(agent), job.role) });
    let started = Instant::now();
    let answer = Handle::current().block_on(async {
        match agent {
            AgentName::Claude => claude::ask(&attempt).await,
            AgentName::Codex => codex::ask(&attempt).await,
            AgentName::Command => command::ask(&attempt).await,
            AgentName::Gemini | AgentName::Opencode | AgentName::Pi | AgentName::Acp => acp::ask(&attempt, agent).await,
        }
    });
    let cost = answer.usage.cost_usd.unwrap_or(0.0);
    [run].into_iter().chain(run.parent.as_deref()).for_each(|run| run.spent.locked().cost_usd += cost);
    run.store()?.price_agent_call(number, cost)?;
    run.emit(Event::AgentCalled(AgentCall {
        step: job.step.into(),
        role: job.role.into(),
        agent: name(agent),
        ms: started.elapsed().as_millis() as u64,
        usage: answer.usage,
        error: answer.reply.as_ref().err().map(|failure| run.mask(&failure.reason)).transpose()?,
    }));
    Ok(Ok(answer))
}

fn order(config: &AgentConfig, role: &str) -> Vec<AgentName> {
    let chosen = config.roles.get(role).and_then(|it| it.order.as_ref()).or(config.order.as_ref());
    chosen.cloned().unwrap_or_else(|| {
        let given = [(AgentName::Command, &config.command), (AgentName::Acp, &config.acp)];
        given.into_iter().filter(|(_, argv)| !argv.is_empty()).map(|it| it.0).collect()
    })
}

fn model_of(models: &Models, agent: AgentName) -> Option<&str> {
    match agent {
        AgentName::Claude => models.claude.as_deref(),
        AgentName::Codex => models.codex.as_deref(),
        AgentName::Gemini => models.gemini.as_deref(),
        _ => None,
    }
}

pub fn name(agent: AgentName) -> String {
    serde_json::json!(agent).as_str().unwrap_or_default().into()
}
