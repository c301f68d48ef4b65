//! GitLab, through `glab`.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tidegate_outputs::{PullRequest, Push};
use tidegate_sdk::Result;
use tidegate_sdk::process::{Command, Finished};

use super::{Check, Forge, ForgeKind, Project, PullRequestStatus, Verdict};
use crate::{body, cli};

pub const KIND: ForgeKind =
    ForgeKind { name: "gitlab", public_host: "gitlab.com", new: |project| Box::new(GitLab { project }) };

const GLAB: &str = "glab";

struct GitLab {
    project: Project,
}

#[derive(Deserialize)]
struct MergeRequest {
    iid: u64,
    web_url: String,
    state: String,
    sha: Option<String>,
    description: Option<String>,
    #[serde(default)]
    has_conflicts: bool,
    head_pipeline: Option<Pipeline>,
}

#[derive(Deserialize)]
struct Pipeline {
    id: u64,
    sha: String,
    status: String,
    web_url: String,
}

#[derive(Deserialize)]
struct Job {
    name: String,
    status: String,
    allow_failure: bool,
    web_url: String,
}

#[derive(Deserialize)]
struct Commit {
    parent_ids: Vec<String>,
}

impl GitLab {
    fn api(&self, method: &str, path: &str, fields: &[(&str, &str)]) -> Result<Finished> {
        let path = format!("projects/{}/{path}", self.project.path.replace('/', "%2F"));
        let mut command = Command::new([GLAB, "api", "--hostname", &self.project.host, "--method", method, &path]);
        for (name, value) in fields {
            command.argv.push(format!("--raw-field={name}={value}"));
        }
        cli::run(command.env("GLAB_CHECK_UPDATE", "false"))
    }

    fn get<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Result<T> {
        cli::json(GLAB, self.api("GET", path, query)?)
    }

    fn is_pipeline_for(&self, pipeline: &Pipeline, head: &str) -> Result<bool> {
        if pipeline.sha == head {
            return Ok(true);
        }
        // A pipeline for merged results runs on a merge whose second parent is the head.
        let commit: Commit = self.get(&format!("repository/commits/{}", pipeline.sha), &[])?;
        Ok(commit.parent_ids.get(1).is_some_and(|parent| parent == head))
    }

    fn checks_in(&self, pipeline: &Pipeline) -> Result<Vec<Check>> {
        let jobs: Vec<Job> = self.get(&format!("pipelines/{}/jobs", pipeline.id), &[("per_page", "100")])?;
        let mut checks = Vec::new();
        for job in jobs.iter().filter(|job| !job.allow_failure) {
            checks.push(check(&job.name, &job.status, &job.web_url));
        }
        // The pipeline's own status also covers its child pipelines, and jobs past the first hundred.
        let whole = check("pipeline", &pipeline.status, &pipeline.web_url);
        if whole.verdict != Verdict::Passed && checks.iter().all(|job| job.verdict != whole.verdict) {
            checks.push(whole);
        }
        Ok(checks)
    }
}

impl Forge for GitLab {
    fn open(&self, push: &Push, title: &str, section: &str) -> Result<PullRequest> {
        let source = ("source_branch", push.branch.as_str());
        let target = ("target_branch", push.base_branch.as_str());
        let open: Vec<MergeRequest> = self.get("merge_requests", &[source, target, ("state", "opened")])?;
        let finished = match open.first() {
            Some(old) => {
                let description = body::updated(old.description.as_deref().unwrap_or_default(), section);
                self.api("PUT", &format!("merge_requests/{}", old.iid), &[("description", &description)])?
            }
            None => {
                self.api("POST", "merge_requests", &[source, target, ("title", title), ("description", section)])?
            }
        };
        let written: MergeRequest = cli::json(GLAB, finished)?;
        Ok(PullRequest { number: written.iid, url: written.web_url })
    }

    fn status(&self, request: &PullRequest) -> Result<PullRequestStatus> {
        let request: MergeRequest = self.get(&format!("merge_requests/{}", request.number), &[])?;
        let head = request.sha.unwrap_or_default();
        let mut checks = Vec::new();
        if let Some(pipeline) = &request.head_pipeline
            && self.is_pipeline_for(pipeline, &head)?
        {
            checks = self.checks_in(pipeline)?;
        }
        Ok(PullRequestStatus { is_open: request.state == "opened", head, has_conflicts: request.has_conflicts, checks })
    }

    fn checks_of(&self, commit: &str) -> Result<Vec<Check>> {
        let pipelines: Vec<Pipeline> = self.get("pipelines", &[("sha", commit)])?;
        match pipelines.first() {
            Some(newest) => self.checks_in(newest),
            None => Ok(Vec::new()),
        }
    }

    fn log(&self, check: &Check) -> Result<String> {
        let (_, job) = check.link.split_once("/-/jobs/").ok_or("it is no single job")?;
        cli::stdout(GLAB, self.api("GET", &format!("jobs/{job}/trace"), &[])?)
    }
}

fn check(name: &str, status: &str, link: &str) -> Check {
    let verdict = match status {
        "success" => Verdict::Passed,
        "skipped" => Verdict::Skipped,
        "failed" => Verdict::Failed,
        "canceled" | "manual" => Verdict::Unfinished,
        _ => Verdict::Pending,
    };
    Check { name: name.into(), verdict, link: link.into(), description: String::new() }
}
