//! Finds the docs that a change left broken, stale or missing. What was already wrong is not reported.

mod changelog;
mod docs;
mod incomplete;
mod link_repair;
mod links;
mod missing;
mod new_items;
mod openapi;
mod peers;
mod placement;
mod public;
mod served_anyway;
mod stale;
mod vanished;

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_analysis::change::Change;
use tidegate_analysis::plan;
use tidegate_sdk::{Outcome, Result, Step};

use docs::Docs;

struct DocsGap;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// The artifact to list the gaps in.
    artifact: Option<String>,
}

impl Step for DocsGap {
    type Settings = Settings;

    fn run(settings: Settings) -> Result<Outcome> {
        let change = Change::load()?;
        let mut docs = Docs::new();
        let mut findings = links::find(&change, &mut docs.library);
        // A link to a deleted file often has the name of what was in it.
        let mut gone = vanished::find(&change, &mut docs);
        let linked: HashSet<_> = findings.iter().map(|link| (link.path.clone(), link.line)).collect();
        gone.retain(|name| !name.fixes.is_empty() || !linked.contains(&(name.path.clone(), name.line)));
        findings.extend(gone);
        // One edit mends a line, however many of the change's values it has.
        let mut reported: HashSet<_> = findings.iter().map(|other| (other.path.clone(), other.line)).collect();
        let mut stale = stale::find(&change, &mut docs);
        stale.sort_by_key(|finding| finding.priority as u8);
        stale.retain(|finding| reported.insert((finding.path.clone(), finding.line)) || !finding.fixes.is_empty());
        findings.extend(stale);
        let for_openapi = openapi::find(&change);
        let mut missing = missing::find(&change, &mut docs);
        missing.retain(|finding| for_openapi.iter().all(|other| other.symbol != finding.symbol));
        findings.extend(for_openapi.into_iter().chain(missing));
        findings.extend(changelog::find(&change));
        findings.extend(incomplete::find(&change, &mut docs));
        findings.extend(stale::pages_to_review(&change, &mut docs, &findings));
        plan::publish(findings, settings.artifact.as_deref(), "Docs plan");
        Ok(Outcome::Passed)
    }
}

tidegate_sdk::export_step!(DocsGap);
