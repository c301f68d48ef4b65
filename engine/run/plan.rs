//! What was asked for, checked whole before anything runs.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Stage;
use super::events::{Planned, PlannedStep};
use crate::branch::land;
use crate::branch::remote::Push;
use crate::config::{AgentName, Config};
use crate::git::Repo;
use crate::git::snapshot::Snapshot;
use crate::git::subject::{Subject, Target};
use crate::hooks::{session, trust};
use crate::paths;
use crate::pipeline::{self, On, Pipeline, Step};
use crate::rules::{CONFIG_FILE, RULES_FOLDER, Rules};
use crate::sandbox::{Sandbox, inspect};
use crate::store::Store;
use crate::tasks::Task;
use crate::tasks::file::TaskFile;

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
    pub task: Option<Box<Task>>,
    /// The tasks of this file are run, each as `task` says.
    pub task_file: Option<PathBuf>,
    pub push: Option<Box<Push>>,
    /// The steps that the user has left out.
    pub skip: Vec<String>,
    /// Findings that would park the run are approved.
    pub yes: bool,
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
    pub task_file: Option<TaskFile>,
    /// Only commands on a session's starting tree are run, so that their results are kept.
    pub records_start: bool,
    /// What the agent has done since the Stop hook last sent it back.
    pub blocked: Option<session::SinceBlock>,
}

impl Plan {
    pub fn new(repo: &Arc<Repo>, mut request: Request) -> Result<Self> {
        let load =
            |rules: Rules| anyhow::Ok((Config::load(&rules)?, pipeline::load(&rules, &request.pipeline)?, rules));
        let at_start = request.session.as_ref().map(|start| start.files(repo)).transpose()?;
        let (config, mut pipeline, rules) = match (&request.task, &request.push) {
            (Some(task), _) => load(Rules::Tree(task.rules.files(repo)?))?,
            (_, Some(push)) => load(Rules::Tree(Snapshot::of_commit(repo, Some(repo.oid(&push.base)?))?))
                .with_context(|| format!("cannot use the rules on {}/{}", push.remote, push.base_branch))?,
            // Rules that were already broken can only be mended in the checkout.
            _ => match at_start.clone().and_then(|files| load(Rules::Tree(files)).ok()) {
                Some(recorded) => recorded,
                None => load(Rules::local(repo)?)?,
            },
        };
        request.skip.iter().try_for_each(|id| pipeline.step(id).map(drop))?;
        if request.task.is_some() || request.push.is_some() {
            ensure!(pipeline.on == On::Branch, "the pipeline `{}` must have `on = \"branch\"`", pipeline.name);
        }
        if let Some(id) = &request.only_step {
            pipeline.narrow_to(id)?;
        }
        let target = match (&request.target, &request.task, &request.push) {
            (Some(target), ..) => target.clone(),
            (_, Some(task), _) => Target::Revision(format!("{0}..{0}", land::ground(repo, &request, task)?)),
            (.., Some(push)) => Target::Revision(format!("{}..{}", push.base, push.commit)),
            _ if pipeline.on == On::Worktree => Target::Worktree,
            _ => Target::Revision("HEAD".into()),
        };
        let mut subject = Subject::resolve(repo, &target)?;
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
            task_file: request.task_file.as_deref().map(TaskFile::read).transpose()?,
            request,
            rules,
            config,
            pipeline,
            stage: Stage::new(subject)?,
            analysis_only,
            deadline: None,
            records_start: false,
            blocked: None,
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
        let owner = self.pipeline.owner_of(&step.id);
        // An analysis that other steps build on runs whatever becomes of its owner.
        let serves_others = || {
            let other = |it: &&Arc<Step>| self.pipeline.owner_of(&it.id) != owner;
            step.part_of.is_some()
                && step.grant.is_empty()
                && self.pipeline.steps.iter().filter(other).any(|it| it.needs.contains(&step.id))
        };
        let left_out = match &self.request.task {
            Some(task) if !task.wants(owner) => Some(format!("--{owner} is off")),
            _ if self.request.skip.iter().any(|id| *id == step.id || id == owner) => {
                Some("it was left out of this run".into())
            }
            _ => self.pipeline.step(owner).ok().and_then(|owner| owner.skip.clone()),
        };
        let left_out = step.skip.clone().or(left_out.filter(|_| !serves_others()));
        left_out.or_else(|| self.analysis_only.clone().filter(|_| !step.grant.is_empty()))
    }

    pub fn is_on_branch(&self) -> bool {
        self.pipeline.on == On::Branch
    }

    /// How often the agent may mend the branch for a step, unasked. None if that is not the agent's to do.
    pub fn redo_limit(&self, step: &Step) -> Option<u32> {
        let of_task = self.request.task.as_ref().filter(|_| step.grant.branch.is_empty());
        step.redo.or(of_task.map(|task| task.redo_limit(&step.id)))
    }

    /// Refuses the paths that no grant can open. `base` has the files that git tracks.
    pub fn check_editable(&self, base: &Snapshot, path: &str) -> Result<()> {
        paths::check_relative(path)?;
        let (pipeline, top) = (&self.pipeline, path.split('/').next().unwrap_or_default().to_lowercase());
        let is_component =
            |step: &Arc<Step>| step.component.name.trim_start_matches("./") == path && path.contains('.');
        let is_rule = top == CONFIG_FILE
            || top == RULES_FOLDER
            || pipeline.guardrails.as_deref() == Some(path)
            || self.config.scripts().any(|script| script == path)
            || pipeline.steps.iter().any(is_component)
            || self.request.task.iter().flat_map(|task| &task.own_files).any(|own| own == path);
        ensure!(!is_rule, "it tried to write {path}, but nothing in a run may change the rules that judge it");
        ensure!(pipeline.deliver.artifacts.as_ref() != Some(&top), "it tried to write {path}, among the artifacts");
        let is_private = paths::is_env_file(path) && !paths::is_env_template(path) && base.entry(path)?.is_none();
        ensure!(!is_private, "it tried to write the environment file {path}");
        Ok(())
    }

    pub fn planned(&self) -> Result<Planned> {
        let subject = &self.stage.subject;
        let step = |step: &Arc<Step>| PlannedStep {
            id: step.id.clone(),
            title: step.title.clone(),
            needs: step.needs.clone(),
            part_of: step.part_of.clone(),
        };
        let title = match (&self.request.task, &self.request.push) {
            (Some(task), _) => task.title.clone(),
            (_, Some(push)) => format!("{} at {:.7}", push.branch, push.commit),
            _ => subject.title()?,
        };
        Ok(Planned {
            pipeline: self.pipeline.name.clone(),
            request: self.request.clone(),
            base: subject.base_id.map(|id| id.to_string()),
            head: subject.head_id.map(|id| id.to_string()),
            title,
            steps: self
                .task_file
                .as_ref()
                .map_or_else(|| self.pipeline.steps.iter().map(step).collect(), TaskFile::as_steps),
            stall_after: self.config.stall_after,
        })
    }
}
