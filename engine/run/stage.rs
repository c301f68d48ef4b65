//! The change that steps see, which follows the run's own branch if it has one.

use std::fs::{File, TryLockError};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Run;
use crate::branch::{Cause, Tip};
use crate::git::snapshot::Snapshot;
use crate::git::subject::Subject;
use crate::index::Index;
use crate::pipeline::Step;
use crate::sync::Locked;

const TURN_POLL: Duration = Duration::from_millis(20);

pub struct Stage {
    pub subject: Subject,
    pub index: Index,
}

impl Stage {
    pub fn new(subject: Subject) -> Result<Arc<Self>> {
        let committed = Snapshot::of_commit(&subject.repo, subject.head_id.or(subject.base_id))?;
        Ok(Arc::new(Self { subject, index: Index::new(committed) }))
    }
}

pub(super) struct Position {
    tip: Tip,
    stage: Arc<Stage>,
    /// What the last move changed, if it was a fix.
    last_fix: Option<Arc<Stage>>,
}

impl Run {
    pub fn stage(&self) -> Arc<Stage> {
        self.position.locked().as_ref().map_or(&self.plan.stage, |position| &position.stage).clone()
    }

    pub fn last_fix(&self) -> Option<Arc<Stage>> {
        self.position.locked().as_ref()?.last_fix.clone()
    }

    pub fn stage_for(&self, step: &Step) -> Arc<Stage> {
        self.last_fix().filter(|_| step.last_fix).unwrap_or_else(|| self.stage())
    }

    pub fn tip(&self) -> Result<Tip> {
        if let Some(position) = &*self.position.locked() {
            return Ok(position.tip.clone());
        }
        let subject = &self.plan.stage.subject;
        let (base, head) = subject.base_id.zip(subject.head_id).context("this run has no branch of its own")?;
        Ok(Tip { base: base.to_string(), head: head.to_string(), cause: Cause::Start, onto: None, incorporated: None })
    }

    /// Goes to where the journal has the run's own branch.
    pub fn go_to_tip(&self) -> Result<()> {
        self.report().tips.pop().map_or(Ok(()), |tip| self.set_tip(tip))
    }

    pub(super) fn set_tip(&self, tip: Tip) -> Result<()> {
        let repo = &self.plan.repo;
        let since = |start: &str| Stage::new(Subject::between(repo, Some(repo.oid(start)?), tip.head(repo)?)?);
        let last_fix = if let Cause::Fix { before, .. } = &tip.cause { Some(since(before)?) } else { None };
        *self.position.locked() = Some(Position { stage: since(&tip.base)?, last_fix, tip });
        Ok(())
    }

    /// The files as they were before an agent had a hand in them, where one has had.
    pub fn before_the_agent(&self) -> Result<Option<Snapshot>> {
        let request = &self.plan.request;
        match &request.push {
            Some(_) => self.plan.stage.subject.head().map(Some),
            None => {
                Ok((request.session.is_some() || request.task.is_some()).then(|| self.stage().subject.base.clone()))
            }
        }
    }

    /// Waits until no other run is merging or delivering. Gives a second handle on the lock.
    pub fn take_turn(&self) -> Result<File> {
        if let Some(held) = &*self.turn.locked() {
            return Ok(held.try_clone()?);
        }
        let lock = File::create(self.plan.repo.state_dir().join("merge.lock"))?;
        while let Err(error) = lock.try_lock() {
            ensure!(matches!(error, TryLockError::WouldBlock), error);
            ensure!(!self.cancel.is_cancelled(), "the run was stopped");
            std::thread::sleep(TURN_POLL);
        }
        Ok(self.turn.locked().insert(lock).try_clone()?)
    }

    pub(super) fn give_up_turn(&self) {
        // Not left to closing it, since a daemon that git started may have it open too.
        self.turn.locked().take().inspect(|lock| drop(lock.unlock()));
    }
}
