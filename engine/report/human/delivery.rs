//! The report's last lines: where the run's work is, and what it cost.

use super::layout::Section;
use crate::model::events::DeliveredWork;
use crate::model::request::Request;
use crate::model::state::RunState;
use crate::report::next_step;
use crate::report::terminal::{BOLD, CYAN, DIM, PLAIN, YELLOW, paint};
use crate::util::text::counted;

pub fn section(state: &RunState) -> Section {
    let mut lines = Vec::new();
    if let Some(work) = &state.delivered {
        lines.extend(delivered_work(state, work));
    }
    if !state.agent_usage.is_empty() {
        lines.push(paint(DIM, format!("Agent: {}", agent_figures(state).join(", "))));
    }
    if let Some(folder) = &state.artifacts {
        lines.push(paint(DIM, format!("Artifacts: {}", folder.display())));
    }
    lines
}

fn delivered_work(state: &RunState, work: &DeliveredWork) -> Vec<String> {
    let mut lines = vec![paint(BOLD, where_it_is(state, work))];
    lines.extend(work.files.iter().map(|path| format!("  {}", paint(CYAN, path))));
    if let Some(note) = &work.note {
        lines.push(paint(YELLOW, note));
    }
    if let Some(worktree) = &work.worktree {
        lines.push(format!("Review it in {}", paint(CYAN, worktree.display())));
    }
    // Otherwise this is the report's last line.
    let is_next = next_step::of(state).is_some_and(|next| next.starts_with("tidegate apply"));
    if work.branch.is_some() && !is_next {
        lines.push(format!("To take it anyway:  tidegate apply {}", state.run));
    }
    match &work.publish[..] {
        [] => {}
        // The remote is on no forge that is known.
        [push] => lines.push(format!("To push it:  {}", paint(PLAIN, push))),
        commands => lines.push(format!("For a pull request:  {}", paint(PLAIN, commands.join(" && ")))),
    }
    lines
}

fn where_it_is(state: &RunState, work: &DeliveredWork) -> String {
    let is_push = state.request().and_then(Request::push).is_some();
    let is_committed = state.request().and_then(Request::task).is_some_and(|task| task.options.commit);
    match (&work.branch, &state.published) {
        (Some(branch), _) if is_push => format!("The gate's commits are on {branch}"),
        (Some(branch), _) if work.range.is_some() => format!("Not merged. The work is on {branch}"),
        (Some(branch), _) => format!("Delivered on {branch}"),
        (None, Some(commit)) if is_committed => format!("Committed as {commit:.7}"),
        (None, _) => "Written in your checkout".into(),
    }
}

fn agent_figures(state: &RunState) -> Vec<String> {
    let mut figures = vec![counted(state.agent_usage.len(), "call")];
    let mut token_counts = Vec::new();
    for call in &state.agent_usage {
        token_counts.extend(call.usage.input_tokens);
        token_counts.extend(call.usage.output_tokens);
    }
    if !token_counts.is_empty() {
        figures.push(format!("{} tokens", token_counts.iter().sum::<u64>()));
    }
    if let Some(cost) = state.cost_usd() {
        figures.push(format!("${cost:.2}"));
    }
    figures
}
