//! What the commit's own tests show of its change. It needs no agent.
//!
//! The affected tests have run once, with probes. `coverage` reads from that which lines each test ran, `fix.rs`
//! takes a fix back, `survivors.rs` tries mutants, and `findings.rs` reports, and closes the gaps that were false.

mod copies;
mod coverage;
pub mod delivered;
mod exempt;
mod findings;
mod fix;
mod formula;
mod machine_flags;
mod minor_mutants;
mod moved;
mod older_code;
mod own_tests;
mod survivors;
mod wording;

use std::collections::BTreeMap;

use tidegate_analysis::change::{Change, Effect, File};
use tidegate_analysis::roles::{self, Role};
use tidegate_outputs::{ChangedLines, Mark};
use tidegate_runners::baseline::Baseline;
use tidegate_runners::probes::Probes;
use tidegate_runners::{Case, Results, Revision, Tester};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, ChangedSymbol, SymbolChange};
use tidegate_sdk::workspace::Edit;
use tidegate_text::words;

use coverage::Coverage;
use findings::Certainty;
use moved::Moved;
use survivors::Tried;

/// Wrong code can loop for ever. It gets this long, and a multiple of what the affected tests took.
const LEAST_TIMEOUT_MS: u64 = 10_000;
const TIMEOUT_FACTOR: u64 = 3;

pub struct Limits {
    pub mutants: usize,
    /// Minor mutants are tried only to make up this many.
    pub fewest: usize,
    pub seconds: u64,
}

/// Runs tests on wrong versions of the commit's code.
pub struct Experiments<'a> {
    pub change: &'a Change,
    /// The commit, or the commit with the tests that were written for it.
    pub right_code: Revision,
    pub baseline: &'a Baseline,
    pub tester: &'a mut Tester,
    /// How long the affected tests took.
    pub baseline_ms: u64,
    /// How the files that have failed on wrong code do on the right code, when given the same treatment.
    pub controls: Results,
}

/// What a run on wrong code shows.
#[derive(Debug, PartialEq)]
enum Reaction {
    /// These passed on the commit.
    Failed(Vec<Case>),
    AllPassed,
    /// It did not build or finish, or no test ran.
    Unknown,
}

/// The files whose changed lines are worth measuring.
pub fn subjects(change: &Change) -> Vec<&File> {
    let is_subject = |file: &&File| {
        file.role == Role::Source
            && (file.changes_behaviour() || file.is_stated_fix())
            && !file.is_deleted()
            && !file.is_reverted()
    };
    change.sources().filter(is_subject).collect()
}

/// Whether a type checker might tell the change from the code before it. Those are slow, so none is run in vain.
pub fn changes_types(file: &File) -> bool {
    let is_about_types = |symbol: &ChangedSymbol| {
        symbol.change == SymbolChange::Signature || matches!(symbol.kind.as_str(), "type" | "field")
    };
    file.effect() == Effect::Types
        || (roles::has_erased_types(file.path()) && file.class.symbols.iter().any(is_about_types))
}

pub fn gather(mut experiments: Experiments, probes: &Probes, limits: &Limits) -> ChangedLines {
    let Experiments { change, baseline, .. } = experiments;
    let moved = Moved::of(change);
    let mut measured = Vec::new();
    let mut not_measured = Vec::new();
    for file in subjects(change).into_iter().filter(|file| file.effect() == Effect::Logic) {
        match Coverage::of(file, probes, baseline, &moved) {
            Some(coverage) => measured.push(coverage),
            None => not_measured.push(file.path().into()),
        }
    }

    let own_tests = own_tests::files(change, &baseline.results);
    let unprotected = fix::judge(&mut experiments, &measured, &own_tests);
    // A fix that lacks its test is one finding, and the test for it will likely run the rest.
    let has_own_finding = |coverage: &&Coverage| unprotected.contains(&coverage.file.path());
    let others: Vec<&Coverage> = measured.iter().filter(|coverage| !has_own_finding(coverage)).collect();
    let tried = survivors::try_mutants(&mut experiments, &others, &own_tests, limits);
    findings::report(&own_tests, &others, &tried, Certainty::of(change, &baseline.results));

    let marks = measured.iter().map(|coverage| (coverage.file.path().into(), marks(coverage, &tried))).collect();
    ChangedLines { marks, not_measured }
}

fn marks(coverage: &Coverage, tried: &[Tried]) -> BTreeMap<u32, Mark> {
    let mut marks = BTreeMap::new();
    for (&line, &has_run) in &coverage.lines {
        let own: Vec<&Tried> =
            tried.iter().filter(|one| one.path == coverage.file.path() && one.line == line).collect();
        let is_proven = !own.is_empty() && own.iter().all(|one| one.killer.is_some());
        let mark = match (has_run, is_proven) {
            (false, _) => Mark::NotRun,
            (true, false) => Mark::Run,
            (true, true) => Mark::Proven,
        };
        marks.insert(line, mark);
    }
    marks
}

impl Experiments<'_> {
    /// Runs the likeliest files first, and the others only if those all pass.
    fn run_in_turn(&mut self, likeliest: &[String], all: &[String], wrong: &[Edit]) -> (Reaction, Results) {
        let rest: Vec<String> = all.iter().filter(|file| !likeliest.contains(file)).cloned().collect();
        let mut seen = Reaction::Unknown;
        let mut results = Results::default();
        for files in [likeliest, &rest].into_iter().filter(|files| !files.is_empty()) {
            results = self.run(files, wrong);
            seen = reaction(&self.baseline.results, files, &results);
            if let Reaction::Failed(cases) = &mut seen {
                self.drop_those_that_fail_anyway(cases, wrong);
                if cases.is_empty() {
                    seen = Reaction::Unknown;
                }
            }
            if seen != Reaction::AllPassed {
                break;
            }
        }
        (seen, results)
    }

    /// Where the network cannot be cut, wrong code is run without the user's env files, which a test may need.
    fn drop_those_that_fail_anyway(&mut self, cases: &mut Vec<Case>, wrong: &[Edit]) {
        if !matches!(report::param("sandbox").as_deref(), Some("landlock" | "seatbelt")) {
            return;
        }
        let mut files = words::distinct(cases.iter().map(|case| case.file.clone()));
        files.retain(|file| !self.controls.has_cases_in(file));
        let unchanged = Edit { path: wrong[0].path.clone(), text: repo::text(Tree::Head, &wrong[0].path) };
        let results = self.run(&files, &[unchanged]);
        self.controls.merge(results);
        cases.retain(|case| self.controls.passed(case));
    }

    fn run(&mut self, files: &[String], wrong: &[Edit]) -> Results {
        let revision = self.revision(wrong);
        self.tester.run(files, &revision)
    }

    fn run_ahead(&mut self, files: &[String], wrong: &[Edit]) -> bool {
        let revision = self.revision(wrong);
        self.tester.run_ahead(files, &revision)
    }

    fn revision(&self, wrong: &[Edit]) -> Revision {
        let timeout_ms = Some(LEAST_TIMEOUT_MS + TIMEOUT_FACTOR * self.baseline_ms);
        let edits = [&self.right_code.edits, wrong].concat();
        Revision { timeout_ms, ..Revision::edited(self.right_code.tree, edits) }
    }
}

fn reaction(before: &Results, files: &[String], now: &Results) -> Reaction {
    let passed_before: Vec<&Case> = before.cases.keys().filter(|case| before.passed(case)).collect();
    let failed: Vec<Case> =
        passed_before.iter().filter(|case| now.failure(case).is_some()).map(|case| (*case).clone()).collect();
    if !failed.is_empty() {
        return Reaction::Failed(failed);
    }
    let has_new_trouble = now.broken.keys().any(|file| !before.broken.contains_key(file))
        || now.crashes.iter().any(|crash| crash.files.iter().all(|file| before.crash_of(file).is_none()));
    let all_ran = passed_before.iter().all(|case| !files.contains(&case.file) || now.has_cases_in(&case.file));
    if now.any_passed() && all_ran && !has_new_trouble { Reaction::AllPassed } else { Reaction::Unknown }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_case_that_ran_and_failed_is_a_reaction() {
        let before = Results::from_notation("+t:a +t:b -t:old");
        for (now, expected) in [
            ("-t:a +t:b -t:old", Reaction::Failed(vec![Case::new("t", "a")])),
            ("+t:a +t:b -t:old", Reaction::AllPassed),
            ("broken:t", Reaction::Unknown),
            ("+t:a crashed:t", Reaction::Unknown),
            ("+u:a", Reaction::Unknown),
            ("", Reaction::Unknown),
        ] {
            assert_eq!(reaction(&before, &["t".into()], &Results::from_notation(now)), expected, "{now}");
        }
    }
}
