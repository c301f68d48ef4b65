//! Telling the user that a gate has ended or parked.

use std::time::Duration;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::Run;
use crate::process::{self, Ending, Limits};
use crate::report::terminal::printable;
use crate::report::{Report, human, json};

const TIMEOUT: Duration = Duration::from_secs(30);

/// A notifier that fails does not change the verdict.
pub async fn send(run: &Run, report: &Report) {
    let config = &run.plan.config;
    if run.plan.analysis_only.is_some() || run.plan.request.quiet || run.cancel.is_cancelled() {
        return;
    }
    if let Some(line) = &config.notify {
        run_command(run, line, report).await;
    }
    if let Some(url) = &config.webhook
        && let Err(error) = post(url, report).await
    {
        eprintln!("warning: the webhook failed: {}", printable(&format!("{error:#}")));
    }
}

async fn post(url: &str, report: &Report) -> Result<()> {
    let mut body = json::value(report);
    // What chat services show.
    body["text"] = human::plain_verdict(report).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").into();
    crate::tls::prepare();
    let request =
        reqwest::Client::builder().timeout(TIMEOUT).build()?.post(url).header("content-type", "application/json");
    let answer = request.body(body.to_string()).send().await.and_then(reqwest::Response::error_for_status);
    // Such an address is itself a secret.
    Ok(answer.map(drop).map_err(reqwest::Error::without_url)?)
}

async fn run_command(run: &Run, line: &str, report: &Report) {
    let mut command = run.command("sh");
    command.args(["-c", line]).current_dir(run.plan.repo.home());
    command.env("TIDEGATE_STATUS", report.status.name()).env("TIDEGATE_PIPELINE", report.pipeline());
    command.env("TIDEGATE_SUMMARY", human::plain_verdict(report));
    let json = format!("{:#}\n", json::value(report));
    let limits = Limits { total: TIMEOUT, idle: None };
    match process::run(command, Some(json.as_bytes()), limits, &CancellationToken::new(), |_, _| false).await {
        Ok(output) if output.ending == Ending::Exited(0) => {}
        Ok(output) => eprintln!("warning: the notify command failed: {}", printable(output.stderr.trim())),
        Err(error) => eprintln!("warning: {}", process::start_failure("sh", &error)),
    }
}
