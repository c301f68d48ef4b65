//! GitLab, through `glab`.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tidegate_sdk::Result;
use tidegate_sdk::process::{Command, Finished};

use crate::checks::{Check, Standing, Verdict};
use crate::{Forge, PullRequest, Push, body, call, json, stdout};

const GLAB: &str = "glab";

pub struct GitLab {
    pub host: String,
    /// `group/name`.
    pub path: String,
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

impl GitLab {
    fn api(&self, method: &str, path: &str, fields: &[(&str, &str)]) -> Result<Finished> {
        let path = format!("projects/{}/{path}", self.path.replace('/', "%2F"));
        let start = [GLAB, "api", "--hostname", &self.host, "--method", method, &path].map(String::from);
        let fields = fields.iter().map(|(name, value)| format!("--raw-field={name}={value}"));
        call(Command::new(start.into_iter().chain(fields)).env("GLAB_CHECK_UPDATE", "false"))
    }

    fn get<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Result<T> {
        json(GLAB, self.api("GET", path, query)?)
    }

    fn checks_in(&self, pipeline: &Pipeline) -> Result<Vec<Check>> {
        let check = |name: &str, status: &str, link: &str| {
            let verdict = match status {
                "success" => Verdict::Passed,
                "skipped" => Verdict::Skipped,
                "failed" => Verdict::Failed,
                "canceled" | "manual" => Verdict::Unfinished,
                _ => Verdict::Pending,
            };
            Check { name: name.into(), verdict, link: link.into(), description: String::new() }
        };
        let jobs: Vec<Job> = self.get(&format!("pipelines/{}/jobs", pipeline.id), &[("per_page", "100")])?;
        let required = jobs.iter().filter(|job| !job.allow_failure);
        let mut checks: Vec<Check> = required.map(|job| check(&job.name, &job.status, &job.web_url)).collect();
        // It also stands for its child pipelines, and for jobs past the first hundred.
        let whole = check("pipeline", &pipeline.status, &pipeline.web_url);
        if whole.verdict != Verdict::Passed && checks.iter().all(|it| it.verdict != whole.verdict) {
            checks.push(whole);
        }
        Ok(checks)
    }
}

impl Forge for GitLab {
    fn open(&self, push: &Push, title: &str, section: &str) -> Result<PullRequest> {
        let branches = [("source_branch", push.branch.as_str()), ("target_branch", &push.base_branch)];
        let open: Vec<MergeRequest> = self.get("merge_requests", &[&branches[..], &[("state", "opened")]].concat())?;
        let written = match open.first() {
            Some(old) => {
                let description = body::updated(old.description.as_deref().unwrap_or_default(), section);
                self.api("PUT", &format!("merge_requests/{}", old.iid), &[("description", &description)])
            }
            None => {
                self.api("POST", "merge_requests", &[branches, [("title", title), ("description", section)]].concat())
            }
        };
        let MergeRequest { iid, web_url, .. } = json(GLAB, written?)?;
        Ok(PullRequest { number: iid, url: web_url })
    }

    fn standing(&self, request: &PullRequest) -> Result<Standing> {
        let seen: MergeRequest = self.get(&format!("merge_requests/{}", request.number), &[])?;
        let head = seen.sha.unwrap_or_default();
        let mut checks = Vec::new();
        if let Some(pipeline) = seen.head_pipeline {
            // A pipeline for merged results runs on a merge of the head.
            #[derive(Deserialize)]
            struct Commit {
                parent_ids: Vec<String>,
            }
            let is_merge_of_head = || {
                let Commit { parent_ids } = self.get(&format!("repository/commits/{}", pipeline.sha), &[])?;
                Result::Ok(parent_ids.get(1) == Some(&head))
            };
            if pipeline.sha == head || is_merge_of_head()? {
                checks = self.checks_in(&pipeline)?;
            }
        }
        Ok(Standing { is_open: seen.state == "opened", head, conflicts: seen.has_conflicts, checks })
    }

    fn checks_of(&self, commit: &str) -> Result<Vec<Check>> {
        let pipelines: Vec<Pipeline> = self.get("pipelines", &[("sha", commit)])?;
        pipelines.first().map_or(Ok(Vec::new()), |newest| self.checks_in(newest))
    }

    fn log(&self, check: &Check) -> Result<String> {
        let (_, job) = check.link.split_once("/-/jobs/").ok_or("it is no single job")?;
        stdout(GLAB, self.api("GET", &format!("jobs/{job}/trace"), &[])?)
    }
}
