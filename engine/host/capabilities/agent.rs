//! The `agent` capability.

use crate::git::diff_parts;
use crate::host::StepContext;
use crate::host::bindings::agent::{self, AgentError, Prompt, Reply};
use crate::host::bindings::repo::Tree;
use crate::host::guest::Guest;
use crate::host::services::{DraftJob, DraftWork};
use crate::model::agent::{self as model, Answer};
use crate::model::convert::Convert;
use crate::model::error::Result;
use crate::util::globs::Globs;

/// A step must not make the host hold a diff of any size.
const MAX_DIFF_PARTS: usize = 1000;

impl agent::Host for Guest {
    fn unavailable(&mut self) -> wasmtime::Result<Option<String>> {
        self.serve(|context| {
            context.step.grant.check_agent()?;
            context.services.why_no_agent()
        })
    }

    fn ask(&mut self, prompt: Prompt) -> wasmtime::Result<Result<Reply, AgentError>> {
        self.serve(|context| {
            context.step.grant.check_agent()?;
            let granted = Globs::new(&context.step.grant.write)?;
            Ok(context.ask_agent(&prompt.convert(), &granted)?.convert())
        })
    }

    fn diff_parts(&mut self, paths: Vec<String>, limit: u32) -> wasmtime::Result<Vec<String>> {
        self.serve(|context| {
            context.step.grant.check_agent()?;
            diff_parts::of(&context.indexed.change, &paths, (limit as usize).min(MAX_DIFF_PARTS))
        })
    }

    fn request_fix(&mut self, prompt: Prompt) -> wasmtime::Result<()> {
        self.serve(|context| {
            context.step.grant.check_agent()?;
            context.fix_request = Some(prompt.convert());
            Ok(())
        })
    }

    fn set_guardrails(&mut self, text: String) -> wasmtime::Result<()> {
        self.serve(|context| {
            context.step.grant.check_agent()?;
            context.count_bytes(text.len())?;
            context.services.set_guardrails(&text)
        })
    }
}

impl StepContext {
    /// Has the agent work on the draft, and takes in its edits to the granted files.
    pub fn ask_agent(&mut self, prompt: &model::Prompt, granted: &Globs) -> Result<Answer> {
        self.deadline.allow_grace();
        let DraftWork { answer, edits } = self.services.edit_draft(&DraftJob {
            prompt,
            draft: self.snapshot(Tree::Draft)?,
            may_edit: self.step.grant.writes() || self.judges_draft,
            time_left: self.deadline.time_left(),
            check_granted: &|path| self.check_write(granted, path),
        })?;
        for (path, content) in edits {
            self.count_bytes(content.as_ref().map_or(0, String::len))?;
            self.edit([(path, content)].into());
        }
        Ok(answer)
    }
}
