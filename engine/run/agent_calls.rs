//! A run's calls to an agent: within its caps, on the record, and with secrets masked both ways.

use std::path::Path;
use std::time::Duration;

use super::Run;
use super::budget::{Begun, OpenCall};
use super::confinement::{Needs, Setting};
use crate::agent::budget::Allowance;
use crate::agent::profile::{self, Profile};
use crate::agent::{self, Caller, Job, Outcome, prompt};
use crate::checkout::in_use::InUse;
use crate::checkout::private_copy::PrivateCopy;
use crate::files::temporary_folder;
use crate::git::change::Change;
use crate::git::snapshot::Snapshot;
use crate::model::agent::{AgentCall, AgentName, Prompt};
use crate::model::error::Result;
use crate::model::events::Event;
use crate::process::{Launch, Purpose};
use crate::util::paths;

/// The start of the store's keys for what steps have learned.
pub const GUARDRAILS_KEY: &str = "guardrails/";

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
    let temporary = temporary_folder()?;
    let job = Job {
        step,
        role: &prompt.role,
        prompt: &text,
        root: &copy.root,
        temporary: temporary.path(),
        may_edit,
        agents: run.plan.agents_for(&prompt.role),
        config: &run.plan.config.agent,
        timeout: if may_edit { run.plan.request.task().and_then(|task| task.timeout) } else { None },
        time_left,
        cancel: &run.cancel,
    };
    let mut caller =
        RunAsCaller { run, assignment, copy, temporary: temporary.path(), start_tree: None, in_use: None, call: None };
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
    temporary: &'a Path,
    start_tree: Option<String>,
    /// These two are there while a call is under way.
    in_use: Option<InUse>,
    call: Option<OpenCall>,
}

impl RunAsCaller<'_> {
    /// The change must not configure the agent that works on it, or instruct the one that judges it.
    fn take_out_settings(&self, profile: &Profile) -> Result<()> {
        for path in profile.project_settings {
            self.copy.remove(path)?;
        }
        let Assignment { change, files, may_edit, .. } = self.assignment;
        if *may_edit {
            return Ok(());
        }
        let mut differences = files.differences(&change.base)?;
        differences.retain(|difference| profile::INSTRUCTION_FILES.contains(&paths::file_name(&difference.path)));
        self.copy.write_files(&change.repo, &change.base, &differences)
    }
}

impl Caller for RunAsCaller<'_> {
    fn launch(&self, argv: &[String]) -> Launch {
        let words = self.run.environment.configured(argv);
        self.run.environment.launch(Purpose::Agent, &words[0]).args(&words[1..])
    }

    fn confine(&self, agent: AgentName, launch: Launch) -> Result<Launch, String> {
        let mut needs = Needs::of_agent(&self.run.plan.config, agent);
        needs.read.extend(self.run.environment.rules_folder().map(Path::to_path_buf));
        let setting = Setting { copy: self.copy, temporary: self.temporary, needs, is_wrapped: false };
        let prepared = self.run.confinement.prepare(launch, &setting).map_err(|error| error.to_string())??;
        Ok(prepared.confined.launch)
    }

    fn reset_files(&mut self, agent: AgentName) -> Result<()> {
        self.copy.show(self.assignment.change, self.assignment.files)?;
        // Before the mark, so that this is not taken for the agent's own edit.
        self.take_out_settings(&profile::of(agent))?;
        self.start_tree = Some(self.copy.mark()?);
        Ok(())
    }

    fn begin_call(&mut self, agent: AgentName) -> Result<Allowance> {
        let in_use = self.copy.start_using(Vec::new())?;
        let (call, may_cost_usd) =
            match self.run.budget.begin_call(profile::of(agent).reports_cost, &self.run.cancel)? {
                Begun::Call { call, may_cost_usd } => (call, may_cost_usd),
                Begun::Capped(cap) => return Ok(Allowance::Capped(cap)),
            };
        self.call = Some(call);
        self.in_use = Some(in_use);
        let line = format!("asking {} ({})", agent.name(), self.assignment.prompt.role);
        self.run.journal.emit(Event::Log { step: self.assignment.step.into(), line });
        Ok(Allowance::Dollars(may_cost_usd))
    }

    fn end_call(&mut self, mut call: AgentCall) -> Result<()> {
        self.in_use = None;
        if let Some(open) = self.call.take() {
            self.run.budget.end_call(open, call.usage.cost_usd.unwrap_or(0.0))?;
        }
        if let Some(error) = &mut call.error {
            *error = self.run.environment.mask(error)?;
        }
        self.run.journal.emit(Event::AgentCalled(call));
        Ok(())
    }
}
