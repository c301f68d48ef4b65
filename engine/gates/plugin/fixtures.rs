//! `plugin test`: a built step, in the real host, on before-and-after fixtures.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::files::{put_file, read_folder, read_limited};
use crate::git::Repo;
use crate::git::cli::Git;
use crate::host::Host;
use crate::model::error::{Context, Result, failure};
use crate::model::manifest::Manifest;
use crate::model::request::Request;
use crate::model::state::{RunState, Status};
use crate::pipeline::component;
use crate::pipeline::toml_file::{self, TomlFile};
use crate::report::json;
use crate::run::journal::Journal;
use crate::run::plan::Plan;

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
    if cases.is_empty() {
        return Err(failure!("{} has no fixtures, so nothing was tested", folder.display())
            .hint(format!("add fixtures/NAME/{CASE_FILE} and fixtures/NAME/after/")));
    }
    Ok(cases)
}

/// Gives each way in which the findings differ from those expected.
pub fn run_case(folder: &Path, built: &Path, manifest: &Manifest, host: &Arc<Host>) -> Result<Vec<String>> {
    let file = folder.join(CASE_FILE);
    let bytes = read_limited(&file, toml_file::MAX_BYTES).with_context(|| format!("cannot read {}", file.display()))?;
    let case: Case = TomlFile::new(&file.to_string_lossy(), &bytes)?.parse()?;
    let scratch = crate::files::temporary_folder()?;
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

    let plan = Plan::new(
        &repo,
        Request {
            agents: Some(Vec::new()),
            quiet: true,
            ..crate::run::plan::request(&repo, "case", crate::model::request::Gate::Run)
        },
    )?;
    plan.check_steps(host)?;
    let journal = Journal::create(&crate::store::Store::open(&repo)?)?;
    differences(&case, &crate::gates::execute(plan, host.clone(), journal)?)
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
fn differences(case: &Case, report: &RunState) -> Result<Vec<String>> {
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
