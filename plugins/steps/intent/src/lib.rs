//! Says what a branch is for, in its author's words or its commits'.

use tidegate_outputs::PUSH;
use tidegate_sdk::{NoSettings, Outcome, Result, Step, branch, repo};

const MAX_CHARS: usize = 8000;

struct Intent;

impl Step for Intent {
    type Settings = NoSettings;

    fn run(_: NoSettings) -> Result<Outcome> {
        let intent = PUSH.get()?.intent.unwrap_or_else(|| {
            let messages = repo::current_change().commits.into_iter().map(|commit| commit.message.trim().to_string());
            messages.filter(|message| !branch::is_by_the_gate(message)).collect::<Vec<_>>().join("\n\n")
        });
        branch::set_brief(&format!("{intent:.MAX_CHARS$}")).map(|()| Outcome::Passed)
    }
}

tidegate_sdk::export_step!(Intent);
