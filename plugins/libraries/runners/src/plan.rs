//! The tests to run for a change, and the runs that measure them.

use std::rc::Rc;

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::roles;
use tidegate_language::runners::WHOLE_RUN;
use tidegate_languages::FINDING_RUNNERS;
use tidegate_languages::other::SAMPLE_EXTENSIONS;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report;
use tidegate_text::{paths, words};

use crate::affected::{self, Selection, projects};
use crate::baseline::{Baseline, Blame, CURE, listed_subjects};
use crate::probes::Probes;
use crate::suites::stands_for_all;
use crate::{Case, Results, Tester, Verdict, blame, canary, declared, vanished};

#[derive(Default)]
pub struct Plan {
    pub files: Vec<String>,
    /// The affected tests that no command runs.
    pub unowned: Vec<String>,
    selection: Selection,
    probes: Rc<Probes>,
    has_partial_hits: bool,
    /// A second run of the files that failed.
    repeated: Option<Results>,
}

impl Plan {
    pub fn new(tester: &mut Tester, change: &Change) -> Self {
        let selection = affected::select(change);
        let mut files = Vec::new();
        let mut unowned = Vec::new();
        for test in &selection.tests {
            match tester.suites.runner_of(test) {
                Some(runner) if runner.drives_browser => {}
                Some(_) => files.push(test.clone()),
                None if roles::is_end_to_end(test) || roles::is_type_test(test) => {}
                None if is_a_sample(test, change) => {}
                None => unowned.push(test.clone()),
            }
        }
        for manifest in words::distinct(selection.relevant.iter().flat_map(|path| projects::packages_to_test(path))) {
            if tester.suites.runner_of(&manifest).is_some() {
                files.push(manifest);
            }
        }
        Self { files, unowned, selection, ..Self::default() }.widened_if_empty(tester)
    }

    /// A plan for just these files. If there are none, it is for the project that `path` is in.
    pub fn of_files(tester: &mut Tester, files: Vec<String>, path: &str) -> Self {
        let selection = Selection { relevant: vec![path.into()], ..Selection::default() };
        Self { files, selection, ..Self::default() }.widened_if_empty(tester)
    }

    /// The results will have the hits of these probes.
    pub fn with_probes(self, probes: Rc<Probes>) -> Self {
        Self { probes, ..self }
    }

    fn widened_if_empty(mut self, tester: &mut Tester) -> Self {
        if self.files.is_empty() {
            self.widen(tester);
        }
        self
    }

    /// Adds all that the runners find by themselves, which may be tests that we do not know as such. Says whether that
    /// added anything.
    fn widen(&mut self, tester: &mut Tester) -> bool {
        let count_before = self.files.len();
        for path in &self.selection.relevant {
            if let Some(entry) = entry_for_all_tests(tester, path)
                && !self.files.contains(&entry)
            {
                self.files.push(entry);
            }
        }
        self.files.len() > count_before
    }

    /// Runs the tests. Also runs the parent's, as far as that is needed to judge them.
    pub fn measure(mut self, tester: &mut Tester, change: &Change) -> Baseline {
        let mut baseline = Baseline::default();
        if !self.files.is_empty() {
            baseline.results = self.run_on_head(tester);
            baseline.failing = blame::judge(tester, &self.files, &baseline.results, self.repeated.take());
            baseline.has_partial_hits = self.has_partial_hits;
            baseline.is_thorough = tester.is_thorough();
            let mut may_have_lost_cases = self.files.clone();
            if !self.has_partial_hits
                && let Some(reached) = self.probes.tests_reached(change, &baseline.results)
            {
                may_have_lost_cases.retain(|file| reached.contains(file));
            }
            baseline.failing.extend(vanished::find(tester, change, &may_have_lost_cases, &baseline.results));
        }
        baseline.unchecked = self.unchecked(&baseline);
        // A test that the commit broke has shown that it runs the commit's code.
        if !baseline.commit_broke_a_test() {
            self.forget_loaded_sources(&baseline.results);
            let reasons = canary::check(tester, change, &self.selection, &baseline.results);
            baseline.loads_other_code = !reasons.is_empty();
            baseline.unchecked.extend(reasons);
        }
        Baseline { files: self.files, ..baseline }
    }

    fn run_with_probes(&mut self, tester: &mut Tester) -> Results {
        let run = self.probes.run(tester, &self.files);
        self.has_partial_hits = run.has_partial_hits;
        self.repeated = run.repeated;
        run.results
    }

    /// A hit shows that the tests load the copy's code. An exit status alone must still be seen to notice a failure.
    fn forget_loaded_sources(&mut self, results: &Results) {
        if results.cases.keys().any(Case::is_whole_run) {
            return;
        }
        for loaded in self.probes.files.iter().filter(|file| file.was_loaded(results)) {
            let project = projects::nearest_manifest(&loaded.path);
            let is_beside = |path: &str| {
                projects::nearest_manifest(path) == project && roles::family(path) == roles::family(&loaded.path)
            };
            self.selection.importers.retain(|source, _| !is_beside(source));
        }
    }

    /// For a command that has just passed, and has no report to give. Says why it shows nothing, if that is so.
    pub fn check_loading(self, tester: &mut Tester, change: &Change) -> Vec<String> {
        let mut passed = Results::default();
        for file in &self.files {
            passed.add(file, WHOLE_RUN, Verdict::Passed);
        }
        canary::check(tester, change, &self.selection, &passed)
    }

    /// Builds the project first, if the tests turn out to need that.
    pub fn run_on_head(&mut self, tester: &mut Tester) -> Results {
        report::log(&format!("running {} affected test files", self.files.len()));
        let mut results = self.run_with_probes(tester);
        if results.cases.is_empty() && !results.has_trouble() && self.widen(tester) {
            results = self.run_with_probes(tester);
        }
        let may_lack_a_build = results.has_trouble()
            || results.cases.is_empty()
            || results.failures().any(|failed| self.selection.opaque.contains(&failed.case.file));
        if !may_lack_a_build || !tester.could_prepare_more(&self.files) {
            return results;
        }

        report::log("installing and building all that the project can, and running the tests again");
        tester.set_thorough(true);
        let built = self.run_with_probes(tester);
        let failed_to_install = built.crashes.iter().any(|crash| crash.is_in_setup);
        if !built.cases.is_empty() || (results.cases.is_empty() && !failed_to_install) {
            return built;
        }
        // A build or an install that does not work here is no reason to do without the tests that did run.
        tester.set_thorough(false);
        self.repeated = None;
        for (first, second) in results.crashes.iter_mut().zip(&built.crashes) {
            if first.said != second.said {
                first.said += &format!("\n{}", second.said);
            }
        }
        results
    }

    /// Why the run is no evidence that the change is sound, if it is none.
    fn unchecked(&self, baseline: &Baseline) -> Vec<String> {
        let mut reasons = Vec::new();
        if let Some(first) = baseline.failing_with(Blame::Unknown).next() {
            let subjects = listed_subjects(baseline.failing_with(Blame::Unknown).map(|failing| &failing.subject));
            let said = &first.said;
            reasons.push(format!("{subjects} gave no result that can be compared with the parent's.\n{said}\n{CURE}"));
        }
        if !self.unowned.is_empty() {
            let cure = "hint: set `commands.test` to the command that runs them";
            reasons.push(format!("No known command runs {}.\n{cure}", words::listed(&self.unowned)));
        }
        if !reasons.is_empty() || baseline.commit_broke_a_test() {
            return reasons;
        }

        let test_files: Vec<&String> = self.files.iter().filter(|file| !stands_for_all(file)).collect();
        let results = &baseline.results;
        if results.any_passed() || baseline.failing_with(Blame::Flaky).next().is_some() {
            return self.sources_whose_tests_did_not_run(&test_files, results);
        }
        if let Some(failed) = results.failures().next() {
            reasons.push(format!("No test passes, on this commit or on its parent.\n{}\n{CURE}", failed.said));
        } else if !test_files.is_empty() {
            reasons.push(format!("The runner ran no test of {}.\n{CURE}", words::listed(&test_files)));
        }
        reasons
    }

    fn sources_whose_tests_did_not_run(&self, test_files: &[&String], results: &Results) -> Vec<String> {
        // Tests that are compiled first are reported under other names, so nothing can be told.
        if results.cases.keys().any(|case| !repo::exists(Tree::Head, &case.file)) {
            return Vec::new();
        }
        let mut reasons = Vec::new();
        for (source, importers) in &self.selection.importers {
            let tests: Vec<&String> =
                importers.iter().filter(|test| test_files.contains(test) && !roles::is_type_test(test)).collect();
            let any_ran = tests.iter().any(|test| results.cases_in(test).any(|case| results.ran(case)));
            if !any_ran && tests.iter().any(|test| !declared::cases(Tree::Head, test).is_empty()) {
                let cure = "hint: have the project's test command include them, or set `commands.test`";
                let tests = words::listed(&tests);
                reasons.push(format!("The tests of {source} were left out or skipped: {tests}.\n{cure}"));
            }
        }
        reasons
    }
}

/// Whether a file among the tests is likely data for them, as the SQL files of a parser in Python are.
fn is_a_sample(path: &str, change: &Change) -> bool {
    let is_in_its_language = |source: &File| roles::family(source.path()) == roles::family(path);
    SAMPLE_EXTENSIONS.contains(&paths::extension(path))
        && !roles::is_named_as_a_test(path)
        && !change.sources().any(is_in_its_language)
}

/// What stands, in a list of test files, for all the tests of the project that a path is in.
fn entry_for_all_tests(tester: &mut Tester, path: &str) -> Option<String> {
    if let Some(entry) = tester.suites.unknown_runner_for(path) {
        return Some(entry);
    }
    let mut manifests = FINDING_RUNNERS.iter().filter_map(|language| language.fallback_manifest(Tree::Head, path));
    manifests.find(|manifest| tester.suites.runs_without_browser(manifest))
}
