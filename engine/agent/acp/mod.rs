//! Any agent that speaks the Agent Client Protocol.

mod permission;
mod session;
mod start;

use std::process::Stdio;

use tokio::io::AsyncReadExt;
use tokio::time::sleep;

use super::attempt::{Attempt, Ended, Failure};
use crate::model::agent::Usage;
use crate::process::{self, Ending, Group, Output, Pipes, Tail};
use session::{Interruption, Session};

pub async fn ask(attempt: &Attempt<'_>) -> Ended {
    let launch = match start::launch(attempt).and_then(|launch| attempt.confine(launch)) {
        Ok(launch) => launch,
        Err(failure) => return failure.into(),
    };
    let (mut group, stdin, stdout, mut stderr) = match Group::spawn(&launch, Stdio::piped()) {
        Ok((group, Pipes { stdin: Some(stdin), stdout, stderr })) => (group, stdin, stdout, stderr),
        Ok(_) => unreachable!("stdin is piped"),
        Err(error) => return Failure::lasting(process::start_failure(&launch.program(), &error)).into(),
    };

    let mut session = Session::new(attempt, stdin, stdout);
    let mut errors = Tail::default();
    let read_errors = async {
        let mut piece = Vec::with_capacity(8 << 10);
        while stderr.read_buf(&mut piece).await.is_ok_and(|read| read > 0) {
            errors.push(&piece);
            piece.clear();
        }
        let exit_code = group.wait().await.ok().and_then(|status| status.code());
        exit_code.map_or(Ending::Signalled, Ending::Exited)
    };
    let answered = tokio::select! {
        biased;
        answered = session.send_prompt() => answered,
        ending = read_errors => Err(Interruption::Process(ending)),
        () = sleep(attempt.limits.total) => Err(Interruption::Process(Ending::TimedOut)),
        () = attempt.job.cancel.cancelled() => Err(Interruption::Process(Ending::Stopped)),
    };
    group.end().await;

    let reply = match answered {
        Ok(stop_reason) if stop_reason == "end_turn" => Ok(session.reply.text()),
        Ok(stop_reason) => Err(Failure::lasting(format!("it stopped early: {stop_reason}"))),
        Err(Interruption::OverBudget) => Err(attempt.over_budget()),
        Err(Interruption::Protocol(error)) => Err(Failure::said(&format!("{}\n{error}", errors.text()))),
        Err(Interruption::Process(ending)) => {
            Err(attempt.failure(&Output { ending, stdout: String::new(), stderr: errors.text() }))
        }
    };
    Ended { reply, usage: Usage { cost_usd: session.cost_usd, ..Usage::default() } }
}
