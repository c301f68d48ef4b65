//! Finds the written cases that notice a change: they fail when it is taken back, or on a mutant of it.

use tidegate_analysis::change::{File, full_name};
use tidegate_analysis::kinds::{REGRESSION_GAP, ROUTE};
use tidegate_runners::{Case, Results};
use tidegate_sdk::repo::Status;
use tidegate_sdk::report::{self, ChangedSymbol, Finding, SymbolChange};
use tidegate_sdk::workspace::Edit;
use tidegate_text::words;

use super::Proof;
use super::wrong_code;
use crate::reading::known_words;

/// Wrong code can loop for ever.
const TIMEOUT_MS: u64 = 180_000;

/// A case that failed on wrong code.
pub struct Witness {
    pub case: Case,
    /// What was wrong with the code, to follow "fails".
    pub how: String,
}

/// What a run with the change taken back shows.
#[derive(Debug, PartialEq)]
enum TakenBack<'a> {
    NoticedBy(Vec<&'a Case>),
    /// Every candidate still passed.
    Unnoticed,
    /// Some did not run, or failed only because a new name was missing.
    Inconclusive,
}

/// The cases among `candidates` that notice the change behind a gap.
pub fn find(proof: &Proof, gap: &Finding, candidates: &[Case]) -> Vec<Witness> {
    let Some(file) = proof.change.file(&gap.path) else { return Vec::new() };
    let symbol = file.present_symbols().find(|symbol| Some(full_name(symbol)) == gap.symbol);
    let mutates_whole_symbol = symbol.is_some_and(|symbol| needs_mutants(file, gap, symbol));

    if !mutates_whole_symbol && file.diff.status != Status::Added {
        report::log(&format!("taking back the change to {}", file.path()));
        let results = run_on_wrong_code(proof, candidates, wrong_code::taken_back(proof, file));
        match judge_taken_back(candidates, &results, &new_names(file)) {
            TakenBack::NoticedBy(cases) => {
                let how = format!("with the change to {} taken back", file.path());
                return cases.into_iter().map(|case| Witness { case: case.clone(), how: how.clone() }).collect();
            }
            TakenBack::Unnoticed => return Vec::new(),
            TakenBack::Inconclusive => {}
        }
    }
    find_by_mutants(proof, file, symbol, mutates_whole_symbol, candidates)
}

/// Taking a new function back only makes it absent, and taking several routes back does not tell them apart.
fn needs_mutants(file: &File, gap: &Finding, symbol: &ChangedSymbol) -> bool {
    if symbol.change != SymbolChange::Added || gap.kind == REGRESSION_GAP {
        return false;
    }
    symbol.kind != ROUTE || file.symbols(SymbolChange::Added).filter(|added| added.kind == ROUTE).count() > 1
}

fn new_names(file: &File) -> Vec<&str> {
    let symbols = file.symbols(SymbolChange::Added).chain(file.symbols(SymbolChange::Renamed));
    symbols.map(|symbol| symbol.name.as_str()).collect()
}

fn judge_taken_back<'a>(candidates: &'a [Case], results: &Results, new_names: &[&str]) -> TakenBack<'a> {
    let mut noticing = Vec::new();
    for case in candidates {
        if let Some(said) = results.failure(case)
            && !says_a_name_is_missing(said, new_names)
        {
            noticing.push(case);
        }
    }
    if !noticing.is_empty() {
        TakenBack::NoticedBy(noticing)
    } else if candidates.iter().all(|case| results.passed(case)) {
        TakenBack::Unnoticed
    } else {
        TakenBack::Inconclusive
    }
}

fn says_a_name_is_missing(said: &str, names: &[&str]) -> bool {
    said.lines().any(|line| {
        let is_complaint = known_words(|words| words.missing_name_errors).any(|phrase| line.contains(phrase));
        is_complaint && names.iter().any(|name| words::contains(line, name))
    })
}

fn find_by_mutants(
    proof: &Proof,
    file: &File,
    symbol: Option<&ChangedSymbol>,
    mutates_whole_symbol: bool,
    candidates: &[Case],
) -> Vec<Witness> {
    let names_the_symbol = |case: &Case| match (symbol, proof.source_of(case)) {
        (Some(symbol), Some(source)) => words::contains(&source, &symbol.name),
        _ => false,
    };
    let mut witnesses = Vec::new();
    let mut waiting = candidates.to_vec();
    for mutant in wrong_code::mutants(file, symbol, mutates_whole_symbol) {
        // Once the gap is closed, only the other tests of this symbol are worth more runs.
        if !witnesses.is_empty() && !waiting.iter().any(names_the_symbol) {
            break;
        }
        report::log(&format!("trying {}", mutant.description));
        let edit = wrong_code::with_kept_tests(proof, file.path(), mutant.text);
        let results = run_on_wrong_code(proof, &waiting, edit);
        for case in waiting.extract_if(.., |case| results.failure(case).is_some()) {
            witnesses.push(Witness { case, how: format!("with {}", mutant.description) });
        }
    }
    witnesses
}

fn run_on_wrong_code(proof: &Proof, cases: &[Case], wrong: Edit) -> Results {
    let results = proof.run_files_of(cases, vec![wrong.clone()], Some(TIMEOUT_MS));
    let failed_by_exit_status = cases.iter().any(|case| case.is_whole_run() && results.failure(case).is_some());
    // An exit status does not say which test failed, so it counts only if the run passes without the written ones.
    if failed_by_exit_status && fails_without_written_tests(proof, cases, wrong) {
        return Results::default();
    }
    results
}

fn fails_without_written_tests(proof: &Proof, cases: &[Case], wrong: Edit) -> bool {
    let mut edits = Vec::new();
    for file in &proof.files {
        if file.path() != wrong.path {
            edits.push(Edit { path: file.path().into(), text: file.text_before() });
        }
    }
    edits.push(wrong);
    let mut all_cases = cases.to_vec();
    all_cases.extend(proof.baseline.results.cases.keys().filter(|case| case.is_whole_run()).cloned());
    proof.run_files_of(&all_cases, edits, Some(TIMEOUT_MS)).has_trouble()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_case_that_ran_and_failed_notices_the_change() {
        let candidates = [Case::new("t", "a"), Case::new("t", "b")];
        for (results, expected) in [
            ("-t:a +t:b", TakenBack::NoticedBy(vec![&candidates[0]])),
            ("+t:a +t:b", TakenBack::Unnoticed),
            ("+t:a +t:b -t:other", TakenBack::Unnoticed),
            ("+t:a ~t:b", TakenBack::Inconclusive),
            ("broken:t", TakenBack::Inconclusive),
            ("crashed:t", TakenBack::Inconclusive),
        ] {
            assert_eq!(judge_taken_back(&candidates, &Results::from_notation(results), &[]), expected, "{results}");
        }
    }

    #[test]
    fn a_failure_for_want_of_a_new_name_shows_nothing() {
        for (said, expected) in [
            ("TypeError: total is not a function", true),
            ("ImportError: cannot import name 'total'", true),
            ("TypeError: subtotal is not a function", false),
            ("x is not defined\n  at total", false),
            ("expected total to be 3", false),
        ] {
            assert_eq!(says_a_name_is_missing(said, &["total"]), expected, "{said}");
        }
    }
}
