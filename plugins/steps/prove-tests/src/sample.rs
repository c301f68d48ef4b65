//! Running one test file, to learn whether a private copy can run the project's tests.

use tidegate_outputs::SAMPLE;
use tidegate_runners::baseline::{CURE, Plan};
use tidegate_runners::{Runner, Tester, affected};
use tidegate_sdk::{Outcome, Result, report};

/// The first may need a service that the others do not.
const MAX_FILES: usize = 3;

/// For each runner, gives a case that passed as the output `sample`.
pub fn run() -> Result<Outcome> {
    let mut tester = Tester::default();
    let mut by_runner = std::collections::BTreeMap::<Runner, Vec<String>>::new();
    for file in affected::quickest_first() {
        match tester.suites.runner_of(&file) {
            None | Some(Runner::Playwright) => {}
            Some(runner) => by_runner.entry(runner).or_default().push(file),
        }
    }
    if by_runner.is_empty() {
        by_runner.insert(Runner::Command, Vec::new());
    }

    let mut passed = Vec::new();
    for (runner, mut files) in by_runner {
        files.truncate(MAX_FILES);
        let mut plan = Plan::of_files(&mut tester, files, "package.json");
        if plan.files.is_empty() {
            return Ok(Outcome::Skipped("no test was found".into()));
        }
        let results = plan.run_on_head(&mut tester);
        if let Some(case) =
            results.cases.keys().find(|case| results.passed(case) && results.trouble(&case.file).is_none())
        {
            passed.push(if case.is_whole_run() { runner.name().into() } else { case.label() });
            continue;
        }
        let said = plan
            .files
            .iter()
            .find_map(|file| results.trouble(file))
            .or(results.failures().next().map(|(_, said)| said));
        report::unchecked(&format!(
            "no test passes in a private copy, with {}\n{}\n{CURE}",
            runner.name(),
            said.unwrap_or("None was run.")
        ));
    }
    SAMPLE.give(&passed)?;
    Ok(Outcome::Passed)
}
