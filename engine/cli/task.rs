//! `task`.

use std::io::IsTerminal;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::gate::{self, AgentChoice};
use super::{Output, confirm};
use crate::checkout::session_start;
use crate::gates::stop::session::Session;
use crate::git::{Repo, commit};
use crate::model::error::{Context, Result, ensure, failure};
use crate::model::request::{Gate, Request};
use crate::model::task::{Options, Task};
use crate::pipeline::config::{Config, TaskConfig};
use crate::pipeline::rules::Rules;
use crate::pipeline::task_file::TaskFile;
use crate::run::journal::Journal;
use crate::run::plan::{self, Plan};
use crate::run::tasks;
use crate::store::Store;
use crate::util::text::printable;

const MAX_TITLE_CHARS: usize = 72;

#[derive(Args)]
#[command(after_help = "Examples:
  tidegate task \"add a discount code\" --validate --commit
  tidegate task \"add a discount code\" --validate --review
  tidegate task --file tasks/README.md --validate --review")]
pub struct DoTask {
    /// What the agent is to do
    #[arg(required_unless_present = "file", conflicts_with = "file")]
    text: Option<String>,
    /// Do the tasks of a Markdown, YAML or PRD JSON file
    #[arg(long, short, value_name = "F")]
    file: Option<PathBuf>,
    /// Run the validation commands, and send a failure back to the agent
    #[arg(long, overrides_with = "no_validate")]
    validate: bool,
    /// Do not validate, whatever is configured
    #[arg(long)]
    no_validate: bool,
    /// Merge only what a review passes. It implies --commit
    #[arg(long, overrides_with = "no_review")]
    review: bool,
    /// Do not review, whatever is configured
    #[arg(long)]
    no_review: bool,
    /// Commit what passes
    #[arg(long, overrides_with = "no_commit")]
    commit: bool,
    /// Leave what passes uncommitted in the checkout
    #[arg(long)]
    no_commit: bool,
    /// The agent's attempts at each task [default: 10]
    #[arg(long, value_name = "N")]
    max_iterations: Option<NonZeroU32>,
    /// How many tasks run at once [default: 3]
    #[arg(long, value_name = "N", conflicts_with = "text")]
    parallel: Option<NonZeroU32>,
    /// Ask nothing
    #[arg(long)]
    auto: bool,
    #[command(flatten)]
    agent: AgentChoice,
    #[command(flatten)]
    output: Output,
}

impl DoTask {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        let (checkout, text) = (repo.checkout()?, self.text.clone().unwrap_or_default());
        ensure!(self.file.is_some() || !text.trim().is_empty(), "the task is empty");
        let path = self
            .file
            .as_ref()
            .map(|file| file.canonicalize().with_context(|| format!("cannot read {}", file.display())));
        let file = path.transpose()?.as_deref().map(TaskFile::read).transpose()?;
        file.iter().for_each(warn_of_omissions);
        if repo.commit_id("HEAD").is_err() {
            return Err(failure!("a task needs a commit to start from").hint("run `git commit --allow-empty`"));
        }
        commit::check_identity(repo)?;

        let rules = Session::open(repo, &Journal::unrecorded().id)?.begin(repo)?;
        let config = Config::load(&Rules::Tree(session_start::files(repo, &rules)?))?;
        let name = file
            .as_ref()
            .map(|file| file.path.strip_prefix(checkout).unwrap_or(&file.path).to_string_lossy().into_owned());
        let task = Task {
            id: String::new(),
            title: name
                .clone()
                .unwrap_or_else(|| format!("{:.MAX_TITLE_CHARS$}", text.trim().lines().next().unwrap_or_default())),
            text,
            objective: None,
            exit_criteria: Vec::new(),
            reflections: Vec::new(),
            gates: file.as_ref().map(|file| file.gates.clone()).unwrap_or_default(),
            timeout: None,
            options: self.options(&config.task)?,
            rules,
            own_files: name.into_iter().chain([tasks::MIRROR.into()]).collect(),
            parent: None,
        };
        let gate = match file {
            Some(file) => Gate::TaskFile { path: file.path, common: Box::new(task) },
            None => Gate::Task(Box::new(task)),
        };
        let plan =
            Plan::new(repo, Request { agents: self.agent.agents(), ..plan::request(repo, tasks::PIPELINE, gate) })?;
        if !plan.has_agent() {
            return Err(failure!("a task needs an agent, and none is configured")
                .hint("pass `--agent claude`, or set one under [agent] in tidegate.toml"));
        }
        self.output.show(&gate::execute(plan, self.output, || Journal::create(&Store::open(repo)?))?)
    }

    fn options(&self, config: &TaskConfig) -> Result<Options> {
        let given = |on: bool, off: bool, configured: Option<bool>| (on || off).then_some(on).or(configured);
        let may_ask = !self.auto && std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
        let settled = |known: Option<bool>, question: &str| {
            known.map_or_else(|| Ok(may_ask && confirm(question)?), Result::<_>::Ok)
        };
        let review =
            settled(given(self.review, self.no_review, config.review), "Have the work reviewed before it is merged?")?;
        let commit = given(self.commit, self.no_commit, config.commit).or(review.then_some(true));
        Ok(Options {
            validate: given(self.validate, self.no_validate, config.validate).unwrap_or(false),
            review,
            commit: settled(commit, "Commit the work once it passes?")?,
            max_iterations: self.max_iterations.unwrap_or(config.max_iterations).get(),
            review_rounds: config.review_rounds.get(),
            parallel: self.parallel.unwrap_or(config.parallel).get(),
        })
    }
}

fn warn_of_omissions(file: &TaskFile) {
    for line in &file.strays {
        eprintln!("warning: line {line} is no task, since it is under no `Tasks` or `Phase` heading");
    }
    for name in
        file.entries.iter().filter_map(|entry| entry.spec.as_ref()).filter(|name| file.spec_file(name).is_none())
    {
        eprintln!("warning: {} is not under the task file's folder, so the agent gets only its name", printable(name));
    }
}
