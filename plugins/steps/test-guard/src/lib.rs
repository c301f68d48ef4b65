//! Reports the tests that a change removes, disarms or weakens.

mod by_reading;
mod by_running;
mod cases;
mod succession;

use tidegate_analysis::kinds::EXPECTATION_CHANGED;
use tidegate_analysis::roles::{self, Role};
use tidegate_sdk::report::{Finding, Priority};
use tidegate_sdk::{NoSettings, Outcome, Result, Step, branch, repo};

const TEST_WEAKENED: &str = "TEST_WEAKENED";

struct TestGuard;

impl Step for TestGuard {
    type Settings = NoSettings;

    const GRANT: &str = r#"{ run = [["sh", "-c"]] }"#;

    fn run(_: NoSettings) -> Result<Outcome> {
        let files = repo::changed_files();
        // Tests may follow the code that they test, but not a failure of that code.
        let changes_code = files.iter().any(|file| roles::role(&file.path) == Role::Source);
        let change_priority = if changes_code && branch::fixes() == 0 { Priority::Medium } else { Priority::High };

        let reading = by_reading::compare(&files, change_priority);
        let mut findings = by_running::compare(&files, &reading.successions, change_priority);
        findings.extend(reading.findings);

        // One finding for each case, and the gravest that there is.
        findings.sort_by_key(|finding| finding.kind != TEST_WEAKENED);
        let mut reported: Vec<Finding> = Vec::new();
        for finding in findings {
            if !reported.iter().any(|earlier| is_about_the_same_case(earlier, &finding)) {
                finding.report();
                reported.push(finding);
            }
        }
        Ok(Outcome::Passed)
    }
}

fn is_about_the_same_case(first: &Finding, second: &Finding) -> bool {
    first.path == second.path && first.symbol == second.symbol && first.line == second.line
}

/// A test checks less, which is never part of the work.
fn weakened(path: &str, message: String) -> Finding {
    Finding::new(TEST_WEAKENED, Priority::High, path, message)
        .advice("Put the test back as it was, and mend the code instead.")
}

/// A test checks something else, which may be.
fn changed(path: &str, priority: Priority, message: String) -> Finding {
    Finding::new(EXPECTATION_CHANGED, priority, path, message).advice("Unless the work calls for that, put it back.")
}

tidegate_sdk::export_step!(TestGuard);
