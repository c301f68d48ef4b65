//! Whether an agent may stop.

pub mod session;
pub mod starting_errors;

use std::sync::Arc;
use std::time::Instant;

use crate::checkout::untracked::Untracked;
use crate::git::Repo;
use crate::git::snapshot::Snapshot;
use crate::host::Host;
use crate::model::error::Result;
use crate::model::finding::{Priority, RecordedFinding, State};
use crate::model::outcome::StepStatus;
use crate::model::request::{Gate, Request, SinceBlock};
use crate::model::state::RunState;
use crate::run::journal::Journal;
use crate::run::plan::{self, Plan};
use crate::store::Store;
use crate::util::text::{counted, printable};
use session::{Block, Session};

pub const PIPELINE: &str = "stop";
const MAX_NOTES: usize = 5;
const MAX_BLOCKS: u32 = 3;
/// Claude Code moves feedback of over 10,000 characters into a file.
const MAX_FEEDBACK_BYTES: usize = 8000;

pub enum Answer {
    /// With a line for the user, if there is something to know.
    Allow(Option<String>),
    /// With what the agent must mend.
    Block(String),
}

#[derive(Default)]
struct Verdict {
    errors: Vec<String>,
    /// What does not block, and is no pass either.
    notes: Vec<String>,
}

/// `was_blocked` is the host's word that some Stop hook has already sent the agent back.
pub fn answer(repo: &Arc<Repo>, mut session: Session, was_blocked: bool) -> Result<Answer> {
    // With no start on record, or with the tries used up, a block on top of another hook's could go round for ever.
    let may_block = !was_blocked || session.blocks > 0 || session.start.is_some() && !session.has_given_up;
    let Verdict { errors, notes } = judge(repo, &mut session).unwrap_or_else(|error| Verdict {
        errors: vec![format!("The checks could not run: {error}")],
        notes: Vec::new(),
    });
    session.has_given_up = !errors.is_empty() && (!may_block || session.blocks == MAX_BLOCKS);
    if errors.is_empty() || session.has_given_up {
        (session.blocks, session.block) = (0, None);
    } else {
        session.blocks += 1;
    }
    // A block that was not counted could repeat for ever.
    session.save()?;
    if errors.is_empty() {
        return Ok(Answer::Allow((!notes.is_empty()).then(|| format!("tidegate: {}", notes.join(" ")))));
    }
    let all = [&errors[..], &notes].concat().join("\n").lines().map(|line| printable(line) + "\n").collect::<String>();
    let log = session.folder.join(if session.blocks == 0 { "unresolved.log" } else { "errors.log" });
    std::fs::write(&log, &all)?;
    if session.blocks == 0 {
        let (count, first) = (counted(errors.len(), "error"), all.lines().next().unwrap_or_default());
        let told = format!("tidegate: {count} unresolved, listed in {}. First: {first:.300}", log.display());
        return Ok(Answer::Allow(Some(told)));
    }
    let shown = &all[..all.floor_char_boundary(MAX_FEEDBACK_BYTES)];
    let more = if shown.len() < all.len() { format!("\nThe rest is in {}\n", log.display()) } else { String::new() };
    Ok(Answer::Block(format!("tidegate: mend these before you stop.\n{shown}{more}")))
}

fn judge(repo: &Arc<Repo>, session: &mut Session) -> Result<Verdict> {
    let (started, tree) = (Instant::now(), session.tree_now(repo)?);
    let state = Some(session::state(repo, &tree, &Untracked::of(repo)?));
    if state == session.first_state || state == session.clean_state {
        return Ok(Verdict::default());
    }
    session.adopt_main_start(repo)?;
    // In case the first recording was cut short.
    starting_errors::record_in_background(repo, session)?;
    let gate = match &session.start {
        Some(start) => Gate::Stop(Box::new(start.clone())),
        None => Gate::Run,
    };
    let request = Request { quiet: true, ..plan::request(repo, PIPELINE, gate) };
    let mut plan = Plan::new(repo, request)?;
    // The rest is for ending commands, and answering.
    plan.deadline = started.checked_add(plan.config.stop.timeout.mul_f64(0.9));
    if let Some(block) = &session.block {
        let files = |tree: &str| Result::<_>::Ok(Snapshot::of_tree(repo, Some(repo.oid(tree)?)));
        let edited = files(&block.tree)?.differences(&files(&tree)?)?.into_iter().map(|file| file.path).collect();
        plan.since_block = Some(SinceBlock { with_errors: block.files_with_errors.clone(), edited });
    }
    let indexed = plan.indexed.clone();
    let host = Host::silent(repo)?;
    plan.check_steps(&host)?;
    let report = crate::gates::execute(plan, host, Journal::create(&Store::open(repo)?)?)?;
    let changed = indexed.change.files()?;
    let verdict = verdict(&report, |path| changed.iter().any(|file| file.path == path));
    session.clean_state = if verdict.errors.is_empty() && verdict.notes.is_empty() { state } else { None };
    if !verdict.errors.is_empty() {
        let block = session.block.get_or_insert(Block { tree, files_with_errors: Vec::new() });
        let blocking = report.findings.iter().filter(|found| found.blocks());
        block.files_with_errors.extend(blocking.map(|found| found.finding.path.clone()));
    }
    Ok(verdict)
}

fn verdict(report: &RunState, is_changed: impl Fn(&str) -> bool) -> Verdict {
    let outcomes = || report.steps.iter().map(|step| &step.outcome);
    let late: Vec<&str> = outcomes().filter(|it| it.timed_out).map(|it| it.id.as_str()).collect();
    let open = report.findings.iter().filter(|found| found.state == State::Open);
    // Of a step that ran out of time, only errors at a known place are the agent's to mend.
    let known = open.filter(|found| found.finding.line.is_some() || !late.contains(&found.step.as_str()));
    let (mut blocking, others): (Vec<_>, Vec<_>) = known.partition(|found| found.blocks());
    blocking.sort_by_key(|found| !is_changed(&found.finding.path));

    let is_explained = |id: &str| blocking.iter().any(|found| found.step == id);
    let broken = outcomes().filter(|it| {
        !it.timed_out && (it.status == StepStatus::Error || it.status == StepStatus::Failed && !is_explained(&it.id))
    });
    let reasons = broken.map(|it| format!("{}: {}", it.id, it.reason.as_deref().unwrap_or_default()));
    let errors =
        report.reason.iter().cloned().chain(reasons).chain(blocking.iter().map(|found| describe(found))).collect();

    let mut notes = Vec::new();
    if !late.is_empty() {
        notes.push(format!("Unchecked, for lack of time: {}.", late.join(", ")));
    }
    for outcome in outcomes().filter(|outcome| !outcome.timed_out) {
        for reason in &outcome.gathered.unchecked {
            notes.push(format!("Unchecked by {}: {:.600}", outcome.id, reason.replace('\n', " ")));
        }
    }
    let (warnings, hints): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|found| found.finding.priority != Priority::Low);
    for found in warnings.iter().take(MAX_NOTES) {
        notes.push(format!("{} in {}: {}", found.finding.kind, place(found), found.finding.message));
    }
    let rest: Vec<_> = warnings.iter().skip(MAX_NOTES).chain(&hints).collect();
    if let Some(first) = rest.first() {
        let (count, kind) = (counted(rest.len(), "finding"), &first.finding.kind);
        notes.push(format!(
            "Not blocking: {count}, such as {kind} in {}; see `tidegate report {}`.",
            place(first),
            report.run
        ));
    }
    Verdict { errors, notes }
}

fn place(RecordedFinding { finding, .. }: &RecordedFinding) -> String {
    let root = if finding.path.is_empty() { "." } else { "" };
    format!("{root}{}", finding.place())
}

fn describe(found: &RecordedFinding) -> String {
    let evidence = found.finding.evidence.iter().flat_map(|text| text.lines()).map(|line| format!("\n    {line}"));
    format!("{}: {}{}", place(found), found.finding.sentences(), evidence.collect::<String>())
}
