//! What `run --dry-run` prints.

use serde_json::json;

use crate::model::error::Result;
use crate::report::Format;
use crate::report::terminal::{BOLD, DIM, PLAIN, paint};
use crate::run::plan::Plan;

pub fn describe(plan: &Plan, format: Format) -> Result<String> {
    let title = plan.indexed.change.title()?;
    Ok(if format == Format::Json { as_json(plan, &title) } else { for_people(plan, &title) })
}

fn as_json(plan: &Plan, title: &str) -> String {
    let mut steps = Vec::new();
    for step in &plan.pipeline.steps {
        steps.push(json!({
            "id": step.id,
            "title": step.title,
            "uses": step.component.name,
            "needs": step.needs,
            "with": step.settings,
            "grant": step.grant,
            "timeout_ms": step.timeout.as_millis() as u64,
            "always": step.always,
            "skipped": plan.skip_reason(step),
        }));
    }
    format!("{:#}\n", json!({"pipeline": plan.pipeline.name, "title": title, "steps": steps}))
}

fn for_people(plan: &Plan, title: &str) -> String {
    let pipeline = &plan.pipeline;
    let mut text = format!("{} on {}\n", paint(BOLD, &pipeline.name), paint(BOLD, title));
    text += &format!("{}\n", paint(DIM, &pipeline.description));
    for step in &pipeline.steps {
        text += &format!("\n{}  {}\n", paint(BOLD, &step.id), paint(PLAIN, &step.title));
        let mut after = step.needs.join(", ");
        if step.always {
            after += " (whatever they did)";
        }
        let facts = [
            ("uses", step.component.name.clone()),
            ("after", after),
            ("may", step.grant.summary().join(", ")),
            ("skipped", plan.skip_reason(step).unwrap_or_default()),
        ];
        for (label, value) in facts {
            if !value.is_empty() {
                text += &format!("  {} {}\n", paint(DIM, format!("{label:7}")), paint(PLAIN, value));
            }
        }
    }
    text
}
