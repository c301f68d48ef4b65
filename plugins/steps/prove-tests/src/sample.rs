//! Runs a few test files, to learn whether a private copy can run the project's tests.

use std::collections::BTreeMap;

use tidegate_outputs::SAMPLE;
use tidegate_runners::baseline::CURE;
use tidegate_runners::{Plan, Results, Runner, Tester, test_files};
use tidegate_sdk::{Outcome, Result, report};

/// The first may need a service that the others do not.
const MAX_FILES: usize = 3;

/// For each runner, gives a case that passed as the output `sample`.
pub fn run() -> Result<Outcome> {
    let mut tester = Tester::default();
    let mut passed = Vec::new();
    for (runner, mut files) in files_by_runner(&mut tester) {
        files.truncate(MAX_FILES);
        let mut plan = Plan::of_files(&mut tester, files, "");
        if plan.files.is_empty() {
            return Ok(Outcome::Skipped("no test was found".into()));
        }
        let results = plan.run_on_head(&mut tester);
        match results.cases.keys().find(|case| results.passed(case) && results.trouble(&case.file).is_none()) {
            Some(case) if case.is_whole_run() => passed.push(runner.name().to_string()),
            Some(case) => passed.push(case.label()),
            None => {
                let said = why_none_passed(&plan.files, &results);
                report::unchecked(&format!("no test passes in a private copy, with {}\n{said}\n{CURE}", runner.name()));
            }
        }
    }
    SAMPLE.give(&passed)?;
    Ok(Outcome::Passed)
}

fn files_by_runner(tester: &mut Tester) -> BTreeMap<Runner, Vec<String>> {
    let mut by_runner: BTreeMap<Runner, Vec<String>> = BTreeMap::new();
    for file in test_files::quickest_first() {
        if let Some(runner) = tester.suites.runner_of(&file)
            && !runner.drives_browser
        {
            by_runner.entry(runner).or_default().push(file);
        }
    }
    if by_runner.is_empty() {
        by_runner.insert(Runner::COMMAND, Vec::new());
    }
    by_runner
}

fn why_none_passed<'a>(files: &[String], results: &'a Results) -> &'a str {
    if let Some(said) = files.iter().find_map(|file| results.trouble(file)) {
        return said;
    }
    results.failures().next().map_or("None was run.", |failed| failed.said)
}
