//! What the host asks of a run on behalf of one step.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use super::branch::{merge, push, rebase};
use super::checkpoint::{self, Cleared};
use super::commands::StepCommands;
use super::{Run, agent_calls, agent_edits, answers, params, waivers};
use crate::git::snapshot::Snapshot;
use crate::host::services::{
    AgentAccess, BranchAccess, BranchWork, Commands, DraftJob, DraftWork, GrantedCommand, RunAccess, Services,
};
use crate::model::agent::Prompt;
use crate::model::branch::BranchOutcome;
use crate::model::command::Started;
use crate::model::error::{Result, failure};
use crate::model::finding::{Finding, RecordedFinding};
use crate::model::outcome::StepOutcome;
use crate::model::request::Gate;
use crate::pipeline::{Pipeline, Step};
use crate::syntax::index::IndexedChange;
use crate::util::sync::Locked;

pub struct StepServices {
    run: Arc<Run>,
    step: Arc<Step>,
    indexed: Arc<IndexedChange>,
    /// The outcomes of all that the step needs.
    earlier: Vec<Arc<StepOutcome>>,
    commands: StepCommands,
    files_without_waivers: Mutex<HashSet<String>>,
}

impl StepServices {
    pub fn new(run: Arc<Run>, step: Arc<Step>, indexed: Arc<IndexedChange>, earlier: Vec<Arc<StepOutcome>>) -> Self {
        let commands = StepCommands::new(run.clone(), &step, indexed.clone());
        Self { run, step, indexed, earlier, commands, files_without_waivers: Mutex::default() }
    }

    fn store_key(&self) -> String {
        format!("step/{}/{}", self.step.id, self.step.component.name)
    }

    /// In a task or a push, each task and each branch has a memory of its own.
    fn memory_key(&self) -> String {
        if self.run.plan.is_on_branch() {
            return format!("{}/{}", self.store_key(), answers::memory_scope(&self.run.plan, &self.run.id));
        }
        self.store_key()
    }

    /// The files as they were before an agent had a hand in them, where one has had.
    fn before_the_agent(&self) -> Result<Option<Snapshot>> {
        Ok(match self.run.plan.request.gate {
            Gate::Push { .. } => Some(self.run.plan.indexed.change.head()?),
            Gate::Stop(_) | Gate::Task(_) | Gate::TaskFile { .. } => Some(self.run.branch.change().change.base.clone()),
            Gate::Run | Gate::Check { .. } | Gate::PostCommit { .. } => None,
        })
    }

    fn pass_checkpoint(&self) -> Result<Cleared> {
        self.run.journal.check_recorded()?;
        checkpoint::clear(&self.run.plan.pipeline, &self.step, &self.earlier)
            .map_err(|refusal| failure!("it tried to share work that has not passed: {refusal}"))
    }
}

impl Services for StepServices {}

impl RunAccess for StepServices {
    fn pipeline(&self) -> &Pipeline {
        &self.run.plan.pipeline
    }

    fn param(&self, name: &str) -> Result<Option<String>> {
        params::value(&self.run, &self.step, name)
    }

    fn configured_command(&self, name: &str, dir: &str) -> Option<String> {
        let commands = &self.run.plan.config.commands;
        commands.in_folder(name, dir).or(commands.in_folder(name, "")).map(String::from)
    }

    fn findings_so_far(&self) -> Vec<RecordedFinding> {
        self.run.journal.state().findings
    }

    fn waiver_for(&self, finding: &Finding) -> Result<Option<String>> {
        // It reads the change's own files, so an agent's draft cannot waive anything.
        let files = self.indexed.change.head()?;
        let waivers = &self.run.plan.config.waivers;
        let mut unmarked = self.files_without_waivers.locked();
        waivers::reason(
            waivers,
            &mut unmarked,
            &self.run.languages(),
            &files,
            self.before_the_agent()?.as_ref(),
            finding,
        )
    }

    fn check_editable(&self, path: &str) -> Result<()> {
        self.run.plan.check_editable(&self.indexed.change.base, path)
    }

    fn mask(&self, text: &str) -> Result<String> {
        self.run.environment.mask(text)
    }

    fn log(&self, line: &str) {
        self.run.records.log(&self.step.id, line);
    }

    fn recall(&self) -> Result<Option<String>> {
        self.run.journal.store()?.recall(&self.memory_key())
    }

    fn remember(&self, text: &str) -> Result<()> {
        self.run.journal.store()?.remember(&self.memory_key(), text)
    }
}

impl Commands for StepServices {
    fn scratch_dir(&mut self) -> Result<String> {
        self.commands.scratch_dir()
    }

    fn support_file(&mut self, name: &str, text: &str) -> Result<String> {
        self.commands.support_file(name, text)
    }

    fn run_command(&mut self, command: &GrantedCommand) -> Result<Started> {
        self.commands.run(command)
    }

    fn run_command_ahead(&mut self, command: GrantedCommand) -> Result<bool> {
        self.commands.run_ahead(command)
    }

    fn take_unchecked(&mut self) -> Vec<String> {
        std::mem::take(&mut self.commands.unchecked)
    }

    fn rewritten(&self) -> Result<Vec<(String, String)>> {
        self.commands.rewritten()
    }
}

impl AgentAccess for StepServices {
    fn why_no_agent(&self) -> Result<Option<String>> {
        self.run.budget.why_no_agent()
    }

    fn edit_draft(&self, job: &DraftJob) -> Result<DraftWork> {
        agent_edits::edit_draft(&self.run, &self.step.id, &self.indexed.change, job)
    }

    fn set_guardrails(&self, text: &str) -> Result<()> {
        self.run.journal.store()?.remember(&format!("{}{}", agent_calls::GUARDRAILS_KEY, self.store_key()), text)
    }
}

impl BranchAccess for StepServices {
    fn edit_branch(&self, prompt: &Prompt) -> Result<BranchWork> {
        agent_edits::edit_branch(&self.run, &self.step.id, &self.indexed.change, prompt)
    }

    fn rebase(&self) -> Result<BranchOutcome> {
        rebase::rebase(&self.run, &self.step.id)
    }

    fn merge(&self) -> Result<BranchOutcome> {
        merge::merge(&self.run, &self.step.id, self.pass_checkpoint()?)
    }

    fn push(&self) -> Result<BranchOutcome> {
        push::push(&self.run, self.pass_checkpoint()?)
    }
}
