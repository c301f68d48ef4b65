//! Polling a pull request until its checks have ended.

use tidegate_outputs::{PullRequest, Push};
use tidegate_sdk::{Outcome, Result, branch, repo, report};

use crate::checks;
use crate::forges::{Check, Forge, PullRequestStatus, Verdict};

/// A forge that fails this often in a row is given up on.
const MAX_ERRORS: u32 = 3;
const NO_LIMIT: u64 = u64::MAX;

pub fn wait_for_checks(forge: &dyn Forge, push: &Push, request: &PullRequest) -> Result<Outcome> {
    let head = repo::current_change().head.unwrap_or_default();
    let passed_before = report::recall().as_ref() == Some(&head);
    let mut watcher = Watcher { push, head: &head, passed_before, ended_checks: 0 };
    let mut waited_ms = 0;
    let mut errors_in_a_row = 0;
    let mut last_logged = String::new();
    loop {
        let decision = match forge.status(request) {
            Ok(status) => {
                errors_in_a_row = 0;
                watcher.decide(status)
            }
            Err(error) => {
                errors_in_a_row += 1;
                if errors_in_a_row == MAX_ERRORS {
                    return Err(error);
                }
                Decision::Wait { what: format!("an answer ({error})"), limit_ms: NO_LIMIT }
            }
        };
        match decision {
            Decision::Judge(ended) => return checks::judge(forge, &ended, request, &head),
            Decision::GiveUp(message) => return Ok(checks::give_up(message, request, &head)),
            Decision::ClosedAfterPassing => return Ok(Outcome::Skipped("the pull request is closed".into())),
            Decision::Wait { what, limit_ms } => {
                if waited_ms >= limit_ms {
                    let message = format!("After {} s, the gate gave up waiting for {what}.", waited_ms / 1000);
                    return Ok(checks::give_up(&message, request, &head));
                }
                if what != last_logged {
                    report::log(&format!("waiting for {what}"));
                    last_logged = what;
                }
            }
        }
        branch::pause(push.poll_ms);
        waited_ms += push.poll_ms.max(1);
    }
}

enum Decision {
    /// Look again, unless the whole wait has already taken `limit_ms`.
    Wait {
        what: String,
        limit_ms: u64,
    },
    /// These checks have all ended, and no other is expected.
    Judge(Vec<Check>),
    GiveUp(&'static str),
    ClosedAfterPassing,
}

struct Watcher<'a> {
    push: &'a Push,
    head: &'a str,
    /// An earlier run of this step saw the checks of `head` pass.
    passed_before: bool,
    /// How many checks there were when none was last seen pending.
    ended_checks: usize,
}

impl Watcher<'_> {
    fn decide(&mut self, status: PullRequestStatus) -> Decision {
        if !status.is_open && self.passed_before {
            return Decision::ClosedAfterPassing;
        }
        if !status.is_open {
            return Decision::GiveUp("It was closed before its checks passed.");
        }
        if status.head != self.head {
            let what = format!("{:.7} to be its head", self.head);
            return Decision::Wait { what, limit_ms: self.push.no_checks_timeout_ms };
        }
        if status.has_conflicts {
            return Decision::GiveUp("It conflicts with its base.");
        }

        let mut checks = status.checks;
        checks.retain(|check| check.verdict != Verdict::Skipped && !self.is_ignored(&check.name));
        if checks.is_empty() {
            return Decision::Wait { what: "a check to start".into(), limit_ms: self.push.no_checks_timeout_ms };
        }
        let pending = checks.iter().filter(|check| check.verdict == Verdict::Pending);
        let pending_names: Vec<&str> = pending.map(|check| check.name.as_str()).collect();
        if !pending_names.is_empty() {
            return Decision::Wait { what: pending_names.join(", "), limit_ms: self.push.checks_timeout_ms };
        }
        // One check can end before another is listed, so a verdict takes two looks that agree.
        if !self.passed_before && self.ended_checks != checks.len() {
            self.ended_checks = checks.len();
            return Decision::Wait { what: "any further check".into(), limit_ms: NO_LIMIT };
        }
        Decision::Judge(checks)
    }

    /// A pattern may end in `*`, for the checks of a matrix.
    fn is_ignored(&self, name: &str) -> bool {
        self.push.ignore_checks.iter().any(|pattern| match pattern.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => pattern == name,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forges::Verdict::{Failed, Passed, Pending, Skipped};

    fn open(checks: &[(&str, Verdict)]) -> PullRequestStatus {
        let check = |&(name, verdict): &(&str, Verdict)| Check {
            name: name.into(),
            verdict,
            link: String::new(),
            description: String::new(),
        };
        let checks = checks.iter().map(check).collect();
        PullRequestStatus { is_open: true, head: "abc".into(), has_conflicts: false, checks }
    }

    /// What is decided at the last of these looks.
    fn decided(passed_before: bool, looks: Vec<PullRequestStatus>) -> String {
        let ignore_checks = vec!["docs".into(), "bench *".into()];
        let push = Push { ignore_checks, no_checks_timeout_ms: 1, checks_timeout_ms: 2, ..Push::default() };
        let mut watcher = Watcher { push: &push, head: "abc", passed_before, ended_checks: 0 };
        let mut decisions: Vec<Decision> = looks.into_iter().map(|status| watcher.decide(status)).collect();
        match decisions.pop().unwrap() {
            Decision::Wait { what, limit_ms: NO_LIMIT } => format!("wait for {what}"),
            Decision::Wait { what, limit_ms } => format!("wait {limit_ms} ms for {what}"),
            Decision::Judge(checks) => format!("judge {}", checks.len()),
            Decision::GiveUp(message) => message.into(),
            Decision::ClosedAfterPassing => "skip".into(),
        }
    }

    #[test]
    fn checks_are_judged_once_two_looks_agree_that_all_have_ended() {
        let green = || open(&[("test", Passed)]);
        let cases = [
            (vec![open(&[])], "wait 1 ms for a check to start"),
            (vec![open(&[("test", Skipped)])], "wait 1 ms for a check to start"),
            (vec![open(&[("docs", Passed), ("bench (linux)", Passed)])], "wait 1 ms for a check to start"),
            (vec![open(&[("test", Failed), ("docs-build", Pending)])], "wait 2 ms for docs-build"),
            (vec![green()], "wait for any further check"),
            (vec![green(), green()], "judge 1"),
            (vec![green(), open(&[("test", Passed), ("lint", Failed)])], "wait for any further check"),
            (vec![PullRequestStatus { head: "older".into(), ..green() }], "wait 1 ms for abc to be its head"),
            (vec![PullRequestStatus { has_conflicts: true, ..green() }], "It conflicts with its base."),
            (vec![PullRequestStatus { is_open: false, ..green() }], "It was closed before its checks passed."),
        ];
        for (looks, expected) in cases {
            assert_eq!(decided(false, looks), expected);
        }
    }

    #[test]
    fn a_commit_that_passed_before_needs_one_look_and_may_be_closed() {
        assert_eq!(decided(true, vec![open(&[("test", Passed)])]), "judge 1");
        assert_eq!(decided(true, vec![PullRequestStatus { is_open: false, ..open(&[]) }]), "skip");
    }
}
