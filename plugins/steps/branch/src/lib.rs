//! Rebases, merges or pushes the run's branch, and says what stands in the way.

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_sdk::branch::{self, Milestone, Obstacle};
use tidegate_sdk::report::{Finding, Priority};
use tidegate_sdk::{Outcome, Result, Step};

struct Branch;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    action: Action,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Rebase,
    Merge,
    Push,
}

impl Step for Branch {
    type Settings = Settings;

    const GRANT: &str = r#"{ branch = ["rebase", "merge", "push"] }"#;

    fn run(settings: Settings) -> Result<Outcome> {
        match perform(settings.action) {
            Ok(Some(name)) => Milestone { name, link: None, watch: false }.reach()?,
            Ok(None) => {}
            Err(obstacle) => return Ok(Outcome::Failed(explain(obstacle))),
        }
        Ok(Outcome::Passed)
    }
}

/// Gives the name of the milestone that the branch has reached, if any.
fn perform(action: Action) -> std::result::Result<Option<&'static str>, Obstacle> {
    match action {
        Action::Rebase => {
            branch::rebase()?;
            Ok(None)
        }
        Action::Merge => {
            // If the target has moved on, the branch is rebased instead, and checked again.
            let is_merged = branch::merge()?;
            if is_merged { Ok(Some("merged")) } else { Ok(None) }
        }
        Action::Push => {
            branch::push()?;
            Ok(Some("pushed"))
        }
    }
}

/// Reports an obstacle's findings, and gives the reason for the step's failure.
fn explain(obstacle: Obstacle) -> String {
    match obstacle {
        Obstacle::Conflict(paths) => {
            for path in &paths {
                Finding::new("CONFLICT", Priority::High, path, "This work and newer commits conflict here.")
                    .advice("Resolve it yourself, and run the gate again. Neither side was changed.")
                    .for_a_person()
                    .report();
            }
            "there is a conflict that no agent resolved".into()
        }
        Obstacle::Overtaken(commits) => {
            Finding::new("REMOTE_MOVED", Priority::High, "", "The remote has commits that the checked one lacks.")
                .evidence(commits)
                .advice("Run `tidegate push` again, with its rebase. It takes their commits in, and checks the result.")
                .report();
            "the remote has commits that were not checked".into()
        }
        Obstacle::Secret(places) => {
            Finding::new("SECRET_COMMITTED", Priority::Critical, "", "A commit holds one of your local secrets.")
                .evidence(places)
                .advice("Take it out of the history. If it is no secret, put the value in a committed .env.example, or waive this kind for its folder, on the default branch.")
                .report();
            "an outgoing commit holds a secret".into()
        }
        Obstacle::Refused(reason) => reason,
    }
}

tidegate_sdk::export_step!(Branch);
