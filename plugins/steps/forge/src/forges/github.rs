//! GitHub, through `gh`.

use serde_json::Value;
use tidegate_outputs::{PullRequest, Push};
use tidegate_sdk::Result;
use tidegate_sdk::process::{Command, Finished};

use super::{Check, Forge, ForgeKind, Project, PullRequestStatus, Verdict};
use crate::{body, cli};

pub const KIND: ForgeKind =
    ForgeKind { name: "github", public_host: "github.com", new: |project| Box::new(GitHub { project }) };

const GH: &str = "gh";

struct GitHub {
    project: Project,
}

impl GitHub {
    fn gh(&self, arguments: &[&str]) -> Result<Finished> {
        let mut command = Command::new([&[GH], arguments].concat());
        command.argv.push(format!("--repo={}/{}", self.project.host, self.project.path));
        cli::run(command)
    }

    fn api(&self, path: &str, arguments: &[&str]) -> Result<String> {
        let path = format!("repos/{}/{path}", self.project.path);
        let start = [GH, "api", "--hostname", &self.project.host, &path];
        cli::stdout(GH, cli::run(Command::new([&start, arguments].concat()))?)
    }

    fn update_description(&self, number: &str, section: &str) -> Result<()> {
        let old: Value = cli::json(GH, self.gh(&["pr", "view", number, "--json", "body"])?)?;
        let field = format!("body={}", body::updated(&text(&old["body"]), section));
        self.api(&format!("pulls/{number}"), &["--method", "PATCH", "--silent", "--raw-field", &field])?;
        Ok(())
    }
}

impl Forge for GitHub {
    fn open(&self, push: &Push, title: &str, section: &str) -> Result<PullRequest> {
        let branches = ["--base", &push.base_branch, "--head", &push.branch];
        let created = self.gh(&[&["pr", "create"], &branches[..], &["--title", title, "--body", section]].concat())?;
        // Either way, gh prints the pull request's address.
        let exists = !created.succeeded() && created.stderr.contains("already exists");
        let output = if exists { created.stderr } else { cli::stdout(GH, created)? };
        let Some(url) = output.split_whitespace().rfind(|word| word.contains("/pull/")) else {
            return Err(format!("gh named no pull request: {output}").into());
        };
        let number = url.rsplit('/').next().unwrap_or_default();
        if exists {
            self.update_description(number, section)?;
        }
        Ok(PullRequest { number: number.parse()?, url: url.into() })
    }

    fn status(&self, request: &PullRequest) -> Result<PullRequestStatus> {
        let number = request.number.to_string();
        // The head is read first, so that the checks read next are not those of an older head.
        let view: Value = cli::json(GH, self.gh(&["pr", "view", &number, "--json", "state,headRefOid,mergeable"])?)?;
        let listing = self.gh(&["pr", "checks", &number, "--json", "name,state,link,description"])?;
        let checks: Vec<Value> =
            if listing.stderr.contains("no checks reported") { Vec::new() } else { cli::json(GH, listing)? };
        Ok(PullRequestStatus {
            is_open: view["state"] == "OPEN",
            head: text(&view["headRefOid"]),
            has_conflicts: view["mergeable"] == "CONFLICTING",
            checks: checks.iter().map(check).collect(),
        })
    }

    fn checks_of(&self, commit: &str) -> Result<Vec<Check>> {
        let mut checks = Vec::new();
        // GitHub keeps check runs apart from commit statuses.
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
        let job = job_id(&check.link).ok_or("it is no job of GitHub Actions")?;
        let log = cli::stdout(GH, self.gh(&["run", "view", "--log-failed", "--job", job])?)?;
        let lines: Vec<&str> = log.lines().map(without_prefix).collect();
        Ok(lines.join("\n"))
    }
}

fn job_id(link: &str) -> Option<&str> {
    let (_, run) = link.split_once("/actions/runs/")?;
    let (_, job) = run.split_once("/job/")?;
    job.split('?').next()
}

/// gh starts each line of a log with its job, its step and its time.
fn without_prefix(line: &str) -> &str {
    let timed = line.splitn(3, '\t').last().unwrap_or(line);
    match timed.split_once("Z ") {
        Some((_time, printed)) => printed,
        None => timed,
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
