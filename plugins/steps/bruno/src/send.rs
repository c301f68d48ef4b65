//! Running one request with `bru`, where that is both wanted and harmless.

use serde_json::Value;
use tidegate_analysis::roles::among;
use tidegate_sdk::process::{self, Command, Finished};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::workspace::Edit;
use tidegate_sdk::{Result, report};
use tidegate_text::paths;

use crate::collection::Collection;
use crate::request::Request;

const REPORT: &str = "bru.json";
/// bru's script sandbox loads late on a busy machine, and then fails correct assertions.
const SANDBOX_RACE: &str = "newContext";
const TRIES: usize = 5;
const TIMEOUT_MS: u64 = 60_000;

/// What came of it: an inner error means that the request does not work.
pub fn try_out(collection: &Collection, request: &Request) -> Result<std::result::Result<String, String>> {
    let Some(base) = report::param("servers.api") else {
        return Ok(Ok("It was not sent, since `servers.api` is not set.".into()));
    };
    let Some(variable) = request.base_variable() else {
        return Ok(Ok("It was not sent, since its URL names a host of its own.".into()));
    };
    if !request.is_safe_to_send() {
        return Ok(Ok(format!(
            "It was not sent, since a {} has side effects and it is not tagged `dry-run`.",
            request.method
        )));
    }
    if may_be_redirected(collection, request) {
        return Ok(Ok("It was not sent, since a script of the collection sets its URL.".into()));
    }
    let file = format!("./{}", request.path.strip_prefix(&format!("{}/", collection.root)).unwrap_or(&request.path));
    let (setting, report) = (format!("{variable}={base}"), format!("{}/{REPORT}", process::scratch_dir()));
    // Another environment could hold the credentials of production.
    let local =
        collection.environments.iter().find(|name| among("local localhost dev development test", &name.to_lowercase()));
    let arguments =
        ["bru", "run", &file, "--env-var", &setting, "--reporter-json", &report, "--reporter-skip-all-headers"];
    let command = Command::new(arguments.into_iter().chain(local.into_iter().flat_map(|name| ["--env", name])))
        .dir(&collection.root);
    // A folder's, a request's or a script's variable outranks `--env-var`, so the host is written out.
    let text = repo::text(Tree::Draft, &request.path).unwrap_or_default();
    let placeholder = request.url.split_inclusive("}}").next().unwrap_or_default();
    let edits = vec![Edit { path: request.path.clone(), text: Some(text.replace(placeholder, &base)) }];
    let command = Command { timeout_ms: Some(TIMEOUT_MS), edits, ..command };
    let run = || process::run(&command).map_err(|why| format!("{why}; install @usebruno/cli, or unset `servers.api`"));
    let mut finished = run()?;
    for _ in 1..TRIES {
        if finished.stderr.contains(SANDBOX_RACE) || finished.stdout.contains(SANDBOX_RACE) {
            finished = run()?;
        }
    }
    Ok(judge(&finished)
        .map(|status| format!("Sent to {base}: it answered {status}."))
        .map_err(|why| format!("Sent to {base}, but {why}, so it is not delivered.")))
}

/// Whether the request, or a folder above it, has a script that could send it to another host.
fn may_be_redirected(collection: &Collection, request: &Request) -> bool {
    let mut files = vec![request.path.clone()];
    for folder in paths::ancestors(&request.path) {
        let names = ["folder", "collection", "opencollection"];
        files.extend(names.map(|name| paths::join(folder, &format!("{name}.{}", collection.format.extension()))));
    }
    repo::read(Tree::Draft, &files).iter().flatten().any(|text| text.contains("setUrl"))
}

/// bru exits with 0 for a file that it skipped, a script that threw, and a request that checks nothing.
fn judge(finished: &Finished) -> std::result::Result<Value, String> {
    let report: Value =
        finished.scratch_file(REPORT).and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    let result = &report[0]["results"][0];
    if result["request"]["url"].is_null() {
        return Err(format!("bru did not run it ({})", finished.output_tails(300).join(" ")));
    }
    if let Some(error) = result["error"].as_str() {
        return Err(format!("it failed ({error})"));
    }
    let lists = ["assertionResults", "testResults", "preRequestTestResults", "postResponseTestResults"];
    let checks: Vec<&Value> = lists.iter().filter_map(|list| result[list].as_array()).flatten().collect();
    match checks.iter().find(|check| check["status"] != "pass") {
        Some(check) => Err(format!("a check failed ({})", check["error"].as_str().unwrap_or_default())),
        None if checks.is_empty() => Err("it checks nothing".into()),
        None if !finished.succeeded() || finished.stderr.to_lowercase().contains("script") => {
            Err(format!("bru reported an error ({})", finished.output_tails(300).join(" ")))
        }
        None => Ok(result["response"]["status"].clone()),
    }
}
