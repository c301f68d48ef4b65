//! Whether later commits on the branch have already closed a finding.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use git2::Oid;

use super::journal::Journal;
use super::outcome::{self, Settlement, StepStatus};
use super::plan::{Plan, Request};
use super::{Run, Stage, runtime, schedule};
use crate::git::Repo;
use crate::sandbox::Sandbox;
use crate::store::{Flag, Store};
use crate::wit::report::{RecordedFinding, State};

/// Older runs' deferred findings are listed without analysing them again.
const MAX_RECHECKED: usize = 20;

/// The analysis of a run's commits, as the branch's tip has their files.
pub struct AtTip {
    tip: Oid,
    /// Only a step that ran can vouch that a finding is gone.
    steps_run: HashSet<String>,
    open: HashSet<String>,
}

impl AtTip {
    /// None where the branch has not moved on from the run's commit.
    pub fn analyse(repo: &Arc<Repo>, sandbox: &Arc<Sandbox>, request: &Request) -> Result<Option<Self>> {
        let tip = request.branch.as_ref().and_then(|branch| repo.commit_id(&format!("refs/heads/{branch}")).ok());
        let mut plan = Plan::new(repo, Request { analysis_only: Some(String::new()), ..request.clone() })?;
        let Some((head, tip)) = plan.stage.subject.head_id.zip(tip) else { return Ok(None) };
        if head == tip || !repo.is_ancestor(head, tip)? {
            return Ok(None);
        }
        plan.stage = Stage::new(plan.stage.subject.continued_to(tip)?)?;
        let run = Run::new(plan, sandbox.clone(), Journal::unrecorded());
        let analyse = || anyhow::Ok(runtime()?.block_on(schedule::run_steps(&run, Default::default())));
        // On a thread of its own, since the caller may be inside a runtime.
        let outcomes = std::thread::scope(|scope| scope.spawn(analyse).join())
            .map_err(|_| anyhow::anyhow!("the analysis panicked"))??;
        Ok(Some(Self {
            tip,
            steps_run: outcomes.iter().filter(|it| it.status == StepStatus::Passed).map(|it| it.id.clone()).collect(),
            open: outcome::findings(&outcomes)
                .into_iter()
                .filter(|it| it.state == State::Open)
                .map(|it| it.id)
                .collect(),
        }))
    }

    pub fn closes(&self, step: &str, id: &str) -> bool {
        self.steps_run.contains(step) && !self.open.contains(id)
    }
}

/// Settles the findings that need no more work, before an agent is paid to do it.
pub(super) fn closed_since(run: &Run, step: &str, findings: &[RecordedFinding]) -> Result<Vec<Settlement>> {
    let request = &run.plan.request;
    let writes = run.plan.pipeline.steps.iter().any(|step| step.grant.writes());
    if findings.is_empty() || !writes || run.plan.analysis_only.is_some() {
        return Ok(Vec::new());
    }
    let at_tip = run.open_at_tip.get_or(|| Ok(AtTip::analyse(&run.plan.repo, &run.sandbox, request)?.map(Arc::new)))?;
    let Some(at_tip) = at_tip else { return Ok(Vec::new()) };
    let closed = findings.iter().filter(|found| found.state == State::Open && at_tip.closes(step, &found.id));
    let evidence = vec![format!("A later commit closed it: it is gone at {:.7}, the branch's tip.", at_tip.tip)];
    Ok(closed
        .map(|found| Settlement { id: found.id.clone(), state: State::Fixed, evidence: evidence.clone() })
        .collect())
}

/// What runs other than `except` deferred, and their branches have not closed since.
pub fn still_deferred(repo: &Arc<Repo>, store: &Store, except: &str) -> Result<Vec<(String, RecordedFinding)>> {
    let runs: Vec<_> = store.flagged(Flag::Deferring)?.into_iter().filter(|row| row.id != except).collect();
    if runs.is_empty() {
        return Ok(Vec::new());
    }
    let sandbox = Sandbox::silent(repo)?;
    let (mut listed, mut seen): (Vec<_>, HashSet<String>) =
        (Vec::new(), store.report(except)?.findings.into_iter().map(|it| it.id).collect());
    for (age, row) in runs.into_iter().enumerate() {
        let report = store.report(&row.id)?;
        let request = report.planned.map(|planned| planned.request).unwrap_or_default();
        // A commit that is gone, or rules that no longer load, close nothing.
        let at_tip = (age < MAX_RECHECKED).then(|| AtTip::analyse(repo, &sandbox, &request).ok()).flatten().flatten();
        let mut deferred = report.findings;
        deferred.retain(|it| {
            it.state == State::Deferred && at_tip.as_ref().is_none_or(|tip| !tip.closes(&it.step, &it.id))
        });
        if deferred.is_empty() && row.status != crate::report::Status::Running {
            store.set_flag(&row.id, Flag::Deferring, false)?;
        }
        listed.extend(
            deferred.into_iter().filter(|found| seen.insert(found.id.clone())).map(|found| (row.id.clone(), found)),
        );
    }
    Ok(listed)
}
