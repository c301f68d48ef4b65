//! Tries a few mutants of the changed lines that tests run, each against only the tests that run it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use tidegate_analysis::change::full_name;
use tidegate_runners::{Case, Results};
use tidegate_sdk::repo::Tree;
use tidegate_sdk::workspace::Edit;
use tidegate_sdk::{process, report};
use tidegate_text::words;

use super::coverage::Coverage;
use super::minor_mutants::{is_condition, is_often_harmless, sets_a_message};
use super::{Experiments, Limits, Reaction, copies};
use crate::mutants::{self, Kind, Mutant};

/// A mutant that built, and on which the tests ran to their end.
pub struct Tried {
    pub path: String,
    pub line: u32,
    pub symbol: Option<String>,
    pub diff: String,
    /// A case that failed on it. With none, it *survived*.
    pub killer: Option<Case>,
    /// The files that run it.
    pub tests: Vec<String>,
    /// Its survival would be only a hint.
    pub is_minor: bool,
}

struct Candidate<'a> {
    coverage: &'a Coverage<'a>,
    mutant: Mutant,
    symbol: Option<String>,
    tests: Vec<String>,
    is_minor: bool,
}

impl Candidate<'_> {
    fn path(&self) -> &str {
        self.coverage.file.path()
    }

    fn edit(&self) -> Edit {
        Edit { path: self.path().into(), text: Some(self.mutant.apply(Tree::Head, self.path())) }
    }

    /// `own` are the test files that came with the change.
    fn likeliest_test(&self, own: &[&str]) -> String {
        self.tests.iter().find(|test| own.contains(&test.as_str())).unwrap_or(&self.tests[0]).clone()
    }

    fn run(&self, experiments: &mut Experiments, own: &[&str]) -> (Reaction, Results) {
        experiments.run_in_turn(&[self.likeliest_test(own)], &self.tests, &[self.edit()])
    }

    /// None if it did not build or finish.
    fn ended_in(self, reaction: Reaction) -> Option<Tried> {
        let killer = match reaction {
            Reaction::Failed(cases) => cases.into_iter().next(),
            Reaction::AllPassed => None,
            Reaction::Unknown => return None,
        };
        let path = self.path().to_string();
        let Self { mutant, symbol, tests, is_minor, .. } = self;
        let diff = mutant.diff(Tree::Head, &path);
        Some(Tried { path, line: mutant.old.line, symbol, diff, killer, tests, is_minor })
    }
}

pub fn try_mutants(experiments: &mut Experiments, measured: &[&Coverage], own: &[&str], limits: &Limits) -> Vec<Tried> {
    let deadline_ms = process::spent_ms() + limits.seconds.saturating_mul(1000);
    let mut waiting = VecDeque::from(candidates(measured));
    let mut progress = Progress { own, limits, tried: Vec::new(), started: 0 };
    while process::spent_ms() < deadline_ms {
        let batch = progress.start_batch(experiments, &mut waiting);
        if batch.is_empty() {
            break;
        }
        progress.finish_batch(experiments, batch);
    }
    progress.tried
}

/// The mutants that have been tried so far, which decide what is tried next.
struct Progress<'a> {
    /// The test files that came with the change.
    own: &'a [&'a str],
    limits: &'a Limits,
    tried: Vec<Tried>,
    started: usize,
}

impl Progress<'_> {
    /// One survivor is enough for a symbol. `ahead` more have been started and not yet counted.
    fn wants(&self, candidate: &Candidate, ahead: usize) -> bool {
        let is_its_survivor = |other: &Tried| {
            other.killer.is_none() && other.path == candidate.path() && other.symbol == candidate.symbol
        };
        let started = self.started + ahead;
        !self.tried.iter().any(is_its_survivor)
            && started < self.limits.mutants
            && (!candidate.is_minor || started < self.limits.fewest)
    }

    /// The first of a batch is left to be run here, and each other is started on a core of its own.
    fn start_batch<'a>(
        &self,
        experiments: &mut Experiments,
        waiting: &mut VecDeque<Candidate<'a>>,
    ) -> Vec<Candidate<'a>> {
        let mut batch = Vec::new();
        while let Some(next) = waiting.pop_front() {
            if !self.wants(&next, 0) {
                continue;
            }
            let has_a_core = batch.is_empty()
                || (self.wants(&next, batch.len())
                    && experiments.run_ahead(&[next.likeliest_test(self.own)], &[next.edit()]));
            if !has_a_core {
                waiting.push_front(next);
                break;
            }
            batch.push(next);
        }
        batch
    }

    fn finish_batch(&mut self, experiments: &mut Experiments, batch: Vec<Candidate>) {
        let shares_the_machine = batch.len() > 1;
        let mut to_run_alone = Vec::new();
        for candidate in batch {
            if !self.wants(&candidate, 0) {
                continue;
            }
            self.started += 1;
            report::log(&format!("trying {}", candidate.mutant.description(candidate.path())));
            let (reaction, results) = candidate.run(experiments, self.own);
            // The other runs may be what slowed it down.
            let has_only_timeouts =
                matches!(&reaction, Reaction::Failed(cases) if cases.iter().all(|case| results.has_timed_out(case)));
            if shares_the_machine && has_only_timeouts {
                to_run_alone.push(candidate);
            } else {
                self.tried.extend(candidate.ended_in(reaction));
            }
        }
        for candidate in to_run_alone {
            let (reaction, _) = candidate.run(experiments, self.own);
            self.tried.extend(candidate.ended_in(reaction));
        }
    }
}

/// One for each symbol before a second of any, and within a symbol likewise for each line. Minor ones come last.
fn candidates<'a>(measured: &[&'a Coverage<'a>]) -> Vec<Candidate<'a>> {
    let mut by_file: Vec<Vec<Candidate>> = measured.iter().map(|coverage| candidates_in(coverage)).collect();
    mark_copies_minor(by_file.iter_mut().flatten().collect());

    let mut by_turn = Vec::new();
    for mut own in by_file {
        let mut on_line: BTreeMap<u32, usize> = BTreeMap::new();
        own.sort_by_key(|candidate| (candidate.is_minor, candidate.mutant.kind));
        own.sort_by_cached_key(|candidate| next_turn(&mut on_line, candidate.mutant.old.line));

        let mut in_symbol: BTreeMap<Option<String>, usize> = BTreeMap::new();
        by_turn
            .extend(own.into_iter().map(|candidate| (next_turn(&mut in_symbol, candidate.symbol.clone()), candidate)));
    }
    by_turn.sort_by_key(|(turn, candidate)| (candidate.is_minor, *turn));
    by_turn.into_iter().map(|(_, candidate)| candidate).collect()
}

/// Of the lines that are the same, the one that most cases run stands for all.
fn mark_copies_minor(mut candidates: Vec<&mut Candidate>) {
    candidates.sort_by_cached_key(|one| Reverse(one.coverage.hits_at(one.mutant.old.start as usize).len()));
    let mut most_run = BTreeMap::new();
    for candidate in candidates {
        let line = candidate.mutant.old.line;
        let Some(code) = copies::long_code_of(candidate.coverage, line) else { continue };
        let place = (candidate.coverage.file.path(), line);
        if *most_run.entry(code).or_insert(place) != place {
            candidate.is_minor = true;
        }
    }
}

fn next_turn<Key: Ord>(turns: &mut BTreeMap<Key, usize>, key: Key) -> usize {
    let turn = turns.entry(key).or_default();
    *turn += 1;
    *turn
}

fn candidates_in<'a>(coverage: &'a Coverage<'a>) -> Vec<Candidate<'a>> {
    let Coverage { file, text, exempt, older, .. } = coverage;
    let symbol_at = |line: u32| file.code_symbol_at(line).map(full_name);
    // Such a symbol gets a finding for those lines instead.
    let unrun_lines = coverage.untested.iter().filter(|line| coverage.does_something(**line));
    let with_unrun_lines: Vec<Option<String>> = unrun_lines.map(|line| symbol_at(*line)).collect();

    let mut candidates = Vec::new();
    for mutant in mutants::of(Tree::Head, file.path(), |line| coverage.has_run(line)) {
        let start = mutant.old.start as usize;
        let symbol = symbol_at(mutant.old.line);
        let tests = coverage.tests_at(start);
        let guarded = if is_condition(text, &mutant) { coverage.statement_after(start) } else { None };
        let guards_only_a_log = guarded.is_some_and(|next| exempt.statement(&next.text));
        let is_worth_trying = !guards_only_a_log && !older.has_piece(text, &mutant.old);
        if is_worth_trying && !tests.is_empty() && !with_unrun_lines.contains(&symbol) {
            let is_minor = is_often_harmless(coverage, &mutant)
                || guarded.is_some_and(|next| sets_a_message(&next.text))
                || coverage.is_routine(mutant.old.line)
                || (mutant.kind == Kind::Deletion && older.has_statement(&words::quote_line(text, mutant.old.line)));
            candidates.push(Candidate { coverage, mutant, symbol, tests, is_minor });
        }
    }
    candidates
}
