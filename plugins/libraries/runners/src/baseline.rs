//! How the affected tests do on the commit: what ran, which failures are its doing, and what could not be checked.

use serde::{Deserialize, Serialize};
use tidegate_sdk::repo::Tree;
use tidegate_sdk::report::{self, Finding, Priority, TestSummary};
use tidegate_text::words;

pub use crate::blame::{Blame, Failing};
use crate::{Case, Counts, Results, Revision, Tester, Verdict, blame, declared};

pub const BROKEN_TEST: &str = "BROKEN_TEST";
pub const CURE: &str = "hint: make the tests run in your checkout. If they need an ignored file, name it in `env.copy`; \
                    if they need another command, set `commands.install`, `commands.build` or `commands.test`";
const EVIDENCE_LINES: usize = 20;

#[derive(Default, Serialize, Deserialize)]
pub struct Baseline {
    /// What was run. A manifest stands for all the tests that its runner finds.
    pub files: Vec<String>,
    pub results: Results,
    pub failing: Vec<Failing>,
    /// Why each check that applies could not be made, with the cure.
    pub unchecked: Vec<String>,
    /// The tests needed the project to be built first.
    pub is_thorough: bool,
    /// They run some other copy of the code than the commit's.
    pub loads_other_code: bool,
    /// Some test could not run with the probes, so a line with no hit may still be one that it runs.
    #[serde(default)]
    pub has_partial_hits: bool,
}

impl Baseline {
    pub fn failing_with(&self, blame: Blame) -> impl Iterator<Item = &Failing> {
        self.failing.iter().filter(move |failing| failing.blame == blame)
    }

    pub fn broken_by_commit(&self) -> impl Iterator<Item = &Failing> {
        self.failing_with(Blame::Commit)
    }

    pub fn commit_broke_a_test(&self) -> bool {
        self.broken_by_commit().next().is_some()
    }

    /// The failures that the commit caused, a list for each file.
    pub fn broken_by_file(&self) -> Vec<Vec<&Failing>> {
        let mut lists = Vec::new();
        for file in words::distinct(self.broken_by_commit().map(|failing| &failing.case.file)) {
            lists.push(self.broken_by_commit().filter(|failing| failing.case.file == *file).collect());
        }
        lists
    }

    /// Takes in more test files, which the change was not thought to affect.
    pub fn add(&mut self, tester: &mut Tester, files: Vec<String>) {
        let results = tester.run(&files, &Revision::of(Tree::Head));
        let mut failing = blame::judge(tester, &files, &results, None);
        failing.retain(|failing| files.contains(&failing.case.file));
        self.failing.extend(failing);
        self.results.merge(results);
        self.files.extend(files);
    }

    /// Whether a test that is written now could be run and judged.
    pub fn can_run_tests(&self) -> bool {
        if self.unchecked.is_empty() {
            return true;
        }
        let has_unexplained_crash =
            self.failing_with(Blame::Unknown).any(|failing| self.results.crash_of(&failing.case.file).is_some());
        self.results.any_passed() && !self.loads_other_code && !has_unexplained_crash
    }

    /// Tells the report what went unchecked or became flaky, and how the tests ended. `last` has the results of the final tree.
    pub fn report(&self, last: &Results, flaky_since: &[Case]) -> tidegate_sdk::Result<()> {
        for reason in &self.unchecked {
            report::unchecked(reason);
        }
        for failing in &self.failing {
            if let Some(how_often) = &failing.newly_flaky {
                newly_flaky_test(failing, how_often).report();
            }
        }
        let mut last = last.clone();
        for flaky in self.failing_with(Blame::Flaky) {
            if let Some(verdict) = last.cases.get_mut(&flaky.case) {
                *verdict = Verdict::Passed;
            }
        }
        let Counts { passed, failed, skipped } = last.counts();
        if passed + failed + skipped == 0 {
            return Ok(());
        }
        let subjects = |blame: Blame| self.failing_with(blame).map(|failing| failing.subject.clone()).collect();
        let mut flaky: Vec<String> = subjects(Blame::Flaky);
        flaky.extend(flaky_since.iter().map(Case::label));
        let failed_before = self.failing_with(Blame::Older).filter(|older| last.failure(&older.case).is_some()).count();
        TestSummary { passed, failed, skipped, failed_before, older_failures: subjects(Blame::Older), flaky }.report()
    }
}

/// The finding for the failures that a commit caused in one file.
pub fn broken_test(failures: &[&Failing]) -> Finding {
    let first = failures[0];
    let path = &first.case.file;
    let names = listed_subjects(failures.iter().map(|failing| failing.short_name()));
    let ending = if failures.len() == 1 { "s" } else { "" };
    let message = if failures.iter().all(|failing| failing.has_vanished) {
        format!("{names} passed on the parent, and no longer run{ending}.")
    } else {
        format!("{names} fail{ending} on this commit, and did not on its parent.")
    };
    let cases = declared::cases(Tree::Head, path);
    let line = declared::declaration_of(&cases, first.short_name()).map(|case| case.line);
    let finding = Finding::new(BROKEN_TEST, Priority::High, path, message)
        .evidence([start_and_end(&first.said)])
        .suggest(path)
        .advice("Mend the code, or the test if the change was meant.");
    Finding { line, ..finding }
}

/// No agent is asked to repair it, since a few passing runs would not show that it has.
fn newly_flaky_test(failing: &Failing, how_often: &str) -> Finding {
    let name = listed_subjects([failing.short_name()].into_iter());
    let message = format!("{name} fails in {how_often} on this commit, and in none of as many on its parent.");
    let finding = broken_test(&[failing]).symbol(&failing.case.name);
    Finding { message, ..finding.advice("Look for a race, or for a use of time or chance, in the change.") }
}

/// A command comes with backticks of its own.
pub(crate) fn listed_subjects<'a>(subjects: impl Iterator<Item = &'a String>) -> String {
    words::listed(&subjects.collect::<Vec<_>>()).replace("``", "`")
}

fn start_and_end(text: &str) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    if lines.len() > EVIDENCE_LINES {
        let middle = EVIDENCE_LINES / 2..lines.len() - EVIDENCE_LINES / 2;
        lines.splice(middle, ["…"]);
    }
    lines.join("\n")
}
