//! Tries on the written tests the mutants that `prove` will try once they are merged, so that the two agree.

use tidegate_analysis::change::{Effect, full_name};
use tidegate_analysis::kinds::WEAK_TEST;
use tidegate_runners::Results;
use tidegate_runners::baseline::Baseline;
use tidegate_sdk::process;

use super::coverage::Coverage;
use super::findings::Certainty;
use super::moved::Moved;
use super::{Experiments, Limits, findings, subjects, survivors};
use crate::proof::Proof;

pub fn report_survivors(proof: &Proof, limits: &Limits) {
    let Some(confirmed) = &proof.confirmed else { return };
    let mut files = subjects(proof.change);
    files.retain(|file| file.effect() == Effect::Logic);
    // Where the tests are inside the source file, its lines are no longer the commit's.
    files.retain(|file| proof.closes_a_gap_in(file.path()) && proof.file(file.path()).is_none());
    if files.is_empty() {
        return;
    }
    let written: Vec<&str> = proof.kept().map(|file| file.path()).collect();
    let results = Results { hits: proof.reach.hits_of_kept(proof), ..confirmed.clone() };
    let mut tests = proof.baseline.files.clone();
    tests.extend(written.iter().filter(|path| results.has_cases_in(path)).map(|path| path.to_string()));
    // Only the written files ran with probes, so any other test may run a line too.
    let baseline = Baseline { files: tests, results, has_partial_hits: true, ..Baseline::default() };

    let moved = Moved::of(proof.change);
    let mut measured: Vec<Coverage> =
        files.into_iter().filter_map(|file| Coverage::of(file, &proof.reach.probes, &baseline, &moved)).collect();
    for coverage in &mut measured {
        // A symbol has one WEAK_TEST, and another would take the place of the one that the agent was given.
        let file = coverage.file;
        let has_one = |line: u32| {
            let symbol = file.code_symbol_at(line).map(full_name);
            let mut gaps = proof.gaps.iter().map(|gap| &gap.finding);
            gaps.any(|gap| gap.kind == WEAK_TEST && gap.path == file.path() && gap.symbol == symbol)
        };
        coverage.lines.retain(|line, _| !has_one(*line));
    }
    let mut experiments = Experiments {
        change: proof.change,
        right_code: proof.revision(Vec::new()),
        baseline: &baseline,
        tester: &mut proof.tester.borrow_mut(),
        // The time spent so far is for many runs, and a mutant that loops must not be given all of it.
        baseline_ms: process::spent_ms().min(limits.seconds.saturating_mul(1000)),
        controls: Results::default(),
    };
    let measured: Vec<&Coverage> = measured.iter().collect();
    let certainty = Certainty::of(proof.change, &proof.baseline.results);
    for tried in survivors::try_mutants(&mut experiments, &measured, &written, limits) {
        if tried.killer.is_none() {
            let test = tried.tests.iter().find(|test| written.contains(&test.as_str())).unwrap_or(&tried.tests[0]);
            certainty.report(findings::weak_test(&tried, test));
        }
    }
}
