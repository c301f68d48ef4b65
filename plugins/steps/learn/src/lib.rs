//! Turns repeated failures into Signs for later prompts, and writes the run's own records.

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
        let (failures, steps) = (FAILURES.joined()?, report::earlier_steps());
        let head = repo::current_change().head;
        let hash = head.as_deref().map_or("uncommitted", |head| &head[..7]);

        // What was learned is the user's, so a memory that cannot be read is not written over.
        let remembered = report::recall().map(|json| serde_json::from_str(&json)).transpose();
        let mut memory: Memory =
            remembered.map_err(|error| format!("what was learned so far cannot be read: {error}"))?.unwrap_or_default();
        memory.note(&failures, &report::param("run").unwrap_or_default(), hash);
        report::remember(&serde_json::to_string(&memory)?);
        let signs = memory.signs();
        agent::set_guardrails(&signs.clone().map(|signs| format!("## Learned Signs\n\n{signs}")).unwrap_or_default());
        report::artifact(
            "guardrails.md",
            &format!("# Guardrails\n\n## Learned Signs\n\n{}", signs.unwrap_or_else(|| "None yet.\n".into())),
        );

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

tidegate_sdk::export_step!(Learn);
