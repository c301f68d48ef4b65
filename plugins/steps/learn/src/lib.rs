//! Turns repeated failures into Signs for later prompts, and writes the run's own records.
//!
//! A Sign is Ralph's word for one piece of guidance that an agent gets because it made the same mistake before.

mod advice;
mod notes;
mod signs;

use tidegate_outputs::FAILURES;
use tidegate_sdk::{NoSettings, Outcome, Result, Step, agent, repo, report};

use signs::Memory;

struct Learn;

impl Step for Learn {
    type Settings = NoSettings;

    const GRANT: &str = "{ agent = true }";

    fn run(_: NoSettings) -> Result<Outcome> {
        let failures = FAILURES.joined()?;
        let steps = report::earlier_steps();
        let head = repo::current_change().head;
        let hash = head.as_deref().map_or("uncommitted", |head| &head[..7]);

        let mut memory = recall_memory()?;
        memory.record(&failures, &report::param("run").unwrap_or_default(), hash);
        report::remember(&serde_json::to_string(&memory)?);
        publish_signs(&memory.signs());

        report::artifact("pc-prompt-improvements.md", &notes::prompt_proposals(&memory, &failures));
        report::artifact("pc-loop-design-notes.md", &notes::design_notes(&steps));
        report::artifact("errors.log", &notes::errors(&steps, &failures));
        report::artifact("progress.md", &notes::progress(&steps, hash));
        let prd = notes::prd(&steps, hash);
        report::artifact(&format!("prd-post-commit-{hash}.json"), &prd);
        report::artifact("prd-active.json", &prd);
        Ok(Outcome::Passed)
    }
}

/// A memory that cannot be read is an error, since starting afresh would write over all that was learned.
fn recall_memory() -> Result<Memory> {
    let Some(json) = report::recall() else { return Ok(Memory::default()) };
    serde_json::from_str(&json).map_err(|error| format!("what was learned so far cannot be read: {error}").into())
}

fn publish_signs(signs: &[String]) {
    if signs.is_empty() {
        agent::set_guardrails("");
        report::artifact("guardrails.md", "# Guardrails\n\n## Learned Signs\n\nNone yet.\n");
        return;
    }
    let section = format!("## Learned Signs\n\n{}", signs.join("\n"));
    agent::set_guardrails(&section);
    report::artifact("guardrails.md", &format!("# Guardrails\n\n{section}"));
}

tidegate_sdk::export_step!(Learn);
