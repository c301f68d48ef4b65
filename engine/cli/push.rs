//! `push` and `respond`.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};

use super::gate::{self, AgentChoice};
use super::{Output, resume};
use crate::git::Repo;
use crate::hooks::pushes;
use crate::run::events::{Event, FixOrder};
use crate::run::journal::Journal;
use crate::run::plan::Request;
use crate::run::{Run, answers, holds};
use crate::sandbox::Sandbox;
use crate::store::Store;
use crate::toml_file::choice_hint;

#[derive(Args)]
#[command(after_help = "Examples:
  tidegate push --intent \"charge for every unit\"
  tidegate push --skip document,lint --format json")]
pub struct PushBranch {
    /// What the branch is for [default: its commit messages]
    #[arg(long, value_name = "TEXT")]
    intent: Option<String>,
    /// Leave out these steps
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    skip: Vec<String>,
    /// Approve each finding that would park this run. A failed check still stops it
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    agent: AgentChoice,
    #[command(flatten)]
    output: Output,
}

impl PushBranch {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let store = Store::open(repo)?;
        let branch = repo.branch().context("HEAD is on no branch\nhint: make one with `git switch --create NAME`")?;
        let asked = Request {
            skip: self.skip,
            yes: self.yes,
            agents: self.agent.agents(),
            ..Request::new(repo, pushes::PIPELINE)
        };
        let plan = pushes::plan(repo, &store, &branch, repo.commit_id("HEAD")?, self.intent, asked)?;
        let push = plan.request.push.clone();
        let journal =
            || Journal::create(&store).and_then(|it| pushes::supersede(&store, push.as_deref(), &it.id).map(|()| it));
        self.output.show(&gate::execute(plan, self.output, journal)?)
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  tidegate respond 3f2a approve
  tidegate respond 3f2a fix --findings 9c1e07 --instructions \"default to 1\"
  tidegate respond 3f2a skip")]
pub struct Respond {
    /// A run's id, or the start of one
    run: String,
    answer: Answer,
    /// Answer only these findings, each by its id or the start of it
    #[arg(long, value_name = "IDS", value_delimiter = ',', alias = "finding")]
    findings: Vec<String>,
    /// For `fix`, what to tell the agent. For `approve`, the reason
    #[arg(long, value_name = "TEXT")]
    instructions: Option<String>,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Answer {
    /// Go on as it is. The findings are waived for this branch
    Approve,
    /// Have the agent mend it, and check again
    Fix,
    /// Leave the step out of this run
    Skip,
}

impl Respond {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let store = Store::open(repo)?;
        pushes::refuse_our_agents(&store, "answer it")?;
        let id = store.find(Some(&self.run))?;
        let journal = Journal::reopen(&store, &id, None)?;
        let stored = journal.report();
        ensure!(
            stored.parked_at.is_some(),
            "run {id} is not parked, so there is nothing to answer\nhint: see `tidegate status {id}`"
        );
        let mut plan = resume::plan_again(repo, &store, &stored)?;

        let sandbox = Sandbox::silent(repo)?;
        let run = Run::new(resume::plan_again(repo, &store, &stored)?, sandbox, Journal::shadow(&store, &id)?);
        let mut hold =
            holds::first(&run, &stored.outcomes()).context("nothing holds the run\nhint: use `tidegate resume`")?;
        let step = hold.step.id.clone();
        for typed in &self.findings {
            let ids = || hold.findings.iter().map(|found| found.id.as_str());
            let matching = ids().filter(|id| id.starts_with(typed.trim())).count();
            ensure!(
                matching == 1,
                "`{typed}` does not name one of the findings that park the run\nhint: {}",
                choice_hint(typed, ids())
            );
        }
        hold.findings
            .retain(|it| self.findings.is_empty() || self.findings.iter().any(|typed| it.id.starts_with(typed.trim())));

        match self.answer {
            Answer::Approve if hold.has_failed => {
                bail!(
                    "{step} has failed, which no approval changes\nhint: answer `fix` or `skip`, or mend the cause and use `tidegate resume {id}`"
                )
            }
            Answer::Approve => {
                let why = self
                    .instructions
                    .as_ref()
                    .map_or("Approved by a person.".into(), |why| format!("Approved by a person: {why}"));
                answers::waive(&run, &hold.findings, &run.line_of_work(), &why)?;
            }
            Answer::Skip if !self.findings.is_empty() => {
                bail!("`skip` leaves out the whole step\nhint: `approve` takes chosen findings")
            }
            Answer::Skip => plan.request.skip.push(step),
            Answer::Fix => {
                let limit = plan.config.push.fix_rounds as usize;
                ensure!(
                    crate::agent::is_configured(&plan),
                    "no agent is configured\nhint: mend it yourself, and push again"
                );
                ensure!(
                    stored.fixes().iter().filter(|fix| fix.0 == step).count()
                        < limit.max(hold.step.redo.unwrap_or(0) as usize + 1),
                    "{step} has had all its rounds of fixes\nhint: answer `approve` or `skip`, or mend it yourself and push again"
                );
                let findings = hold.findings.into_iter().map(|found| found.id).collect();
                journal.emit(Event::FixOrdered(FixOrder { step, findings, instructions: self.instructions }));
            }
        }
        self.output.show(&gate::execute(plan, self.output, || Ok(journal))?)
    }
}
