//! The `branch` capability.

use std::time::Duration;

use crate::host::StepContext;
use crate::host::bindings::agent::{AgentError, Prompt, Reply};
use crate::host::bindings::branch::{self, Obstacle};
use crate::host::guest::Guest;
use crate::host::services::BranchWork;
use crate::model::branch::{BranchOutcome, Move};
use crate::model::convert::Convert;
use crate::model::error::{Result, ensure};
use crate::pipeline::grant::Action;
use crate::process;

impl branch::Host for Guest {
    fn work(&mut self, prompt: Prompt) -> wasmtime::Result<Result<Reply, AgentError>> {
        self.serve(|context| {
            context.begin_action(Action::Work)?;
            let BranchWork { answer, tree } = context.services.edit_branch(&prompt.convert())?;
            context.gathered.moved = tree.map(|tree| Move::Commit { tree, message: None });
            Ok(answer.convert())
        })
    }

    fn set_message(&mut self, text: String) -> wasmtime::Result<()> {
        self.serve(|context| {
            context.step.grant.check_branch(Action::Work)?;
            context.count_bytes(text.len())?;
            if let Some(Move::Commit { message, .. }) = &mut context.gathered.moved {
                let text = context.services.mask(&text.replace('\0', ""))?;
                *message = if text.trim().is_empty() { None } else { Some(text) };
            }
            Ok(())
        })
    }

    fn rebase(&mut self) -> wasmtime::Result<Result<(), Obstacle>> {
        self.serve(|context| {
            context.begin_action(Action::Rebase)?;
            let outcome = context.services.rebase()?;
            Ok(context.end_action(outcome))
        })
    }

    fn merge(&mut self) -> wasmtime::Result<Result<bool, Obstacle>> {
        self.serve(|context| {
            context.begin_action(Action::Merge)?;
            let outcome = context.services.merge()?;
            let is_merged = matches!(outcome, BranchOutcome::Done);
            Ok(context.end_action(outcome).map(|()| is_merged))
        })
    }

    fn push(&mut self) -> wasmtime::Result<Result<(), Obstacle>> {
        self.serve(|context| {
            context.begin_action(Action::Push)?;
            let outcome = context.services.push()?;
            Ok(context.end_action(outcome))
        })
    }

    fn pause(&mut self, ms: u64) -> wasmtime::Result<()> {
        self.serve(|context| {
            context.begin_action(Action::Pause)?;
            let span = Duration::from_millis(ms).min(context.deadline.time_left());
            process::sleep_unless_stopped(span, &context.deadline.cancel);
            Ok(())
        })
    }
}

impl StepContext {
    fn begin_action(&mut self, action: Action) -> Result<()> {
        self.step.grant.check_branch(action)?;
        ensure!(self.gathered.moved.is_none(), "it went on with a branch that it had already moved");
        self.deadline.allow_grace();
        Ok(())
    }

    /// A move takes effect only once the step has ended.
    fn end_action(&mut self, outcome: BranchOutcome) -> Result<(), Obstacle> {
        match outcome {
            BranchOutcome::Done => {}
            BranchOutcome::MovesTo(position) => self.gathered.moved = Some(Move::To(position)),
            BranchOutcome::Obstructed(obstacle) => return Err(obstacle.convert()),
        }
        Ok(())
    }
}
