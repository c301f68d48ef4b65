//! The `branch` capability.

use std::time::Duration;

use anyhow::{anyhow, ensure};
use tokio::runtime::Handle;
use wasmtime::Result;

use super::Guest;
use super::host::Host;
use crate::branch::{Move, land, push, rebase, work};
use crate::pipeline::grant::Action;
use crate::run::checkpoint::{self, Cleared};
use crate::wit::agent::{AgentError, Prompt, Reply};
use crate::wit::branch::Obstacle;

impl crate::wit::branch::Host for Guest {
    fn work(&mut self, prompt: Prompt) -> Result<Result<Reply, AgentError>> {
        self.act(Action::Work, |host| {
            let work = work::ask(&host.run, &host.step.id, &host.stage.subject, &prompt)?;
            host.gathered.moved = work.tree.map(|tree| Move::Commit { tree: tree.to_string(), message: None });
            Ok(work.answer)
        })
    }

    fn set_message(&mut self, text: String) -> Result<()> {
        self.serve(|host| {
            host.step.grant.check_branch(Action::Work)?;
            host.charge(text.len())?;
            if let Some(Move::Commit { message, .. }) = &mut host.gathered.moved {
                *message = Some(host.run.mask(&text.replace('\0', ""))?).filter(|text| !text.trim().is_empty());
            }
            Ok(())
        })
    }

    fn rebase(&mut self) -> Result<Result<(), Obstacle>> {
        self.act(Action::Rebase, |host| {
            Ok(rebase::rebase(&host.run, &host.step.id)?.map(|tip| host.gathered.moved = tip.map(Move::To)))
        })
    }

    fn merge(&mut self) -> Result<Result<bool, Obstacle>> {
        self.act(Action::Merge, |host| {
            Ok(land::land(&host.run, &host.step.id, host.pass_checkpoint()?)?.map(|tip| {
                host.gathered.moved = tip.map(Move::To);
                host.gathered.moved.is_none()
            }))
        })
    }

    fn push(&mut self) -> Result<Result<(), Obstacle>> {
        self.act(Action::Push, |host| push::push(&host.run, host.pass_checkpoint()?))
    }

    fn pause(&mut self, ms: u64) -> Result<()> {
        self.act(Action::Pause, |host| {
            let span = Duration::from_millis(ms).min(host.time_left());
            Handle::current().block_on(async { tokio::time::timeout(span, host.run.cancel.cancelled()).await.ok() });
            Ok(())
        })
    }
}

impl Host {
    fn pass_checkpoint(&self) -> anyhow::Result<Cleared> {
        self.run.check_recorded()?;
        checkpoint::clear(&self.run.plan.pipeline, &self.step, &self.earlier)
            .map_err(|refusal| anyhow!("it tried to share work that has not passed: {refusal}"))
    }
}

impl Guest {
    fn act<T>(&mut self, action: Action, act: impl FnOnce(&mut Host) -> anyhow::Result<T>) -> Result<T> {
        self.serve(|host| {
            host.step.grant.check_branch(action)?;
            ensure!(host.gathered.moved.is_none(), "it went on with a branch that it had already moved");
            host.waited_outside = true;
            act(host)
        })
    }
}
