//! Running a file's tasks, each as a run of its own, as soon as those that it needs have been merged.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::task::JoinSet;

use super::live;
use super::progress::{self, Progress, Record};
use crate::model::error::{Context, Result};
use crate::model::events::{Ending, Event};
use crate::model::finding::{RecordedFinding, State};
use crate::model::outcome::{StepOutcome, StepStatus};
use crate::model::outputs;
use crate::model::request::{Gate, Request};
use crate::model::state::{self, RunState};
use crate::model::task::{Reflection, Task};
use crate::pipeline::task_file::{Entry, Status, TaskFile};
use crate::run::Run;
use crate::run::journal::Journal;
use crate::run::plan::Plan;
use crate::util::text::printable;

const MAX_REFLECTED_FILES: usize = 8;

struct Set<'a> {
    run: &'a Arc<Run>,
    file: &'a TaskFile,
    /// What all of its tasks share.
    common: &'a Task,
    progress: Progress,
    /// For each task that has ended, whether the ones that need it may run.
    ended: HashMap<&'a str, bool>,
}

enum Start {
    /// It ended before this process began.
    Ended(Box<RunState>),
    Run(Arc<Run>),
}

pub async fn run(run: &Arc<Run>) -> Result<Ending> {
    let (file, common) = run.plan.task_file.as_ref().zip(run.plan.request.task()).context("there is no task file")?;
    let _claim = progress::claim(run, &file.path)?;
    let mut set = Set { run, file, common, progress: Progress::load(run, &file.path)?, ended: HashMap::new() };
    let mut waiting = set.open_tasks()?;
    let (mut running, mut cap, mut failure) = (JoinSet::new(), None, None);
    loop {
        while let Some(at) =
            waiting.iter().position(|entry| entry.needs.iter().all(|need| set.ended.contains_key(&*need.0)))
            && running.len() < common.options.parallel as usize
            && !run.cancel.is_cancelled()
            && failure.is_none()
        {
            let entry = waiting.remove(at);
            cap = cap.or(run.budget.why_no_agent().ok().flatten());
            let unmet =
                entry.needs.iter().find(|need| !set.ended[&*need.0]).map(|need| format!("task {} is not done", need.0));
            if let Some(reason) = unmet.or(cap.clone()) {
                set.pass_over(entry, "blocked", &reason, true);
                continue;
            }
            let started = set.start(entry).and_then(|start| match start {
                Start::Ended(report) => set.finish(entry, &report),
                Start::Run(own) => {
                    let id = entry.id.clone();
                    running.spawn_blocking(move || (id, own.execute()));
                    Ok(())
                }
            });
            failure = started.err();
        }
        // Whatever has gone wrong, the tasks that are under way are seen to their end.
        let Some((id, report)) = running.join_next().await.transpose()? else { break };
        let entry = file.entries.iter().find(|entry| entry.id == id).context("a task has vanished")?;
        failure = failure.or(report.and_then(|report| set.finish(entry, &report)).err());
    }
    failure.map_or(Ok(cap.map_or(Ending::Finished, Ending::GaveUp)), Err)
}

impl<'a> Set<'a> {
    fn open_tasks(&mut self) -> Result<Vec<&'a Entry>> {
        let mut open = Vec::new();
        for entry in &self.file.entries {
            let is_ours = self.progress.of(entry).is_some_and(|record| record.parent == self.run.id);
            match entry.status {
                Status::Completed if !is_ours => self.pass_over(entry, "done", "it was already done", false),
                Status::Skipped => self.pass_over(entry, "skipped", "the file says to skip it", false),
                _ => {
                    self.run.journal.emit(Event::TaskChanged(live::row(&entry.id, &entry.title, "waiting", None)));
                    open.push(entry);
                }
            }
        }
        Ok(open)
    }

    fn pass_over(&mut self, entry: &'a Entry, stage: &str, reason: &str, blocks: bool) {
        self.run.journal.emit(Event::TaskChanged(live::row(&entry.id, &entry.title, stage, None)));
        let skipped = StepOutcome::new(&entry.id, StepStatus::Skipped, Some(reason.into()));
        self.run.journal.emit(Event::StepFinished(Arc::new(StepOutcome { blocks, ..skipped })));
        self.ended.insert(&entry.id, !blocks);
    }

    fn start(&mut self, entry: &Entry) -> Result<Start> {
        let (run, store) = (self.run, self.run.journal.store()?);
        let task = Task {
            id: entry.id.clone(),
            title: entry.title.clone(),
            text: self.file.text_of(entry)?,
            objective: self.file.objective.clone(),
            exit_criteria: self.file.exit_criteria.clone(),
            reflections: self.progress.reflections_for(entry),
            timeout: entry.timeout,
            parent: Some(run.id.clone()),
            ..self.common.clone()
        };
        // A task that was done, and is open again in the file, has been reopened on purpose.
        let record = self
            .progress
            .of(entry)
            .filter(|it| it.status != Status::Completed || !it.is_written || it.parent == run.id)
            .cloned();
        let is_ours = record.as_ref().is_some_and(|record| record.parent == run.id);
        let earlier = record.map(|record| store.state(&record.run)).transpose()?;
        let (request, journal) = match earlier.as_ref().and_then(|it| Some((it, &it.planned.as_ref()?.request))) {
            Some((it, _))
                if it.status == state::Status::Clean || it.status == state::Status::NeedsAttention && is_ours =>
            {
                return Ok(Start::Ended(Box::new(store.state(&it.run)?)));
            }
            Some((it, request)) if it.status != state::Status::NeedsAttention && self.goes_on(it, request, &task) => {
                store.set_stop_reason(&it.run, None)?;
                (request.clone(), Journal::reopen(store, &it.run, None)?)
            }
            _ => {
                let own =
                    Request { gate: Gate::Task(Box::new(task)), target: None, quiet: true, ..run.plan.request.clone() };
                (own, Journal::create(store)?)
            }
        };
        let plan = Plan::new(&run.plan.repo, request)?;
        self.record(entry, Status::InProgress, &journal.id, None, None)?;
        run.journal.emit(Event::StepStarted { step: entry.id.clone() });
        let journal = journal.with_listener(live::pass_on_to(run.journal.clone(), entry));
        Ok(Start::Run(Run::nested_in(Some(run), plan, run.host.clone(), journal)))
    }

    /// Whether an unfinished run is to be taken up: it was asked for the same, or its work has landed.
    fn goes_on(&self, earlier: &RunState, request: &Request, task: &Task) -> bool {
        let repo = &self.run.plan.repo;
        let is_merged =
            || repo.is_ancestor(repo.oid(&earlier.positions.last()?.head).ok()?, repo.commit_id("HEAD").ok()?).ok();
        let checks =
            |task: &Task| (task.options.validate, task.options.review, task.options.commit, task.gates.clone());
        let is_the_same = request.task().is_some_and(|old| old.text == task.text && checks(old) == checks(task));
        is_the_same && request.branch == self.run.plan.request.branch
            || earlier.published.is_some()
            || is_merged() == Some(true)
    }

    fn finish(&mut self, entry: &'a Entry, own: &RunState) -> Result<()> {
        let (status, stage) = match own.status {
            state::Status::Clean => (StepStatus::Passed, "done"),
            state::Status::NeedsAttention | state::Status::Parked => (StepStatus::Failed, "failed"),
            state::Status::Incomplete => (StepStatus::Unchecked, "unchecked"),
            state::Status::Error => (StepStatus::Error, "error"),
            state::Status::Aborted | state::Status::Running => (StepStatus::Pending, "stopped"),
        };
        let broken = own.broken_steps().next();
        let unchecked: Vec<String> = own.outcomes().iter().flat_map(|it| it.gathered.unchecked.clone()).collect();
        let reason = own.reason.clone().or_else(|| broken?.outcome.reason.clone()).or(unchecked.first().cloned());
        match status {
            StepStatus::Pending => {}
            StepStatus::Passed => {
                self.record(entry, Status::Completed, &own.run, None, Some(reflection(entry, own)))?
            }
            _ => self.record(entry, Status::Failed, &own.run, reason.clone(), None)?,
        }
        let mut ended = StepOutcome { ms: own.ms, ..StepOutcome::new(&entry.id, status, reason) };
        ended.gathered.unchecked = unchecked;
        let open = own.findings.iter().filter(|found| found.state == State::Open);
        let of_task = |it: &RecordedFinding| RecordedFinding {
            id: format!("{}/{}", entry.id, it.id),
            step: entry.id.clone(),
            ..it.clone()
        };
        (ended.gathered.findings, ended.gathered.classified) = (open.map(of_task).collect(), own.changes.clone());
        self.run.journal.emit(Event::TaskChanged(live::row(&entry.id, &entry.title, stage, Some(own))));
        self.run.journal.emit(Event::StepFinished(Arc::new(ended)));
        self.ended.insert(&entry.id, status == StepStatus::Passed);
        Ok(())
    }

    fn record(
        &mut self,
        entry: &Entry,
        status: Status,
        own_run: &str,
        error: Option<String>,
        reflection: Option<Reflection>,
    ) -> Result<()> {
        let started_at = self
            .progress
            .of(entry)
            .filter(|it| it.run == own_run)
            .map_or_else(progress::now, |it| it.started_at.clone());
        let ended_at = (status != Status::InProgress).then(progress::now);
        let (title, run, parent) = (entry.title.clone(), own_run.into(), self.run.id.clone());
        // The file first: a kill in between leaves a record that still names the task's run.
        let written = self.file.write_status(entry, status);
        if let Err(error) = &written {
            let line = format!("the status of task {} is kept, but not in the file: {error}", entry.id);
            eprintln!("warning: {}", printable(&line));
        }
        let (id, is_written) = (entry.id.clone(), written.is_ok());
        let record = Record { id, title, status, is_written, run, parent, started_at, ended_at, error, reflection };
        self.progress.set(self.run, &self.file.path, entry, record)
    }
}

fn reflection(entry: &Entry, own: &RunState) -> Reflection {
    let said: Reflection = own.output(outputs::REFLECTION).unwrap_or_default();
    let files = own.changes.iter().take(MAX_REFLECTED_FILES).map(|file| file.path.clone()).collect();
    Reflection { title: entry.title.clone(), files, ..said }
}
