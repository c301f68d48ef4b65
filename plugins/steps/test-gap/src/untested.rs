//! REGRESSION_GAP and UNIT_GAP: changed behaviour that came with no test.

use std::cmp::Reverse;

use tidegate_analysis::change::{Change, File, full_name, is_callable};
use tidegate_analysis::kinds::{BUGFIX, CHANGED_BEHAVIOR, REGRESSION_GAP, ROUTE, UNIT_GAP};
use tidegate_analysis::modules::Modules;
use tidegate_analysis::roles;
use tidegate_analysis::usage::{self, Target, Use};
use tidegate_sdk::report::{ChangedSymbol, Finding, Priority, SymbolChange};
use tidegate_text::words;

use crate::edited_tests::EditedTests;
use crate::placement::Placer;

const MAX_NEW_SYMBOLS_PER_FILE: usize = 10;
/// How many of a file's changed symbols are traced to tests.
const MAX_TRACED: usize = 4;
/// Beyond this many gaps, only a test that names the symbol itself is looked for.
const MAX_DEEP_GAPS: usize = 40;

/// Why a test is needed.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Fixed,
    Added,
    Changed,
}

struct Gap<'a> {
    need: Need,
    file: &'a File,
    /// The main one first. Empty where the change is outside any symbol.
    symbols: Vec<&'a ChangedSymbol>,
}

pub fn find(change: &Change, modules: &mut Modules, placer: &mut Placer) -> Vec<Finding> {
    let changed =
        change.files.iter().filter(|file| file.changes_behaviour() && !file.is_deleted() && !file.is_reverted());
    let gaps: Vec<Gap> = changed.flat_map(gaps_of).collect();
    if gaps.is_empty() {
        return Vec::new();
    }
    let mut edited = EditedTests::of(change, modules);
    let gaps = not_covered(gaps, &mut edited, modules);
    let edited_paths = edited.paths();

    let targets: Vec<Vec<Target>> = gaps.iter().map(Gap::targets).collect();
    let max_files = if gaps.len() > MAX_DEEP_GAPS { 0 } else { 2 };
    let mut uses_by_target = usage::tests_using(modules, &targets.concat(), max_files).into_iter();
    let mut findings = Vec::new();
    for (gap, targets) in gaps.iter().zip(&targets) {
        let uses: Vec<Use> = uses_by_target.by_ref().take(targets.len()).flatten().collect();
        // A test written ahead of its function, or edited for its caller.
        let is_used = uses.iter().any(|found| found.hops == 0 || edited_paths.contains(&found.path.as_str()));
        if gap.need == Need::Added && is_used {
            continue;
        }
        let place = placer.place(gap.file, &gap.symbols, &uses, modules);
        let mut finding = gap.finding(&place.path).evidence(place.evidence);
        if !edited_paths.is_empty() {
            finding.evidence.push(format!("The edits to {} do not reach it.", words::listed(&edited_paths)));
        }
        if let Some(why) = &gap.file.class.not_analysed {
            finding.evidence.push(format!("Judged by its path alone: {why}."));
        }
        findings.push(finding);
    }
    findings
}

/// Drops the gaps that the change's own tests cover.
fn not_covered<'a>(gaps: Vec<Gap<'a>>, edited: &mut EditedTests, modules: &mut Modules) -> Vec<Gap<'a>> {
    let mut tested: Vec<&File> = Vec::new();
    let mut unreached = Vec::new();
    for gap in gaps {
        if edited.reach(gap.file.path(), &gap.targets(), modules) {
            tested.push(gap.file);
        } else {
            unreached.push(gap);
        }
    }
    // A commit that spans files usually has one test, which need not import them all.
    unreached.retain(|gap| {
        let shares_a_commit =
            tested.iter().any(|file| file.path() != gap.file.path() && file.messages == gap.file.messages);
        gap.need == Need::Added || !shares_a_commit
    });
    unreached
}

fn gaps_of(file: &File) -> Vec<Gap<'_>> {
    let mut symbols = symbols_by_importance(file);
    if file.is(BUGFIX) || (file.is(CHANGED_BEHAVIOR) && file.is_stated_fix()) {
        return vec![Gap { need: Need::Fixed, file, symbols }];
    }
    let only_moves = !file.class.symbols.is_empty()
        && symbols.iter().all(|symbol| symbol.change == SymbolChange::Renamed || symbol.kind == "export");
    let adds_a_route = file.symbols(SymbolChange::Added).any(|symbol| symbol.kind == ROUTE);

    let mut gaps = Vec::new();
    let added = symbols.iter().filter(|symbol| symbol.change == SymbolChange::Added);
    for symbol in added.filter(|symbol| symbol.exported && is_callable(symbol)).take(MAX_NEW_SYMBOLS_PER_FILE) {
        gaps.push(Gap { need: Need::Added, file, symbols: vec![symbol] });
    }
    symbols.retain(|symbol| symbol.change != SymbolChange::Added);
    // In a range, one commit may fix what is there and another add to it.
    if file.messages.len() > 1 && !symbols.is_empty() && file.is_stated_fix() {
        gaps.push(Gap { need: Need::Fixed, file, symbols });
    } else if gaps.is_empty() && !only_moves && !adds_a_route {
        if symbols.is_empty() {
            symbols = file.present_symbols().collect();
        }
        gaps.push(Gap { need: Need::Changed, file, symbols });
    }
    gaps
}

/// Code that runs comes first, then code that was there before, then what was edited most.
fn symbols_by_importance(file: &File) -> Vec<&ChangedSymbol> {
    // New and moved routes have findings of their own.
    let mut symbols: Vec<&ChangedSymbol> =
        file.present_symbols().filter(|symbol| symbol.kind != ROUTE || symbol.change == SymbolChange::Body).collect();
    symbols.sort_by_cached_key(|symbol| {
        let edited_lines = (symbol.line..=symbol.end_line).filter(|line| file.diff.adds_line(*line)).count();
        (!is_callable(symbol), symbol.change == SymbolChange::Added, Reverse(edited_lines))
    });
    symbols
}

impl Gap<'_> {
    /// The symbols that code can name, as it cannot a route or a flag.
    fn targets(&self) -> Vec<Target> {
        let named = self.symbols.iter().filter(|symbol| words::words(&symbol.name).eq([symbol.name.as_str()]));
        named.take(MAX_TRACED).map(|symbol| Target::changed(self.file.path(), symbol)).collect()
    }

    /// Whether what changed is code that runs, as against types.
    fn runs(&self) -> bool {
        let is_type =
            self.symbols.first().is_some_and(|main| matches!(main.kind.as_str(), "type" | "field" | "export"));
        !is_type && !roles::is_declaration_file(self.file.path())
    }

    fn priority(&self) -> Priority {
        let is_analysed = self.file.class.not_analysed.is_none();
        match self.need {
            Need::Fixed if self.runs() && is_analysed && self.file.is_stated_fix() => Priority::High,
            Need::Changed if !self.runs() => Priority::Low,
            _ => Priority::Medium,
        }
    }

    fn finding(&self, test: &str) -> Finding {
        let names: Vec<String> = self.symbols.iter().map(|symbol| full_name(symbol)).collect();
        let what = if names.is_empty() { "this file".into() } else { words::listed(&names) };
        let (kind, message, advice) = match self.need {
            Need::Fixed => (
                REGRESSION_GAP,
                format!("The fix to {what} came with no test that would catch the bug coming back."),
                format!("Add a case to {test} that fails without the fix."),
            ),
            Need::Added => (UNIT_GAP, format!("{what} is new, and no test uses it."), format!("Test it in {test}.")),
            Need::Changed => (
                UNIT_GAP,
                format!("The behaviour of {what} changed, and no test changed with it."),
                format!("Cover the new behaviour in {test}."),
            ),
        };
        let main = self.symbols.first().copied();
        let line = match main {
            Some(symbol) if self.need == Need::Added => symbol.line,
            _ => self.file.first_line(main),
        };
        let mut confidence = self.file.class.confidence;
        if !self.runs() {
            confidence -= confidence / 3;
        }
        let finding = Finding::new(kind, self.priority(), self.file.path(), message);
        Finding {
            symbol: main.map(full_name),
            ..finding.line(line).suggest(test).advice(advice).confidence(confidence)
        }
    }
}
