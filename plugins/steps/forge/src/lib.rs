//! Opens a pull request, and follows its checks.

mod body;
mod checks;
mod cli;
mod forges;
mod remote;
mod waiting;

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_outputs::{Milestone, PULL_REQUEST, PUSH, Push};
use tidegate_sdk::{Outcome, Result, Step, report};

use forges::Forge;
use remote::NoForge;

struct ForgeStep;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    action: Action,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    /// Open or update the pull request.
    Pr,
    /// Wait for its checks.
    Ci,
}

impl Step for ForgeStep {
    type Settings = Settings;

    const GRANT: &str = forges::GRANT;

    fn run(settings: Settings) -> Result<Outcome> {
        let push = PUSH.get()?;
        let (kind, project) = match remote::find_forge(&push) {
            Ok(found) => found,
            Err(NoForge::UnknownAlias(reason)) if push.is_pushed => return Ok(report::could_not_check(&reason)),
            Err(NoForge::UnknownAlias(reason) | NoForge::Absent(reason)) => return Ok(Outcome::Skipped(reason)),
        };
        if !push.is_pushed {
            return Ok(Outcome::Skipped("the branch was not pushed".into()));
        }
        let forge = (kind.new)(project);
        let opened = PULL_REQUEST.last()?;
        match (settings.action, opened) {
            (Action::Pr, _) => open_pull_request(&*forge, &push),
            (Action::Ci, Some(request)) => waiting::wait_for_checks(&*forge, &push, &request),
            (Action::Ci, None) => Ok(Outcome::Skipped("there is no pull request".into())),
        }
    }
}

fn open_pull_request(forge: &dyn Forge, push: &Push) -> Result<Outcome> {
    let request = forge.open(push, &body::title(push)?, &body::section()?)?;
    Milestone { name: "pull-request-open", link: Some(&request.url), watch: false }.reach()?;
    PULL_REQUEST.give(&request)?;
    Ok(Outcome::Passed)
}

tidegate_sdk::export_step!(ForgeStep);
