//! Finds the tests that a change left stale or missing.

mod edited_tests;
mod end_to_end;
mod habits;
mod integration;
mod naming;
mod new_file;
mod one_per_cause;
mod placement;
mod slight_fixes;
mod stale;
mod suite;
mod untested;
mod weighing;

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_analysis::change::Change;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::plan;
use tidegate_sdk::repo::Tree;
use tidegate_sdk::{Outcome, Result, Step};

use placement::Placer;

struct TestGap;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// The artifact to list the gaps in.
    artifact: Option<String>,
}

impl Step for TestGap {
    type Settings = Settings;

    fn run(settings: Settings) -> Result<Outcome> {
        let change = Change::load()?;
        let mut modules = Modules::new(Tree::Head);
        let mut placer = Placer::default();
        let mut findings = stale::find(&change, &mut modules);
        findings.extend(integration::find(&change, &mut modules, &mut placer));
        findings.extend(untested::find(&change, &mut modules, &mut placer));
        findings.extend(end_to_end::find(&change));
        plan::publish(findings, settings.artifact.as_deref(), "Test plan");
        Ok(Outcome::Passed)
    }
}

tidegate_sdk::export_step!(TestGap);
