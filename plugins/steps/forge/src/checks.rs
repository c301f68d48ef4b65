//! Waiting for a pull request's checks. Only a check that ran and passed is green.

use tidegate_sdk::branch::{self, Milestone};
use tidegate_sdk::report::{self, Finding, Priority};
use tidegate_sdk::{Outcome, Result, repo};

use crate::{Forge, PullRequest, Push};

const LOG_BYTES: usize = 8000;
/// A forge that fails this often in a row is given up on.
const MAX_FAULTS: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Passed,
    Failed,
    /// It will give no verdict by itself: it was cancelled, could not start, or waits for someone.
    Unfinished,
    Pending,
    Skipped,
}

pub struct Check {
    pub name: String,
    pub verdict: Verdict,
    pub link: String,
    pub description: String,
}

pub struct Standing {
    pub is_open: bool,
    pub head: String,
    pub conflicts: bool,
    pub checks: Vec<Check>,
}

pub fn follow(forge: &dyn Forge, push: &Push, request: &PullRequest) -> Result<Outcome> {
    let head = repo::current_change().head.unwrap_or_default();
    let (mut waited_ms, mut faults, mut last_said) = (0, 0, String::new());
    // One check can be over before another has shown, so a verdict takes two looks that agree.
    let (was_green, mut ended) = (report::recall().as_ref() == Some(&head), 0);
    loop {
        let (waiting_for, limit_ms) = match forge.standing(request) {
            Err(error) if faults + 1 == MAX_FAULTS => return Err(error),
            Err(error) => {
                faults += 1;
                (format!("an answer ({error})"), u64::MAX)
            }
            Ok(standing) if !standing.is_open && was_green => {
                return Ok(Outcome::Skipped("the pull request is closed".into()));
            }
            Ok(standing) if !standing.is_open => {
                return Ok(not_green("It was closed before its checks passed.", request, &head));
            }
            Ok(mut standing) => {
                faults = 0;
                standing.checks.retain(|it| it.verdict != Verdict::Skipped && !is_ignored(push, &it.name));
                let pending = standing.checks.iter().filter(|it| it.verdict == Verdict::Pending);
                let pending: Vec<&str> = pending.map(|it| it.name.as_str()).collect();
                match () {
                    () if standing.head != head => (format!("{head:.7} to be its head"), push.no_checks_timeout_ms),
                    () if standing.conflicts => return Ok(not_green("It conflicts with its base.", request, &head)),
                    () if standing.checks.is_empty() => ("a check to start".into(), push.no_checks_timeout_ms),
                    () if pending.is_empty() && (was_green || ended == standing.checks.len()) => {
                        return judge(forge, &standing.checks, request, &head);
                    }
                    () if pending.is_empty() => {
                        ended = standing.checks.len();
                        ("any further check".into(), u64::MAX)
                    }
                    () => (pending.join(", "), push.checks_timeout_ms),
                }
            }
        };
        if waited_ms >= limit_ms {
            let message = format!("After {} s, the gate gave up waiting for {waiting_for}.", waited_ms / 1000);
            return Ok(not_green(&message, request, &head));
        }
        if waiting_for != last_said {
            report::log(&format!("waiting for {waiting_for}"));
            last_said = waiting_for;
        }
        branch::pause(push.poll_ms);
        waited_ms += push.poll_ms.max(1);
    }
}

/// A name may end in `*`, for the checks of a matrix.
fn is_ignored(push: &Push, name: &str) -> bool {
    push.ignore_checks.iter().any(|it| it.strip_suffix('*').map_or(it == name, |start| name.starts_with(start)))
}

fn judge(forge: &dyn Forge, checks: &[Check], request: &PullRequest, head: &str) -> Result<Outcome> {
    let red: Vec<&Check> = checks.iter().filter(|check| check.verdict != Verdict::Passed).collect();
    if red.is_empty() {
        report::remember(head);
        return Milestone { name: "checks-passed", link: Some(&request.url), watch: true }
            .reach()
            .map(|()| Outcome::Passed);
    }
    // Where the base's checks cannot be read, none is known to be red there.
    let on_base = forge.checks_of(&repo::current_change().base.unwrap_or_default()).unwrap_or_default();
    let is_ours = |check: &Check| {
        check.verdict == Verdict::Failed
            && !on_base.iter().any(|it| it.name == check.name && it.verdict == Verdict::Failed)
    };
    let has_own = red.iter().any(|check| is_ours(check));
    for check in &red {
        let Check { name, link, description, .. } = check;
        if is_ours(check) {
            let log =
                forge.log(check).unwrap_or_else(|error| format!("{description}\nIts log cannot be read: {error}"));
            let end = log[log.ceil_char_boundary(log.len().saturating_sub(LOG_BYTES))..].trim().to_string();
            let finding = Finding::new("CHECK_FAILED", Priority::High, "", format!("The check `{name}` failed."));
            finding.symbol(name).evidence([end]).advice(link).report();
        } else if !has_own {
            // One failure often cancels the others, so these wait until that is mended.
            let how = if check.verdict == Verdict::Failed {
                "fails on the base branch too"
            } else {
                "did not run to its end"
            };
            for_a_person(&format!("The check `{name}` {how}."), link, head).symbol(name).report();
        }
    }
    Ok(Outcome::Failed(format!("not green: {}", red.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", "))))
}

fn not_green(message: &str, request: &PullRequest, head: &str) -> Outcome {
    for_a_person(message, &request.url, head).report();
    Outcome::Failed("the pull request's checks are not green".into())
}

fn for_a_person(message: &str, link: &str, head: &str) -> Finding {
    let advice = "Once that is put right, `tidegate resume` looks again. `push.ignore_checks` leaves a check out.";
    let finding = Finding::new("CHECKS_NOT_GREEN", Priority::High, "", message).key(head);
    finding.evidence([link.to_string()]).advice(advice).for_a_person()
}
