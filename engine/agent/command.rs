//! Any program: the prompt on stdin, the reply on stdout.

use super::attempt::{Answer, Attempt, Failure};
use crate::process::Ending;

/// `EX_TEMPFAIL` in sysexits.h.
const TRY_AGAIN_LATER: i32 = 75;

pub async fn ask(attempt: &Attempt<'_>) -> Answer {
    let argv = &attempt.run.plan.config.agent.command;
    if argv.is_empty() {
        return Failure::lasting("`agent.command` is not set").into();
    }
    let reply = attempt.converse(attempt.command(argv), |_| false).await.and_then(|output| match output.ending {
        Ending::Exited(0) => Ok(output.stdout),
        Ending::Exited(TRY_AGAIN_LATER) => Err(Failure { may_pass: true, ..attempt.failure(&output) }),
        _ => Err(attempt.failure(&output)),
    });
    Answer { reply, usage: Default::default() }
}
