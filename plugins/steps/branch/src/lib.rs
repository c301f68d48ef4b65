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

    fn run(Settings { action }: Settings) -> Result<Outcome> {
        let reached = match action {
            Action::Rebase => branch::rebase().map(|()| None),
            Action::Merge => branch::merge().map(|has_landed| has_landed.then_some("merged")),
            Action::Push => branch::push().map(|()| Some("pushed")),
        };
        match reached {
            Ok(Some(name)) => Milestone { name, link: None, watch: false }.reach().map(|()| Outcome::Passed),
            Ok(None) => Ok(Outcome::Passed),
            Err(obstacle) => Ok(Outcome::Failed(explain(obstacle))),
        }
    }
}

/// Reports the findings, and gives the reason.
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
                .advice("Take it out of the history. If it is no secret, put the value in a committed .env.example, or push with git.")
                .report();
            "an outgoing commit holds a secret".into()
        }
        Obstacle::Refused(reason) => reason,
    }
}

tidegate_sdk::export_step!(Branch);
