//! Sending a failure back to the agent, for as long as that gets anywhere.

use anyhow::Result;

use super::Run;
use super::events::{Event, FixOrder};
use super::holds::Hold;
use crate::branch::{Cause, Tip, keep, work};
use crate::report::{Report, markdown};
use crate::wit::agent::{AgentError, Prompt};

const MAX_SAME_FAILURES: usize = 3;
/// A longer number is a time or an id.
const MAX_MEANINGFUL_DIGITS: usize = 8;

/// The tip with the agent's fix. Otherwise, why there is none, unless none was to be tried.
pub fn mend(run: &Run, hold: &Hold, order: Option<&FixOrder>) -> Result<Result<Tip, Option<String>>> {
    let (report, step) = (run.report(), &hold.step);
    let is_chosen = |id: &String| order.is_none_or(|order| order.findings.contains(id));
    let findings: Vec<_> = hold.findings.iter().filter(|found| is_chosen(&found.id)).collect();
    let feedback = markdown::feedback(&report, &findings, |id| run.plan.pipeline.owner_of(id) == step.id);
    let failure = fingerprint(&feedback);
    match order {
        // Such a step uses the agent itself, and has just tried again with the instructions.
        Some(_) if step.redo.is_none() && !step.grant.branch.is_empty() => return Ok(Err(None)),
        Some(_) => {}
        None => {
            if let Err(reason) = may_try(run, &report, hold, &failure) {
                return Ok(Err(reason));
            }
        }
    }

    run.give_up_turn();
    run.emit(Event::Mending { step: step.id.clone(), attempt: report.fixes().len() + 2 });
    let stage = run.stage();
    let named = findings.iter().map(|found| found.finding.path.clone());
    let values = serde_json::json!({
        "brief": report.brief(),
        "feedback": feedback,
        "instructions": order.and_then(|order| order.instructions.as_ref()),
    });
    let prompt = Prompt {
        role: "fix".into(),
        name: "redo".into(),
        template: include_str!("../agent/redo.md").into(),
        values: values.to_string(),
        diff_paths: named.chain(stage.subject.files()?.iter().map(|file| file.path.clone())).collect(),
        scope: Vec::new(),
    };
    let work = work::ask(run, &step.id, &stage.subject, &prompt)?;
    match (work.answer, work.tree) {
        (Err(AgentError::Unavailable(reason) | AgentError::Failed(reason)), _) => Ok(Err(Some(reason))),
        (Ok(_), None) => Ok(Err(Some("the agent changed nothing when it was asked to mend this".into()))),
        (Ok(_), Some(tree)) => {
            let cause = Cause::Fix { step: step.id.clone(), failure, before: run.tip()?.head };
            // A `fix` is asked for a regression test. What a command found, that command would find again.
            let prefix = if step.grant.agent { "fix" } else { "chore" };
            keep::commit(run, tree, Some(&format!("{prefix}: mend what the {} step found", step.id)), cause).map(Ok)
        }
    }
}

fn may_try(run: &Run, report: &Report, hold: &Hold, failure: &str) -> Result<(), Option<String>> {
    let (step, parks) = (&hold.step, run.plan.pipeline.parks);
    let limit = run.plan.redo_limit(step).ok_or(None)?;
    if hold.findings.iter().any(|found| found.finding.needs_person) {
        return Err((!parks).then(|| "a finding needs a person's decision".into()));
    }
    // A gap that the parts could not close with proof is not to be closed without it.
    if parks && (limit == 0 || !hold.has_failed && hold.findings.iter().all(|found| found.step != step.id)) {
        return Err(None);
    }
    let earlier = report.fixes();
    let stop = match &run.plan.request.task {
        _ if earlier.iter().filter(|it| it.1 == failure).count() + 1 >= MAX_SAME_FAILURES => {
            format!("{} failed in the same way {MAX_SAME_FAILURES} times", step.id)
        }
        Some(task) if earlier.len() + 1 >= task.options.max_iterations as usize => {
            format!("the agent has had its {} attempts", task.options.max_iterations)
        }
        _ if earlier.iter().filter(|it| it.0 == step.id).count() >= limit as usize => {
            format!("{} has had its {} rounds", step.id, limit + 1)
        }
        _ => return Ok(()),
    };
    Err(Some(stop))
}

/// The same for two failures that differ only in times, positions and temporary names.
fn fingerprint(feedback: &str) -> String {
    let words: Vec<&str> = feedback.split_whitespace().collect();
    let is_telling = |at: &usize| {
        let bare = words[*at].trim_matches(|character: char| character.is_ascii_punctuation());
        let is_measure =
            words.get(at + 1).is_some_and(|next| ["ms", "s", "seconds", "|"].contains(&next.trim_matches([')', ','])));
        let is_plain_number = bare.len() <= MAX_MEANINGFUL_DIGITS && bare.bytes().all(|byte| byte.is_ascii_digit());
        let is_position = *at > 0 && ["line", "duration_ms", "duration_ms:"].contains(&words[at - 1]);
        !bare.contains(|character: char| character.is_ascii_digit()) || is_plain_number && !is_measure && !is_position
    };
    let kept: Vec<&str> = (0..words.len()).filter(is_telling).map(|at| words[at]).collect();
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(kept.join(" ").as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_positions_do_not_make_a_new_failure_but_results_do() {
        let failure =
            |time, line, got| fingerprint(&format!("a.js:{line}:3 expected 5, got {got} ({time} ms) at 10:0{time}"));
        assert_eq!(failure(1, 7, 4), failure(2, 9, 4));
        assert_ne!(failure(1, 7, 4), failure(1, 7, 3));
    }
}
