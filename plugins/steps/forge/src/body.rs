//! A pull request's title, and the gate's part of its description.

use tidegate_analysis::plan::{code, escaped, place};
use tidegate_outputs::{COMMANDS_PASSED, PassedCommand};
use tidegate_sdk::report::{self, RecordedFinding};
use tidegate_sdk::{Result, branch, repo};

use crate::Push;

const BEGIN: &str = "<!-- tidegate begin -->";
const END: &str = "<!-- tidegate end -->";
const MAX_FINDINGS: usize = 40;
/// GitHub takes 65,536 characters, and people's own text needs room too.
const MAX_BYTES: usize = 40_000;

pub fn title(push: &Push) -> Result<String> {
    let mut messages: Vec<String> = repo::current_change().commits.into_iter().map(|it| it.message).collect();
    messages.retain(|message| !branch::is_by_the_gate(message));
    let text = if messages.len() == 1 { messages.remove(0) } else { branch::brief()? };
    Ok(format!("{:.100}", text.lines().next().unwrap_or(&push.branch)))
}

pub fn section() -> Result<String> {
    let head = repo::current_change().head.unwrap_or_default();
    let intent: Vec<String> = branch::brief()?.lines().map(text).collect();
    let mut page = format!("## Intent\n\n{}\n\n## Checked on {head:.12}\n\n", intent.join("\n"));
    for step in report::earlier_steps().iter().filter(|step| !step.id.contains('.')) {
        let reason = step.reason.as_ref().map(|reason| format!(" ({})", text(reason))).unwrap_or_default();
        page += &format!("- {}: {}{reason}\n", code(&step.id), step.status);
    }
    let findings = report::findings_so_far();
    page += if findings.is_empty() { "\nNothing was found.\n" } else { "\n## Findings\n\n" };
    page.extend(findings.iter().take(MAX_FINDINGS).map(entry));
    for PassedCommand { command, output } in COMMANDS_PASSED.joined()? {
        page += &format!("\n{} passed.\n\n", code(&command));
        page.extend(output.lines().map(|line| format!("    {}\n", line.replace("<!--", "<! --"))));
    }
    Ok(format!("{BEGIN}\n{}\n{END}", page[..page.floor_char_boundary(MAX_BYTES)].trim_end()))
}

fn entry(RecordedFinding { state, finding, .. }: &RecordedFinding) -> String {
    let (state, priority) = (state.name(), finding.priority.name());
    let evidence =
        finding.evidence.last().map(|it| format!("  - {}\n", text(&format!("{it:.300}")))).unwrap_or_default();
    format!(
        "- **{state}**, {priority}: {} {} {}\n{evidence}",
        code(&finding.kind),
        code(&place(finding)),
        text(&finding.message)
    )
}

/// It notifies nobody, and runs none of GitLab's quick actions.
fn text(line: &str) -> String {
    let line = escaped(line).replace('@', "@\u{200b}").replace("<!--", "<! --");
    if line.trim_start().starts_with('/') { format!("\\{}", line.trim_start()) } else { line }
}

/// A description with the gate's part replaced, and what people wrote around it kept.
pub fn updated(description: &str, section: &str) -> String {
    match description.split_once(BEGIN).and_then(|(before, rest)| Some((before, rest.split_once(END)?.1))) {
        Some((before, after)) => format!("{before}{section}{after}"),
        None => format!("{}\n\n{section}", description.trim_end()).trim_start().into(),
    }
}
