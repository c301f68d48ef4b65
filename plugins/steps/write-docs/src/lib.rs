//! Mends broken links and names, and has the agent write the rest. A later step decides what is kept.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tidegate_analysis::kinds::DOC_GAPS;
use tidegate_analysis::plan::{code, or_none};
use tidegate_analysis::{fixes, roles};
use tidegate_outputs::{DOCS_MENDED, DOCS_TRIED, FACTS, FAILURES, Failure, Fault};
use tidegate_sdk::agent::{self, AgentError, Prompt};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, Priority, RecordedFinding};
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
        let mended = repo::compare(Tree::Head, Tree::Draft).into_iter();
        let texts: BTreeMap<String, String> =
            mended.filter_map(|file| Some((file.path.clone(), repo::text(Tree::Draft, &file.path)?))).collect();
        DOCS_MENDED.give(&texts)?;

        let facts = FACTS.merged()?;
        let is_markdown =
            |gap: &RecordedFinding| gap.finding.suggested_path.as_deref().is_some_and(roles::is_living_doc);
        let rest: Vec<&RecordedFinding> = gaps
            .iter()
            .filter(|gap| !tried.contains(&gap.id) && facts.contains_key(&gap.id) && is_markdown(gap))
            .collect();
        let (mut obstacle, mut failures) = (rest.is_empty().then(|| "no doc is missing".to_string()), Vec::new());
        for batch in rest.chunks(GAPS_PER_PROMPT) {
            match agent::unavailable().map_or_else(
                || prompt(batch, &facts).map(|it| agent::ask(&it)),
                |why| Ok(Err(AgentError::Unavailable(why))),
            )? {
                Ok(reply) => {
                    tried.extend(batch.iter().map(|gap| gap.id.clone()));
                    failures.extend(Failure::out_of_scope(&reply.refused));
                    failures.extend(
                        reply.edited.is_empty().then(|| {
                            Failure::new(Fault::WroteNothing, &batch[0].finding.path, "The agent wrote no doc.")
                        }),
                    );
                }
                Err(AgentError::Unavailable(reason)) => obstacle = Some(reason),
                Err(AgentError::Failed(reason)) => return Err(reason.into()),
            }
        }
        FAILURES.give(&failures)?;
        DOCS_TRIED.give(&tried)?;

        if let Some(name) = &settings.artifact {
            let row = |file: &repo::ChangedFile| {
                let (added, removed) =
                    file.hunks.iter().fold((0, 0), |sum, hunk| (sum.0 + hunk.new_lines, sum.1 + hunk.old_lines));
                let by = if texts.get(&file.path) == repo::text(Tree::Draft, &file.path).as_ref() {
                    "mended without an agent"
                } else {
                    "written by the agent"
                };
                format!("- {}: +{added} -{removed}, {by}\n", code(&file.path))
            };
            let left =
                obstacle.iter().filter(|_| !rest.is_empty()).map(|why| format!("\nSome gaps were left: {why}.\n"));
            let rows = or_none(repo::compare(Tree::Head, Tree::Draft).iter().map(row).collect());
            report::artifact(
                name,
                &format!(
                    "# Docs written\n\nEach is delivered only once it is verified.\n\n{rows}{}",
                    left.collect::<String>()
                ),
            );
        }
        Ok(obstacle.filter(|_| tried.is_empty()).map_or(Outcome::Passed, Outcome::Skipped))
    }
}

fn prompt(gaps: &[&RecordedFinding], facts: &BTreeMap<String, String>) -> Result<Prompt> {
    let pages = words::distinct(gaps.iter().filter_map(|gap| gap.finding.suggested_path.as_deref()));
    let page = |path: &&str| {
        let exists = repo::exists(Tree::Draft, path);
        let beside =
            || repo::files(Tree::Head, &[paths::join(&paths::as_glob(paths::folder(path)), "*.md")]).into_iter().next();
        let sample = if exists { Some(path.to_string()) } else { beside() };
        let text = sample
            .as_ref()
            .and_then(|path| repo::text(Tree::Draft, path))
            .map(|text| format!("{:.6000}", words::lines(&text, 1, SAMPLE_LINES)));
        json!({"path": path, "exists": exists, "sample_path": sample, "sample": text})
    };
    let gap = |RecordedFinding { finding: it, .. }: &&RecordedFinding| json!({"kind": it.kind, "path": it.path, "line": it.line, "symbol": it.symbol, "message": it.message, "advice": it.advice, "evidence": it.evidence});
    let values = json!({
        "gaps": gaps.iter().map(gap).collect::<Vec<_>>(),
        "facts": words::distinct(gaps.iter().map(|gap| &facts[&gap.id])),
        "pages": pages.iter().map(page).collect::<Vec<_>>(),
    });
    let sources = report::classified_files().into_iter().filter(|file| !file.symbols.is_empty()).map(|file| file.path);
    Ok(Prompt { diff_paths: sources.collect(), ..Prompt::new("docs", "docs", include_str!("prompt.md"), &values)? })
}

tidegate_sdk::export_step!(WriteDocs);
