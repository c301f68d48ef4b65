//! Whether later commits on the user's branch have already closed a finding.

use std::collections::HashSet;
use std::sync::Arc;

use git2::Oid;

use super::journal::Journal;
use super::plan::Plan;
use super::{Run, runtime, schedule};
use crate::git::Repo;
use crate::host::Host;
use crate::model::error::{Result, failure};
use crate::model::finding::{RecordedFinding, State};
use crate::model::outcome::{self, Finished, Settlement, StepStatus};
use crate::model::request::Request;
use crate::model::state::{DeferredFinding, Status};
use crate::store::{Flag, Store};
use crate::syntax::index::IndexedChange;

/// Older runs' deferred findings are listed without analysing them again.
const MAX_RECHECKED: usize = 20;

/// The analysis of a run's commits, with their files as the user's branch has them now.
pub struct BranchNow {
    head: Oid,
    /// Only a step that ran can vouch that a finding is gone.
    passed_steps: HashSet<String>,
    open_findings: HashSet<String>,
}

impl BranchNow {
    /// None where the branch has not moved on from the run's commit.
    fn analyse(repo: &Arc<Repo>, host: &Arc<Host>, request: &Request) -> Result<Option<Self>> {
        let Some(branch) = &request.branch else { return Ok(None) };
        let Ok(head) = repo.commit_id(&format!("refs/heads/{branch}")) else { return Ok(None) };
        let mut plan = Plan::new(repo, request.clone())?;
        let Some(judged) = plan.indexed.change.head_id else { return Ok(None) };
        if judged == head || !repo.is_ancestor(judged, head)? {
            return Ok(None);
        }
        plan.analysis_only = Some(String::new());
        plan.indexed = IndexedChange::new(plan.indexed.change.continued_to(head)?)?;
        let run = Run::new(plan, host.clone(), Journal::unrecorded());
        let analyse = || Result::<_>::Ok(runtime()?.block_on(schedule::run_steps(&run, Finished::new())));
        // On a thread of its own, since the caller may be inside a runtime.
        let outcomes = std::thread::scope(|scope| scope.spawn(analyse).join())
            .map_err(|_| failure!("the analysis panicked"))??;

        let passed = outcomes.iter().filter(|outcome| outcome.status == StepStatus::Passed);
        let open = outcome::findings(&outcomes).into_iter().filter(RecordedFinding::is_open);
        Ok(Some(Self {
            head,
            passed_steps: passed.map(|outcome| outcome.id.clone()).collect(),
            open_findings: open.map(|found| found.id).collect(),
        }))
    }

    fn closes(&self, step: &str, finding: &str) -> bool {
        self.passed_steps.contains(step) && !self.open_findings.contains(finding)
    }
}

/// Settles the findings that need no more work, before an agent is paid to do it.
pub(super) fn closed_since(run: &Run, step: &str, findings: &[RecordedFinding]) -> Result<Vec<Settlement>> {
    let writes = run.plan.pipeline.steps.iter().any(|step| step.grant.writes());
    if findings.is_empty() || !writes || run.plan.analysis_only.is_some() {
        return Ok(Vec::new());
    }
    let analyse = || Ok(BranchNow::analyse(&run.plan.repo, &run.host, &run.plan.request)?.map(Arc::new));
    let Some(now) = run.branch_now.get_or(analyse)? else { return Ok(Vec::new()) };
    let evidence = vec![format!("A later commit closed it: it is gone at {:.7}, the branch's tip.", now.head)];
    let mut settlements = Vec::new();
    for found in findings.iter().filter(|found| found.is_open() && now.closes(step, &found.id)) {
        settlements.push(Settlement { id: found.id.clone(), state: State::Fixed, evidence: evidence.clone() });
    }
    Ok(settlements)
}

/// What runs other than `except` deferred, and their branches have not closed since.
pub fn still_deferred(repo: &Arc<Repo>, store: &Store, except: &str) -> Result<Vec<DeferredFinding>> {
    let mut runs = store.flagged(Flag::Deferring)?;
    runs.retain(|row| row.id != except);
    if runs.is_empty() {
        return Ok(Vec::new());
    }
    let host = Host::silent(repo)?;
    let mut seen: HashSet<String> = store.state(except)?.findings.into_iter().map(|found| found.id).collect();
    let mut listed = Vec::new();
    for (newer_runs, row) in runs.into_iter().enumerate() {
        let state = store.state(&row.id)?;
        let mut deferred: Vec<_> = state.findings.iter().filter(|found| found.state == State::Deferred).collect();
        // A commit that is gone, or rules that no longer load, close nothing.
        if newer_runs < MAX_RECHECKED
            && let Some(request) = state.request()
            && let Ok(Some(now)) = BranchNow::analyse(repo, &host, request)
        {
            deferred.retain(|found| !now.closes(&found.step, &found.id));
        }
        if deferred.is_empty() && row.status != Status::Running {
            store.set_flag(&row.id, Flag::Deferring, false)?;
        }
        for found in deferred {
            if seen.insert(found.id.clone()) {
                listed.push(DeferredFinding { run: row.id.clone(), found: found.clone() });
            }
        }
    }
    Ok(listed)
}
