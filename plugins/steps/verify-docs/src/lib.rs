//! Keeps a written doc only if it is well formed, its links work, and all that it names exists.

mod accuracy;
mod claims;
mod closure;
mod comments;
mod form;
mod sphinx;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tidegate_analysis::change::Change;
use tidegate_analysis::kinds::DOC_GAPS;
use tidegate_analysis::plan::{code, escaped, or_none};
use tidegate_analysis::{prompts, roles};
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
        let change = Change::load()?;
        let gaps = report::open_findings(&DOC_GAPS);
        let mut as_written = Vec::new();
        for file in edited_pages() {
            as_written.push(Edit { text: repo::text(Tree::Draft, &file.path), path: file.path });
        }
        let refusals = revert_faulty_pages(&change, &gaps)?;
        let kept = edited_pages();
        let unmet = settle_gaps(&change, &gaps, &tried, &kept, &refusals)?;

        let kept_paths: Vec<String> = kept.into_iter().map(|file| file.path).collect();
        workspace::deliver(&kept_paths, "docs: bring the docs up to date with the change");
        // In another round the agent should find its work as it left it.
        workspace::write(&as_written);
        if !unmet.is_empty() && !refusals.is_empty() {
            agent::request_fix(&feedback(&unmet, &refusals)?);
        }
        FAILURES.give(&refusals)?;
        if let Some(name) = &settings.artifact {
            report::artifact(name, &record(&kept_paths, &refusals));
        }
        Ok(if as_written.is_empty() { Outcome::Skipped("no doc was written".into()) } else { Outcome::Passed })
    }
}

fn edited_pages() -> Vec<ChangedFile> {
    repo::compare(Tree::Head, Tree::Draft)
}

/// Reverts each page that has a fault, and gives the faults. It repeats, since other pages may link to a reverted one.
fn revert_faulty_pages(change: &Change, gaps: &[RecordedFinding]) -> Result<Vec<Failure>> {
    // The text of each page as it was repaired without an agent. That names nothing new, so it needs no check.
    let mut repaired = DOCS_MENDED.merged()?;
    let mut refusals = Vec::new();
    loop {
        let pages = edited_pages();
        let mut library = Library::new(Tree::Draft);
        let mut closing: Vec<&ChangedFile> = pages.iter().collect();
        closing.retain(|page| gaps.iter().any(|gap| closure::closes(change, &gap.finding, page, &mut library)));

        let mut reverts = Vec::new();
        for page in &pages {
            let repaired_text = repaired.get(&page.path);
            if repaired_text.is_some_and(|text| draft_has(&page.path, text)) {
                continue;
            }
            let faults = faults_of(change, page, &closing, &mut library);
            if !faults.is_empty() {
                let text = repaired_text.cloned().or_else(|| repo::text(Tree::Head, &page.path));
                reverts.push(Edit { path: page.path.clone(), text });
                refusals.extend(faults);
            }
        }
        if reverts.is_empty() {
            return Ok(refusals);
        }
        workspace::write(&reverts);
        // A repaired text may read back differently. Forget it then, so that the page goes back to the commit's text.
        for revert in &reverts {
            if repaired.get(&revert.path).is_some_and(|text| !draft_has(&revert.path, text)) {
                repaired.remove(&revert.path);
            }
        }
    }
}

fn draft_has(path: &str, text: &str) -> bool {
    repo::text(Tree::Draft, path).as_deref() == Some(text)
}

/// `closing` are the edited pages that close a gap.
fn faults_of(change: &Change, page: &ChangedFile, closing: &[&ChangedFile], library: &mut Library) -> Vec<Failure> {
    if roles::is_source(&page.path) {
        return comments::faults(change, page, closing.contains(&page));
    }
    let mut faults = form::faults(page, library);
    if let Some(document) = library.document(&page.path) {
        faults.extend(accuracy::faults(change, page, &document));
    }
    if faults.is_empty() && !closing.contains(&page) && !closure::links_to_any(page, closing, library) {
        let detail = format!("The edit to {} closes no gap.", page.path);
        faults.push(Failure::new(Fault::DocMissesTheGap, &page.path, detail));
    }
    faults
}

/// Marks as fixed the gaps that the kept pages close. Defers the others that were tried, and gives those.
fn settle_gaps<'a>(
    change: &Change,
    gaps: &'a [RecordedFinding],
    tried: &[String],
    kept: &[ChangedFile],
    refusals: &[Failure],
) -> Result<Vec<&'a RecordedFinding>> {
    let earlier_failures = FAILURES.joined()?;
    let first_failure = earlier_failures.first().or(refusals.first());
    let why_not = first_failure.map_or("nothing that was written covers it.", Failure::summary);
    let mut library = Library::new(Tree::Draft);
    let mut unmet = Vec::new();
    for gap in gaps {
        if let Some(page) = kept.iter().find(|page| closure::closes(change, &gap.finding, page, &mut library)) {
            let evidence =
                format!("{} now covers it; its links and all that its new text names were looked up.", page.path);
            report::settle(&gap.id, State::Fixed, &[evidence]);
        } else if tried.contains(&gap.id) {
            report::settle(&gap.id, State::Deferred, &[format!("Not closed: {why_not}")]);
            unmet.push(gap);
        }
    }
    Ok(unmet)
}

fn record(kept: &[String], refusals: &[Failure]) -> String {
    let verified = or_none(kept.iter().map(|path| format!("- {}\n", code(path))).collect());
    let row = |refusal: &Failure| format!("- {}: {}\n", code(&refusal.path), escaped(refusal.summary()));
    let refused = or_none(refusals.iter().map(row).collect());
    format!("# Docs verification\n\n## Passed lint, links and accuracy\n\n{verified}\n## Refused\n\n{refused}")
}

fn feedback(unmet: &[&RecordedFinding], refusals: &[Failure]) -> Result<Prompt> {
    let facts = FACTS.merged()?;
    let mut refused = Vec::new();
    for refusal in refusals.iter().take(30) {
        refused.push(json!({"path": refusal.path, "detail": refusal.detail}));
    }
    let mut gaps = Vec::new();
    for gap in unmet {
        gaps.push(json!({"message": gap.finding.message, "advice": gap.finding.advice, "facts": facts.get(&gap.id)}));
    }
    let prompt =
        Prompt::new("docs", "fix-docs", include_str!("prompt.md"), &json!({"refused": refused, "gaps": gaps}))?;
    Ok(Prompt { scope: prompts::docs_scope(unmet.iter().map(|gap| &gap.finding)), ..prompt })
}

tidegate_sdk::export_step!(VerifyDocs);
