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
        let reply = match branch::work(&Prompt::new("implement", "implement", include_str!("prompt.md"), &task)?) {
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
        if let Some(subject) = labelled(&reply.text, "Commit:").and_then(|rest| rest.lines().next()) {
            branch::set_message(&format!("{:.MAX_SUBJECT_CHARS$}", subject.trim_matches('`')));
        }
        REFLECTION.give(&Reflection { summary: notes(&reply.text).into() }).map(|()| Outcome::Passed)
    }
}

/// All that follows the last line to start with a label.
fn labelled<'a>(reply: &'a str, label: &str) -> Option<&'a str> {
    let starts_line = |at: &usize| reply[..*at].trim_end_matches('*').rsplit('\n').next().is_some_and(str::is_empty);
    let at = reply.rmatch_indices(label).map(|found| found.0).find(starts_line)?;
    Some(reply[at + label.len()..].trim_start_matches('*').trim()).filter(|rest| !rest.is_empty())
}

fn notes(reply: &str) -> &str {
    match labelled(reply, "Notes:") {
        Some(notes) => &notes[..notes.floor_char_boundary(MAX_NOTES_BYTES)],
        None => reply[reply.ceil_char_boundary(reply.len().saturating_sub(MAX_NOTES_BYTES))..].trim(),
    }
}

tidegate_sdk::export_step!(Implement);
