//! The report as one HTML page that needs nothing else.

mod graph;
mod sources;

use std::sync::Arc;

use minijinja::{Environment, context};
use serde_json::{Value, json};

use super::terminal::duration;
use super::{human, json};
use crate::git::Repo;
use crate::model::error::Result;
use crate::model::state::{RunState, StepRow};
use crate::util::text::printable_lines;
use sources::Sources;

/// More would make the page slow, and nobody reads that many.
const MAX_FINDINGS: usize = 1000;
const MAX_CHANGES: usize = 500;

pub fn render(state: &RunState, repo: Option<&Arc<Repo>>) -> Result<String> {
    let page = as_printable(page_values(state, repo)?);
    let mut templates = Environment::new();
    templates.set_trim_blocks(true);
    templates.add_template("page.html", include_str!("page.html"))?;
    let values = context! { report => page, style => include_str!("page.css"), script => include_str!("page.js") };
    Ok(templates.get_template("page.html")?.render(values)?)
}

/// The JSON report, with what only the page shows.
fn page_values(state: &RunState, repo: Option<&Arc<Repo>>) -> Result<Value> {
    let sources = repo.map(|repo| Sources::of(repo, state)).transpose()?;
    let finding = |found| {
        let mut shown = json::finding(found);
        shown["place"] = found.finding.place().into();
        shown["source"] = json!(sources.as_ref().map(|sources| sources.around(found)));
        shown
    };
    let mut page = json::value(state);
    page["finding_count"] = state.findings.len().into();
    page["findings"] = state.open_first().into_iter().take(MAX_FINDINGS).map(finding).collect();
    page["change_count"] = state.changes.len().into();
    if let Some(changes) = page["changes"].as_array_mut() {
        changes.truncate(MAX_CHANGES);
    }
    page["tallies"] = human::tallies(state).into();
    page["caveats"] =
        state.caveats().iter().map(|caveat| json!({"title": caveat.title, "lines": caveat.items})).collect();
    page["steps"] = state.steps.iter().map(|step| timed(state, step)).collect();
    page["graph"] = graph::lay_out(&state.steps);
    page["marked"] = json!(sources.as_ref().map(|sources| sources.marked(&state.changed_lines())));
    page["diff"] = match &sources {
        Some(sources) => sources.delivered(state)?.into(),
        None => Value::Null,
    };
    Ok(page)
}

/// A step, with where its bar starts and how long that is, in percent.
fn timed(state: &RunState, StepRow { planned, outcome, started_ms }: &StepRow) -> Value {
    let share = |ms: u64| (ms as f64 * 100.0 / state.ms.max(1) as f64).min(100.0);
    let status = if state.parked_at.as_ref() == Some(&planned.id) { "parked" } else { outcome.status.name() };
    let time = match started_ms {
        None => None,
        Some(_) if outcome.cached => Some("cached".into()),
        Some(_) => Some(duration(outcome.ms)),
    };
    json!({
        "id": planned.id,
        "title": planned.title,
        "status": status,
        "reason": outcome.reason,
        "time": time,
        "start": started_ms.map(share),
        "length": share(outcome.ms),
    })
}

fn as_printable(value: Value) -> Value {
    match value {
        Value::String(text) => printable_lines(&text).into(),
        Value::Array(items) => items.into_iter().map(as_printable).collect(),
        Value::Object(pairs) => pairs.into_iter().map(|(key, value)| (key, as_printable(value))).collect(),
        other => other,
    }
}
