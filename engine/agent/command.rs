//! Any program: the prompt on stdin, the reply on stdout.

use super::attempt::{Attempt, Ended, Failure};
use crate::model::agent::Usage;
use crate::process::Ending;

/// `EX_TEMPFAIL` in sysexits.h.
const TRY_AGAIN_LATER: i32 = 75;

pub async fn ask(attempt: &Attempt<'_>) -> Ended {
    let argv = &attempt.job.config.command;
    if argv.is_empty() {
        return Failure::lasting("`agent.command` is not set").into();
    }
    let output = match attempt.converse(attempt.launch(argv), |_| false).await {
        Ok(output) => output,
        Err(failure) => return failure.into(),
    };
    let reply = match output.ending {
        Ending::Exited(0) => Ok(output.stdout),
        Ending::Exited(TRY_AGAIN_LATER) => Err(Failure { is_transient: true, ..attempt.failure(&output) }),
        _ => Err(attempt.failure(&output)),
    };
    Ended { reply, usage: Usage::default() }
}
