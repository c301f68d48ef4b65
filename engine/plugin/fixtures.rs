//! `plugin test`: a built step, in the real sandbox, on before-and-after fixtures.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::files::{put_file, read_folder, read_limited};
use crate::git::Repo;
use crate::git::cli::Git;
use crate::pipeline::component;
use crate::report::{Report, Status, json};
use crate::run::Run;
use crate::run::journal::Journal;
use crate::run::plan::{Plan, Request};
use crate::sandbox::Sandbox;
use crate::toml_file::{self, TomlFile};
use crate::wit::Manifest;

const CASE_FILE: &str = "case.toml";
const ID: &str = "under-test";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// The message of the commit from `before` to `after`.
    message: Option<String>,
    with: Option<toml::Table>,
    /// The files of `before` that the commit deletes.
    #[serde(default)]
    delete: Vec<String>,
    /// Keys of the JSON report's findings.
    #[serde(default, rename = "finding")]
    findings: Vec<BTreeMap<String, Value>>,
}

pub fn cases(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut cases: Vec<PathBuf> =
        std::fs::read_dir(folder.join("fixtures")).into_iter().flatten().flatten().map(|it| it.path()).collect();
    cases.retain(|case| case.is_dir());
    cases.sort();
    ensure!(
        !cases.is_empty(),
        "{} has no fixtures, so nothing was tested\nhint: add fixtures/NAME/{CASE_FILE} and fixtures/NAME/after/",
        folder.display()
    );
    Ok(cases)
}

/// Gives each way in which the findings differ from those expected.
pub fn run_case(folder: &Path, built: &Path, manifest: &Manifest, sandbox: &Arc<Sandbox>) -> Result<Vec<String>> {
    let file = folder.join(CASE_FILE);
    let bytes = read_limited(&file, toml_file::MAX_BYTES).with_context(|| format!("cannot read {}", file.display()))?;
    let case: Case = TomlFile::new(&file.to_string_lossy(), &bytes)?.parse()?;
    let scratch = tempfile::Builder::new().prefix("tidegate-").tempdir()?;
    let repo = commit_both(folder, &case, scratch.path())?;

    let mut step = toml::toml! { id = ID uses = ".tidegate/step.wasm" needs = ["classifier"] };
    step.insert("before".into(), manifest.runs_before.clone().into());
    step.extend(case.with.clone().map(|with| ("with".into(), with.into())));
    step.extend(
        super::add::wanted_grant(manifest)?
            .map(|(_, grant)| toml::Value::try_from(grant))
            .transpose()?
            .map(|it| ("grant".into(), it)),
    );
    let pipeline = toml::Table::from_iter([("extends".into(), "check".into()), ("step".into(), vec![step].into())]);
    put_file(scratch.path(), ".tidegate/step.wasm", Some(&component::read(built)?))?;
    put_file(scratch.path(), ".tidegate/pipelines/case.toml", Some(pipeline.to_string().as_bytes()))?;

    let plan = Plan::new(&repo, Request { agents: Some(Vec::new()), quiet: true, ..Request::new(&repo, "case") })?;
    plan.check_steps(sandbox)?;
    let journal = Journal::create(&crate::store::Store::open(&repo)?)?;
    differences(&case, &Run::new(plan, sandbox.clone(), journal).execute()?)
}

/// `after` is laid over `before`.
fn commit_both(folder: &Path, case: &Case, root: &Path) -> Result<Arc<Repo>> {
    Git::init_scratch(root)?;
    for (side, message) in [("before", "start"), ("after", case.message.as_deref().unwrap_or("change"))] {
        let deleted = case.delete.iter().filter(|_| side == "after").map(|path| (path.clone(), None));
        for (path, content) in
            read_folder(&folder.join(side))?.into_iter().map(|(path, bytes)| (path, Some(bytes))).chain(deleted)
        {
            put_file(root, &path, content.as_deref())?;
        }
        Git::commit_everything(root, message)?;
    }
    Repo::discover(root)
}

/// The step's own findings must be exactly those expected. Another step's is expected by naming its `step`.
fn differences(case: &Case, report: &Report) -> Result<Vec<String>> {
    if report.status == Status::Error {
        let broken =
            report.steps.iter().filter(|step| step.outcome.blocks).filter_map(|step| step.outcome.reason.clone());
        return Ok(broken
            .take(1)
            .chain(report.reason.clone())
            .map(|reason| format!("the step ended in an error: {reason}"))
            .collect());
    }
    let mut json: Value = json::value(report);
    let mut found: Vec<Value> = serde_json::from_value(json["findings"].take())?;
    let mut differences = Vec::new();
    for expected in &case.findings {
        let fits = |actual: &Value| {
            expected.iter().all(|(key, value)| actual[key] == *value)
                && (expected.contains_key("step") || actual["step"] == ID)
        };
        match found.iter().position(fits) {
            Some(at) => drop(found.remove(at)),
            None => differences.push(format!("expected, and not found: {}", serde_json::json!(expected))),
        }
    }
    let extra = found.iter().filter(|actual| actual["step"] == ID);
    differences.extend(extra.map(|it| {
        format!("found, and not expected: {} in {} on line {}: {}", it["kind"], it["path"], it["line"], it["message"])
    }));
    Ok(differences)
}
