//! UNIT_GAP for changed lines that no test ran, and WEAK_TEST for a mutant that none noticed.

use std::collections::{BTreeMap, BTreeSet};

use tidegate_analysis::change::{Change, full_name, is_callable};
use tidegate_analysis::kinds::{INTEGRATION_GAP, UNIT_GAP, WEAK_TEST};
use tidegate_runners::Results;
use tidegate_sdk::report::{self, ChangedSymbol, Finding, Priority, RecordedFinding, State};
use tidegate_text::{paths, words};

use super::copies::RunLines;
use super::coverage::Coverage;
use super::own_tests;
use super::survivors::Tried;

const MAX_QUOTED_LINES: usize = 5;
const MAX_LISTED_STRETCHES: usize = 6;

#[derive(Clone, Copy)]
pub enum Certainty {
    Certain,
    /// A case that came with the change did not run here.
    OwnTestSkipped,
    /// An affected test file did not load, or its run crashed.
    TestFileUnrun,
}

impl Certainty {
    pub fn of(change: &Change, results: &Results) -> Self {
        if own_tests::has_skipped_case(change, results) {
            Self::OwnTestSkipped
        } else if results.has_trouble() {
            Self::TestFileUnrun
        } else {
            Self::Certain
        }
    }

    pub fn report(self, mut finding: Finding) {
        let doubt = match self {
            Self::Certain => None,
            Self::OwnTestSkipped => Some("A case that came with the change was skipped here, and may check this."),
            Self::TestFileUnrun => Some("An affected test file did not run here, and may check this."),
        };
        if let Some(doubt) = doubt {
            finding.priority = Priority::Low;
            finding.evidence.push(doubt.into());
        }
        finding.report();
    }
}

/// `own` are the test files that the commit edited.
pub fn report(own: &[&str], measured: &[&Coverage], tried: &[Tried], certainty: Certainty) {
    let all_guessed = report::open_findings(&[UNIT_GAP, INTEGRATION_GAP]);
    let unrun_functions: Vec<&ChangedSymbol> = measured.iter().flat_map(|one| one.unrun_functions()).collect();
    let run_lines = RunLines::of(measured);
    for coverage in measured {
        let path = coverage.file.path();
        let guessed: Vec<&RecordedFinding> = all_guessed.iter().filter(|gap| gap.finding.path == path).collect();
        let tried: Vec<&Tried> = tried.iter().filter(|one| one.path == path).collect();
        let Some(test) = test_to_edit(coverage, own, &guessed) else { continue };

        // Where tests run nothing of the change and none came with it, the project's habits have already decided.
        if !own.is_empty() || coverage.lines.values().any(|has_run| *has_run) {
            for finding in unrun_lines(coverage, own, &test, &guessed, &unrun_functions, &run_lines) {
                certainty.report(finding);
            }
        }
        for survivor in tried.iter().filter(|one| one.killer.is_none()) {
            let test = if survivor.tests.contains(&test) { &test } else { &survivor.tests[0] };
            certainty.report(weak_test(survivor, test));
        }
        for gap in guessed {
            close_if_false(gap, coverage, &tried);
        }
    }
}

/// One that the commit edited and that runs the code, or else the one that reading the change suggested.
fn test_to_edit(coverage: &Coverage, own: &[&str], guessed: &[&RecordedFinding]) -> Option<String> {
    let running = coverage.tests();
    let edited = running.iter().find(|test| own.contains(&test.as_str()));
    let suggested = guessed.iter().find_map(|gap| gap.finding.suggested_path.as_ref());
    let suggested = suggested.map(|test| coverage.test_in_place_of(test).unwrap_or(test.clone()));
    let nearest_own = own.iter().max_by_key(|test| paths::shared_depth(test, coverage.file.path()));
    edited.or(suggested.as_ref()).or(running.first()).cloned().or(nearest_own.map(|test| test.to_string()))
}

fn unrun_lines(
    coverage: &Coverage,
    own: &[&str],
    test: &str,
    guessed: &[&RecordedFinding],
    unrun_functions: &[&ChangedSymbol],
    run_lines: &RunLines,
) -> Vec<Finding> {
    let file = coverage.file;
    let mut by_symbol: BTreeMap<Option<String>, Vec<u32>> = BTreeMap::new();
    for &line in &coverage.untested {
        by_symbol.entry(owner_of_unrun_line(coverage, line).map(full_name)).or_default().push(line);
    }
    let mut findings = Vec::new();
    let mut shown_patterns = BTreeSet::new();
    for (symbol, lines) in by_symbol {
        // A new route that no test requests has a finding already.
        if guessed.iter().any(|gap| gap.finding.kind == INTEGRATION_GAP && gap.finding.symbol == symbol) {
            continue;
        }
        let message = format!("No test runs {} of {}.", line_list(&lines), named(&symbol));
        let quoted = lines.iter().take(MAX_QUOTED_LINES).map(|line| coverage.quote(*line));
        let is_its_gap = |gap: &&RecordedFinding| gap.finding.symbol == symbol && gap.finding.priority != Priority::Low;
        let was_asked_for = guessed.iter().any(is_its_gap);

        let mut new_logic = lines.clone();
        new_logic.retain(|line| coverage.is_new_logic(*line) && !only_leads_to(coverage, *line, unrun_functions));
        let is_a_hint = new_logic.is_empty()
            || ((coverage.is_slight(&new_logic) || run_lines.has_copies_of(coverage, &new_logic)) && !was_asked_for)
            || (coverage.only_forwards(&lines) && !own.is_empty())
            || !shown_patterns.insert(pattern_of(coverage, &new_logic));
        let priority = if is_a_hint { Priority::Low } else { Priority::Medium };
        let finding = Finding::new(UNIT_GAP, priority, file.path(), message)
            .line(lines[0])
            .evidence(quoted)
            .advice(format!("Add a case to {test} that gets there, and check its result."))
            .suggest(test);
        findings.push(Finding { symbol, ..finding });
    }
    findings
}

/// A function that is declared in the midst of another's unrun lines is part of that gap, and one test closes both.
fn owner_of_unrun_line<'a>(coverage: &'a Coverage, line: u32) -> Option<&'a ChangedSymbol> {
    let own = coverage.file.code_symbol_at(line)?;
    let Some(&above) = coverage.untested.iter().rfind(|other| **other < own.line) else { return Some(own) };
    let is_around_it = |outer: &ChangedSymbol| is_callable(outer) && outer.end_line >= own.end_line;
    let has_run_between = (above..=own.line).any(|between| coverage.has_run(between));
    if coverage.file.code_symbol_at(above).is_some_and(is_around_it) && !has_run_between {
        return owner_of_unrun_line(coverage, above);
    }
    Some(own)
}

/// Lines without the name of the symbol that they are in. A row of accessors that got the same edit have one pattern.
fn pattern_of(coverage: &Coverage, lines: &[u32]) -> Vec<String> {
    let own_name = coverage.file.code_symbol_at(lines[0]).map_or("", |symbol| &symbol.name);
    let without_name = |line: &u32| {
        let code = words::quote_line(&coverage.text, *line);
        let pieces = code.split_inclusive(|character| !words::is_word_char(character));
        let is_the_name = |piece: &str| words::words(piece).next() == Some(own_name);
        pieces.map(|piece| if is_the_name(piece) { &piece[own_name.len()..] } else { piece }).collect()
    };
    lines.iter().map(without_name).collect()
}

/// Whether a function that tests do run has a line that calls one of `unrun_functions`. That one has its own finding,
/// and a single test would close both.
fn only_leads_to(coverage: &Coverage, line: u32, unrun_functions: &[&ChangedSymbol]) -> bool {
    let code = words::quote_line(&coverage.text, line);
    let caller = coverage.file.code_symbol_at(line);
    !unrun_functions.iter().any(|function| caller == Some(function))
        && unrun_functions.iter().any(|function| words::contains(&code, &format!("{}(", function.name)))
}

pub fn weak_test(survivor: &Tried, test: &str) -> Finding {
    let within = survivor.symbol.as_ref().map(|symbol| format!(" of `{symbol}`")).unwrap_or_default();
    let message = format!("Tests run this line{within}, and all pass with it made wrong.");
    let priority = if survivor.is_minor { Priority::Low } else { Priority::Medium };
    let finding = Finding::new(WEAK_TEST, priority, &survivor.path, message)
        .line(survivor.line)
        .evidence([survivor.diff.clone()])
        .advice(format!("Have a case in {test} check what the line decides."))
        .suggest(test);
    Finding { symbol: survivor.symbol.clone(), ..finding }
}

/// A guessed gap is false if tests run all of its symbol's changed lines, and mutants have said how well.
fn close_if_false(gap: &RecordedFinding, coverage: &Coverage, tried: &[&Tried]) {
    let symbol = coverage.file.symbol_of(&gap.finding);
    let span = symbol.map_or(1..=u32::MAX, |symbol| symbol.line..=symbol.end_line);
    let is_in_doubt = coverage.doubtful.iter().any(|line| span.contains(line));
    if is_in_doubt
        || coverage.lines.range(span.clone()).any(|(line, has_run)| !has_run && coverage.does_something(*line))
    {
        return;
    }
    let mut own: Vec<&&Tried> = tried.iter().filter(|one| span.contains(&one.line)).collect();
    own.retain(|one| one.killer.is_some() || !one.is_minor);
    let evidence = match (own.iter().find(|one| one.killer.is_none()), own.first().and_then(|one| one.killer.as_ref()))
    {
        (Some(survivor), _) if gap.finding.kind == UNIT_GAP => {
            format!("Tests do run it. What they miss is the {WEAK_TEST} on line {}.", survivor.line)
        }
        // An exit status does not tell a failing test from a mutant that does not build.
        (None, Some(case)) if !case.is_whole_run() => {
            format!(
                "Tests run its changed lines, and fail on each of {} mutants, as \"{}\" in {} does.",
                own.len(),
                case.name,
                case.file
            )
        }
        _ => return,
    };
    report::settle(&gap.id, State::Fixed, &[evidence]);
}

fn named(symbol: &Option<String>) -> String {
    symbol.as_ref().map_or("this file".into(), |symbol| format!("`{symbol}`"))
}

/// As in "lines 3 to 5, 9", or "40 of the lines from 3 to 90". They are in order.
fn line_list(lines: &[u32]) -> String {
    let mut stretches = Vec::new();
    for stretch in lines.chunk_by(|line, next| line + 1 == *next) {
        stretches.push(match stretch {
            [first, .., last] => format!("{first} to {last}"),
            _ => stretch[0].to_string(),
        });
    }
    if stretches.len() > MAX_LISTED_STRETCHES {
        return format!("{} of the lines from {} to {}", lines.len(), lines[0], lines[lines.len() - 1]);
    }
    format!("{} {}", if lines.len() == 1 { "line" } else { "lines" }, stretches.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_scattered_lines_are_counted_and_not_listed() {
        assert_eq!(line_list(&[3, 4, 5, 9]), "lines 3 to 5, 9");
        assert_eq!(line_list(&[1, 2, 4, 6, 8, 10, 12, 14]), "8 of the lines from 1 to 14");
    }
}
