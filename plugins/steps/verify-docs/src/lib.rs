//! Keeps a written doc only if its form, its links and all that it names hold.

mod accuracy;
mod closure;
mod form;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tidegate_analysis::change::Change;
use tidegate_analysis::kinds::DOC_GAPS;
use tidegate_analysis::plan::{code, escaped, or_none};
use tidegate_markdown::Library;
use tidegate_outputs::{DOCS_MENDED, DOCS_TRIED, FACTS, FAILURES, Failure, Fault};
use tidegate_sdk::agent::{self, Prompt};
use tidegate_sdk::repo::{self, ChangedFile, Tree};
use tidegate_sdk::report::{self, RecordedFinding, State};
use tidegate_sdk::workspace::{self, Edit};
use tidegate_sdk::{Outcome, Result, Step};

struct VerifyDocs;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// The artifact to record the checks in.
    artifact: Option<String>,
}

impl Step for VerifyDocs {
    type Settings = Settings;

    const GRANT: &str = r#"{ agent = true, write = ["**/*.md"] }"#;

    fn run(settings: Settings) -> Result<Outcome> {
        let tried = DOCS_TRIED.joined()?;
        let (change, gaps) = (Change::load()?, report::open_findings(&DOC_GAPS));
        let as_written: Vec<Edit> = edited()
            .into_iter()
            .map(|file| Edit { text: repo::text(Tree::Draft, &file.path), path: file.path })
            .collect();
        let refusals = sift(&change, &gaps)?;

        let (kept, mut library) = (edited(), Library::new(Tree::Draft));
        let all_refusals: Vec<Failure> = FAILURES.joined()?.into_iter().chain(refusals.clone()).collect();
        let mut unmet = Vec::new();
        for gap in &gaps {
            if let Some(page) = kept.iter().find(|file| closure::closes(&change, &gap.finding, file, &mut library)) {
                report::settle(
                    &gap.id,
                    State::Fixed,
                    &[format!(
                        "{} now covers it; its links and all that its new text names were looked up.",
                        page.path
                    )],
                );
            } else if tried.contains(&gap.id) {
                let why = all_refusals.first().map_or("nothing that was written covers it.", Failure::summary);
                report::settle(&gap.id, State::Deferred, &[format!("Not closed: {why}")]);
                unmet.push(gap);
            }
        }
        workspace::deliver(
            &kept.iter().map(|file| file.path.clone()).collect::<Vec<_>>(),
            "docs: bring the docs up to date with the change",
        );
        // In another round the agent should find its work as it left it.
        workspace::write(&as_written);
        if !unmet.is_empty() && !refusals.is_empty() {
            agent::request_fix(&feedback(&unmet, &refusals)?);
        }
        FAILURES.give(&refusals)?;
        if let Some(name) = &settings.artifact {
            let verified = or_none(kept.iter().map(|file| format!("- {}\n", code(&file.path))).collect());
            let refused = or_none(
                refusals.iter().map(|it| format!("- {}: {}\n", code(&it.path), escaped(it.summary()))).collect(),
            );
            report::artifact(
                name,
                &format!(
                    "# Docs verification\n\n## Passed lint, links and accuracy\n\n{verified}\n## Refused\n\n{refused}"
                ),
            );
        }
        Ok(if as_written.is_empty() { Outcome::Skipped("no doc was written".into()) } else { Outcome::Passed })
    }
}

fn edited() -> Vec<ChangedFile> {
    repo::compare(Tree::Head, Tree::Draft)
}

/// Takes back each page that does not hold, until the rest hold without them.
fn sift(change: &Change, gaps: &[RecordedFinding]) -> Result<Vec<Failure>> {
    let mut mended = DOCS_MENDED.merged()?;
    let mut refusals = Vec::new();
    loop {
        let (files, mut library) = (edited(), Library::new(Tree::Draft));
        let closing: Vec<&ChangedFile> = files
            .iter()
            .filter(|file| gaps.iter().any(|gap| closure::closes(change, &gap.finding, file, &mut library)))
            .collect();
        let mut undo = Vec::new();
        for file in &files {
            // A mechanical edit names nothing of its own.
            let is_mechanical = mended.contains_key(&file.path)
                && mended.get(&file.path) == repo::text(Tree::Draft, &file.path).as_ref();
            let mut faults = if is_mechanical { Vec::new() } else { form::faults(file, &mut library) };
            if !is_mechanical {
                faults.extend(
                    library
                        .document(&file.path)
                        .map(|document| accuracy::faults(change, file, &document))
                        .unwrap_or_default(),
                );
            }
            if faults.is_empty()
                && !is_mechanical
                && !closing.contains(&file)
                && !closure::links_to_any(file, &closing, &mut library)
            {
                faults.push(Failure::new(
                    Fault::DocMissesTheGap,
                    &file.path,
                    format!("The edit to {} closes no gap.", file.path),
                ));
            }
            if !faults.is_empty() {
                undo.push(Edit {
                    path: file.path.clone(),
                    text: mended.get(&file.path).cloned().or_else(|| repo::text(Tree::Head, &file.path)),
                });
                refusals.extend(faults);
            }
        }
        if undo.is_empty() {
            return Ok(refusals);
        }
        workspace::write(&undo);
        // Writing may have changed how the text reads back, and each page is taken back at most twice.
        mended.retain(|path, text| {
            repo::text(Tree::Draft, path).as_ref() == Some(text) || undo.iter().all(|edit| edit.path != *path)
        });
    }
}

fn feedback(unmet: &[&RecordedFinding], refusals: &[Failure]) -> Result<Prompt> {
    let facts = FACTS.merged()?;
    let values = json!({
        "refused": refusals.iter().take(30).map(|it| json!({"path": it.path, "detail": it.detail})).collect::<Vec<_>>(),
        "gaps": unmet.iter().map(|it| json!({"message": it.finding.message, "advice": it.finding.advice, "facts": facts.get(&it.id)})).collect::<Vec<_>>(),
    });
    Prompt::new("docs", "fix-docs", include_str!("prompt.md"), &values)
}

tidegate_sdk::export_step!(VerifyDocs);
