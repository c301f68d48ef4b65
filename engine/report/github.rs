//! The report as GitHub Actions annotations.

use super::human;
use crate::model::finding::{Priority, State};
use crate::model::state::{RunState, Status};
use crate::util::text::printable_lines;

/// Every line is one of our commands, so no text of the user's can start one.
pub fn render(report: &RunState) -> String {
    let mut lines = Vec::new();
    for finding in report.findings.iter().filter(|found| found.state == State::Open).map(|found| &found.finding) {
        let level = match finding.priority {
            Priority::Critical | Priority::High => "error",
            Priority::Medium => "warning",
            Priority::Low => "notice",
        };
        let line = finding.line.map(|line| line.to_string()).unwrap_or_default();
        let text = [finding.sentences()].into_iter().chain(finding.evidence.clone()).collect::<Vec<_>>().join("\n");
        lines.push(command(level, &[("file", &finding.path), ("line", &line), ("title", &finding.kind)], &text));
    }
    for step in report.broken_steps() {
        lines.push(command(
            "error",
            &[("title", &step.planned.id)],
            step.outcome.reason.as_deref().unwrap_or_default(),
        ));
    }
    for caveat in report.caveats() {
        lines.push(command("warning", &[("title", caveat.title)], &caveat.items.join("\n")));
    }
    let level =
        if matches!(report.status, Status::Error | Status::Aborted | Status::Incomplete) { "error" } else { "notice" };
    let verdict = format!("{}\n{}", human::plain_verdict(report), report.reason.as_deref().unwrap_or_default());
    lines.push(command(level, &[("title", "tidegate")], verdict.trim()));
    lines.concat()
}

fn command(level: &str, properties: &[(&str, &str)], message: &str) -> String {
    let escaped = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property =
        |(name, value): &(&str, &str)| format!("{name}={}", escaped(value).replace(':', "%3A").replace(',', "%2C"));
    let properties: Vec<String> = properties.iter().filter(|it| !it.1.is_empty()).map(property).collect();
    format!("::{level} {}::{}\n", properties.join(","), escaped(&printable_lines(message)))
}
