//! Says what a branch is for, in its author's words or its commits'.

use tidegate_outputs::PUSH;
use tidegate_sdk::{NoSettings, Outcome, Result, Step, branch, repo};

const MAX_CHARS: usize = 8000;

struct Intent;

impl Step for Intent {
    type Settings = NoSettings;

    fn run(_: NoSettings) -> Result<Outcome> {
        let intent = PUSH.get()?.intent.unwrap_or_else(commit_messages);
        branch::set_brief(&format!("{intent:.MAX_CHARS$}"))?;
        Ok(Outcome::Passed)
    }
}

/// The messages of the branch's commits, without those that the gate made.
fn commit_messages() -> String {
    let commits = repo::current_change().commits;
    let mut messages: Vec<&str> = commits.iter().map(|commit| commit.message.trim()).collect();
    messages.retain(|message| !branch::is_by_the_gate(message));
    messages.join("\n\n")
}

tidegate_sdk::export_step!(Intent);
