//! GitHub, through `gh`.

use serde_json::Value;
use tidegate_sdk::Result;
use tidegate_sdk::process::{Command, Finished};

use crate::checks::{Check, Standing, Verdict};
use crate::{Forge, PullRequest, Push, body, call, json, stdout};

const GH: &str = "gh";

pub struct GitHub {
    pub host: String,
    /// `owner/name`.
    pub path: String,
}

impl GitHub {
    fn gh(&self, arguments: &[&str]) -> Result<Finished> {
        let repository = format!("--repo={}/{}", self.host, self.path);
        call(Command::new([&[GH], arguments, &[&repository]].concat()))
    }

    fn api(&self, path: &str, arguments: &[&str]) -> Result<String> {
        let path = format!("repos/{}/{path}", self.path);
        stdout(GH, call(Command::new([&[GH, "api", "--hostname", &self.host, &path], arguments].concat()))?)
    }
}

impl Forge for GitHub {
    fn open(&self, push: &Push, title: &str, section: &str) -> Result<PullRequest> {
        let (base, head) = (&push.base_branch, &push.branch);
        let created =
            self.gh(&["pr", "create", "--base", base, "--head", head, "--title", title, "--body", section])?;
        let exists = !created.succeeded() && created.stderr.contains("already exists");
        let said = if exists { created.stderr } else { stdout(GH, created)? };
        let url = said
            .split_whitespace()
            .rfind(|word| word.contains("/pull/"))
            .ok_or(format!("gh named no pull request: {said}"))?;
        let number = url.rsplit('/').next().unwrap_or_default();
        if exists {
            let old: Value = json(GH, self.gh(&["pr", "view", number, "--json", "body"])?)?;
            let field = format!("body={}", body::updated(old["body"].as_str().unwrap_or_default(), section));
            self.api(&format!("pulls/{number}"), &["--method", "PATCH", "--silent", "--raw-field", &field])?;
        }
        Ok(PullRequest { number: number.parse()?, url: url.into() })
    }

    fn standing(&self, request: &PullRequest) -> Result<Standing> {
        let number = request.number.to_string();
        // First, so that the checks read next are not those of an older head.
        let seen: Value = json(GH, self.gh(&["pr", "view", &number, "--json", "state,headRefOid,mergeable"])?)?;
        let listed = self.gh(&["pr", "checks", &number, "--json", "name,state,link,description"])?;
        let listed: Vec<Value> =
            if listed.stderr.contains("no checks reported") { Vec::new() } else { json(GH, listed)? };
        Ok(Standing {
            is_open: seen["state"] == "OPEN",
            head: text(&seen["headRefOid"]),
            conflicts: seen["mergeable"] == "CONFLICTING",
            checks: listed.iter().map(check).collect(),
        })
    }

    fn checks_of(&self, commit: &str) -> Result<Vec<Check>> {
        let mut checks = Vec::new();
        for (path, query) in [
            ("check-runs", ".check_runs[] | {name, state: .conclusion}"),
            ("status", ".statuses[] | {name: .context, state}"),
        ] {
            let found = self.api(&format!("commits/{commit}/{path}"), &["--paginate", "--jq", query])?;
            for value in serde_json::Deserializer::from_str(&found).into_iter() {
                checks.push(check(&value?));
            }
        }
        Ok(checks)
    }

    fn log(&self, check: &Check) -> Result<String> {
        let job = check.link.split_once("/actions/runs/").and_then(|it| it.1.split_once("/job/"));
        let (_, job) = job.ok_or("it is no job of GitHub Actions")?;
        let log =
            stdout(GH, self.gh(&["run", "view", "--log-failed", "--job", job.split('?').next().unwrap_or(job)])?)?;
        // Each line starts with its job, its step and its time.
        let said =
            |line: &str| line.splitn(3, '\t').last().map(|it| it.split_once("Z ").map_or(it, |it| it.1).to_string());
        Ok(log.lines().filter_map(said).collect::<Vec<_>>().join("\n"))
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

fn check(listed: &Value) -> Check {
    let verdict = match text(&listed["state"]).to_uppercase().as_str() {
        "SUCCESS" => Verdict::Passed,
        "SKIPPED" | "NEUTRAL" => Verdict::Skipped,
        "FAILURE" | "ERROR" | "TIMED_OUT" => Verdict::Failed,
        "CANCELLED" | "STARTUP_FAILURE" | "STALE" | "ACTION_REQUIRED" => Verdict::Unfinished,
        _ => Verdict::Pending,
    };
    Check {
        name: text(&listed["name"]),
        verdict,
        link: text(&listed["link"]),
        description: text(&listed["description"]),
    }
}
