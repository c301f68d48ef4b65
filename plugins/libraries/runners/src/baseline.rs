//! How the affected tests stand on the commit: what ran, which failures are its doing, and what could not be checked.

use serde::{Deserialize, Serialize};
use tidegate_analysis::change::Change;
use tidegate_analysis::roles;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, Finding, Priority, TestSummary};
use tidegate_text::{paths, words};

use crate::affected::{self, Selection};
pub use crate::blame::{Blame, Failing};
use crate::packages::MANIFEST;
use crate::suites::{STATED_COMMAND, stands_for_all};
use crate::{Ground, Results, Runner, Tester, blame, canary, declared, nearest, vanished};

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
}

/// The tests to run for a change.
pub struct Plan {
    pub files: Vec<String>,
    /// The affected tests that no command runs.
    pub unowned: Vec<String>,
    selection: Selection,
}

impl Plan {
    pub fn new(tester: &mut Tester, change: &Change) -> Self {
        let selection = affected::select(change);
        let (mut files, mut unowned) = (Vec::new(), Vec::new());
        for test in &selection.tests {
            match tester.suites.runner_of(test) {
                // These need a browser and a server, and are run only to prove a new one.
                Some(Runner::Playwright) => {}
                None if roles::is_end_to_end(test) || roles::is_type_test(test) => {}
                None => unowned.push(test.clone()),
                Some(_) => files.push(test.clone()),
            }
        }
        let mut whole = Vec::new();
        for path in &selection.relevant {
            // A crate is built as one, and the examples in its comments are tests too.
            if roles::family(path) == "rs" || ["Cargo.toml", "Cargo.lock"].contains(&paths::name(path)) {
                whole.extend(affected::crates_that_use(path).iter().map(|dir| paths::join(dir, "Cargo.toml")));
            }
        }
        files.extend(words::distinct(whole).into_iter().filter(|manifest| tester.suites.runner_of(manifest).is_some()));
        let mut plan = Self { files, unowned, selection };
        if plan.files.is_empty() {
            plan.widen(tester);
        }
        plan
    }

    /// Adds all that the runners find by themselves, which may be tests that we do not know as such.
    fn widen(&mut self, tester: &mut Tester) -> bool {
        let before = self.files.len();
        for path in &self.selection.relevant {
            let package = nearest(Tree::Head, path, &[MANIFEST]).map(|dir| paths::join(dir, MANIFEST));
            let has_runner = |tester: &mut Tester, manifest: &str| {
                tester.suites.runner_of(manifest).is_some_and(|it| it != Runner::Playwright)
            };
            let whole = match package {
                _ if tester.suites.has_stated_command() => STATED_COMMAND.into(),
                Some(manifest) if has_runner(tester, &manifest) => manifest,
                _ => continue,
            };
            if !self.files.contains(&whole) {
                self.files.push(whole);
            }
        }
        self.files.len() > before
    }

    /// Runs the tests. Also runs the parent's, as far as that is needed to judge them.
    pub fn measure(mut self, tester: &mut Tester, change: &Change) -> Baseline {
        let mut baseline = Baseline::default();
        if !self.files.is_empty() {
            let results = self.run_on_head(tester);
            let failing = blame::judge(tester, &self.files, &results);
            baseline = Baseline { results, failing, is_thorough: tester.is_thorough(), ..baseline };
            baseline.failing.extend(vanished::find(tester, change, &self.files, &baseline.results));
        }
        baseline.unchecked = self.unchecked(&baseline);
        // A test that the commit broke has shown that it runs the commit's code.
        if baseline.broken_by_commit().next().is_none() {
            let reasons = canary::check(tester, change, &self.selection, &baseline.results);
            baseline.loads_other_code = !reasons.is_empty();
            baseline.unchecked.extend(reasons);
        }
        Baseline { files: self.files, ..baseline }
    }

    /// For a command that has just passed, and has no report to give. Says why it shows nothing, if that is so.
    pub fn check_loading(self, tester: &mut Tester, change: &Change) -> Vec<String> {
        let mut passed = Results::default();
        for file in &self.files {
            passed.add(file, crate::results::WHOLE_RUN, crate::Verdict::Passed);
        }
        canary::check(tester, change, &self.selection, &passed)
    }

    /// A plan for just these files.
    pub fn of_files(tester: &mut Tester, files: Vec<String>, project: &str) -> Self {
        let selection = Selection { relevant: vec![project.into()], ..Selection::default() };
        let mut plan = Self { files, unowned: Vec::new(), selection };
        if plan.files.is_empty() {
            plan.widen(tester);
        }
        plan
    }

    /// Builds the project first, if the tests turn out to need that.
    pub fn run_on_head(&mut self, tester: &mut Tester) -> Results {
        report::log(&format!("running {} affected test files", self.files.len()));
        let head = Ground::on(Tree::Head);
        let mut results = tester.run(&self.files, &head);
        if results.cases.is_empty() && !results.has_trouble() && self.widen(tester) {
            results = tester.run(&self.files, &head);
        }
        let may_lack_a_build = results.has_trouble()
            || results.cases.is_empty()
            || results.failures().any(|(case, _)| self.selection.opaque.contains(&case.file));
        if may_lack_a_build && tester.could_prepare_more(&self.files) {
            report::log("installing and building all that the project can, and running the tests again");
            tester.set_thorough(true);
            let built = tester.run(&self.files, &head);
            let failed_to_install = built.crashes.iter().any(|crash| crash.is_in_setup);
            if !built.cases.is_empty() || results.cases.is_empty() && !failed_to_install {
                return built;
            }
            // A build or an install that does not work here is no reason to do without the tests that did run.
            tester.set_thorough(false);
            for (crash, said) in results.crashes.iter_mut().zip(built.crashes.iter().map(|crash| &crash.said)) {
                if crash.said != *said {
                    crash.said += &format!("\n{said}");
                }
            }
        }
        results
    }

    fn unchecked(&self, baseline: &Baseline) -> Vec<String> {
        let mut reasons = Vec::new();
        let unknown: Vec<&Failing> =
            baseline.failing.iter().filter(|failing| failing.blame == Blame::Unknown).collect();
        if let Some(first) = unknown.first() {
            let names: Vec<&str> = unknown.iter().map(|failing| failing.subject.as_str()).collect();
            let subjects = words::listed(&names).replace("``", "`");
            reasons.push(format!(
                "{subjects} gave no result that can be compared with the parent's.\n{}\n{CURE}",
                first.said
            ));
        }
        if !self.unowned.is_empty() {
            let cure = "hint: set `commands.test` to the command that runs them";
            reasons.push(format!("No known command runs {}.\n{cure}", words::listed(&self.unowned)));
        }
        let known: Vec<&String> = self.files.iter().filter(|file| !stands_for_all(file)).collect();
        if !reasons.is_empty() || baseline.broken_by_commit().next().is_some() {
            return reasons;
        }
        let results = &baseline.results;
        if !results.any_passed() && baseline.failing.iter().all(|failing| failing.blame != Blame::Flaky) {
            if let Some((_, said)) = results.failures().next() {
                reasons.push(format!("No test passes, on this commit or on its parent.\n{said}\n{CURE}"));
            } else if !known.is_empty() {
                reasons.push(format!("The runner ran no test of {}.\n{CURE}", words::listed(&known)));
            }
            return reasons;
        }
        // Tests that are compiled first are reported under other names.
        if results.cases.keys().all(|case| repo::exists(Tree::Head, &case.file)) {
            for (source, importers) in &self.selection.importers {
                let tests: Vec<&String> =
                    importers.iter().filter(|test| known.contains(test) && !roles::is_type_test(test)).collect();
                let any_ran = |test: &&String| results.of_file(test).any(|(case, _)| results.ran(case));
                if !tests.iter().any(any_ran) && tests.iter().any(|test| !declared::cases(Tree::Head, test).is_empty())
                {
                    let cure = "hint: have the project's test command include them, or set `commands.test`";
                    reasons.push(format!(
                        "The tests of {source} were left out or skipped: {}.\n{cure}",
                        words::listed(&tests)
                    ));
                }
            }
        }
        reasons
    }
}

impl Baseline {
    pub fn broken_by_commit(&self) -> impl Iterator<Item = &Failing> {
        self.failing.iter().filter(|failing| failing.blame == Blame::Commit)
    }

    /// Takes in more test files, which the change was not thought to affect.
    pub fn add(&mut self, tester: &mut Tester, files: Vec<String>) {
        let results = tester.run(&files, &Ground::on(Tree::Head));
        self.failing
            .extend(blame::judge(tester, &files, &results).into_iter().filter(|it| files.contains(&it.case.file)));
        self.results.merge(results);
        self.files.extend(files);
    }

    /// Whether a test that is written now could be run and judged.
    pub fn can_run_tests(&self) -> bool {
        let is_hopeless = |it: &Failing| it.blame == Blame::Unknown && self.results.crash_of(&it.case.file).is_some();
        self.unchecked.is_empty()
            || self.results.any_passed() && !self.loads_other_code && !self.failing.iter().any(is_hopeless)
    }

    /// Tells the report what went unchecked, and how the tests ended. `last` has the results of the final tree.
    pub fn report(&self, last: &Results) -> tidegate_sdk::Result<()> {
        self.unchecked.iter().for_each(|reason| report::unchecked(reason));
        let named =
            |blame: Blame| self.failing.iter().filter(|it| it.blame == blame).map(|it| it.subject.clone()).collect();
        let mut last = last.clone();
        for flaky in self.failing.iter().filter(|it| it.blame == Blame::Flaky) {
            last.cases.entry(flaky.case.clone()).and_modify(|verdict| *verdict = crate::Verdict::Passed);
        }
        let [passed, failed, skipped] = last.counts();
        if passed + failed + skipped == 0 {
            return Ok(());
        }
        TestSummary { passed, failed, skipped, older_failures: named(Blame::Older), flaky: named(Blame::Flaky) }
            .report()
    }
}

/// The failures that the commit caused, by file.
pub fn by_file(baseline: &Baseline) -> Vec<Vec<&Failing>> {
    let files = words::distinct(baseline.broken_by_commit().map(|failing| &failing.case.file));
    files.into_iter().map(|file| baseline.broken_by_commit().filter(|it| it.case.file == *file).collect()).collect()
}

/// The finding for the failures that a commit caused in one file.
pub fn broken_test(failing: &[&Failing]) -> Finding {
    let path = &failing[0].case.file;
    let names: Vec<&str> =
        failing.iter().map(|it| if it.case.name.is_empty() { &it.subject } else { &it.case.name }.as_str()).collect();
    let cases = declared::cases(Tree::Head, path);
    let line = declared::case_named(&cases, names[0]).map(|at| cases[at].line);
    let names = words::listed(&names).replace("``", "`");
    let message = if failing.iter().all(|it| it.has_vanished) {
        format!("{names} passed on the parent, and no longer runs.")
    } else {
        format!("{names} fails on this commit, and did not on its parent.")
    };
    let lines: Vec<&str> = failing[0].said.lines().collect();
    let evidence = if lines.len() > EVIDENCE_LINES {
        [&lines[..EVIDENCE_LINES / 2], &["…"], &lines[lines.len() - EVIDENCE_LINES / 2..]].concat().join("\n")
    } else {
        lines.join("\n")
    };
    let finding = Finding::new(BROKEN_TEST, Priority::High, path, message).evidence([evidence]);
    Finding { line, ..finding.suggest(path).advice("Mend the code, or the test if the change was meant.") }
}
