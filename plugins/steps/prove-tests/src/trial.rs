//! Sifting what the agent wrote, until only what is proven is left.

use std::cell::RefCell;
use std::collections::BTreeMap;

use tidegate_analysis::change::{self, Change};
use tidegate_analysis::kinds::STALE_TEST;
use tidegate_analysis::roles;
use tidegate_outputs::{Failure, Fault};
use tidegate_runners::baseline::Baseline;
use tidegate_runners::{Case, Ground, Results, Runner, Suites, Tester};
use tidegate_sdk::repo::{ChangedFile, Tree};
use tidegate_sdk::report::{self, RecordedFinding};
use tidegate_sdk::syntax::TestCase;
use tidegate_sdk::workspace::Edit;
use tidegate_text::words;

use crate::proof::{self, Witness};
use crate::vet;
use crate::written::{self, Side, Written};

pub const RUNS: usize = 3;

pub struct Trial<'a> {
    pub change: &'a Change,
    pub gaps: &'a [RecordedFinding],
    pub baseline: &'a Baseline,
    /// Every file that the draft changes.
    pub files: Vec<Written>,
    /// Browser tests that there is no server for.
    pub unrun: Vec<String>,
    /// By the gap's id.
    pub proofs: BTreeMap<&'a str, Vec<Witness>>,
    pub failures: Vec<Failure>,
    /// Of the affected and the kept tests, with all that is kept in place.
    pub after: Option<Results>,
    tester: RefCell<Tester>,
}

pub fn is_browser_test(path: &str) -> bool {
    Suites::new(Tree::Head).runner_of(path) == Some(Runner::Playwright)
}

pub fn can_run(path: &str) -> bool {
    Suites::new(Tree::Head)
        .of(path)
        .first()
        .is_some_and(|suite| suite.runner != Runner::Playwright || suite.starts_its_server())
}

impl<'a> Trial<'a> {
    pub fn new(
        change: &'a Change,
        gaps: &'a [RecordedFinding],
        baseline: &'a Baseline,
        edits: Vec<ChangedFile>,
        tester: Tester,
    ) -> Self {
        let files = edits.into_iter().map(Written::read).collect();
        Self {
            change,
            gaps,
            baseline,
            files,
            unrun: Vec::new(),
            proofs: BTreeMap::new(),
            failures: Vec::new(),
            after: None,
            tester: RefCell::new(tester),
        }
    }

    pub fn hold(&mut self) {
        (0..self.files.len()).for_each(|at| self.vet(at));
        let candidates = self.first_run();
        for gap in self.gaps.iter().filter(|gap| gap.finding.kind != STALE_TEST) {
            let in_browser = gap.finding.suggested_path.as_deref().is_some_and(roles::is_end_to_end);
            let suited: Vec<Case> =
                candidates.iter().filter(|case| !in_browser || is_browser_test(&case.file)).cloned().collect();
            if !suited.is_empty() {
                let found = proof::witnesses(self, &gap.finding, &suited);
                self.proofs.insert(&gap.id, found);
            }
        }
        self.drop_unnoticing(&candidates);
        self.confirm();
    }

    pub fn kept(&self) -> impl Iterator<Item = &Written> {
        self.files.iter().filter(|file| !file.refused)
    }

    fn kept_tests(&self) -> Vec<String> {
        self.kept()
            .filter(|file| file.after.is_some() && written::holds_tests(file.path()))
            .map(|file| file.path().into())
            .collect()
    }

    /// Whether the agent changed the product's own code in this file.
    pub fn edits_product(file: &Written) -> bool {
        let code = |side: &Option<Side>| side.as_ref().map(|side| side.split()[0].trim().to_string());
        !roles::is_test_side(file.path()) && code(&file.before) != code(&file.after)
    }

    /// Runs the files of these cases, with only what is still in the running in place.
    pub fn run(&self, cases: &[Case], extra: Vec<Edit>, timeout_ms: Option<u64>) -> Results {
        self.run_files(&words::distinct(cases.iter().map(|case| case.file.clone())), extra, timeout_ms)
    }

    fn run_files(&self, files: &[String], extra: Vec<Edit>, timeout_ms: Option<u64>) -> Results {
        let sifted = self
            .files
            .iter()
            .filter(|file| (file.refused || !file.dropped.is_empty()) && extra.iter().all(|it| it.path != file.path()));
        let edits =
            sifted.map(|file| Edit { path: file.path().into(), text: file.text() }).chain(extra.clone()).collect();
        self.tester.borrow_mut().run(files, &Ground { timeout_ms, ..Ground::with(Tree::Draft, edits) })
    }

    pub fn source_of(&self, case: &Case) -> Option<String> {
        let side = self.files.iter().find(|file| file.path() == case.file)?.after.as_ref()?;
        Some(side.source_of(&side.cases()[side.case_named(&case.name)?]))
    }

    /// Whether a case of the commit's version of a file is out of date, and so may be rewritten.
    pub fn is_stale(&self, file: &Written, old: &TestCase) -> bool {
        let Some(before) = &file.before else { return false };
        let failing = self.baseline.broken_by_commit().filter(|it| it.case.file == file.path());
        let mut failing = failing.map(|it| &it.case.name);
        let mut flagged =
            self.gaps.iter().map(|gap| &gap.finding).filter(|it| it.kind == STALE_TEST && it.path == file.path());
        failing.any(|name| name.is_empty() || before.case_named(name).is_some_and(|at| before.cases()[at] == *old))
            || flagged.any(|finding| finding.line.is_some_and(|line| old.holds(line)))
    }

    /// It may be one that a macro or a loop makes, and so be in no case of the source.
    pub fn has_broken_case(&self, file: &Written) -> bool {
        self.baseline.broken_by_commit().any(|failing| failing.case.file == file.path())
    }

    fn was_out_of_date(&self, file: &Written) -> bool {
        self.has_broken_case(file) || file.old_cases().iter().any(|old| self.is_stale(file, old))
    }

    /// An edited case that was stale, or a new one that took a stale one's place.
    fn replaces_stale(&self, file: &Written, at: usize) -> bool {
        let case = &file.cases()[at];
        let in_its_place = |old: &&TestCase| {
            file.diff
                .hunks
                .iter()
                .any(|hunk| hunk.old_range().contains(&old.line) && hunk.new_range().contains(&case.line))
        };
        file.original(at)
            .or_else(|| file.old_cases().iter().find(in_its_place))
            .is_some_and(|old| self.is_stale(file, old))
    }

    fn vet(&mut self, at: usize) {
        let (file, anything_broke) = (&self.files[at], self.baseline.broken_by_commit().next().is_some());
        let path = file.path();
        if Self::edits_product(file) && !anything_broke {
            return self.refuse(
                at,
                Fault::OutOfScope,
                format!("It changes the product's code in {path}, though the commit broke no test."),
            );
        }
        if file.is_support() && !anything_broke && file.diff.hunks.iter().any(|hunk| hunk.old_lines > 0) {
            return self.refuse(at, Fault::TestWeakened, format!("It alters {path}, which other tests rely on."));
        }
        if !written::holds_tests(path) {
            return;
        }
        if is_browser_test(path) && !can_run(path) {
            self.unrun.push(path.into());
            self.files[at].refused = true;
            return;
        }
        let removed: Vec<&str> = self
            .change
            .sources()
            .flat_map(|it| &it.class.symbols)
            .filter(|it| it.old_name.is_none())
            .filter_map(change::former_name)
            .collect();
        let tests_what_is_gone = |old: &TestCase| {
            let source = file.before.as_ref().map(|side| side.source_of(old)).unwrap_or_default();
            let names_it = |name: &&str| {
                words::contains(&source, name.rsplit(' ').next().and_then(|it| it.split("/{").next()).unwrap_or(name))
            };
            self.is_stale(file, old) && removed.iter().any(names_it)
        };
        if let Some(how) =
            vet::weakening(file, self.has_broken_case(file), |old| self.is_stale(file, old), tests_what_is_gone)
        {
            return self.refuse(at, Fault::TestWeakened, how);
        }
        let objections: Vec<_> = file
            .after
            .iter()
            .flat_map(|side| {
                file.fresh()
                    .into_iter()
                    .filter_map(|case| Some((case, vet::objection(self.change, side, &side.cases()[case])?)))
            })
            .collect();
        objections.into_iter().for_each(|(case, (fault, detail))| self.drop_case(at, case, fault, detail));
    }

    /// The new and edited cases that pass.
    fn first_run(&mut self) -> Vec<Case> {
        self.refuse_emptied();
        let paths = self.kept_tests();
        if paths.is_empty() {
            return Vec::new();
        }
        report::log("running the written tests");
        let (results, mut candidates) = (self.run_files(&paths, Vec::new(), None), Vec::new());
        for at in (0..self.files.len())
            .filter(|at| paths.iter().any(|path| path == self.files[*at].path()))
            .collect::<Vec<_>>()
        {
            let (path, fresh) = (self.files[at].path().to_string(), self.files[at].fresh());
            if let Some(said) = results.trouble(&path) {
                self.refuse(at, Fault::TestFails, format!("{path} does not load or finish.\n{said}"));
                continue;
            }
            let mut ran = Vec::new();
            for (case, _) in results.of_file(&path) {
                let index = self.files[at]
                    .after
                    .as_ref()
                    .and_then(|side| side.case_named(&case.name))
                    .filter(|it| fresh.contains(it));
                ran.extend(index.filter(|_| results.passed(case) || results.failure(case).is_some()));
                // A JUnit report may not say which file a case is in.
                let is_new =
                    case.is_whole_run() || !self.baseline.results.cases.keys().any(|known| known.name == case.name);
                match (results.failure(case).filter(|_| index.is_some() || is_new), index) {
                    (Some(said), Some(index)) => self.drop_case(
                        at,
                        index,
                        Fault::TestFails,
                        format!("The test \"{}\" fails.\n{said}", case.name),
                    ),
                    (Some(said), None) => {
                        self.refuse(at, Fault::TestFails, format!("The test \"{}\" fails.\n{said}", case.name))
                    }
                    (None, _) => {
                        candidates.extend((results.passed(case) && (index.is_some() || is_new)).then(|| case.clone()))
                    }
                }
            }
            // A name that is computed cannot be matched, so its rows are judged as they come.
            let unmatched = candidates.iter().any(|case: &Case| case.file == path && self.source_of(case).is_none());
            for index in fresh.into_iter().filter(|index| !ran.contains(index) && !unmatched) {
                let detail = format!("The test \"{}\" never ran.", self.files[at].cases()[index].name);
                self.drop_case(at, index, Fault::TestNeverRan, detail);
            }
        }
        self.refuse_emptied();
        candidates.retain(|case| self.is_live(case));
        candidates
    }

    pub fn is_live(&self, case: &Case) -> bool {
        let file = self.kept().find(|file| file.path() == case.file);
        file.is_some_and(|file| {
            file.after
                .as_ref()
                .and_then(|side| side.case_named(&case.name))
                .is_none_or(|at| !file.dropped.contains(&at))
        })
    }

    fn drop_unnoticing(&mut self, candidates: &[Case]) {
        let noticed: Vec<Case> = self.proofs.values().flatten().map(|witness| witness.0.clone()).collect();
        let repaired: Vec<Case> = candidates
            .iter()
            .filter(|case| !noticed.contains(case) && self.baseline.results.fails(case))
            .cloned()
            .collect();
        let undone = self.change.sources().map(|file| proof::reverted(self, file));
        let on_parent =
            if repaired.is_empty() { Results::default() } else { self.run(&repaired, undone.collect(), None) };
        for case in candidates {
            let Some(at) = self.files.iter().position(|file| file.path() == case.file) else { continue };
            let file = &self.files[at];
            let index_of = |case: &Case| file.after.as_ref().and_then(|side| side.case_named(&case.name));
            let index = index_of(case);
            // One row of a table speaks for the table.
            let vouched = noticed.iter().any(|other| {
                other == case
                    || other.file == case.file
                        && (index.is_none() || index_of(other) == index)
                        && !file.cases().is_empty()
            });
            let mends = index.map_or(repaired.contains(case), |index| self.replaces_stale(file, index))
                && !on_parent.passed(case);
            let detail =
                format!("The test \"{}\" passes without the change too, so it shows nothing about it.", case.name);
            match index {
                _ if vouched || mends => {}
                Some(index) => self.drop_case(at, index, Fault::TestNoticesNothing, detail),
                None => self.refuse(at, Fault::TestNoticesNothing, detail),
            }
        }
        // An edit outside any case, such as a row of a table, must show as a new case.
        let idle = |file: &Written| {
            written::holds_tests(file.path())
                && file.after.is_some()
                && !file.is_support()
                && !Self::edits_product(file)
                && candidates.iter().all(|it| it.file != file.path())
        };
        let repairs = |file: &Written| self.was_out_of_date(file);
        for at in
            (0..self.files.len()).filter(|at| idle(&self.files[*at]) && !repairs(&self.files[*at])).collect::<Vec<_>>()
        {
            self.refuse(at, Fault::TestNeverRan, format!("No new test in {} ran.", self.files[at].path()));
        }
        self.refuse_emptied();
    }

    /// What is left must pass every time, and break nothing.
    fn confirm(&mut self) {
        for round in 0..RUNS {
            let own = self.kept_tests();
            if self.kept().next().is_none() {
                return;
            }
            report::log(&format!("confirming, run {} of {RUNS}", round + 1));
            let others = self
                .baseline
                .files
                .iter()
                .filter(|path| round == 0 || self.baseline.broken_by_commit().any(|it| it.case.file == **path));
            let paths = words::distinct(own.iter().chain(others).cloned());
            let results = self.run_files(&paths, Vec::new(), None);
            let has_new_crash = |case: &Case| {
                results.crash_of(&case.file).is_some() && self.baseline.results.crash_of(&case.file).is_none()
            };
            let was_failing = |case: &Case| {
                self.baseline
                    .failing
                    .iter()
                    .any(|it| it.case.file == case.file && (it.case.name == case.name || it.case.name.is_empty()))
            };
            let may_be_gone = |case: &Case| {
                self.kept().any(|file| {
                    file.path() == case.file
                        && !results.cases.contains_key(case)
                        && (file.old_cases().iter().any(|old| self.is_stale(file, old))
                            || file.has_renumbered(case, &self.baseline.results, &results))
                })
            };
            let must_pass =
                self.baseline.results.cases.keys().filter(|case| {
                    self.baseline.results.passed(case) && paths.contains(&case.file) && !may_be_gone(case)
                });
            let witnesses = self.proofs.values().flatten().map(|it| &it.0).filter(|case| self.is_live(case));
            let newly_failing = results.failures().map(|it| it.0).filter(|case| {
                !was_failing(case) || own.contains(&case.file) && !self.baseline.results.cases.contains_key(case)
            });
            let lost: Vec<Case> = words::distinct(
                must_pass
                    .chain(witnesses)
                    .chain(newly_failing)
                    .filter(|case| !results.passed(case) || has_new_crash(case))
                    .cloned(),
            );
            for case in &lost {
                let said = results.failure(case).or(results.trouble(&case.file)).unwrap_or("It no longer runs.");
                let (fault, verb) = if self.baseline.results.passed(case) {
                    (Fault::TestWeakened, "passed before, and does not now")
                } else {
                    (Fault::TestIsFlaky, "does not pass every time")
                };
                // Which edit broke a test in another file is unknown, so none is kept.
                let guilty: Vec<usize> = (0..self.files.len())
                    .filter(|at| !own.contains(&case.file) || self.files[*at].path() == case.file)
                    .collect();
                guilty.into_iter().for_each(|at| {
                    self.refuse(at, fault, format!("The test \"{}\" in {} {verb}.\n{said}", case.name, case.file))
                });
            }
            let mends_something = self.baseline.broken_by_commit().any(|it| {
                (round > 0 || paths.contains(&it.case.file) || results.of_file(&it.case.file).next().is_some())
                    && !it.persists(&results)
            });
            let is_repair = |file: &Written| {
                Self::edits_product(file)
                    || !written::holds_tests(file.path()) && file.before.is_some() && own.is_empty()
            };
            let useless = self.files.iter().position(|file| !file.refused && is_repair(file) && !mends_something);
            useless.inspect(|at| self.refuse(*at, Fault::TestFails, "The edit mends no broken test.".into()));
            if !lost.is_empty() || useless.is_some() {
                return self.confirm_again();
            }
            self.after.get_or_insert(results);
        }
    }

    /// Each time that this is reached a file has been refused, so it ends.
    fn confirm_again(&mut self) {
        self.after = None;
        self.refuse_emptied();
        self.confirm();
    }

    fn drop_case(&mut self, at: usize, case: usize, fault: Fault, detail: String) {
        let file = &mut self.files[at];
        if !file.refused && !file.dropped.contains(&case) {
            file.dropped.push(case);
            self.failures.push(Failure::new(fault, file.path(), detail));
        }
    }

    fn refuse(&mut self, at: usize, fault: Fault, detail: String) {
        if !std::mem::replace(&mut self.files[at].refused, true) {
            self.failures.push(Failure::new(fault, self.files[at].path(), detail));
        }
    }

    /// A test file with nothing left to its credit, and helpers with no test left to help.
    fn refuse_emptied(&mut self) {
        for at in 0..self.files.len() {
            let file = &self.files[at];
            let is_repair = self.was_out_of_date(file) && file.dropped.is_empty();
            let readable = file.after.as_ref().is_some_and(|side| side.outline.is_some());
            let only_rows = file.dropped.is_empty() && !file.cases().is_empty() && file.before.is_some();
            if written::holds_tests(file.path())
                && readable
                && !file.is_support()
                && file.fresh().is_empty()
                && !is_repair
                && !only_rows
                && !Self::edits_product(file)
            {
                match file.dropped.is_empty() {
                    true => self.refuse(at, Fault::TestNeverRan, format!("{} has no test in it.", file.path())),
                    false => self.files[at].refused = true,
                }
            }
        }
        if self.kept().all(Written::is_support) && self.baseline.broken_by_commit().next().is_none() {
            self.files.iter_mut().for_each(|file| file.refused = true);
        }
    }
}
