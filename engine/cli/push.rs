//! `push` and `respond`.

use std::sync::Arc;

use clap::{Args, ValueEnum};

use super::gate::{self, AgentChoice};
use super::{Output, resume};
use crate::gates::push;
use crate::git::Repo;
use crate::model::error::{Context, Hint, Result, failure};
use crate::model::events::{Event, FixOrder};
use crate::pipeline::toml_file::choice_hint;
use crate::run::journal::Journal;
use crate::run::{answers, blockers};
use crate::store::Store;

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
        let branch = repo.branch().context("HEAD is on no branch").hint("make one with `git switch --create NAME`")?;
        let asked =
            push::Asked { intent: self.intent, skip: self.skip, approves_all: self.yes, agents: self.agent.agents() };
        let plan = push::plan(repo, &store, &branch, repo.commit_id("HEAD")?, asked)?;
        let push = plan.request.push().cloned();
        let journal =
            || Journal::create(&store).and_then(|it| push::supersede(&store, push.as_ref(), &it.id).map(|()| it));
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
        push::refuse_our_agents(&store, "answer it")?;
        let id = store.find(Some(&self.run))?;
        let journal = Journal::reopen(&store, &id, None)?;
        let stored = journal.state();
        if stored.parked_at.is_none() {
            return Err(failure!("run {id} is not parked, so there is nothing to answer")
                .hint(format!("see `tidegate status {id}`")));
        }
        let mut plan = resume::plan_again(repo, &store, &stored)?;

        let mut hold = blockers::first(&plan.pipeline, &stored.outcomes())
            .context("nothing holds the run")
            .hint("use `tidegate resume`")?;
        let step = hold.step.id.clone();
        for typed in &self.findings {
            let ids = || hold.findings.iter().map(|found| found.id.as_str());
            let matching = ids().filter(|id| id.starts_with(typed.trim())).count();
            if matching != 1 {
                let error = failure!("`{typed}` does not name one of the findings that park the run");
                return Err(error.hint(choice_hint(typed, ids())));
            }
        }
        hold.findings
            .retain(|it| self.findings.is_empty() || self.findings.iter().any(|typed| it.id.starts_with(typed.trim())));

        match self.answer {
            Answer::Approve if hold.has_failed => {
                return Err(failure!("{step} has failed, which no approval changes")
                    .hint(format!("answer `fix` or `skip`, or mend the cause and use `tidegate resume {id}`")));
            }
            Answer::Approve => {
                let why = self
                    .instructions
                    .as_ref()
                    .map_or("Approved by a person.".into(), |why| format!("Approved by a person: {why}"));
                answers::approve(&store, &hold.findings, &answers::memory_scope(&plan, &id), &why)?;
            }
            Answer::Skip if !self.findings.is_empty() => {
                return Err(failure!("`skip` leaves out the whole step").hint("`approve` takes chosen findings"));
            }
            Answer::Skip => plan.request.skip.push(step),
            Answer::Fix => {
                let limit = plan.config.push.fix_rounds as usize;
                if !plan.has_agent() {
                    return Err(failure!("no agent is configured").hint("mend it yourself, and push again"));
                }
                if !(stored.repairs().iter().filter(|fix| fix.step == step).count()
                    < limit.max(hold.step.redo.unwrap_or(0) as usize + 1))
                {
                    return Err(failure!("{step} has had all its rounds of fixes")
                        .hint("answer `approve` or `skip`, or mend it yourself and push again"));
                }
                let findings = hold.findings.into_iter().map(|found| found.id).collect();
                journal.emit(Event::FixOrdered(FixOrder { step, findings, instructions: self.instructions }));
            }
        }
        self.output.show(&gate::execute(plan, self.output, || Ok(journal))?)
    }
}
