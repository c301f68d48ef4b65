//! Running one request with `bru`, where that is both wanted and harmless.

use serde_json::Value;
use tidegate_sdk::process::{self, Command, Finished};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::workspace::Edit;
use tidegate_sdk::{Result, report};
use tidegate_text::paths;

use crate::collection::{Collection, SETTINGS_STEMS};
use crate::request::Request;

const REPORT: &str = "bru.json";
/// The lists in a request's result that hold checks.
const CHECK_LISTS: [&str; 4] = ["assertionResults", "testResults", "preRequestTestResults", "postResponseTestResults"];
/// Any other environment could hold the credentials of production.
const LOCAL_ENVIRONMENTS: [&str; 5] = ["local", "localhost", "dev", "development", "test"];
/// bru's script sandbox loads late on a busy machine, and then fails correct assertions with this in its output.
const SANDBOX_RACE: &str = "newContext";
const TRIES: usize = 5;
const TIMEOUT_MS: u64 = 60_000;
/// Of each stream.
const OUTPUT_BYTES: usize = 300;

/// Each has a sentence for the finding's evidence.
pub enum Sent {
    No(String),
    Passed(String),
    Failed(String),
}

/// An error means that `bru` could not be started.
pub fn send(collection: &Collection, request: &Request) -> Result<Sent> {
    let not_sent = |reason: &str| Ok(Sent::No(format!("It was not sent, since {reason}.")));
    let Some(server) = report::param("servers.api") else {
        return not_sent("`servers.api` is not set");
    };
    let Some(variable) = request.base_variable() else {
        return not_sent("its URL names a host of its own");
    };
    if !request.is_safe_to_send() {
        return not_sent(&format!("a {} has side effects and it is not tagged `dry-run`", request.method));
    }
    if may_be_redirected(collection, request) {
        return not_sent("a script of the collection sets its URL");
    }
    let finished = run_with_retries(&command(collection, request, variable, &server))?;
    Ok(match response_status(&finished) {
        Ok(status) => Sent::Passed(format!("Sent to {server}: it answered {status}.")),
        Err(reason) => Sent::Failed(format!("Sent to {server}, but {reason}, so it is not delivered.")),
    })
}

/// Whether the request, or a folder above it, has a script that could send it to another host.
fn may_be_redirected(collection: &Collection, request: &Request) -> bool {
    let mut files = vec![request.path.clone()];
    for folder in paths::ancestors(&request.path) {
        for stem in SETTINGS_STEMS {
            files.push(paths::join(folder, &format!("{stem}.{}", collection.format.extension())));
        }
    }
    repo::read(Tree::Draft, &files).iter().flatten().any(|text| text.contains("setUrl"))
}

/// `variable` is the one that the request's URL starts with.
fn command(collection: &Collection, request: &Request, variable: &str, server: &str) -> Command {
    let in_collection = request.path.strip_prefix(&format!("{}/", collection.root)).unwrap_or(&request.path);
    let file = format!("./{in_collection}");
    let setting = format!("{variable}={server}");
    let report = format!("{}/{REPORT}", process::scratch_dir());
    let mut argv =
        vec!["bru", "run", &file, "--env-var", &setting, "--reporter-json", &report, "--reporter-skip-all-headers"];
    let local = collection.environments.iter().find(|name| LOCAL_ENVIRONMENTS.contains(&name.to_lowercase().as_str()));
    if let Some(name) = local {
        argv.extend(["--env", name]);
    }

    // A folder's, a request's or a script's variable outranks `--env-var`, so the host is written out.
    let text = repo::text(Tree::Draft, &request.path).unwrap_or_default();
    let placeholder = request.url.split_inclusive("}}").next().unwrap_or_default();
    let edit = Edit { path: request.path.clone(), text: Some(text.replace(placeholder, server)) };
    Command { timeout_ms: Some(TIMEOUT_MS), edits: vec![edit], ..Command::new(argv).dir(&collection.root) }
}

fn run_with_retries(command: &Command) -> Result<Finished> {
    let mut tries = 0;
    loop {
        let finished = process::run_with_harmless_edits(command)
            .map_err(|reason| format!("{reason}; install @usebruno/cli, or unset `servers.api`"))?;
        tries += 1;
        let hit_the_race = finished.stderr.contains(SANDBOX_RACE) || finished.stdout.contains(SANDBOX_RACE);
        if !hit_the_race || tries == TRIES {
            return Ok(finished);
        }
    }
}

/// An error says why the request does not count as working. The exit status is not enough: bru exits with 0 for a
/// file that it skipped, a script that threw, and a request that checks nothing.
fn response_status(finished: &Finished) -> std::result::Result<Value, String> {
    let json = finished.scratch_file(REPORT).unwrap_or_default();
    let report: Value = serde_json::from_str(json).unwrap_or_default();
    let result = &report[0]["results"][0];
    let output = finished.output_tails(OUTPUT_BYTES).join(" ");
    if result["request"]["url"].is_null() {
        return Err(format!("bru did not run it ({output})"));
    }
    if let Some(error) = result["error"].as_str() {
        return Err(format!("it failed ({error})"));
    }
    let checks: Vec<&Value> = CHECK_LISTS.iter().filter_map(|list| result[list].as_array()).flatten().collect();
    if checks.is_empty() {
        return Err("it checks nothing".into());
    }
    if let Some(failed) = checks.iter().find(|check| check["status"] != "pass") {
        return Err(format!("a check failed ({})", failed["error"].as_str().unwrap_or_default()));
    }
    if !finished.succeeded() || finished.stderr.to_lowercase().contains("script") {
        return Err(format!("bru reported an error ({output})"));
    }
    Ok(result["response"]["status"].clone())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn finished(checks: Value, stderr: &str) -> Finished {
        let result = json!({"request": {"url": "/a"}, "response": {"status": 200}, "assertionResults": checks});
        Finished {
            exit_code: Some(0),
            timed_out: false,
            stdout: String::new(),
            stderr: stderr.into(),
            root: String::new(),
            scratch_files: vec![(REPORT.into(), json!([{"results": [result]}]).to_string())],
        }
    }

    #[test]
    fn a_request_works_only_if_it_ran_and_passed_a_check() {
        let passing = || json!([{"status": "pass"}]);
        assert_eq!(response_status(&finished(passing(), "")), Ok(json!(200)));
        let cases = [
            (Finished { scratch_files: Vec::new(), ..finished(passing(), "skipped") }, "bru did not run it (skipped)"),
            (finished(json!([]), ""), "it checks nothing"),
            (finished(json!([{"status": "fail", "error": "got 500"}]), ""), "a check failed (got 500)"),
            (finished(passing(), "Script threw"), "bru reported an error (Script threw)"),
            (Finished { exit_code: Some(1), ..finished(passing(), "oops") }, "bru reported an error (oops)"),
        ];
        for (finished, expected) in cases {
            assert_eq!(response_status(&finished), Err(expected.into()));
        }
    }
}
