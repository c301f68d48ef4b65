//! Has the agent do a task.

use tidegate_outputs::{REFLECTION, Reflection, TASK};
use tidegate_sdk::agent::{AgentError, Prompt};
use tidegate_sdk::report::{Finding, Priority};
use tidegate_sdk::{NoSettings, Outcome, Result, Step, branch};

const MAX_NOTES_BYTES: usize = 600;
const MAX_SUBJECT_CHARS: usize = 100;

struct Implement;

impl Step for Implement {
    type Settings = NoSettings;

    const GRANT: &str = r#"{ branch = ["work"] }"#;

    fn run(_: NoSettings) -> Result<Outcome> {
        let task = TASK.get()?;
        branch::set_brief(&task.text)?;
        let prompt = Prompt::new("implement", "implement", include_str!("prompt.md"), &task)?;
        let reply = match branch::work(&prompt) {
            Ok(reply) => reply,
            Err(AgentError::Unavailable(reason) | AgentError::Failed(reason)) => return Err(reason.into()),
        };
        for path in &reply.refused {
            Finding::new("EDIT_REFUSED", Priority::Medium, path, "The agent's edit to this file was dropped.")
                .advice("`tidegate logs` gives the reason and the patch. Make the edit yourself if it is wanted.")
                .report();
        }
        if reply.edited.is_empty() {
            return Ok(Outcome::Failed(format!("the agent changed nothing\n{}", notes(&reply.text))));
        }
        if let Some(subject) = commit_subject(&reply.text) {
            branch::set_message(&format!("{subject:.MAX_SUBJECT_CHARS$}"));
        }
        REFLECTION.give(&Reflection { summary: notes(&reply.text).into() })?;
        Ok(Outcome::Passed)
    }
}

fn commit_subject(reply: &str) -> Option<&str> {
    let line = after_label(reply, "Commit:")?.lines().next()?;
    Some(line.trim_matches('`'))
}

/// The notes that the prompt asks for, or else the end of the reply.
fn notes(reply: &str) -> &str {
    if let Some(notes) = after_label(reply, "Notes:") {
        return &notes[..notes.floor_char_boundary(MAX_NOTES_BYTES)];
    }
    let start = reply.ceil_char_boundary(reply.len().saturating_sub(MAX_NOTES_BYTES));
    reply[start..].trim()
}

/// All that follows the last label that starts a line, unless that is nothing. The label may be in bold.
fn after_label<'a>(reply: &'a str, label: &str) -> Option<&'a str> {
    for (start, _) in reply.rmatch_indices(label) {
        let before = reply[..start].trim_end_matches('*');
        if before.is_empty() || before.ends_with('\n') {
            let rest = reply[start + label.len()..].trim_start_matches('*').trim();
            return if rest.is_empty() { None } else { Some(rest) };
        }
    }
    None
}

tidegate_sdk::export_step!(Implement);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_subject_and_notes_come_from_the_last_labels_that_start_a_line() {
        let cases = [
            ("Commit: feat: add\nNotes: Uses cents.", Some("feat: add"), "Uses cents."),
            ("**Commit:** `fix: round`\n**Notes:** One.\nTwo.", Some("fix: round"), "One.\nTwo."),
            ("Commit: first\nCommit: second\nNotes: a\nNotes: b", Some("second"), "b"),
            ("I saw Commit: x and Notes: y\n", None, "I saw Commit: x and Notes: y"),
            ("Done.\nNotes:", None, "Done.\nNotes:"),
        ];
        for (reply, subject, expected_notes) in cases {
            assert_eq!((commit_subject(reply), notes(reply)), (subject, expected_notes), "{reply}");
        }
    }
}
