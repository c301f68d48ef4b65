//! The findings for a pull request's checks. Only a check that ran and passed is green.

use tidegate_outputs::{Milestone, PullRequest};
use tidegate_sdk::report::{self, Finding, Priority};
use tidegate_sdk::{Outcome, Result, repo};

use crate::forges::{Check, Forge, Verdict};

const LOG_BYTES: usize = 8000;

/// `checks` have all ended.
pub fn judge(forge: &dyn Forge, checks: &[Check], request: &PullRequest, head: &str) -> Result<Outcome> {
    let red: Vec<&Check> = checks.iter().filter(|check| check.verdict != Verdict::Passed).collect();
    if red.is_empty() {
        report::remember(head);
        Milestone { name: "checks-passed", link: Some(&request.url), watch: true }.reach()?;
        return Ok(Outcome::Passed);
    }

    // Where the base's checks cannot be read, none is known to fail there.
    let base = repo::current_change().base.unwrap_or_default();
    let on_base = forge.checks_of(&base).unwrap_or_default();
    let new_failures: Vec<&Check> = red.iter().copied().filter(|check| is_new_failure(check, &on_base)).collect();
    for check in &new_failures {
        report_new_failure(forge, check);
    }
    // One failure often cancels the other checks, so those are reported only once it is repaired.
    if new_failures.is_empty() {
        for check in &red {
            report_other_red_check(check, head);
        }
    }
    let names: Vec<&str> = red.iter().map(|check| check.name.as_str()).collect();
    Ok(Outcome::Failed(format!("not green: {}", names.join(", "))))
}

/// For a pull request whose checks will not end.
pub fn give_up(message: &str, request: &PullRequest, head: &str) -> Outcome {
    not_green(message, &request.url, head).report();
    Outcome::Failed("the pull request's checks are not green".into())
}

fn is_new_failure(check: &Check, on_base: &[Check]) -> bool {
    let fails_on_base = on_base.iter().any(|older| older.name == check.name && older.verdict == Verdict::Failed);
    check.verdict == Verdict::Failed && !fails_on_base
}

fn report_new_failure(forge: &dyn Forge, check: &Check) {
    let log = match forge.log(check) {
        Ok(log) => log,
        Err(error) => format!("{}\nIts log cannot be read: {error}", check.description),
    };
    let start = log.ceil_char_boundary(log.len().saturating_sub(LOG_BYTES));
    Finding::new("CHECK_FAILED", Priority::High, "", format!("The check `{}` failed.", check.name))
        .symbol(&check.name)
        .evidence([log[start..].trim().to_string()])
        .advice(&check.link)
        .report();
}

fn report_other_red_check(check: &Check, head: &str) {
    let how = match check.verdict {
        Verdict::Failed => "fails on the base branch too",
        _ => "did not run to its end",
    };
    not_green(&format!("The check `{}` {how}.", check.name), &check.link, head).symbol(&check.name).report();
}

/// A finding for what no edit to the branch would put right.
fn not_green(message: &str, link: &str, head: &str) -> Finding {
    Finding::new("CHECKS_NOT_GREEN", Priority::High, "", message)
        .key(head)
        .evidence([link.to_string()])
        .advice("Once that is put right, `tidegate resume` looks again. `push.ignore_checks` leaves a check out.")
        .for_a_person()
}
