//! Opens a pull request, and follows its checks.

mod body;
mod checks;
mod github;
mod gitlab;
mod remote;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tidegate_outputs::{PULL_REQUEST, PUSH, PullRequest, Push};
use tidegate_sdk::branch::Milestone;
use tidegate_sdk::process::{self, Command, Finished};
use tidegate_sdk::{Outcome, Result, Step, report};

use checks::{Check, Standing};
use remote::NoForge;

const CALL_MS: u64 = 120_000;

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

trait Forge {
    /// Opens the branch's pull request, or puts `section` into the description of the open one.
    fn open(&self, push: &Push, title: &str, section: &str) -> Result<PullRequest>;
    fn standing(&self, request: &PullRequest) -> Result<Standing>;
    fn checks_of(&self, commit: &str) -> Result<Vec<Check>>;
    fn log(&self, check: &Check) -> Result<String>;
}

impl Step for ForgeStep {
    type Settings = Settings;

    const GRANT: &str = r#"{ branch = ["pause"], run = [["gh"], ["glab"]], env = ["GLAB_CHECK_UPDATE"] }"#;

    fn run(Settings { action }: Settings) -> Result<Outcome> {
        let push = PUSH.get()?;
        let forge = match remote::forge(&push) {
            Ok(_) if !push.is_pushed => return Ok(Outcome::Skipped("the branch was not pushed".into())),
            Ok(forge) => forge,
            Err(NoForge::UnknownAlias(reason)) if push.is_pushed => return Ok(report::could_not_check(&reason)),
            Err(NoForge::UnknownAlias(reason) | NoForge::NotOne(reason)) => return Ok(Outcome::Skipped(reason)),
        };
        match (action, PULL_REQUEST.last()?) {
            (Action::Pr, _) => {
                let request = forge.open(&push, &body::title(&push)?, &body::section()?)?;
                Milestone { name: "pull-request-open", link: Some(&request.url), watch: false }.reach()?;
                PULL_REQUEST.give(&request).map(|()| Outcome::Passed)
            }
            (Action::Ci, Some(request)) => checks::follow(&*forge, &push, &request),
            (Action::Ci, None) => Ok(Outcome::Skipped("there is no pull request".into())),
        }
    }
}

fn call(command: Command) -> Result<Finished> {
    Ok(process::run(&Command { timeout_ms: Some(CALL_MS), ..command })?)
}

fn stdout(program: &str, finished: Finished) -> Result<String> {
    match finished.succeeded() {
        true => Ok(finished.stdout),
        false => Err(format!("{program} {}: {}", finished.ending(), finished.output_tails(600).join("\n")).into()),
    }
}

fn json<T: DeserializeOwned>(program: &str, finished: Finished) -> Result<T> {
    serde_json::from_str(&stdout(program, finished)?).map_err(|error| format!("{program}'s answer: {error}").into())
}

tidegate_sdk::export_step!(ForgeStep);
