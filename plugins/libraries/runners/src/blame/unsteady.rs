//! Whether a case that fails now and then does so only since the commit, as when that brings a race.

use tidegate_sdk::repo::Tree;
use tidegate_sdk::{process, report};
use tidegate_text::words;

use super::{Blame, Failing, run_on_parent};
use crate::{Results, Revision, Tester};

/// A case that is as flaky on the parent fails so often here, and never there, in under one of a hundred tries.
const FAILURES_TO_BLAME: usize = 6;
/// After so many passes in a row, it fails too seldom to be compared in the time that a gate has.
const PASSES_TO_EXCUSE: usize = 6;
/// For the runs on the commit. As many on the parent follow.
const BUDGET_MS: u64 = 120_000;

/// How one case has done on the commit, since the failure that drew attention to it.
#[derive(Default)]
struct Tally {
    failures: usize,
    passes_in_a_row: usize,
}

impl Tally {
    fn is_open(&self) -> bool {
        self.failures < FAILURES_TO_BLAME && self.passes_in_a_row < PASSES_TO_EXCUSE
    }
}

/// Marks the flaky cases that fail often on the commit, and never in as many runs on the parent.
pub fn mark_those_new_to_the_commit(tester: &mut Tester, parent: &Results, failures: &mut [Failing]) {
    let mut suspects: Vec<&mut Failing> = failures.iter_mut().collect();
    suspects.retain(|failing| failing.blame == Blame::Flaky && parent.passed(&failing.case));
    if suspects.is_empty() {
        return;
    }
    report::log("a test is flaky, so it is run until that can be compared with the parent");
    let files = words::distinct(suspects.iter().map(|failing| failing.case.file.clone()));
    let mut tallies: Vec<Tally> = suspects.iter().map(|_| Tally::default()).collect();
    let deadline_ms = process::spent_ms() + BUDGET_MS;
    let mut runs = 0;
    while tallies.iter().any(Tally::is_open) && process::spent_ms() < deadline_ms {
        let results = tester.run(&files, &Revision::of(Tree::Head));
        runs += 1;
        for (failing, tally) in suspects.iter().zip(&mut tallies) {
            if results.failure(&failing.case).is_some() {
                *tally = Tally { failures: tally.failures + 1, passes_in_a_row: 0 };
            } else {
                tally.passes_in_a_row += 1;
            }
        }
    }

    let mut frequent: Vec<(&mut Failing, Tally)> = suspects.into_iter().zip(tallies).collect();
    frequent.retain(|(_, tally)| tally.failures >= FAILURES_TO_BLAME);
    for _ in 0..runs {
        if frequent.is_empty() {
            return;
        }
        let results = run_on_parent(tester, &files);
        frequent.retain(|(failing, _)| results.passed(&failing.case));
    }
    for (failing, tally) in frequent {
        failing.newly_flaky = Some(format!("{} of {runs} runs", tally.failures));
    }
}
