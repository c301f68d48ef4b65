//! `hook` and `trust`.

use std::sync::Arc;

use clap::{Args, Subcommand, ValueEnum};

use super::{Output, agent_hook, gate, repo, say};
use crate::checkout::update;
use crate::gates::hooks::agent_settings::{self, AgentCli};
use crate::gates::hooks::{git_hook, push_remote};
use crate::gates::stop::session::Session;
use crate::gates::stop::starting_errors;
use crate::gates::{background, post_commit};
use crate::git::Repo;
use crate::model::error::{Context, Result};
use crate::model::request;
use crate::pipeline;
use crate::pipeline::config::{self, Config};
use crate::pipeline::rules::Rules;
use crate::process::RUN_VARIABLE;
use crate::run::journal::Journal;
use crate::run::plan::Plan;
use crate::run::trust;
use crate::store::Store;
use crate::util::text::printable;

#[derive(Subcommand)]
#[command(after_help = "Examples:
  tidegate hook install post-commit
  tidegate hook install stop --agent codex
  tidegate hook uninstall push")]
pub enum Hook {
    /// Wire a gate in, keeping the hooks that are there
    Install(Wiring),
    /// Take a gate out, and restore what was there
    Uninstall(Wiring),
    /// The post-commit hook itself
    PostCommit,
    /// The Stop hook itself: an agent's payload on stdin; exit 0 allows and 2 blocks
    Stop,
    /// Record what an agent's session starts from
    SessionStart,
    /// The pre-receive hook of the remote `tidegate`
    #[command(hide = true)]
    Receive,
    /// Finish an update of the checkout that a kill cut short
    #[command(hide = true)]
    FinishUpdate,
    /// Run the checkers on the tree that a session started with
    #[command(hide = true)]
    RecordStart { session: String },
}

#[derive(Args)]
pub struct Wiring {
    gate: Gate,
    /// For `stop`: whose settings to edit
    #[arg(long, value_enum, default_value = "claude")]
    agent: AgentCli,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Gate {
    PostCommit,
    Stop,
    Push,
}

impl Hook {
    pub fn execute(self) -> Result<u8> {
        match self {
            Self::Install(Wiring { gate, agent }) => install(gate, agent),
            Self::Uninstall(Wiring { gate: Gate::Stop, agent }) => wire_stop(agent, false),
            Self::Uninstall(Wiring { gate: Gate::Push, .. }) => {
                say_uninstalled("push", push_remote::uninstall(&*repo()?)?)
            }
            Self::Uninstall(Wiring { gate: Gate::PostCommit, .. }) => {
                say_uninstalled("post-commit", git_hook::uninstall(&*repo()?)?)
            }
            Self::Receive => say(push_remote::receive(&repo()?, &std::io::read_to_string(std::io::stdin())?)?),
            Self::FinishUpdate => update::finish_interrupted(&*repo()?).map(|()| 0),
            Self::RecordStart { session } => {
                let repo = repo()?;
                starting_errors::record(&repo, &Session::open(&repo, &session)?).map(|()| 0)
            }
            Self::Stop => Ok(agent_hook::stop()),
            Self::SessionStart => Ok(agent_hook::session_start()),
            Self::PostCommit
                if config::is_switched_off(post_commit::SWITCH) || std::env::var_os(RUN_VARIABLE).is_some() =>
            {
                Ok(0)
            }
            Self::PostCommit => after_commit(&repo()?),
        }
    }
}

/// `host` is the agent whose Stop hook it is.
pub fn install(gate: Gate, host: AgentCli) -> Result<u8> {
    let repo = repo()?;
    match gate {
        Gate::Stop => wire_stop(host, true),
        Gate::PostCommit => {
            let powers = trust_current(&repo)?;
            say(git_hook::install(&repo)?.into_iter().chain(powers))
        }
        Gate::Push => {
            push_remote::install(&repo)?;
            say(["`git push tidegate BRANCH` now starts the push gate, and takes `-o intent=TEXT` and `-o skip=IDS`."
                .into()])
        }
    }
}

fn say_uninstalled(gate: &str, was_there: bool) -> Result<u8> {
    say([format!("The {gate} gate {}.", if was_there { "is taken out" } else { "was not installed" })])
}

fn wire_stop(host: AgentCli, is_wanted: bool) -> Result<u8> {
    let file = host.file();
    let changed = agent_settings::set_installed(repo()?.checkout()?, host, is_wanted)
        .with_context(|| format!("cannot edit {file}"))?;
    let state = match (is_wanted, changed) {
        (true, _) => "is in",
        (false, true) => "is taken out of",
        (false, false) => "was not in",
    };
    let trust =
        (is_wanted && host == AgentCli::Codex).then(|| "Codex runs it once you have trusted it under /hooks.".into());
    say([format!("The Stop hook {state} {file}.")].into_iter().chain(trust))
}

pub fn trust(repo: &Arc<Repo>) -> Result<u8> {
    let powers = trust_current(repo)?;
    say(powers
        .is_empty()
        .then(|| "Trusted. The repository configures no command or grant of its own.".into())
        .into_iter()
        .chain(powers))
}

/// Gives the lines that say what was trusted.
fn trust_current(repo: &Arc<Repo>) -> Result<Vec<String>> {
    let rules = Rules::local(repo)?;
    Config::load(&rules)?;
    let powers = trust::powers(&rules, &pipeline::load(&rules, post_commit::PIPELINE)?)?;
    trust::record(&*Store::open(repo)?, &powers)?;
    let title = (!powers.is_empty()).then(|| "The hook may now use:".to_string());
    Ok(title.into_iter().chain(powers.iter().map(|power| format!("  {power}"))).collect())
}

fn after_commit(repo: &Arc<Repo>) -> Result<u8> {
    if post_commit::is_rebasing(repo) {
        return Ok(0);
    }
    let (store, head) = (Store::open(repo)?, repo.commit_id("HEAD")?);
    post_commit::supersede(repo, &store, head)?;
    if let Some(line) = post_commit::unseen_results(&store)? {
        eprintln!("{}", printable(&line));
    }
    if post_commit::is_exempt(&repo.message_of(head)?) {
        return Ok(0);
    }
    let background = !config::is_switched_off(post_commit::BACKGROUND_SWITCH);
    let plan = Plan::new(
        repo,
        crate::run::plan::request(repo, post_commit::PIPELINE, request::Gate::PostCommit { background }),
    )?;
    if let Some(reason) = &plan.analysis_only {
        eprintln!("tidegate: only analysing, since {reason}");
    }
    match background {
        true => background::start(&plan, &store).map(|_| 0),
        false => Output::PLAIN.show(&gate::execute(plan, Output::PLAIN, || Journal::create(&store))?),
    }
}
