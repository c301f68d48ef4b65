//! Repairs broken links and names, and has the agent write the rest. A later step decides what is kept.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tidegate_analysis::kinds::DOC_GAPS;
use tidegate_analysis::plan::{code, or_none};
use tidegate_analysis::{fixes, prompts, roles};
use tidegate_outputs::{DOCS_MENDED, DOCS_TRIED, FACTS, FAILURES, Failure, Fault};
use tidegate_sdk::agent::{self, AgentError, Prompt};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, Finding, Priority, RecordedFinding, State};
use tidegate_sdk::{Outcome, Result, Step};
use tidegate_text::{paths, words};

const GAPS_PER_PROMPT: usize = 12;
const SAMPLE_LINES: u32 = 60;

struct WriteDocs;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// The artifact to list the edited files in.
    artifact: Option<String>,
}

impl Step for WriteDocs {
    type Settings = Settings;

    const GRANT: &str = r#"{ agent = true, write = ["**/*.md"] }"#;

    fn run(settings: Settings) -> Result<Outcome> {
        let mut gaps = report::open_findings(&DOC_GAPS);
        gaps.retain(|gap| gap.finding.priority != Priority::Low);
        let mut tried = fixes::apply(&gaps, roles::is_living_doc);
        let repaired = edited_texts();
        DOCS_MENDED.give(&repaired)?;

        let facts = FACTS.merged()?;
        for gap in gaps.iter().filter(|gap| !tried.contains(&gap.id) && !facts.contains_key(&gap.id)) {
            report::settle(
                &gap.id,
                State::Deferred,
                &["Not written: the source holds no facts to write it from.".into()],
            );
        }
        gaps.retain(|gap| {
            gap.finding.suggested_path.as_deref().is_some_and(can_be_written)
                && !tried.contains(&gap.id)
                && facts.contains_key(&gap.id)
        });
        let mut failures = Vec::new();
        let mut why_no_agent = None;
        for batch in gaps.chunks(GAPS_PER_PROMPT) {
            let answer = match agent::unavailable() {
                Some(reason) => Err(AgentError::Unavailable(reason)),
                None => agent::ask(&prompt(batch, &facts)?),
            };
            match answer {
                Ok(reply) => {
                    tried.extend(batch.iter().map(|gap| gap.id.clone()));
                    failures.extend(Failure::out_of_scope(&reply.refused));
                    if reply.edited.is_empty() {
                        let path = &batch[0].finding.path;
                        failures.push(Failure::new(Fault::WroteNothing, path, "The agent wrote no doc."));
                    }
                }
                Err(AgentError::Unavailable(reason)) => why_no_agent = Some(reason),
                Err(AgentError::Failed(reason)) => return Err(reason.into()),
            }
        }
        FAILURES.give(&failures)?;
        DOCS_TRIED.give(&tried)?;

        if let Some(name) = &settings.artifact {
            report::artifact(name, &record(&repaired, why_no_agent.as_deref()));
        }
        if tried.is_empty() {
            return Ok(Outcome::Skipped(why_no_agent.unwrap_or_else(|| "no doc is missing".into())));
        }
        Ok(Outcome::Passed)
    }
}

/// Whether a page is of a sort that a later step can verify.
fn can_be_written(path: &str) -> bool {
    let is_rst = paths::extension(path) == "rst";
    roles::is_living_doc(path)
        || roles::is_source(path)
        || (is_rst && roles::describes_product(path))
        || ((is_rst || roles::is_markdown(path)) && roles::is_change_note(path))
}

/// The text of each page that the draft has changed, by path.
fn edited_texts() -> BTreeMap<String, String> {
    let mut texts = BTreeMap::new();
    for file in repo::compare(Tree::Head, Tree::Draft) {
        if let Some(text) = repo::text(Tree::Draft, &file.path) {
            texts.insert(file.path, text);
        }
    }
    texts
}

fn record(repaired: &BTreeMap<String, String>, why_no_agent: Option<&str>) -> String {
    let mut rows = String::new();
    for file in repo::compare(Tree::Head, Tree::Draft) {
        let added: u32 = file.hunks.iter().map(|hunk| hunk.new_lines).sum();
        let removed: u32 = file.hunks.iter().map(|hunk| hunk.old_lines).sum();
        let is_only_repaired = repaired.get(&file.path) == repo::text(Tree::Draft, &file.path).as_ref();
        let by = if is_only_repaired { "mended without an agent" } else { "written by the agent" };
        rows += &format!("- {}: +{added} -{removed}, {by}\n", code(&file.path));
    }
    let mut text = format!("# Docs written\n\nEach is delivered only once it is verified.\n\n{}", or_none(rows));
    if let Some(why) = why_no_agent {
        text += &format!("\nSome gaps were left: {why}.\n");
    }
    text
}

fn prompt(gaps: &[RecordedFinding], facts: &BTreeMap<String, String>) -> Result<Prompt> {
    let pages = words::distinct(gaps.iter().filter_map(|gap| gap.finding.suggested_path.as_deref()));
    let values = json!({
        "gaps": gaps.iter().map(|gap| describe_gap(&gap.finding)).collect::<Value>(),
        "instructions": prompts::project_instructions(),
        "facts": words::distinct(gaps.iter().map(|gap| &facts[&gap.id])),
        "pages": pages.into_iter().map(describe_page).collect::<Value>(),
    });
    let sources = report::classified_files().into_iter().filter(|file| !file.symbols.is_empty()).map(|file| file.path);
    let scope = prompts::docs_scope(gaps.iter().map(|gap| &gap.finding));
    Ok(Prompt {
        scope,
        diff_paths: sources.collect(),
        ..Prompt::new("docs", "docs", include_str!("prompt.md"), &values)?
    })
}

fn describe_gap(finding: &Finding) -> Value {
    json!({
        "kind": finding.kind,
        "path": finding.path,
        "line": finding.line,
        "symbol": finding.symbol,
        "message": finding.message,
        "advice": finding.advice,
        "evidence": finding.evidence,
    })
}

/// With a sample of its style: from the page itself, or else from one beside it.
fn describe_page(path: &str) -> Value {
    let exists = repo::exists(Tree::Draft, path);
    let sample_path = if exists {
        Some(path.to_string())
    } else {
        let beside = paths::join(&paths::as_glob(paths::folder(path)), &format!("*.{}", paths::extension(path)));
        repo::files(Tree::Head, &[beside]).into_iter().next()
    };
    let sample = sample_path.as_deref().and_then(opening_lines);
    json!({"path": path, "exists": exists, "sample_path": sample_path, "sample": sample})
}

fn opening_lines(path: &str) -> Option<String> {
    let text = repo::text(Tree::Draft, path)?;
    Some(format!("{:.6000}", words::lines(&text, 1, SAMPLE_LINES)))
}

tidegate_sdk::export_step!(WriteDocs);
