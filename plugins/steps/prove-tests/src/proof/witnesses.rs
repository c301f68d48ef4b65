//! Finds the written cases that notice a change: they fail when it is taken back, or on a mutant of it.

use tidegate_analysis::change::{Effect, File};
use tidegate_analysis::kinds::{REGRESSION_GAP, ROUTE, UNIT_GAP, WEAK_TEST};
use tidegate_checkers::{Problem, edits};
use tidegate_language::checking::Purpose;
use tidegate_outputs::Mark;
use tidegate_runners::{Case, Results, Revision};
use tidegate_sdk::repo::{Status, Tree};
use tidegate_sdk::report::{self, ChangedSymbol, Finding, SymbolChange};
use tidegate_sdk::workspace::Edit;

use super::reach::Reach;
use super::{Proof, wrong_code};
use crate::mutants::{Kind, Mutant};
use crate::{evidence, missing_names};

const MAX_MUTANTS: usize = 8;
/// Wrong code can loop for ever.
const TIMEOUT_MS: u64 = 180_000;

/// A case that failed on wrong code.
pub struct Witness {
    pub case: Case,
    /// What was wrong with the code, to follow "fails".
    pub how: String,
    /// It was the type checker that rejected it.
    pub is_of_types: bool,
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

/// The cases among `candidates` that notice the change behind a gap. None if its code cannot be made wrong.
pub fn find(proof: &Proof, gap: &Finding, candidates: &[Case]) -> Option<Vec<Witness>> {
    let file = proof.change.file(&gap.path)?;
    let symbol = file.symbol_of(gap);
    let targets = targets(proof, file, gap, symbol);
    if !targets.is_empty() {
        return Some(find_by_mutants(proof, file, &targets, candidates, Wanted::First));
    }

    let mutates_whole_symbol = symbol.is_some_and(|symbol| needs_mutants(file, gap, symbol));
    if !mutates_whole_symbol && file.diff.status != Status::Added {
        report::log(&format!("taking back the change to {}", file.path()));
        let wrong = wrong_code::taken_back(proof, file);
        let results = run_on_wrong_code(proof, candidates, wrong.clone());
        proof.passed_without_change.borrow_mut().extend(candidates.iter().filter(|case| results.passed(case)).cloned());
        match judge_taken_back(candidates, &results, &missing_names::new_in(file)) {
            TakenBack::NoticedBy(cases) => {
                let how = format!("with the change to {} taken back", file.path());
                return Some(failing_again(proof, cases.into_iter().cloned().collect(), wrong, &how));
            }
            TakenBack::Unnoticed => return Some(find_by_types(proof, file, candidates, wrong)),
            TakenBack::Inconclusive => {}
        }
    }
    let mutants = wrong_code::mutants(file, symbol, mutates_whole_symbol);
    if mutants.is_empty() { None } else { Some(find_by_mutants(proof, file, &mutants, candidates, Wanted::First)) }
}

/// Beside a witness, the cases that fail on a mutant anywhere in the changed symbol.
pub fn find_neighbours(proof: &Proof, candidates: &[Case], reach: &Reach) -> Vec<Witness> {
    let mut neighbours: Vec<Witness> = Vec::new();
    for gap in
        proof.gaps.iter().filter(|gap| proof.witnesses.get(gap.id.as_str()).is_some_and(|found| !found.is_empty()))
    {
        let Some(file) = proof.change.file(&gap.finding.path) else { continue };
        let known: Vec<&Witness> = proof.kept_witnesses().chain(&neighbours).collect();
        let mut waiting = candidates.to_vec();
        waiting.retain(|case| {
            let Some(written) = proof.file(&case.file) else { return false };
            proof.is_kept(case)
                && !reach.rules_out(case, file.path())
                && !known.iter().any(|witness| super::unproven::speaks_for(written, &witness.case, case))
        });
        let mut mutants = wrong_code::mutants(file, file.symbol_of(&gap.finding), true);
        mutants.retain(|mutant| mutant.kind != Kind::Result);
        let found = find_by_mutants(proof, file, &mutants, &waiting, Wanted::All);
        neighbours.extend(found.into_iter().filter(|witness| reach.is_run_by(proof, &gap.finding, &witness.case)));
    }
    neighbours
}

/// What the commit's own tests were seen to miss: a mutant that survived, or the lines that they left out of a symbol.
fn targets(proof: &Proof, file: &File, gap: &Finding, symbol: Option<&ChangedSymbol>) -> Vec<Mutant> {
    if gap.kind == WEAK_TEST {
        let mut on_its_line = wrong_code::mutants_on(file, |line| Some(line) == gap.line);
        on_its_line.retain(|mutant| gap.evidence.contains(&mutant.diff(Tree::Draft, file.path())));
        return on_its_line;
    }
    let (Some(marks), Some(symbol)) = (proof.marks.marks.get(file.path()), symbol) else { return Vec::new() };
    let span = symbol.line..=symbol.end_line;
    if gap.kind != UNIT_GAP || marks.range(span.clone()).all(|(_, mark)| *mark == Mark::NotRun) {
        return Vec::new();
    }
    wrong_code::mutants_on(file, |line| span.contains(&line) && marks.get(&line) == Some(&Mark::NotRun))
}

/// Taking a new function back only makes it absent, and taking several routes back does not tell them apart.
fn needs_mutants(file: &File, gap: &Finding, symbol: &ChangedSymbol) -> bool {
    if symbol.change != SymbolChange::Added || gap.kind == REGRESSION_GAP {
        return false;
    }
    symbol.kind != ROUTE || file.symbols(SymbolChange::Added).filter(|added| added.kind == ROUTE).count() > 1
}

fn judge_taken_back<'a>(candidates: &'a [Case], results: &Results, new_names: &[&str]) -> TakenBack<'a> {
    let mut noticing = Vec::new();
    for case in candidates {
        if let Some(said) = results.failure(case)
            && !missing_names::explain(said, new_names)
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

/// A runner passes a test of types whatever they are.
fn find_by_types(proof: &Proof, file: &File, candidates: &[Case], taken_back: Edit) -> Vec<Witness> {
    // A new parameter is enough for an error of types, whatever the code does with it.
    if file.effect() == Effect::Logic || !evidence::changes_types(file) {
        return Vec::new();
    }
    let paths: Vec<String> = candidates.iter().map(|case| case.file.clone()).collect();
    // The draft as it was written, so that an error's line is that of its case.
    let revision = Revision::edited(Tree::Draft, vec![taken_back]);
    let checked = edits::check(&mut proof.tester.borrow_mut(), &[Purpose::Typecheck], &paths, revision);
    let mut witnesses = Vec::new();
    for case in candidates {
        let Some(declared) = proof.file(&case.file).and_then(|own| Some(&own.cases()[own.index_of(case)?])) else {
            continue;
        };
        let is_within =
            |problem: &Problem| problem.path == case.file && problem.line.is_some_and(|line| declared.holds(line));
        if let Some(error) = checked.errors.iter().find(|error| is_within(&error.problem)) {
            let how = format!("in {} with the change to {} taken back", error.tool, file.path());
            witnesses.push(Witness { case: case.clone(), how, is_of_types: true });
        }
    }
    witnesses
}

#[derive(PartialEq)]
enum Wanted {
    /// The cases that fail on the first mutant that any does.
    First,
    All,
}

fn find_by_mutants(
    proof: &Proof,
    file: &File,
    mutants: &[Mutant],
    candidates: &[Case],
    wanted: Wanted,
) -> Vec<Witness> {
    let path = file.path();
    let mut witnesses: Vec<Witness> = Vec::new();
    let mut waiting = candidates.to_vec();
    let mutants = &mutants[..mutants.len().min(MAX_MUTANTS)];
    let edit_for = |mutant: &Mutant| wrong_code::with_kept_tests(proof, path, mutant.apply(Tree::Draft, path));
    let mut started = 0;
    for (index, mutant) in mutants.iter().enumerate() {
        if waiting.is_empty() || (wanted == Wanted::First && !witnesses.is_empty()) {
            break;
        }
        report::log(&format!("trying {}", mutant.description(path)));
        // This one is run here, and the next ones on the other cores. Where one is enough, the first mostly is.
        if index == started {
            started += 1;
            while (wanted == Wanted::All || index > 0)
                && let Some(next) = mutants.get(started)
                && proof.start_files_of(&waiting, vec![edit_for(next)], Some(TIMEOUT_MS))
            {
                started += 1;
            }
        }
        let wrong = edit_for(mutant);
        let results = run_on_wrong_code(proof, &waiting, wrong.clone());
        let failed = waiting.extract_if(.., |case| results.failure(case).is_some()).collect();
        witnesses.extend(failing_again(proof, failed, wrong, &format!("with {}", mutant.description(path))));
    }
    witnesses
}

/// One failure may be chance.
fn failing_again(proof: &Proof, mut cases: Vec<Case>, wrong: Edit, how: &str) -> Vec<Witness> {
    let results = proof.run_files_of(&cases, vec![wrong], Some(TIMEOUT_MS));
    cases.retain(|case| results.failure(case).is_some());
    cases.into_iter().map(|case| Witness { case, how: how.into(), is_of_types: false }).collect()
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
}
