//! The Stop hook: whether an agent may stop.
//!
//! The checkers run on the working tree. `verdict` sorts what they found, and `decision` says what follows from it.

mod decision;
mod moved_start;
pub mod session;
pub mod starting_errors;
mod verdict;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::execute::execute;
use super::plugin::installed;
use crate::git::Repo;
use crate::git::snapshot::Snapshot;
use crate::host::Host;
use crate::model::change::Target;
use crate::model::error::Result;
use crate::model::request::{Gate, Request, SinceBlock};
use crate::run::journal::Journal;
use crate::run::plan::{self, Plan};
use crate::store::Store;
use crate::util::text::{counted, printable};
use decision::{Decision, History};
use session::{Block, Session, WorkingState};
use verdict::Verdict;

const PIPELINE: &str = "stop";
/// Claude Code moves feedback of over 10,000 characters into a file.
const MAX_FEEDBACK_BYTES: usize = 8000;
/// The steps' share of the hook's time. The rest is for ending commands, and answering.
const SHARE_FOR_STEPS: f64 = 0.9;

pub enum Answer {
    /// With a line for the user, if there is something to know.
    Allow(Option<String>),
    /// With what the agent must repair.
    Block(String),
}

/// Records what a session starts from, so that only its own errors count against it.
pub fn start_session(repo: &Arc<Repo>, session_id: &str) -> Result<()> {
    let mut session = Session::open(repo, session_id)?;
    session.begin(repo)?;
    starting_errors::record_in_background(repo, &session)
}

/// `was_sent_back` is the word of the agent's program that some Stop hook has already blocked this stop.
pub fn answer(repo: &Arc<Repo>, session_id: &str, was_sent_back: bool) -> Result<Answer> {
    let mut session = Session::open(repo, session_id)?;
    // Taken before the checks, which may give the session a start.
    let history = History {
        was_sent_back,
        blocks: session.blocks,
        has_start: session.start.is_some(),
        has_given_up: session.has_given_up,
    };
    let verdict = match run_checks(repo, &mut session) {
        Ok(verdict) => verdict,
        Err(error) => Verdict { errors: vec![format!("The checks could not run: {error}")], notes: Vec::new() },
    };
    let decision = decision::decide(history, !verdict.errors.is_empty());
    // Saved before the answer is given, since a block that was not counted could repeat for ever.
    session.count(decision);
    session.save()?;
    match decision {
        Decision::Allow if verdict.notes.is_empty() => Ok(Answer::Allow(None)),
        Decision::Allow => Ok(Answer::Allow(Some(format!("tidegate: {}", verdict.notes.join(" "))))),
        Decision::Block => block(&verdict, &session.folder.join("errors.log")),
        Decision::GiveUp => give_up(&verdict, &session.folder.join("unresolved.log")),
    }
}

fn block(verdict: &Verdict, log: &Path) -> Result<Answer> {
    let all = write_log(verdict, log)?;
    let shown = &all[..all.floor_char_boundary(MAX_FEEDBACK_BYTES)];
    let mut feedback = format!("tidegate: mend these before you stop.\n{shown}");
    if shown.len() < all.len() {
        feedback += &format!("\nThe rest is in {}\n", log.display());
    }
    Ok(Answer::Block(feedback))
}

fn give_up(verdict: &Verdict, log: &Path) -> Result<Answer> {
    let all = write_log(verdict, log)?;
    let count = counted(verdict.errors.len(), "error");
    let first = all.lines().next().unwrap_or_default();
    let line = format!("tidegate: {count} unresolved, listed in {}. First: {first:.300}", log.display());
    Ok(Answer::Allow(Some(line)))
}

/// Gives the text that it wrote.
fn write_log(verdict: &Verdict, log: &Path) -> Result<String> {
    let joined = [&verdict.errors[..], &verdict.notes].concat().join("\n");
    let text: String = joined.lines().map(|line| printable(line) + "\n").collect();
    std::fs::write(log, &text)?;
    Ok(text)
}

fn run_checks(repo: &Arc<Repo>, session: &mut Session) -> Result<Verdict> {
    let started = Instant::now();
    let WorkingState { tree, untracked, fingerprint } = session.state_now(repo)?;
    if session.needs_no_check(&fingerprint) {
        return Ok(Verdict::default());
    }
    session.adopt_main_start(repo)?;
    session.follow_head(repo, &tree)?;
    // In case the start has moved, or its first recording was cut short.
    starting_errors::record_in_background(repo, session)?;

    let plan = plan_checks(repo, session, &tree, started)?;
    plan.untracked.set(Arc::new(untracked));
    let indexed = plan.indexed.clone();
    // With no start, the base is a commit, beside which the ignored rules in this tree would seem new.
    if session.start.is_some() && indexed.change.target == Target::Worktree {
        indexed.change.set_head(Snapshot::of_tree(repo, Some(repo.oid(&tree)?)));
    }
    let host = Host::silent(repo)?;
    plan.check_steps(&host)?;
    let state = execute(plan, host, Journal::create(&Store::open(repo)?)?)?;
    let changed = indexed.change.files()?;
    let verdict = Verdict::of(&state, |path| changed.iter().any(|file| file.path == path));

    session.clean_state = if verdict.is_clean() { Some(fingerprint) } else { None };
    if !verdict.errors.is_empty() {
        let block = session.block.get_or_insert(Block { tree, files_with_errors: Vec::new() });
        let blocking = state.findings.iter().filter(|found| found.blocks());
        block.files_with_errors.extend(blocking.map(|found| found.finding.path.clone()));
    }
    Ok(verdict)
}

fn plan_checks(repo: &Arc<Repo>, session: &Session, tree: &str, started: Instant) -> Result<Plan> {
    let gate = match session.compared_start() {
        Some(start) => Gate::Stop(Box::new(start.clone())),
        None => Gate::Run,
    };
    let mut plan =
        installed::plan_after_fetching(repo, Request { quiet: true, ..plan::request(repo, PIPELINE, gate) })?;
    plan.deadline = started.checked_add(plan.config.stop.timeout.mul_f64(SHARE_FOR_STEPS));
    if let Some(block) = &session.block {
        let at_block = Snapshot::of_tree(repo, Some(repo.oid(&block.tree)?));
        let now = Snapshot::of_tree(repo, Some(repo.oid(tree)?));
        let edited = at_block.differences(&now)?.into_iter().map(|file| file.path).collect();
        plan.since_block = Some(SinceBlock { with_errors: block.files_with_errors.clone(), edited });
    }
    Ok(plan)
}
