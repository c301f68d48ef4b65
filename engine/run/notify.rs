//! Telling the user that a gate has ended or parked.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::Run;
use crate::process::{self, Ending, Limits};
use crate::report::{Format, Report, human};

const TIMEOUT: Duration = Duration::from_secs(30);

/// A notifier that fails does not change the verdict.
pub async fn send(run: &Run, report: &Report) {
    let wanted = run.plan.analysis_only.is_none() && !run.plan.request.quiet && !run.cancel.is_cancelled();
    let Some(line) = run.plan.config.notify.as_ref().filter(|_| wanted) else { return };
    let mut command = run.command("sh");
    command.args(["-c", line]).current_dir(run.plan.repo.checkout.as_ref().unwrap_or(&run.plan.repo.git_dir));
    command.env("TIDEGATE_STATUS", report.status.name()).env("TIDEGATE_PIPELINE", report.pipeline());
    command.env("TIDEGATE_SUMMARY", anstream::adapter::strip_str(&human::verdict(report)).to_string());
    let json = report.render(Format::Json, false);
    let limits = Limits { total: TIMEOUT, idle: None };
    match process::run(command, Some(json.as_bytes()), limits, &CancellationToken::new(), |_| false).await {
        Ok(output) if output.ending == Ending::Exited(0) => {}
        Ok(output) => eprintln!(
            "warning: the notify command failed: {}",
            crate::report::terminal::printable(output.stderr.trim())
        ),
        Err(error) => eprintln!("warning: {}", process::start_failure("sh", &error)),
    }
}
