//! Starting and finishing a file's tasks, and keeping the file, its progress and its run's journal up to date.

use std::collections::HashMap;
use std::sync::Arc;

use super::progress::{self, Progress, Record};
use super::{live, outcome};
use crate::git::Repo;
use crate::model::error::Result;
use crate::model::events::Event;
use crate::model::outcome::{StepOutcome, StepStatus};
use crate::model::request::{Gate, Request};
use crate::model::state::{self, RunState};
use crate::model::task::{Reflection, Task};
use crate::pipeline::task_file::{Entry, Status, TaskFile};
use crate::run::journal::Journal;
use crate::run::plan::Plan;
use crate::util::text::printable;

pub struct FileRun<'a> {
    plan: &'a Plan,
    journal: &'a Arc<Journal>,
    file: &'a TaskFile,
    /// What all of its tasks share.
    common: &'a Task,
    progress: Progress,
    /// For each task that has ended, whether the ones that need it may run.
    ended: HashMap<&'a str, bool>,
}

pub enum Start {
    /// It ended before this process began.
    AlreadyEnded(Box<RunState>),
    Run {
        plan: Box<Plan>,
        journal: Box<Journal>,
    },
}

impl<'a> FileRun<'a> {
    pub fn new(plan: &'a Plan, journal: &'a Arc<Journal>, file: &'a TaskFile, common: &'a Task) -> Result<Self> {
        let progress = Progress::load(journal.store()?, &file.path)?;
        Ok(Self { plan, journal, file, common, progress, ended: HashMap::new() })
    }

    /// Gives each task its row, and returns those that are still to do.
    pub fn open_tasks(&mut self) -> Vec<&'a Entry> {
        let mut open = Vec::new();
        for entry in &self.file.entries {
            match entry.status {
                Status::Completed if !self.has_started(entry) => self.skip(entry, "done", "it was already done"),
                Status::Skipped => self.skip(entry, "skipped", "the file says to skip it"),
                _ => {
                    self.show(entry, "waiting", None);
                    open.push(entry);
                }
            }
        }
        open
    }

    pub fn have_needs_ended(&self, entry: &Entry) -> bool {
        entry.needs.iter().all(|need| self.ended.contains_key(need.id.as_str()))
    }

    /// Why a task cannot run, once all that it needs have ended.
    pub fn unmet_need(&self, entry: &Entry) -> Option<String> {
        let need = entry.needs.iter().find(|need| !self.ended[need.id.as_str()])?;
        Some(format!("task {} is not done", need.id))
    }

    /// Ends a task without running it, and keeps those that need it from running.
    pub fn block(&mut self, entry: &'a Entry, reason: &str) {
        self.show(entry, "blocked", None);
        self.end(entry, StepOutcome::held_back(&entry.id, reason.into()), false);
    }

    pub fn start(&mut self, entry: &Entry) -> Result<Start> {
        let store = self.journal.store()?;
        let task = self.task(entry)?;
        let mut resumed = None;
        if let Some(earlier) = self.earlier_run(entry)?
            && let Some(request) = earlier.request()
        {
            let has_failed = earlier.status == state::Status::NeedsAttention;
            // A task that failed in another run of the file gets a new try.
            if earlier.status == state::Status::Clean || (has_failed && self.has_started(entry)) {
                return Ok(Start::AlreadyEnded(Box::new(earlier)));
            }
            if !has_failed && self.should_resume(&earlier, request, &task) {
                store.set_stop_reason(&earlier.run, None)?;
                resumed = Some((request.clone(), Journal::reopen(store, &earlier.run, None)?));
            }
        }
        let (request, journal) = match resumed {
            Some(resumed) => resumed,
            None => (self.request_for(task), Journal::create(store)?),
        };
        let plan = Plan::new(&self.plan.repo, request)?;
        self.record(entry, Status::InProgress, &journal.id, None, None)?;
        self.journal.emit(Event::StepStarted { step: entry.id.clone() });
        let journal = journal.with_listener(live::pass_on_to(self.journal.clone(), entry));
        Ok(Start::Run { plan: Box::new(plan), journal: Box::new(journal) })
    }

    /// `own` is the state of the task's run.
    pub fn finish(&mut self, entry: &'a Entry, own: &RunState) -> Result<()> {
        let step = outcome::as_step(entry, own);
        match step.status {
            // A stopped task stays in progress.
            StepStatus::Pending => {}
            StepStatus::Passed => {
                self.record(entry, Status::Completed, &own.run, None, Some(outcome::reflection(entry, own)))?;
            }
            _ => self.record(entry, Status::Failed, &own.run, step.reason.clone(), None)?,
        }
        self.show(entry, outcome::label(own.status), Some(own));
        let is_done = step.status == StepStatus::Passed;
        self.end(entry, step, is_done);
        Ok(())
    }

    fn skip(&mut self, entry: &'a Entry, label: &str, reason: &str) {
        self.show(entry, label, None);
        self.end(entry, StepOutcome::new(&entry.id, StepStatus::Skipped, Some(reason.into())), true);
    }

    fn show(&self, entry: &Entry, label: &str, own: Option<&RunState>) {
        self.journal.emit(Event::TaskChanged(live::row(&entry.id, &entry.title, label, own)));
    }

    fn end(&mut self, entry: &'a Entry, step: StepOutcome, is_done: bool) {
        self.journal.emit(Event::StepFinished(Arc::new(step)));
        self.ended.insert(&entry.id, is_done);
    }

    /// Whether this run of the file started the task, before it was resumed.
    fn has_started(&self, entry: &Entry) -> bool {
        self.progress.of(entry).is_some_and(|record| record.parent == self.journal.id)
    }

    fn task(&self, entry: &Entry) -> Result<Task> {
        Ok(Task {
            id: entry.id.clone(),
            title: entry.title.clone(),
            text: self.file.text_of(entry)?,
            objective: self.file.objective.clone(),
            exit_criteria: self.file.exit_criteria.clone(),
            reflections: self.progress.reflections_for(entry),
            timeout: entry.timeout,
            parent: Some(self.journal.id.clone()),
            ..self.common.clone()
        })
    }

    fn request_for(&self, task: Task) -> Request {
        Request { gate: Gate::Task(Box::new(task)), target: None, quiet: true, ..self.plan.request.clone() }
    }

    fn earlier_run(&self, entry: &Entry) -> Result<Option<RunState>> {
        let Some(record) = self.progress.of(entry) else { return Ok(None) };
        // A task that was done, and is open again in the file, has been reopened on purpose.
        if record.status == Status::Completed && record.is_written && record.parent != self.journal.id {
            return Ok(None);
        }
        Ok(Some(self.journal.store()?.state(&record.run)?))
    }

    /// An unfinished run is resumed if it was asked for the same, or its work has been merged.
    fn should_resume(&self, earlier: &RunState, its_request: &Request, task: &Task) -> bool {
        let is_same_task = its_request.task().is_some_and(|old| asks_the_same(old, task));
        if is_same_task && its_request.branch == self.plan.request.branch {
            return true;
        }
        earlier.published.is_some() || is_merged(&self.plan.repo, earlier).unwrap_or(false)
    }

    fn record(
        &mut self,
        entry: &Entry,
        status: Status,
        own_run: &str,
        error: Option<String>,
        reflection: Option<Reflection>,
    ) -> Result<()> {
        let started_at = match self.progress.of(entry) {
            Some(record) if record.run == own_run => record.started_at.clone(),
            _ => progress::now(),
        };
        let ended_at = if status == Status::InProgress { None } else { Some(progress::now()) };
        // The file first: a kill in between leaves a record that still names the task's run.
        let written = self.file.write_status(entry, status);
        if let Err(error) = &written {
            let line = format!("the status of task {} is kept, but not in the file: {error}", entry.id);
            eprintln!("warning: {}", printable(&line));
        }
        let record = Record {
            id: entry.id.clone(),
            title: entry.title.clone(),
            status,
            is_written: written.is_ok(),
            run: own_run.into(),
            parent: self.journal.id.clone(),
            started_at,
            ended_at,
            error,
            reflection,
        };
        self.progress.set(entry, record);
        self.progress.save(self.journal.store()?, &self.plan.repo, &self.file.path)
    }
}

fn asks_the_same(old: &Task, new: &Task) -> bool {
    old.text == new.text
        && old.gates == new.gates
        && old.options.validate == new.options.validate
        && old.options.review == new.options.review
        && old.options.commit == new.options.commit
}

fn is_merged(repo: &Repo, state: &RunState) -> Result<bool> {
    let Some(position) = state.positions.last() else { return Ok(false) };
    repo.is_ancestor(repo.oid(&position.head)?, repo.commit_id("HEAD")?)
}
