//! Telling the user that a gate has ended or parked.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::tls;
use crate::model::error::Result;
use crate::model::state::RunState;
use crate::process::{self, Ending, Launch, Limits, Purpose};
use crate::report::{human, json};
use crate::run::plan::Plan;
use crate::run::{Environment, runtime};
use crate::util::text::printable;

const TIMEOUT: Duration = Duration::from_secs(30);

/// A notifier that fails does not change the verdict.
pub fn send(plan: &Plan, environment: &Environment, state: &RunState) -> Result<()> {
    if plan.analysis_only.is_some() || plan.request.quiet {
        return Ok(());
    }
    if let Some(line) = &plan.config.notify {
        let shell = environment.launch(Purpose::Helper, "sh").args(["-c", line]).in_folder(plan.repo.home());
        runtime()?.block_on(run_command(shell, state));
    }
    if let Some(url) = &plan.config.webhook
        && let Err(error) = runtime()?.block_on(post(url, state))
    {
        eprintln!("warning: the webhook failed: {}", printable(&error.to_string()));
    }
    Ok(())
}

async fn post(url: &str, state: &RunState) -> Result<()> {
    let mut body = json::value(state);
    // Chat services show this key.
    body["text"] = human::plain_verdict(state).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").into();
    tls::prepare();
    let request =
        reqwest::Client::builder().timeout(TIMEOUT).build()?.post(url).header("content-type", "application/json");
    let answer = request.body(body.to_string()).send().await.and_then(reqwest::Response::error_for_status);
    // A webhook's address is a secret, so the error leaves it out.
    answer.map_err(reqwest::Error::without_url)?;
    Ok(())
}

async fn run_command(shell: Launch, state: &RunState) {
    let launch = shell
        .env("TIDEGATE_STATUS", state.status.name())
        .env("TIDEGATE_PIPELINE", state.pipeline())
        .env("TIDEGATE_SUMMARY", human::plain_verdict(state))
        .within(Limits::total(TIMEOUT));
    let json = format!("{:#}\n", json::value(state));
    match process::run(&launch, Some(json.as_bytes()), &CancellationToken::new(), |_, _| false).await {
        Ok(output) if output.ending == Ending::Exited(0) => {}
        Ok(output) => eprintln!("warning: the notify command failed: {}", printable(output.stderr.trim())),
        Err(error) => eprintln!("warning: {}", process::start_failure("sh", &error)),
    }
}
