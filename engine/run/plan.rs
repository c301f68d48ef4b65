//! What was asked for, checked whole before anything runs.

use std::sync::Arc;
use std::time::Instant;

use super::branch::merge;
use super::trust;
use crate::checkout::session_start;
use crate::checkout::untracked::Untracked;
use crate::git::Repo;
use crate::git::change::Change;
use crate::git::snapshot::Snapshot;
use crate::host::{Host, inspect};
use crate::model::agent::AgentName;
use crate::model::change::Target;
use crate::model::error::{ErrorKind, Result, ensure};
use crate::model::events::{Planned, PlannedStep};
use crate::model::request::{Gate, Request, SinceBlock};
use crate::pipeline::config::{self, Config};
use crate::pipeline::installed::{self, Language};
use crate::pipeline::rules::{CONFIG_FILE, RULES_FOLDER, Rules};
use crate::pipeline::task_file::TaskFile;
use crate::pipeline::{self, On, Pipeline, Step};
use crate::store::Store;
use crate::syntax::index::IndexedChange;
use crate::util::paths;
use crate::util::sync::Memo;

pub struct Plan {
    pub repo: Arc<Repo>,
    pub request: Request,
    pub rules: Rules,
    pub config: Config,
    pub pipeline: Pipeline,
    pub languages: Vec<Arc<Language>>,
    /// The change as the run begins. A run's own branch moves on from it.
    pub indexed: Arc<IndexedChange>,
    /// Why steps that need a grant are skipped, if they are.
    pub analysis_only: Option<String>,
    /// The repository's settings would widen confinement, and are not followed until they are trusted.
    pub has_untrusted_widening: bool,
    /// Every step's time ends by then.
    pub deadline: Option<Instant>,
    pub task_file: Option<TaskFile>,
    /// Only commands on a session's starting tree are run, so that their results are kept.
    pub only_records_session_start: bool,
    pub since_block: Option<SinceBlock>,
    /// It is one commit of an audit. The others keep the cores busy, and have no use for its steps' results.
    pub is_one_of_many: bool,
    /// Listed when first needed, unless the gate has just done so.
    pub untracked: Memo<Arc<Untracked>>,
}

/// A request from the checkout and branch that the user is on.
pub fn request(repo: &Repo, pipeline: &str, gate: Gate) -> Request {
    Request {
        gate,
        pipeline: pipeline.into(),
        checkout: repo.checkout.clone(),
        branch: repo.branch(),
        ..Request::default()
    }
}

impl Plan {
    pub fn new(repo: &Arc<Repo>, mut request: Request) -> Result<Self> {
        let LoadedRules { rules, mut config, mut pipeline } = LoadedRules::for_request(repo, &request)?;
        for id in &request.skip {
            pipeline.step(id)?;
        }
        if request.task().is_some() || request.push().is_some() {
            ensure!(pipeline.on == On::Branch, "the pipeline `{}` must have `on = \"branch\"`", pipeline.name);
        }
        if let Some(id) = &request.only_step {
            pipeline.narrow_to(id)?;
        }
        if pipeline.deliver.in_place_variable.as_deref().is_some_and(config::is_switched_off) {
            request.in_place = true;
        }
        let change = change_to_judge(repo, &request, &pipeline)?;
        // As commit ids, so that a resumed run judges the same change.
        request.target = Some(change.target.clone());

        let analysis_only = match &request.gate {
            Gate::Check { reason } => Some(reason.clone()),
            Gate::PostCommit { .. } if !trust::is_trusted(&*Store::open(repo)?, &rules, &pipeline)? => {
                Some(trust::UNTRUSTED.into())
            }
            _ => None,
        };
        let widening = if analysis_only.is_none() { trust::widening(&rules)? } else { Vec::new() };
        let is_trusted = || Store::open(repo).and_then(|store| trust::is_recorded(&store, &widening)).unwrap_or(false);
        let has_untrusted_widening = !widening.is_empty() && !is_trusted();
        if has_untrusted_widening {
            config.drop_repositorys_widening()?;
        }
        let task_file = match &request.gate {
            Gate::TaskFile { path, .. } => Some(TaskFile::read(path)?),
            _ => None,
        };
        Ok(Self {
            repo: repo.clone(),
            request,
            languages: installed::languages(&rules)?,
            rules,
            config,
            pipeline,
            indexed: IndexedChange::new(change)?,
            analysis_only,
            has_untrusted_widening,
            deadline: None,
            task_file,
            only_records_session_start: false,
            since_block: None,
            is_one_of_many: false,
            untracked: Memo::default(),
        })
    }

    /// Loads the components that the user chose or configured, and checks their settings.
    pub fn check_steps(&self, host: &Host) -> Result<()> {
        for step in &self.pipeline.steps {
            if let Some(written) = &step.written
                && self.skip_reason(step).is_none()
            {
                inspect::check(host, step, written)?;
            }
        }
        Ok(())
    }

    /// Whether a step that will not be skipped may run a command.
    pub fn runs_commands(&self) -> bool {
        self.pipeline.steps.iter().any(|step| step.grant.runs_commands() && self.skip_reason(step).is_none())
    }

    /// Why a step will not run, whatever the others do.
    pub fn skip_reason(&self, step: &Step) -> Option<String> {
        if step.skip.is_some() {
            return step.skip.clone();
        }
        if let Some(reason) = self.why_left_out(step)
            && !self.pipeline.is_shared_analysis(step)
        {
            return Some(reason);
        }
        if step.grant.is_empty() { None } else { self.analysis_only.clone() }
    }

    /// Why the user does not want a step, or the step that it is a part of.
    fn why_left_out(&self, step: &Step) -> Option<String> {
        let owner = self.pipeline.owner_of(&step.id);
        if let Some(flag) = self.request.task().and_then(|task| task.flag_for(owner))
            && !flag.is_on
        {
            return Some(format!("--{} is off", flag.name));
        }
        if self.request.skip.iter().any(|id| *id == step.id || id == owner) {
            return Some("it was left out of this run".into());
        }
        self.pipeline.step(owner).ok()?.skip.clone()
    }

    pub fn is_on_branch(&self) -> bool {
        self.pipeline.on == On::Branch
    }

    pub fn has_agent(&self) -> bool {
        match &self.request.agents {
            Some(chosen) => !chosen.is_empty(),
            None => !self.config.agent.all_agents().is_empty(),
        }
    }

    /// Whether two of its steps could be asking an agent at the same time.
    pub fn has_parallel_agent_steps(&self) -> bool {
        let asking: Vec<&Arc<Step>> = self.pipeline.steps.iter().filter(|step| step.grant.agent).collect();
        // Steps are in running order, so it is enough that each needs the one before it.
        asking.windows(2).any(|pair| self.pipeline.upstream(pair[1]).iter().all(|needed| needed.id != pair[0].id))
    }

    pub fn agents_for(&self, role: &str) -> Vec<AgentName> {
        self.request.agents.clone().unwrap_or_else(|| self.config.agent.agents_for(role))
    }

    /// Refuses the paths that no grant can open. `base` has the files that git tracks.
    pub fn check_editable(&self, base: &Snapshot, path: &str) -> Result<()> {
        paths::check_relative(path)?;
        let top = path.split('/').next().unwrap_or_default().to_lowercase();
        let is_rule = top == CONFIG_FILE || top == RULES_FOLDER || self.is_named_by_the_rules(path);
        ensure!(!is_rule, "it tried to write {path}, but nothing in a run may change the rules that judge it");
        ensure!(self.pipeline.deliver.artifacts != Some(top), "it tried to write {path}, among the artifacts");
        let is_private = paths::is_env_file(path) && !paths::is_env_template(path) && base.entry(path)?.is_none();
        ensure!(!is_private, "it tried to write the environment file {path}");
        Ok(())
    }

    fn is_named_by_the_rules(&self, path: &str) -> bool {
        // A built-in step's name has no dot, and a file may well have the same name.
        let is_component =
            |step: &Arc<Step>| step.component.name.trim_start_matches("./") == path && path.contains('.');
        self.pipeline.guardrails.as_deref() == Some(path)
            || self.config.scripts().any(|script| script == path)
            || self.pipeline.steps.iter().any(is_component)
            || self.request.task().is_some_and(|task| task.own_files.iter().any(|own| own == path))
    }

    /// The run's first event.
    pub fn planned(&self) -> Result<Planned> {
        let change = &self.indexed.change;
        let title = match &self.request.gate {
            Gate::Task(task) | Gate::TaskFile { common: task, .. } => task.title.clone(),
            Gate::Push { push, .. } => format!("{} at {:.7}", push.branch, push.commit),
            _ => change.title()?,
        };
        let planned_step = |step: &Arc<Step>| PlannedStep {
            id: step.id.clone(),
            title: step.title.clone(),
            needs: step.needs.clone(),
            part_of: step.part_of.clone(),
        };
        let steps = match &self.task_file {
            Some(file) => file.as_steps(),
            None => self.pipeline.steps.iter().map(planned_step).collect(),
        };
        Ok(Planned {
            pipeline: self.pipeline.name.clone(),
            request: self.request.clone(),
            base: change.base_id.map(|id| id.to_string()),
            head: change.head_id.map(|id| id.to_string()),
            title,
            steps,
            stall_after: self.config.stall_after,
        })
    }
}

struct LoadedRules {
    rules: Rules,
    config: Config,
    pipeline: Pipeline,
}

impl LoadedRules {
    fn for_request(repo: &Arc<Repo>, request: &Request) -> Result<Self> {
        let load = |rules: Rules| -> Result<Self> {
            Ok(Self { config: Config::load(&rules)?, pipeline: pipeline::load(&rules, &request.pipeline)?, rules })
        };
        match (load(rules_for(repo, request)?), &request.gate) {
            (Err(error), Gate::Push { push, .. }) => {
                Err(error.context(format!("cannot use the rules on {}/{}", push.remote, push.base_branch)))
            }
            // Rules that were already broken can only be repaired in the checkout.
            (Err(error), Gate::Stop(_)) if error.kind() != ErrorKind::NotFetched => load(Rules::local(repo)?),
            (loaded, _) => loaded,
        }
    }
}

/// Where an agent has had a hand in the change, the rules come from a tree that it could not edit.
pub fn rules_for(repo: &Arc<Repo>, request: &Request) -> Result<Rules> {
    Ok(match &request.gate {
        Gate::Task(task) | Gate::TaskFile { common: task, .. } => Rules::Tree(session_start::files(repo, &task.rules)?),
        Gate::Push { push, .. } => Rules::Tree(Snapshot::of_commit(repo, Some(repo.oid(&push.base)?))?),
        Gate::Stop(start) => Rules::Tree(session_start::files(repo, start)?),
        Gate::Run | Gate::Check { .. } | Gate::PostCommit { .. } => Rules::local(repo)?,
    })
}

fn change_to_judge(repo: &Arc<Repo>, request: &Request, pipeline: &Pipeline) -> Result<Change> {
    let target = if let Some(target) = &request.target {
        target.clone()
    } else if let Some(task) = request.task() {
        let start = merge::target_commit(repo, request, task)?;
        Target::Revision(format!("{start}..{start}"))
    } else if let Some(push) = request.push() {
        Target::Revision(format!("{}..{}", push.base, push.commit))
    } else if pipeline.on == On::Worktree {
        Target::Worktree
    } else {
        Target::Revision("HEAD".into())
    };
    let mut change = Change::resolve(repo, &target)?;
    if let Some(start) = request.session() {
        change.base = session_start::files(repo, start)?;
        change.base_id = start.commit.as_ref().map(|id| repo.oid(id)).transpose()?;
    }
    Ok(change)
}
