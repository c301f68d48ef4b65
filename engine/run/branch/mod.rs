//! The branch that a task or a push works on: where it stands, and how work leaves it.

pub mod merge;
mod outgoing;
pub mod push;
pub mod rebase;
pub mod save;

use std::fs::{File, TryLockError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::plan::Plan;
use crate::git::change::Change;
use crate::model::branch::{BranchPosition, Cause};
use crate::model::error::{Context, Error, Result};
use crate::pipeline::Step;
use crate::syntax::index::IndexedChange;
use crate::util::sync::Locked;

const LOCK_POLL: Duration = Duration::from_millis(20);

/// In a run that has no branch of its own, it never moves from the planned change.
pub struct OwnBranch {
    plan: Arc<Plan>,
    cancel: CancellationToken,
    moved: Mutex<Option<Moved>>,
    /// Held from a task's first try at merging, so that no other task gets in between.
    merge_lock: Mutex<Option<File>>,
}

struct Moved {
    position: BranchPosition,
    change: Arc<IndexedChange>,
    /// What the last move changed, if it was a repair.
    last_fix: Option<Arc<IndexedChange>>,
}

impl OwnBranch {
    pub fn new(plan: Arc<Plan>, cancel: CancellationToken) -> Self {
        Self { plan, cancel, moved: Mutex::default(), merge_lock: Mutex::default() }
    }

    /// From the branch's base to its head.
    pub fn change(&self) -> Arc<IndexedChange> {
        match &*self.moved.locked() {
            Some(moved) => moved.change.clone(),
            None => self.plan.indexed.clone(),
        }
    }

    pub fn last_fix(&self) -> Option<Arc<IndexedChange>> {
        self.moved.locked().as_ref()?.last_fix.clone()
    }

    /// The change that a step judges.
    pub fn change_for(&self, step: &Step) -> Arc<IndexedChange> {
        match self.last_fix() {
            Some(fix) if step.last_fix => fix,
            _ => self.change(),
        }
    }

    pub fn position(&self) -> Result<BranchPosition> {
        if let Some(moved) = &*self.moved.locked() {
            return Ok(moved.position.clone());
        }
        let change = &self.plan.indexed.change;
        let (base, head) = change.base_id.zip(change.head_id).context("this run has no branch of its own")?;
        Ok(BranchPosition {
            base: base.to_string(),
            head: head.to_string(),
            cause: Cause::Start,
            onto: None,
            incorporated: None,
        })
    }

    pub fn move_to(&self, position: BranchPosition) -> Result<()> {
        let repo = &self.plan.repo;
        let head = repo.oid(&position.head)?;
        let since = |start: &str| IndexedChange::new(Change::between(repo, Some(repo.oid(start)?), head)?);
        let last_fix = match &position.cause {
            Cause::Fix { before, .. } => Some(since(before)?),
            _ => None,
        };
        *self.moved.locked() = Some(Moved { change: since(&position.base)?, last_fix, position });
        Ok(())
    }

    /// Waits until no other run is merging or delivering. Gives a second handle on the lock, for git to hold.
    pub fn take_merge_lock(&self) -> Result<File> {
        if let Some(held) = &*self.merge_lock.locked() {
            return Ok(held.try_clone()?);
        }
        let lock = File::create(self.plan.repo.state_dir().join("merge.lock"))?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(self.merge_lock.locked().insert(lock).try_clone()?),
                Err(TryLockError::WouldBlock) if self.cancel.is_cancelled() => return Err(Error::stopped()),
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_POLL),
                Err(error) => return Err(error.into()),
            }
        }
    }

    pub fn release_merge_lock(&self) {
        if let Some(lock) = self.merge_lock.locked().take() {
            // Closing it would not do, since a daemon that git started may have it open too.
            let _ = lock.unlock();
        }
    }
}
