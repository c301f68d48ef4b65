//! `check` and `run`.

use std::sync::Arc;

use clap::Args;

use super::{Output, print, say};
use crate::gates;
use crate::git::Repo;
use crate::host::Host;
use crate::model::agent::AgentName;
use crate::model::change::Target;
use crate::model::error::{Result, failure};
use crate::model::request::Request;
use crate::model::state::RunState;
use crate::report::Format;
use crate::report::progress::Progress;
use crate::report::terminal::{BOLD, DIM, PLAIN, paint};
use crate::run::journal::Journal;
use crate::run::plan::Plan;
use crate::store::Store;

#[derive(Args)]
#[command(after_help = "Examples:
  tidegate check                  the last commit
  tidegate check main..HEAD       a branch
  tidegate check --staged         what the next commit would hold")]
pub struct Check {
    #[command(flatten)]
    change: ChangeChoice,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
pub struct ChangeChoice {
    /// A commit, or a range A..B [default: HEAD]
    #[arg(value_name = "REV", group = "target")]
    revision: Option<String>,
    /// The index
    #[arg(long, group = "target")]
    staged: bool,
    /// All uncommitted work, untracked files included
    #[arg(long, group = "target")]
    worktree: bool,
}

impl ChangeChoice {
    fn target(self) -> Target {
        match self.revision {
            _ if self.staged => Target::Staged,
            _ if self.worktree => Target::Worktree,
            revision => Target::Revision(revision.unwrap_or_else(|| "HEAD".into())),
        }
    }
}

impl Check {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let plan = gates::analysis(repo, "check", self.change.target())?;
        let journal = || match Store::open(repo).and_then(|store| Journal::create(&store)) {
            // Reading a repository that is not the user's to write is a fair use of `check`.
            Err(_) if nix::unistd::access(&repo.common_dir, nix::unistd::AccessFlags::W_OK).is_err() => {
                Ok(Journal::unrecorded())
            }
            journal => journal,
        };
        self.output.show(&execute(plan, self.output, journal)?)
    }
}

#[derive(Args)]
#[command(after_help = "Example:
  tidegate affected --worktree | xargs -r npx vitest run")]
pub struct Affected {
    #[command(flatten)]
    change: ChangeChoice,
}

impl Affected {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let report = execute(gates::analysis(repo, "affected", self.change.target())?, Output::PLAIN, || {
            Ok(Journal::unrecorded())
        })?;
        say(report.required_output::<Vec<String>>("paths")?)
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  tidegate run post-commit                 the whole gate on the last commit
  tidegate run post-commit --step PC01     only what finds test gaps
  tidegate run ./mine.toml --dry-run       the plan of a pipeline file")]
pub struct RunPipeline {
    /// A pipeline's name, or the path of its file
    pipeline: String,
    /// A commit, or a range A..B [default: what the pipeline works on]
    #[arg(value_name = "REV")]
    revision: Option<String>,
    /// Run one step and what it needs
    #[arg(long, value_name = "ID")]
    step: Option<String>,
    /// Print the plan and run nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    agent: AgentChoice,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
pub struct AgentChoice {
    /// Use this agent, whatever is configured
    #[arg(long, value_enum, value_name = "NAME", conflicts_with = "no_agent")]
    agent: Option<AgentName>,
    /// Skip the work that needs an agent
    #[arg(long)]
    no_agent: bool,
}

impl AgentChoice {
    pub fn agents(&self) -> Option<Vec<AgentName>> {
        (self.no_agent || self.agent.is_some()).then(|| self.agent.into_iter().collect())
    }
}

impl RunPipeline {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let request = Request {
            target: self.revision.map(Target::Revision),
            only_step: self.step,
            agents: self.agent.agents(),
            ..crate::run::plan::request(repo, &self.pipeline, crate::model::request::Gate::Run)
        };
        let plan = Plan::new(repo, request)?;
        if self.dry_run {
            plan.check_steps(&*Host::silent(repo)?)?;
            return print(&describe(&plan, self.output.format)?).map(|()| 0);
        }
        let name = &plan.pipeline.name;
        if plan.is_on_branch() {
            return Err(failure!("`{name}` works on a branch of its own")
                .hint("start it with `tidegate task` or `tidegate push`"));
        }
        self.output.show(&execute(plan, self.output, || Journal::create(&Store::open(repo)?))?)
    }
}

/// Checks a plan and runs it. The journal is asked for only once there is something to record.
pub fn execute(plan: Plan, output: Output, journal: impl FnOnce() -> Result<Journal>) -> Result<RunState> {
    let progress = (!output.quiet).then(|| Progress::start(output.verbose));
    let shown = progress.clone();
    let host = Host::new(plan.repo.cache.clone(), move |_| shown.iter().for_each(|progress| progress.compiling()))?;
    plan.check_steps(&host)?;
    let mut journal = journal()?;
    if let Some(progress) = progress {
        journal = journal.with_listener(move |event, _| progress.on(event));
    }
    gates::execute(plan, Arc::new(host), journal)
}

fn describe(plan: &Plan, format: Format) -> Result<String> {
    let (pipeline, title) = (&plan.pipeline, plan.indexed.change.title()?);
    if format == Format::Json {
        let steps = pipeline.steps.iter().map(|step| {
            serde_json::json!({
                "id": step.id, "title": step.title, "uses": step.component.name, "needs": step.needs, "with": step.settings,
                "grant": step.grant, "timeout_ms": step.timeout.as_millis() as u64, "always": step.always,
                "skipped": plan.skip_reason(step),
            })
        });
        let steps: serde_json::Value = steps.collect();
        return Ok(format!("{:#}\n", serde_json::json!({"pipeline": pipeline.name, "title": title, "steps": steps})));
    }
    let mut lines =
        vec![format!("{} on {}", paint(BOLD, &pipeline.name), paint(BOLD, title)), paint(DIM, &pipeline.description)];
    for step in &pipeline.steps {
        lines.push(format!("\n{}  {}", paint(BOLD, &step.id), paint(PLAIN, &step.title)));
        let after = format!("{}{}", step.needs.join(", "), if step.always { " (whatever they did)" } else { "" });
        let facts = [
            ("uses", step.component.name.clone()),
            ("after", after),
            ("may", step.grant.summary().join(", ")),
            ("skipped", plan.skip_reason(step).unwrap_or_default()),
        ];
        let known = facts.iter().filter(|fact| !fact.1.is_empty());
        lines.extend(
            known.map(|(label, value)| format!("  {} {}", paint(DIM, format!("{label:7}")), paint(PLAIN, value))),
        );
    }
    Ok(lines.join("\n") + "\n")
}
