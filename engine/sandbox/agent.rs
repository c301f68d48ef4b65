//! The `agent` capability.

use anyhow::ensure;
use wasmtime::Result;

use super::host::Host;
use super::{Guest, workspace};
use crate::agent::{self, Job, prompt};
use crate::git::snapshot::Snapshot;
use crate::git::{MAX_FILE_BYTES, text};
use crate::globs::Globs;
use crate::wit::agent::{AgentError, Prompt, Reply};
use crate::wit::repo::Tree;
use crate::workspace::bench::{Bench, Purpose};
use crate::workspace::edits::AgentEdit;

impl crate::wit::agent::Host for Guest {
    fn unavailable(&mut self) -> Result<Option<String>> {
        self.serve(|host| host.step.grant.check_agent().and_then(|()| agent::unavailable(&host.run)))
    }

    fn ask(&mut self, prompt: Prompt) -> Result<Result<Reply, AgentError>> {
        self.serve(|host| {
            host.step.grant.check_agent().and_then(|()| host.ask(&prompt, &Globs::new(&host.step.grant.write)?))
        })
    }

    fn request_fix(&mut self, prompt: Prompt) -> Result<()> {
        self.serve(|host| host.step.grant.check_agent().map(|()| host.fix_request = Some(prompt)))
    }

    fn set_guardrails(&mut self, text: String) -> Result<()> {
        self.serve(|host| {
            host.step.grant.check_agent()?;
            host.charge(text.len())?;
            host.run.store()?.remember(&format!("{}{}", prompt::GUARDRAILS_KEY, host.memory_key()), &text)
        })
    }
}

impl Host {
    /// Has the agent work on a private copy of the draft, and takes in the edits that are in scope.
    pub fn ask(&mut self, prompt: &Prompt, granted: &Globs) -> anyhow::Result<Result<Reply, AgentError>> {
        if let Some(reason) = agent::unavailable(&self.run)? {
            return Ok(Err(AgentError::Unavailable(reason)));
        }
        let (text, draft) = (prompt::render(&self.run, &self.stage.subject, prompt)?, self.snapshot(Tree::Draft)?);
        let bench = Bench::lease(&self.run.plan.repo, Purpose::Agent)?;
        self.waited_outside = true;
        let job = Job {
            step: &self.step.id,
            role: &prompt.role,
            prompt: &text,
            root: &bench.root,
            may_edit: self.step.grant.writes() || self.judges_draft,
            time_left: self.time_left(),
        };
        let mut before = String::new();
        let answer = agent::ask(&self.run, &job, || {
            bench.show(&self.stage.subject, &draft)?;
            before = bench.mark()?;
            Ok(())
        })?;
        let left = bench.edits_since(&before, self.run.plan.repo.checkout.as_deref());
        let name = if answer.is_ok() { "agent.patch" } else { "unfinished.patch" };
        left.iter().try_for_each(|left| self.run.log_file(&self.step.id, name, &left.patch))?;
        let (text, edits) = match answer {
            Ok(text) => (text, left?.edits),
            Err(failure) => return Ok(Err(failure.error)),
        };
        let scope = Globs::new(&prompt.scope)?;
        let mut reply = Reply { text, edited: Vec::new(), refused: Vec::new() };
        for edit in edits {
            match self.accept(granted, &scope, &draft, &bench, &edit) {
                Ok(content) => {
                    self.charge(content.as_ref().map_or(0, String::len))?;
                    self.gathered.edits.insert(edit.path(), content);
                    reply.edited.push(edit.path());
                }
                Err(reason) => {
                    let reason = reason.to_string();
                    self.log(&format!("dropped the agent's edit: {}", reason.lines().next().unwrap_or_default()));
                    reply.refused.push(edit.path());
                }
            }
        }
        Ok(Ok(reply))
    }

    fn accept(
        &self,
        granted: &Globs,
        scope: &Globs,
        draft: &Snapshot,
        bench: &Bench,
        edit: &AgentEdit,
    ) -> anyhow::Result<Option<String>> {
        let path = &edit.path();
        edit.check_not_ignored()?;
        self.check_write(granted, path)?;
        ensure!(scope.admits(path), "{path} is outside what it was asked to edit");
        workspace::check_regular(draft, path)?;
        let Some(content) = &bench.text(edit)? else { return Ok(None) };
        let original = draft.bytes(path, MAX_FILE_BYTES)?.unwrap_or_default();
        let original = String::from_utf8_lossy(&original);
        ensure!(!self.run.secrets()?.added(&original, content), "{path} holds a value from an environment file");
        Ok(Some(text::styled_like(&original, content)))
    }
}
