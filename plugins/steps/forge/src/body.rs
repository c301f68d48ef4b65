//! A pull request's title, and the gate's part of its description.

use tidegate_analysis::plan::{code, escaped, place};
use tidegate_outputs::{COMMANDS_PASSED, PassedCommand, Push};
use tidegate_sdk::report::{self, Priority, RecordedFinding};
use tidegate_sdk::{Result, branch, repo};

const BEGIN: &str = "<!-- tidegate begin -->";
const END: &str = "<!-- tidegate end -->";
const MAX_FINDINGS: usize = 40;
/// GitHub takes 65,536 characters, and people's own text needs room too.
const MAX_BYTES: usize = 40_000;

const MAX_TITLE_CHARS: usize = 100;
const MAX_EVIDENCE_CHARS: usize = 300;

/// The subject of the user's only commit, or else the first line of what the branch is for.
pub fn title(push: &Push) -> Result<String> {
    let mut commits = repo::current_change().commits;
    commits.retain(|commit| !branch::is_by_the_gate(&commit.message));
    let text = if commits.len() == 1 { commits.remove(0).message } else { branch::brief()? };
    let first_line = text.lines().next().unwrap_or(&push.branch);
    Ok(format!("{first_line:.MAX_TITLE_CHARS$}"))
}

/// The gate's part of the description, between its two marks.
pub fn section() -> Result<String> {
    let head = repo::current_change().head.unwrap_or_default();
    let intent: Vec<String> = branch::brief()?.lines().map(inert).collect();
    let mut page = format!("## Intent\n\n{}\n\n## Checked on {head:.12}\n\n", intent.join("\n"));
    page += &step_list();
    page += &finding_list();
    for passed in COMMANDS_PASSED.joined()? {
        page += &command_output(&passed);
    }
    page.truncate(page.floor_char_boundary(MAX_BYTES));
    Ok(format!("{BEGIN}\n{}\n{END}", page.trim_end()))
}

/// A description with the gate's part replaced, and what people wrote around it kept.
pub fn updated(description: &str, section: &str) -> String {
    if let Some((before, rest)) = description.split_once(BEGIN)
        && let Some((_, after)) = rest.split_once(END)
    {
        return format!("{before}{section}{after}");
    }
    format!("{}\n\n{section}", description.trim_end()).trim_start().into()
}

fn step_list() -> String {
    let mut list = String::new();
    for step in report::earlier_steps() {
        // An id with a dot is that of a part of another step.
        if step.id.contains('.') {
            continue;
        }
        list += &format!("- {}: {}", code(&step.id), step.status);
        if let Some(reason) = &step.reason {
            list += &format!(" ({})", inert(reason));
        }
        list += "\n";
    }
    list
}

fn finding_list() -> String {
    let mut findings = report::findings_so_far();
    findings.retain(|found| found.finding.priority != Priority::Low);
    if findings.is_empty() {
        return "\nNothing was found.\n".into();
    }
    let mut list = String::from("\n## Findings\n\n");
    for RecordedFinding { state, finding, .. } in findings.iter().take(MAX_FINDINGS) {
        list += &format!(
            "- **{}**, {}: {} {} {}\n",
            state.name(),
            finding.priority.name(),
            code(&finding.kind),
            code(&place(finding)),
            inert(&finding.message)
        );
        if let Some(evidence) = finding.evidence.last() {
            list += &format!("  - {}\n", inert(&format!("{evidence:.MAX_EVIDENCE_CHARS$}")));
        }
    }
    list
}

fn command_output(passed: &PassedCommand) -> String {
    let mut text = format!("\n{} passed.\n\n", code(&passed.command));
    for line in passed.output.lines() {
        text += &format!("    {}\n", without_comment_marks(line));
    }
    text
}

/// A line as text that notifies nobody, and runs none of GitLab's quick actions.
fn inert(line: &str) -> String {
    let line = without_comment_marks(&escaped(line).replace('@', "@\u{200b}"));
    if line.trim_start().starts_with('/') { format!("\\{}", line.trim_start()) } else { line }
}

/// Quoted text must not be taken for the mark that ends the gate's part.
fn without_comment_marks(line: &str) -> String {
    line.replace("<!--", "<! --")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_people_wrote_in_a_description_is_kept() {
        let cases = [
            (String::new(), "NEW".to_string()),
            ("Mine.\n".into(), "Mine.\n\nNEW".into()),
            (format!("Above.\n{BEGIN}old{END}\nBelow."), "Above.\nNEW\nBelow.".into()),
            (format!("{BEGIN}cut short"), format!("{BEGIN}cut short\n\nNEW")),
        ];
        for (description, expected) in cases {
            assert_eq!(updated(&description, "NEW"), expected);
        }
    }
}
