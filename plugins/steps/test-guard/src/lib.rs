//! Reports the tests that a change removes, disarms or weakens.

mod by_reading;
mod by_running;
mod cases;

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
        let doubt = if changes_code && branch::fixes() == 0 { Priority::Medium } else { Priority::High };

        let reading = by_reading::compare(&files, doubt);
        let mut findings = by_running::compare(&files, &reading, doubt);
        findings.extend(reading.findings);
        // One finding for each case, and the gravest that there is.
        findings.sort_by_key(|finding| finding.kind != TEST_WEAKENED);
        let mut reported = Vec::new();
        for finding in findings {
            let subject = (finding.path.clone(), finding.symbol.clone(), finding.line);
            if !reported.contains(&subject) {
                finding.report();
                reported.push(subject);
            }
        }
        Ok(Outcome::Passed)
    }
}

fn weakened(path: &str, message: String) -> Finding {
    Finding::new(TEST_WEAKENED, Priority::High, path, message)
        .advice("Put the test back as it was, and mend the code instead.")
}

fn changed(path: &str, priority: Priority, message: String) -> Finding {
    Finding::new(EXPECTATION_CHANGED, priority, path, message).advice("Unless the work calls for that, put it back.")
}

tidegate_sdk::export_step!(TestGuard);
