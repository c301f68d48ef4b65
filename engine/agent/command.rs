//! Any program: the prompt on stdin, the reply on stdout.

use super::attempt::{Answer, Attempt, Failure};
use crate::process::Ending;

/// `EX_TEMPFAIL` in sysexits.h.
const TRY_AGAIN_LATER: i32 = 75;

pub async fn ask(attempt: &Attempt<'_>) -> Answer {
    let Some((program, arguments)) = attempt.run.plan.config.agent.command.split_first() else {
        return Failure::lasting("`agent.command` is not set").into();
    };
    let mut command = attempt.command(program);
    command.args(arguments);
    let reply = attempt.converse(command, |_| false).await.and_then(|output| match output.ending {
        Ending::Exited(0) => Ok(output.stdout),
        Ending::Exited(TRY_AGAIN_LATER) => Err(Failure { may_pass: true, ..attempt.failure(&output) }),
        _ => Err(attempt.failure(&output)),
    });
    Answer { reply, usage: Default::default() }
}
