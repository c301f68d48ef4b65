//! What was asked for, checked whole before anything runs.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Stage;
use super::events::{Planned, PlannedStep};
use crate::config::{AgentName, Config};
use crate::git::Repo;
use crate::git::subject::{Subject, Target};
use crate::hooks::{session, trust};
use crate::pipeline::{self, On, Pipeline, Step};
use crate::rules::Rules;
use crate::sandbox::{Sandbox, inspect};
use crate::store::Store;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// A name or a path.
    pub pipeline: String,
    pub target: Option<Target>,
    pub only_step: Option<String>,
    /// Why steps that need a grant are skipped, if they are.
    pub analysis_only: Option<String>,
    /// Replaces the configured agents. Empty for none.
    pub agents: Option<Vec<AgentName>>,
    /// A hook started it, so it may use only rules that the user has trusted.
    pub from_hook: bool,
    /// Nobody is to be notified of it.
    pub quiet: bool,
    /// It waits its turn behind earlier background runs.
    pub background: bool,
    /// Accepted files go into the checkout, not onto a branch.
    pub in_place: bool,
    /// The checkout and branch that it was started from.
    pub checkout: Option<PathBuf>,
    pub branch: Option<String>,
    /// The working tree is compared with this, and judged by its rules.
    pub session: Option<Box<session::Start>>,
}

impl Request {
    pub fn new(repo: &Repo, pipeline: &str) -> Self {
        Self { pipeline: pipeline.into(), checkout: repo.checkout.clone(), branch: repo.branch(), ..Self::default() }
    }
}

pub struct Plan {
    pub repo: Arc<Repo>,
    pub request: Request,
    pub rules: Rules,
    pub config: Config,
    pub pipeline: Pipeline,
    pub stage: Arc<Stage>,
    /// Why steps that need a grant are skipped, if they are.
    pub analysis_only: Option<String>,
    /// Every step's time ends by then.
    pub deadline: Option<Instant>,
}

impl Plan {
    pub fn new(repo: &Arc<Repo>, mut request: Request) -> Result<Self> {
        let load =
            |rules: Rules| anyhow::Ok((Config::load(&rules)?, pipeline::load(&rules, &request.pipeline)?, rules));
        let at_start = request.session.as_ref().map(|start| start.files(repo)).transpose()?;
        // Rules that were already broken can only be mended in the checkout.
        let recorded = at_start.clone().and_then(|files| load(Rules::Tree(files)).ok());
        let (config, mut pipeline, rules) = recorded.map_or_else(|| load(Rules::local(repo)?), Ok)?;
        if let Some(id) = &request.only_step {
            pipeline.narrow_to(id)?;
        }
        let by_default = if pipeline.on == On::Commit { Target::Revision("HEAD".into()) } else { Target::Worktree };
        let mut subject = Subject::resolve(repo, request.target.as_ref().unwrap_or(&by_default))?;
        if let Some((start, files)) = request.session.as_ref().zip(at_start) {
            (subject.base, subject.base_id) = (files, start.commit.as_ref().map(|id| repo.oid(id)).transpose()?);
        }
        request.in_place |= pipeline.deliver.in_place_variable.as_deref().is_some_and(crate::config::is_switched_off);
        // As commit ids, so that a resumed run judges the same change.
        request.target = Some(subject.target.clone());
        let mut analysis_only = request.analysis_only.clone();
        if request.from_hook && analysis_only.is_none() && !trust::is_trusted(&*Store::open(repo)?, &rules, &pipeline)?
        {
            analysis_only = Some(trust::UNTRUSTED.into());
        }
        Ok(Self {
            repo: repo.clone(),
            request,
            rules,
            config,
            pipeline,
            stage: Stage::new(subject)?,
            analysis_only,
            deadline: None,
        })
    }

    /// Loads the components that the user chose or configured, and checks their settings.
    pub fn check_steps(&self, sandbox: &Sandbox) -> Result<()> {
        let runnable = self.pipeline.steps.iter().filter(|step| self.skip_reason(step).is_none());
        runnable
            .filter_map(|step| Some((step, step.written.as_ref()?)))
            .try_for_each(|(step, written)| inspect::check(sandbox, step, written))
    }

    /// Why a step will not run, whatever the others do.
    pub fn skip_reason(&self, step: &Step) -> Option<String> {
        step.skip.clone().or_else(|| self.analysis_only.clone().filter(|_| !step.grant.is_empty()))
    }

    pub fn planned(&self) -> Result<Planned> {
        let subject = &self.stage.subject;
        let step = |step: &Arc<Step>| PlannedStep {
            id: step.id.clone(),
            title: step.title.clone(),
            needs: step.needs.clone(),
        };
        Ok(Planned {
            pipeline: self.pipeline.name.clone(),
            request: self.request.clone(),
            base: subject.base_id.map(|id| id.to_string()),
            head: subject.head_id.map(|id| id.to_string()),
            title: subject.title()?,
            steps: self.pipeline.steps.iter().map(step).collect(),
        })
    }
}
