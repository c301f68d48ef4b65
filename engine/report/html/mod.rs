//! The report as one HTML page that needs nothing else.

mod graph;
mod sources;

use minijinja::Environment;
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

pub fn render(report: &RunState, repo: Option<&std::sync::Arc<Repo>>) -> Result<String> {
    let sources = repo.map(|repo| Sources::of(repo, report)).transpose()?;
    let finding = |found| {
        let mut shown = json::finding(found);
        shown["place"] = found.finding.place().into();
        shown["source"] = json!(sources.as_ref().map(|sources| sources.around(found)));
        shown
    };
    let mut page = json::value(report);
    page["finding_count"] = report.findings.len().into();
    page["findings"] = report.open_first().into_iter().take(MAX_FINDINGS).map(finding).collect();
    page["change_count"] = report.changes.len().into();
    page["changes"].as_array_mut().into_iter().for_each(|changes| changes.truncate(MAX_CHANGES));
    page["tallies"] = human::tallies(report).into();
    page["caveats"] = report.caveats().iter().map(|it| json!({"title": it.title, "lines": it.items})).collect();
    page["steps"] = report.steps.iter().map(|step| timed(report, step)).collect();
    page["graph"] = graph::lay_out(&report.steps);
    page["diff"] = json!(sources.as_ref().map(|sources| sources.delivered(report)).transpose()?);

    let mut templates = Environment::new();
    templates.set_trim_blocks(true);
    templates.add_template("page.html", include_str!("page.html"))?;
    let own = minijinja::context! { style => include_str!("page.css"), script => include_str!("page.js") };
    Ok(templates.get_template("page.html")?.render(minijinja::context! { report => as_printable(page), ..own })?)
}

/// A step, with where its bar starts and how long that is, in percent.
fn timed(report: &RunState, StepRow { planned, outcome, started_ms }: &StepRow) -> Value {
    let share = |ms: u64| (ms as f64 * 100.0 / report.ms.max(1) as f64).min(100.0);
    let status = if report.parked_at.as_ref() == Some(&planned.id) { "parked" } else { outcome.status.name() };
    json!({
        "id": planned.id, "title": planned.title, "status": status, "reason": outcome.reason,
        "time": started_ms.map(|_| if outcome.cached { "cached".into() } else { duration(outcome.ms) }),
        "start": started_ms.map(share), "length": share(outcome.ms),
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
