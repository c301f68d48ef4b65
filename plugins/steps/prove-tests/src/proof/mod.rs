//! Narrows what the agent wrote down to what is proven.
//!
//! A written test is proven when it passes on the commit, runs the changed code, fails twice when that is taken back or
//! made wrong, satisfies the project's checkers, and passes several times running without breaking another test.
//! [`Proof::run`] checks these in turn. A check either *drops* one case from its file, or *refuses* the whole file.
//! What is left is *kept*, and is delivered.

mod checkers;
mod confirm;
mod first_run;
mod reach;
mod screen;
mod unproven;
mod verdict;
mod witnesses;
mod wrong_code;

use std::cell::RefCell;
use std::collections::BTreeMap;

use tidegate_analysis::change::Change;
use tidegate_analysis::kinds::STALE_TEST;
use tidegate_analysis::roles;
use tidegate_checkers::edits::Checked;
use tidegate_outputs::{ChangedLines, Failure, Fault};
use tidegate_runners::baseline::Baseline;
use tidegate_runners::{Case, Results, Revision, Tester};
use tidegate_sdk::repo::{ChangedFile, Tree};
use tidegate_sdk::report::RecordedFinding;
use tidegate_sdk::syntax::TestCase;
use tidegate_sdk::workspace::Edit;
use tidegate_text::words;

use crate::reading::table_made_from;
use crate::written::{self, Written};
use reach::Reach;
use verdict::KeptFile;
pub use witnesses::Witness;

/// How many times running the kept tests must pass.
pub const RUNS: usize = 3;

pub struct Proof<'a> {
    pub change: &'a Change,
    pub gaps: &'a [RecordedFinding],
    /// How the tests did before the agent wrote anything.
    pub baseline: &'a Baseline,
    marks: ChangedLines,
    /// Every file that the agent edited, refused or not.
    pub files: Vec<Written>,
    pub unrun: Vec<Unrun>,
    /// By the gap's id.
    pub witnesses: BTreeMap<&'a str, Vec<Witness>>,
    /// The written cases that close no gap, and notice something else wrong with a changed symbol.
    pub neighbours: Vec<Witness>,
    /// The ids of the gaps whose code could not be made wrong, so that no test can be proven for them.
    pub unprovable: Vec<&'a str>,
    /// What the project's linters and type checkers said of the kept files.
    pub checked: Checked,
    /// Why each case was dropped, and each file refused.
    pub failures: Vec<Failure>,
    /// The results of the affected and the kept tests, with all kept edits in place. None if nothing is kept.
    pub confirmed: Option<Results>,
    /// Cases that the agent did not edit, which passed before and have since failed once.
    pub flaky: Vec<Case>,
    /// The written cases that were seen to pass with a change taken back.
    passed_without_change: RefCell<Vec<Case>>,
    pub reach: Reach,
    pub tester: RefCell<Tester>,
}

/// A browser test that there is no server for.
pub struct Unrun {
    pub path: String,
    pub runner: &'static str,
}

impl<'a> Proof<'a> {
    pub fn run(
        change: &'a Change,
        gaps: &'a [RecordedFinding],
        baseline: &'a Baseline,
        marks: ChangedLines,
        edits: Vec<ChangedFile>,
        tester: Tester,
    ) -> Self {
        let mut proof = Self {
            change,
            gaps,
            baseline,
            marks,
            neighbours: Vec::new(),
            unprovable: Vec::new(),
            checked: Checked::default(),
            files: edits.into_iter().map(Written::read).collect(),
            unrun: Vec::new(),
            witnesses: BTreeMap::new(),
            failures: Vec::new(),
            confirmed: None,
            flaky: Vec::new(),
            passed_without_change: RefCell::default(),
            reach: Reach::default(),
            tester: RefCell::new(tester),
        };
        screen::by_reading(&mut proof);
        let mut reach = Reach::prepare(change, &proof.files);
        let candidates = first_run::passing_cases(&mut proof, &mut reach);
        proof.find_witnesses(&candidates, &reach);
        proof.neighbours = witnesses::find_neighbours(&proof, &candidates, &reach);
        unproven::drop_cases(&mut proof, &candidates);
        let has_started_ahead = confirm::start_ahead(&mut proof);
        checkers::refuse_rejected(&mut proof);
        confirm::run_until_clean(&mut proof, &reach.results, has_started_ahead);
        Self { reach, ..proof }
    }

    fn find_witnesses(&mut self, candidates: &[Case], reach: &Reach) {
        for gap in self.gaps {
            if gap.finding.kind == STALE_TEST {
                continue;
            }
            let mut suited = candidates.to_vec();
            if gap.finding.suggested_path.as_deref().is_some_and(roles::is_end_to_end) {
                suited.retain(|case| written::browser_runner(&case.file).is_some());
            }
            suited.retain(|case| self.is_kept(case));
            if suited.is_empty() {
                continue;
            }
            let Some(mut found) = witnesses::find(self, &gap.finding, &suited) else {
                self.unprovable.push(&gap.id);
                continue;
            };
            found.retain(|witness| {
                witness.is_of_types || reach::keep_if_it_runs(self, reach, &gap.finding, &witness.case)
            });
            self.witnesses.insert(&gap.id, found);
        }
    }

    fn kept_files(&self) -> Vec<KeptFile> {
        let mut kept = Vec::new();
        for file in self.kept() {
            let holds_tests = written::holds_tests(file.path());
            kept.push(KeptFile {
                path: file.path().into(),
                is_test_file: holds_tests && file.after.is_some(),
                edits_product: file.edits_product(),
                edits_old_helper: !holds_tests && file.before.is_some(),
            });
        }
        kept
    }

    fn kept_test_files(&self) -> Vec<String> {
        self.kept_files().into_iter().filter(|file| file.is_test_file).map(|file| file.path).collect()
    }

    pub fn kept(&self) -> impl Iterator<Item = &Written> {
        self.files.iter().filter(|file| !file.refused)
    }

    pub fn kept_file(&self, path: &str) -> Option<&Written> {
        self.kept().find(|file| file.path() == path)
    }

    pub fn file(&self, path: &str) -> Option<&Written> {
        self.files.iter().find(|file| file.path() == path)
    }

    /// Whether a case has been neither dropped nor refused with its file.
    pub fn is_kept(&self, case: &Case) -> bool {
        let Some(file) = self.kept_file(&case.file) else { return false };
        file.index_of(case).is_none_or(|index| !file.dropped.contains(&index))
    }

    pub fn kept_witnesses(&self) -> impl Iterator<Item = &Witness> {
        self.witnesses.values().flatten().chain(&self.neighbours).filter(|witness| self.is_kept(&witness.case))
    }

    pub fn closes_a_gap_in(&self, path: &str) -> bool {
        let gaps = self.gaps.iter().filter(|gap| gap.finding.path == path);
        let mut witnesses = gaps.filter_map(|gap| self.witnesses.get(gap.id.as_str())).flatten();
        witnesses.any(|witness| self.is_kept(&witness.case))
    }

    fn source_of(&self, case: &Case) -> Option<String> {
        let file = self.file(&case.file)?;
        let index = file.index_of(case)?;
        Some(file.after.as_ref()?.source_of(&file.cases()[index]))
    }

    /// Whether a case of the commit's version of a file is out of date, and so may be rewritten.
    fn is_stale(&self, file: &Written, old: &TestCase) -> bool {
        let Some(before) = &file.before else { return false };
        for failing in self.baseline.broken_by_commit() {
            if failing.case.file != file.path() {
                continue;
            }
            if failing.case.is_whole_file() || before.declaration_of(&failing.case.name) == Some(old) {
                return true;
            }
        }
        self.stale_findings(file.path()).any(|gap| gap.finding.line.is_some_and(|line| old.holds(line)))
    }

    pub fn stale_findings(&self, path: &str) -> impl Iterator<Item = &RecordedFinding> {
        self.gaps.iter().filter(move |gap| gap.finding.kind == STALE_TEST && gap.finding.path == path)
    }

    fn has_stale_case(&self, file: &Written) -> bool {
        file.old_cases().iter().any(|old| self.is_stale(file, old))
    }

    /// Unlike a stale case, it may be one that a macro or a loop makes, which the source does not declare.
    pub fn has_broken_case(&self, file: &Written) -> bool {
        self.baseline.broken_by_commit().any(|failing| failing.case.file == file.path())
    }

    fn was_out_of_date(&self, file: &Written) -> bool {
        self.has_broken_case(file) || self.has_stale_case(file)
    }

    fn run_files_of(&self, cases: &[Case], extra: Vec<Edit>, timeout_ms: Option<u64>) -> Results {
        self.run_files(&files_of(cases), extra, timeout_ms)
    }

    /// Starts on another core what [`Self::run_files_of`] will be asked for, and says whether it could.
    fn start_files_of(&self, cases: &[Case], extra: Vec<Edit>, timeout_ms: Option<u64>) -> bool {
        self.tester.borrow_mut().run_ahead(&files_of(cases), &Revision { timeout_ms, ..self.revision(extra) })
    }

    fn run_files(&self, files: &[String], extra: Vec<Edit>, timeout_ms: Option<u64>) -> Results {
        self.tester.borrow_mut().run(files, &Revision { timeout_ms, ..self.revision(extra) })
    }

    /// The draft, less what has been dropped or refused, and with `extra` edits on top.
    pub fn revision(&self, extra: Vec<Edit>) -> Revision {
        let mut edits = Vec::new();
        for file in &self.files {
            let differs_from_draft = file.refused || !file.dropped.is_empty();
            if differs_from_draft && extra.iter().all(|edit| edit.path != file.path()) {
                edits.push(Edit { path: file.path().into(), text: file.text() });
            }
        }
        edits.extend(extra);
        Revision::edited(Tree::Draft, edits)
    }

    fn drop_case(&mut self, file_index: usize, case_index: usize, fault: Fault, detail: String) {
        let file = &mut self.files[file_index];
        // Taking out a table of a new name would lose the case that it was made from.
        let is_made_from = |old| file.successor(old).is_none() && table_made_from(file, old) == Some(case_index);
        if file.old_cases().iter().any(is_made_from) {
            return self.refuse(file_index, fault, detail);
        }
        if !file.refused && !file.dropped.contains(&case_index) {
            file.dropped.push(case_index);
            self.failures.push(Failure::new(fault, file.path(), detail));
        }
    }

    /// Only the first reason for refusing a file is recorded.
    fn refuse(&mut self, file_index: usize, fault: Fault, detail: String) {
        let file = &mut self.files[file_index];
        if !file.refused {
            file.refused = true;
            self.failures.push(Failure::new(fault, file.path(), detail));
        }
    }

    fn refuse_path(&mut self, failure: Failure) {
        if let Some(file_index) = self.files.iter().position(|file| file.path() == failure.path) {
            self.refuse(file_index, failure.fault, failure.detail);
        }
    }

    /// Drops a case, or refuses its file if the source does not show which case it is.
    fn reject(&mut self, file_index: usize, case_index: Option<usize>, fault: Fault, detail: String) {
        match case_index {
            Some(case_index) => self.drop_case(file_index, case_index, fault, detail),
            None => self.refuse(file_index, fault, detail),
        }
    }
}

fn files_of(cases: &[Case]) -> Vec<String> {
    words::distinct(cases.iter().map(|case| case.file.clone()))
}
