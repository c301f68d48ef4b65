//! A run's calls to an agent: within its caps, on the record, and with secrets masked both ways.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::Run;
use super::journal::Journal;
use super::plan::Plan;
use crate::agent::budget::{self, Allowance};
use crate::agent::{self, Caller, Job, Outcome, prompt};
use crate::checkout::private_copy::PrivateCopy;
use crate::git::change::Change;
use crate::git::snapshot::Snapshot;
use crate::model::agent::{AgentCall, AgentName, Prompt, Spent};
use crate::model::error::Result;
use crate::model::events::Event;
use crate::process::{Launch, Purpose};
use crate::util::sync::Locked;

/// The start of the store's keys for what steps have learned.
pub const GUARDRAILS_KEY: &str = "guardrails/";

/// What a run has spent on agents.
pub struct Budget {
    plan: Arc<Plan>,
    journal: Arc<Journal>,
    calls: Mutex<u32>,
    /// The tasks of one file share its money, and each has calls of its own.
    cost_usd: Arc<Mutex<f64>>,
}

impl Budget {
    /// `of_file` is the budget of the task file's run, for one of its tasks.
    pub fn new(plan: Arc<Plan>, journal: Arc<Journal>, of_file: Option<&Self>) -> Self {
        let state = journal.state();
        // A task file's journal shows its tasks' calls, which are not its own.
        let calls = if plan.task_file.is_some() { 0 } else { state.agent_usage.len() as u32 };
        let cost_usd = match of_file {
            Some(shared) => shared.cost_usd.clone(),
            None => Arc::new(Mutex::new(state.cost_usd().unwrap_or(0.0))),
        };
        Self { plan, journal, calls: Mutex::new(calls), cost_usd }
    }

    pub fn why_no_agent(&self) -> Result<Option<String>> {
        if self.plan.request.agents.as_ref().is_some_and(Vec::is_empty) {
            return Ok(Some("agents are turned off for this run".into()));
        }
        if !self.plan.has_agent() {
            return Ok(Some("no agent is configured".into()));
        }
        let calls = *self.calls.locked();
        Ok(match self.allowance(calls)? {
            Allowance::Dollars(_) => None,
            Allowance::Capped(cap) => Some(cap),
        })
    }

    fn allowance(&self, calls: u32) -> Result<Allowance> {
        let this_run = Spent { calls, cost_usd: *self.cost_usd.locked() };
        Ok(budget::allowance(&self.plan.config.agent, this_run, self.journal.store()?.spent_today()?))
    }
}

pub struct Assignment<'a> {
    pub step: &'a str,
    pub change: &'a Change,
    /// What the agent starts from.
    pub files: &'a Snapshot,
    pub prompt: &'a Prompt,
    pub may_edit: bool,
    pub time_left: Duration,
}

pub struct Asked {
    pub outcome: Outcome,
    /// The git tree that the last try started from. None if there was no try.
    pub start_tree: Option<String>,
}

/// Has an agent work in a private copy.
pub fn ask(run: &Run, assignment: &Assignment, copy: &PrivateCopy) -> Result<Asked> {
    let Assignment { step, change, prompt, may_edit, time_left, .. } = *assignment;
    let text = run.environment.mask(&prompt::render(prompt, &run.plan.rules, change, &guardrails(run)?)?)?;
    run.records.log_file(step, "prompt.md", &text)?;
    let job = Job {
        step,
        role: &prompt.role,
        prompt: &text,
        root: &copy.root,
        may_edit,
        agents: run.plan.agents_for(&prompt.role),
        config: &run.plan.config.agent,
        timeout: if may_edit { run.plan.request.task().and_then(|task| task.timeout) } else { None },
        time_left,
        cancel: &run.cancel,
    };
    let mut caller = RunAsCaller { run, assignment, copy, start_tree: None, call_number: 0 };
    let outcome = match agent::ask(&job, &mut caller)? {
        Outcome::Replied(reply) => {
            run.records.log_file(step, "reply.md", &reply)?;
            Outcome::Replied(run.environment.mask(&reply)?)
        }
        Outcome::Failed { reason, ran_out_of_time } => {
            Outcome::Failed { reason: run.environment.mask(&reason)?, ran_out_of_time }
        }
        unavailable @ Outcome::Unavailable(_) => unavailable,
    };
    Ok(Asked { outcome, start_tree: caller.start_tree })
}

/// The configuration's guidance, the pipeline's file of it, and what steps have learned.
fn guardrails(run: &Run) -> Result<Vec<String>> {
    let mut guardrails: Vec<String> = run.plan.config.agent.guidance.iter().cloned().collect();
    if let Some(path) = &run.plan.pipeline.guardrails {
        guardrails.extend(run.plan.rules.text(path)?);
    }
    guardrails.extend(run.journal.store()?.recall_all(GUARDRAILS_KEY)?);
    Ok(guardrails)
}

struct RunAsCaller<'a> {
    run: &'a Run,
    assignment: &'a Assignment<'a>,
    copy: &'a PrivateCopy,
    start_tree: Option<String>,
    /// The store's number for the call that is under way.
    call_number: i64,
}

impl Caller for RunAsCaller<'_> {
    fn launch(&self, argv: &[String]) -> Launch {
        self.run.environment.launch_configured(Purpose::Agent, argv)
    }

    fn reset_files(&mut self) -> Result<()> {
        self.copy.show(self.assignment.change, self.assignment.files)?;
        self.start_tree = Some(self.copy.mark()?);
        Ok(())
    }

    fn begin_call(&mut self, agent: AgentName) -> Result<Allowance> {
        // The lock is held until the call is counted, so that two steps cannot both take the last one.
        let mut calls = self.run.budget.calls.locked();
        let allowance = self.run.budget.allowance(*calls)?;
        if let Allowance::Dollars(_) = allowance {
            *calls += 1;
            self.call_number = self.run.journal.store()?.count_agent_call()?;
            let line = format!("asking {} ({})", agent.name(), self.assignment.prompt.role);
            self.run.journal.emit(Event::Log { step: self.assignment.step.into(), line });
        }
        Ok(allowance)
    }

    fn end_call(&mut self, mut call: AgentCall) -> Result<()> {
        let cost_usd = call.usage.cost_usd.unwrap_or(0.0);
        *self.run.budget.cost_usd.locked() += cost_usd;
        self.run.journal.store()?.price_agent_call(self.call_number, cost_usd)?;
        if let Some(error) = &mut call.error {
            *error = self.run.environment.mask(error)?;
        }
        self.run.journal.emit(Event::AgentCalled(call));
        Ok(())
    }
}
