//! Scripted GitHub and GitLab servers, for the real `gh` and `glab`.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::http::{self, Request, Response, Server};
use super::{Repo, tools};

pub const LOG_LINE: &str = "error: widget.txt is missing";
const GITHUB: &str = "http://github.localhost/acme/shop";

/// Gives the checks of a commit, as names and GitHub's states. It is told whether that has a file.
pub type Script = Box<dyn Fn(&dyn Fn(&str) -> bool) -> Vec<(&'static str, &'static str)> + Send>;

pub struct State {
    origin: PathBuf,
    pub script: Script,
    /// None until the pull request is opened.
    pub body: Option<String>,
    pub is_merged: bool,
}

pub struct Forge {
    pub state: Arc<Mutex<State>>,
    pub server: Server,
}

impl State {
    fn git(&self, arguments: &[&str]) -> Option<String> {
        let output = Command::new("git").arg("--git-dir").arg(&self.origin).args(arguments).output().unwrap();
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
    }

    fn head(&self) -> String {
        self.git(&["rev-parse", "topic"]).unwrap()
    }

    fn conflicts(&self) -> bool {
        self.git(&["merge-tree", "--write-tree", "main", "topic"]).is_none()
    }

    fn checks(&self, commit: &str) -> Vec<(&'static str, &'static str)> {
        (self.script)(&|path| self.git(&["cat-file", "-e", &format!("{commit}:{path}")]).is_some())
    }
}

impl Forge {
    pub fn github(repo: &Repo, script: Script) -> Self {
        let state = Self::state(repo, script, GITHUB, "gh");
        let shared = state.clone();
        let server =
            Server::on_socket(&repo.home.join("gh.sock"), move |request| github(&mut shared.lock().unwrap(), request));
        repo.write_at("../.config/gh/config.yml", format!("version: 1\nhttp_unix_socket: {}\n", server.url));
        repo.set_env("GH_HOST", "github.localhost").set_env("GH_TOKEN", "dummy");
        repo.set_env("GH_TELEMETRY", "false").set_env("GH_NO_UPDATE_NOTIFIER", "1");
        Self { state, server }
    }

    pub fn gitlab(repo: &Repo, script: Script) -> Self {
        let state = Self::state(repo, script, "git@gitlab.localhost:acme/web/shop.git", "glab");
        let shared = state.clone();
        let server = Server::start(move |request| gitlab(&mut shared.lock().unwrap(), request));
        let host =
            format!("token: dummy\n    api_protocol: http\n    api_host: {}", server.url.trim_start_matches("http://"));
        repo.write_at(
            "../.config/glab-cli/config.yml",
            format!("telemetry: false\nhost: gitlab.localhost\nhosts:\n  gitlab.localhost:\n    {host}\n"),
        );
        repo.call("chmod", &["600", "../.config/glab-cli/config.yml"]).ok();
        Self { state, server }
    }

    /// git reaches the bare repository under the forge's address.
    fn state(repo: &Repo, script: Script, url: &str, tool: &str) -> Arc<Mutex<State>> {
        let origin = repo.home.join("origin.git");
        repo.git(&format!("remote set-url origin {url}"));
        repo.git(&format!("config url.{}.insteadOf {url}", origin.display()));
        repo.put_on_path(&tools().join(tool).join("bin"));
        Arc::new(Mutex::new(State { origin, script, body: None, is_merged: false }))
    }

    pub fn body(&self) -> String {
        self.state.lock().unwrap().body.clone().unwrap()
    }
}

fn ok(value: Value) -> Response {
    http::json(200, &value.to_string())
}

fn github(state: &mut State, request: &Request) -> Response {
    let sent: Value = serde_json::from_str(&request.body).unwrap_or_default();
    let path = request.line.split_once("/repos/acme/shop/").map_or("", |it| it.1.split('?').next().unwrap());
    let job = json!({
        "id": 7, "run_id": 5, "name": "build", "status": "completed", "conclusion": "failure",
        "steps": [{"name": "Make", "number": 1, "status": "completed", "conclusion": "failure"}],
    });
    match path.split('/').collect::<Vec<_>>()[..] {
        [""] => ok(json!({"data": graphql(state, &sent)})),
        ["pulls", "1"] => {
            state.body = sent["body"].as_str().map(String::from);
            ok(json!({}))
        }
        ["commits", commit, "check-runs"] => {
            let runs = state
                .checks(commit)
                .into_iter()
                .map(|(name, it)| json!({"name": name, "conclusion": it.to_lowercase()}));
            ok(json!({"check_runs": runs.collect::<Value>()}))
        }
        ["commits", _, "status"] => ok(json!({"statuses": []})),
        ["actions", "jobs", "7"] => ok(job),
        ["actions", "runs", "5"] => {
            ok(json!({"id": 5, "workflow_id": 3, "status": "completed", "conclusion": "failure"}))
        }
        ["actions", "workflows", "3"] => ok(json!({"id": 3, "name": "CI"})),
        ["actions", "runs", "5", "logs"] => {
            (200, "application/zip", zipped("build/1_Make.txt", &format!("2026-01-01T00:00:00.0Z {LOG_LINE}\n")))
        }
        _ => http::json(404, "{}"),
    }
}

fn graphql(state: &mut State, sent: &Value) -> Value {
    let (_, operation) = ["query ", "mutation "].iter().find_map(|it| sent["query"].as_str()?.split_once(it)).unwrap();
    let name = operation.split(['(', '{']).next().unwrap();
    let url = format!("{GITHUB}/pull/1");
    match name {
        "RepositoryInfo" => json!({"repository": {
            "id": "R", "name": "shop", "owner": {"login": "acme"}, "defaultBranchRef": {"name": "main"}, "viewerPermission": "WRITE",
        }}),
        "PullRequestForBranch" => {
            let open = json!({"id": "P", "number": 1, "url": url, "state": "OPEN", "headRefName": "topic", "baseRefName": "main"});
            json!({"repository": {"pullRequests": {"nodes": state.body.iter().map(|_| &open).collect::<Vec<_>>()}}})
        }
        "PullRequestCreate" => {
            state.body = sent["variables"]["input"]["body"].as_str().map(String::from);
            json!({"createPullRequest": {"pullRequest": {"id": "P", "url": url}}})
        }
        "PullRequestByNumber" => json!({"repository": {"pullRequest": {
            "id": "P", "number": 1, "body": state.body, "headRefName": "topic", "headRefOid": state.head(),
            "state": if state.is_merged { "MERGED" } else { "OPEN" },
            "mergeable": if state.conflicts() { "CONFLICTING" } else { "MERGEABLE" },
        }}}),
        "PullRequestStatusChecks" => {
            let run = |(name, it): (&str, &str)| {
                let (status, conclusion) = if it == "PENDING" { ("IN_PROGRESS", "") } else { ("COMPLETED", it) };
                let link = format!("{GITHUB}/actions/runs/5/job/7");
                json!({"__typename": "CheckRun", "name": name, "status": status, "conclusion": conclusion, "detailsUrl": link})
            };
            let contexts = json!({"nodes": state.checks("topic").into_iter().map(run).collect::<Value>()});
            json!({"node": {"statusCheckRollup": {"nodes": [{"commit": {"statusCheckRollup": {"contexts": contexts}}}]}}})
        }
        _ => json!({}),
    }
}

fn zipped(name: &str, text: &str) -> Vec<u8> {
    let script = "import io, sys, zipfile\nout = io.BytesIO()\nwith zipfile.ZipFile(out, 'w') as z: z.writestr(*sys.argv[1:])\nsys.stdout.buffer.write(out.getvalue())";
    Command::new("python3").args(["-c", script, name, text]).output().unwrap().stdout
}

fn gitlab(state: &mut State, request: &Request) -> Response {
    let (method, target) = request.line.split_once(" /api/v4/projects/acme%2Fweb%2Fshop/").unwrap();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    if method != "GET" {
        state.body = serde_json::from_str::<Value>(&request.body).unwrap()["description"].as_str().map(String::from);
    }
    let status = |state: &str| if state == "FAILURE" { "failed" } else { "success" };
    let pipeline = |id: u32, commit: &str| {
        let is_red = state.checks(commit).iter().any(|check| check.1 == "FAILURE");
        json!({"id": id, "sha": commit, "status": if is_red { "failed" } else { "success" }, "web_url": "pipeline"})
    };
    let request = json!({
        "iid": 1, "web_url": "http://gitlab.localhost/mr/1", "state": "opened", "sha": state.head(),
        "description": state.body, "head_pipeline": pipeline(1, &state.head()),
    });
    match (method, &path.split('/').collect::<Vec<_>>()[..]) {
        ("GET", ["merge_requests"]) => ok(state.body.iter().map(|_| request.clone()).collect()),
        (_, ["merge_requests", ..]) => ok(request),
        (_, ["pipelines"]) => ok(json!([pipeline(2, query.trim_start_matches("sha="))])),
        (_, ["pipelines", id, "jobs"]) => {
            let job = |(name, it)| json!({"name": name, "status": status(it), "allow_failure": false, "web_url": "shop/-/jobs/7"});
            ok(state.checks(if *id == "1" { "topic" } else { "main" }).into_iter().map(job).collect())
        }
        (_, ["jobs", "7", "trace"]) => (200, "text/plain", LOG_LINE.into()),
        _ => http::json(404, "{}"),
    }
}
