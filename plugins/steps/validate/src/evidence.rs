//! What a passing command does not show by itself: that tests ran, on this code, and were not let off by new settings.

use tidegate_analysis::change::Change;
use tidegate_analysis::kinds::EXPECTATION_CHANGED;
use tidegate_analysis::roles::{self, Role};
use tidegate_runners::{Counts, Plan, Revision, Tester, baseline, restore, test_files};
use tidegate_sdk::process::{self, Command};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, Finding, Priority, TestSummary};
use tidegate_sdk::{Outcome, Result, branch};
use tidegate_text::words;

use crate::EVIDENCE_BYTES;

const SAMPLE_FILES: usize = 3;

pub fn changes_code() -> bool {
    repo::changed_files().iter().any(|file| matches!(roles::role(&file.path), Role::Source | Role::Test))
}

/// Runs the affected tests again, with a report of each case. `tester` has the test commands that have just passed.
pub fn of_tests(tester: &mut Tester) -> Result<Outcome> {
    let change = Change::load()?;
    let mut plan = Plan::new(tester, &change);
    if !tester.suites.states_a_known_runner() {
        for reason in plan.check_loading(tester, &change) {
            report::unchecked(&reason);
        }
        return Ok(Outcome::Passed);
    }
    // Which tests count is for the stated commands to say.
    plan.unowned.clear();
    let baseline = plan.measure(tester, &change);
    baseline.report(&baseline.results, &[])?;
    let broken = baseline.broken_by_file();
    for failing in &broken {
        baseline::broken_test(failing).report();
    }
    if !broken.is_empty() {
        return Ok(Outcome::Failed("a test that passed without the change does not pass with it".into()));
    }
    if !baseline.results.any_passed() && baseline.unchecked.is_empty() && changes_code() {
        report::unchecked(
            "The test command passed without running a test of the changed code.\nhint: add one, or set `commands.test`",
        );
    }
    Ok(Outcome::Passed)
}

/// On the working tree there is no change to go by, so a few files show that the commands run tests at all.
pub fn of_any_test(tester: &mut Tester) -> Result<()> {
    let mut files = test_files::quickest_first();
    files.retain(|file| tester.suites.runs_without_browser(file));
    if !tester.suites.states_a_known_runner() || files.is_empty() {
        return Ok(());
    }
    let (first, rest) = files.split_at(files.len().min(SAMPLE_FILES));
    let mut results = tester.run(first, &Revision::of(Tree::Head));
    let needs_rest = !results.any_passed();
    if needs_rest {
        results.merge(tester.run(rest, &Revision::of(Tree::Head)));
    }
    if !results.any_passed() {
        report::unchecked(&format!(
            "The test command passed, and no test of {} did.\nhint: see what its flags and settings leave out",
            words::listed(&files)
        ));
    }
    let Counts { passed, failed, skipped } = results.counts();
    let ran_all = needs_rest || rest.is_empty();
    if ran_all && passed + skipped > 0 {
        TestSummary { passed, failed, skipped, ..TestSummary::default() }.report()?;
    }
    Ok(())
}

/// Runs a check that has just passed again, with the settings that the change altered put back.
pub fn of_settings(shell: &str, command: Command) -> Result<()> {
    let edits = restore::older_settings(&repo::changed_files());
    if edits.is_empty() {
        return Ok(());
    }
    report::log(&format!("{shell}, with the older settings"));
    let paths: Vec<String> = edits.iter().map(|edit| edit.path.clone()).collect();
    let finished = process::run(&Command { edits, ..command })?;
    if !finished.succeeded() {
        // New settings may be part of the work, but are no way to mend a failure.
        let priority = if branch::fixes() == 0 { Priority::Medium } else { Priority::High };
        let message = format!("`{shell}` passes only with the change to {}.", words::listed(&paths));
        Finding::new(EXPECTATION_CHANGED, priority, &paths[0], message)
            .symbol(shell)
            .evidence(finished.output_tails(EVIDENCE_BYTES))
            .advice("Unless the work calls for that, put the settings back and mend the code.")
            .report();
    }
    Ok(())
}
