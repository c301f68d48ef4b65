//! Whether a test notices the change: it must fail without it, or on a mutant of it.

use tidegate_analysis::change::{File, full_name};
use tidegate_analysis::kinds::ROUTE;
use tidegate_analysis::roles;
use tidegate_runners::{Case, Results};
use tidegate_sdk::repo::{self, Status, Tree};
use tidegate_sdk::report::{self, ChangedSymbol, Finding, SymbolChange};
use tidegate_sdk::workspace::Edit;
use tidegate_text::{paths, words};

use crate::mutants;
use crate::trial::Trial;
use crate::written::Side;

/// A wrong version can loop for ever.
const TIMEOUT_MS: u64 = 180_000;
/// How runtimes say that a name is not there.
const ABSENCE: [&str; 9] = [
    "is not a function",
    "is not defined",
    "is not a constructor",
    "does not provide an export",
    "Cannot find module",
    "ImportError",
    "has no attribute",
    "ModuleNotFoundError",
    "NameError",
];

/// A case that noticed, and what it fails with.
pub type Witness = (Case, String);

/// The cases among `candidates` that notice the change behind a gap.
pub fn witnesses(trial: &Trial, gap: &Finding, candidates: &[Case]) -> Vec<Witness> {
    let Some(file) = trial.change.file(&gap.path) else { return Vec::new() };
    let symbol = file.present_symbols().find(|symbol| Some(full_name(symbol)) == gap.symbol);
    let new_routes = file.symbols(SymbolChange::Added).filter(|symbol| symbol.kind == ROUTE).count();
    // Without its code a new function is merely absent, and one route's test says nothing of another's.
    let is_new = symbol.filter(|it| {
        it.change == SymbolChange::Added
            && gap.kind != tidegate_analysis::kinds::REGRESSION_GAP
            && (it.kind != ROUTE || new_routes > 1)
    });
    if is_new.is_none() && file.diff.status != Status::Added {
        report::log(&format!("taking back the change to {}", file.path()));
        let results = run_on_wrong_code(trial, candidates, reverted(trial, file));
        let failed: Vec<(&Case, &str)> =
            candidates.iter().filter_map(|case| Some((case, results.failure(case)?))).collect();
        let real = failed.iter().filter(|(_, said)| !lacks_a_new_name(file, said));
        let found: Vec<Witness> =
            real.map(|(case, _)| ((*case).clone(), format!("with the change to {} taken back", file.path()))).collect();
        if !found.is_empty() || candidates.iter().all(|case| results.passed(case)) {
            return found;
        }
    }
    by_mutants(trial, file, is_new.or(symbol), is_new.is_some(), candidates)
}

fn by_mutants(
    trial: &Trial,
    file: &File,
    symbol: Option<&ChangedSymbol>,
    only_there: bool,
    candidates: &[Case],
) -> Vec<Witness> {
    let later = repo::compare(Tree::Head, Tree::Draft).into_iter().find(|it| it.path == file.path());
    let outline = Side::read(Tree::Draft, file.path()).and_then(|side| side.outline);
    // The agent may have added tests above these lines.
    let at_head = |line: u32| {
        let above = later.iter().flat_map(|it| &it.hunks).filter(|hunk| hunk.new_start + hunk.new_lines.max(1) <= line);
        above.fold(line, |line, hunk| (line + hunk.old_lines).saturating_sub(hunk.new_lines))
    };
    let in_symbol = |line: u32| symbol.is_some_and(|symbol| (symbol.line..=symbol.end_line).contains(&at_head(line)));
    let is_code = |line: u32| outline.as_ref().is_none_or(|it| !it.in_test_section(line));
    let mut mutants = mutants::of(file.path(), |line| {
        is_code(line) && if only_there { in_symbol(line) } else { file.diff.adds_line(at_head(line)) }
    });
    if mutants.is_empty() {
        mutants = mutants::of(file.path(), |line| is_code(line) && in_symbol(line));
    }

    let mut found: Vec<Witness> = Vec::new();
    for mutant in mutants {
        let waiting: Vec<Case> =
            candidates.iter().filter(|case| found.iter().all(|it| it.0 != **case)).cloned().collect();
        // Once the gap is closed, only the other tests of this symbol are worth more runs.
        if !found.is_empty()
            && !waiting.iter().any(|case| {
                symbol.is_some_and(|symbol| trial.source_of(case).is_some_and(|it| words::contains(&it, &symbol.name)))
            })
        {
            break;
        }
        report::log(&format!("trying {}", mutant.description));
        let text = with_current_tests(trial, file.path(), mutant.text);
        let results = run_on_wrong_code(trial, &waiting, Edit { path: file.path().into(), text: Some(text) });
        found.extend(
            waiting
                .into_iter()
                .filter(|case| results.failure(case).is_some())
                .map(|case| (case, format!("with {}", mutant.description))),
        );
    }
    found
}

fn run_on_wrong_code(trial: &Trial, cases: &[Case], wrong: Edit) -> Results {
    let results = trial.run(cases, vec![wrong.clone()], Some(TIMEOUT_MS));
    if !cases.iter().any(|case| case.is_whole_run() && results.failure(case).is_some()) {
        return results;
    }
    // An exit status does not say which test failed, so the run must pass without the written ones.
    let unwritten = trial.files.iter().filter(|file| file.path() != wrong.path);
    let mut edits: Vec<Edit> = unwritten
        .map(|file| Edit { path: file.path().into(), text: file.before.as_ref().map(|side| side.text.clone()) })
        .collect();
    edits.push(wrong);
    let everything: Vec<Case> =
        cases.iter().chain(trial.baseline.results.cases.keys().filter(|case| case.is_whole_run())).cloned().collect();
    if trial.run(&everything, edits, Some(TIMEOUT_MS)).has_trouble() { Results::default() } else { results }
}

/// A mutant is made from the draft, whose inline tests may since have been dropped.
fn with_current_tests(trial: &Trial, path: &str, mutant: String) -> String {
    let Some(written) = trial.files.iter().find(|file| file.path() == path) else { return mutant };
    let first_test =
        written.after.as_ref().and_then(|it| Some(it.outline.as_ref()?.test_sections.last()?.line)).unwrap_or(u32::MAX);
    words::lines(&mutant, 1, first_test - 1) + &words::lines(&written.text().unwrap_or_default(), first_test, u32::MAX)
}

/// The file as the parent had it, with the tests that are inside it now.
pub fn reverted(trial: &Trial, file: &File) -> Edit {
    let text = Side::read(Tree::Base, file.diff.base_path()).map(|parent| {
        let [mut text, _] = parent.split();
        let draft = Side::read(Tree::Draft, file.path());
        let first_test = draft.as_ref().and_then(|it| Some(it.outline.as_ref()?.test_sections.last()?.line));
        let current =
            trial.files.iter().find(|it| it.path() == file.path()).and_then(|it| it.text()).or(draft.map(|it| it.text));
        text.extend(first_test.zip(current).map(|(first, current)| words::lines(&current, first, u32::MAX)));
        // With the new lines there as comments, a test that only searches the text notices nothing.
        let mark = match roles::family(file.path()) {
            "py" | "rb" => "#",
            "js" | "go" | "rs" if !roles::among("vue svelte", paths::extension(file.path())) => "//",
            _ => return text,
        };
        text + &file.edited_text()[1].lines().map(|line| format!("\n{mark} {line}")).collect::<String>() + "\n"
    });
    Edit { path: file.path().into(), text }
}

fn lacks_a_new_name(file: &File, said: &str) -> bool {
    let mut new =
        file.class.symbols.iter().filter(|it| matches!(it.change, SymbolChange::Added | SymbolChange::Renamed));
    let complaints: Vec<&str> =
        said.lines().filter(|line| ABSENCE.iter().any(|phrase| line.contains(phrase))).collect();
    new.any(|symbol| complaints.iter().any(|line| words::contains(line, &symbol.name)))
}
