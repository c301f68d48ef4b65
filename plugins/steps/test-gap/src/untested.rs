//! REGRESSION_GAP and UNIT_GAP: changed behaviour that came with no test.

use tidegate_analysis::change::{Change, File, full_name, is_callable};
use tidegate_analysis::kinds::{BUGFIX, CHANGED_BEHAVIOR, REGRESSION_GAP, ROUTE, UNIT_GAP};
use tidegate_analysis::modules::Modules;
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

#[derive(Clone, Copy, PartialEq)]
enum Need {
    Fixed,
    Added,
    Changed,
}

struct Gap<'a> {
    need: Need,
    file: &'a File,
    /// The main one first. None where the change is outside any symbol.
    symbols: Vec<&'a ChangedSymbol>,
}

pub fn find(change: &Change, modules: &mut Modules, placer: &mut Placer) -> Vec<Finding> {
    let mut gaps: Vec<Gap> = change
        .files
        .iter()
        .filter(|file| file.changes_behaviour() && !file.is_deleted() && !file.is_reverted())
        .flat_map(gaps_of)
        .collect();
    if gaps.is_empty() {
        return Vec::new();
    }
    let mut edited = EditedTests::of(change, modules);
    let covered: Vec<bool> = gaps.iter().map(|gap| edited.reach(gap.file.path(), &gap.targets(), modules)).collect();
    // One test for a change that spans files is the rule, and it need not import them all.
    let tested: Vec<&File> = gaps.iter().zip(&covered).filter(|pair| *pair.1).map(|pair| pair.0.file).collect();
    let mut covered = covered.into_iter();
    gaps.retain(|gap| {
        let shares_a_commit =
            tested.iter().any(|file| file.path() != gap.file.path() && file.messages == gap.file.messages);
        !covered.next().unwrap_or_default() && (gap.need == Need::Added || !shares_a_commit)
    });

    let targets: Vec<Vec<Target>> = gaps.iter().map(Gap::targets).collect();
    let depth = if gaps.len() > MAX_DEEP_GAPS { 0 } else { 2 };
    let mut uses = usage::tests_using(modules, &targets.concat(), depth).into_iter();
    let mut findings = Vec::new();
    for (gap, targets) in gaps.iter().zip(&targets) {
        let uses: Vec<Use> = uses.by_ref().take(targets.len()).flatten().collect();
        // A test written ahead of its function, or edited for its caller.
        if gap.need == Need::Added && uses.iter().any(|it| it.hops == 0 || edited.paths().any(|path| path == it.path)) {
            continue;
        }
        let place = placer.place(gap.file, &gap.symbols, &uses, modules);
        let edited: Vec<&str> = edited.paths().collect();
        let unrelated =
            (!edited.is_empty()).then(|| format!("The edits to {} do not reach it.", words::listed(&edited)));
        let guess = gap.file.class.not_analysed.as_ref().map(|why| format!("Judged by its path alone: {why}."));
        findings.push(gap.finding(&place.path).evidence(place.evidence).evidence(unrelated).evidence(guess));
    }
    findings
}

fn gaps_of(file: &File) -> Vec<Gap<'_>> {
    let mut present: Vec<&ChangedSymbol> =
        file.present_symbols().filter(|it| it.kind != ROUTE || it.change == SymbolChange::Body).collect();
    let edited_lines =
        |symbol: &ChangedSymbol| (symbol.line..=symbol.end_line).filter(|line| file.diff.adds_line(*line)).count();
    present.sort_by_cached_key(|it| {
        (!is_callable(it), it.change == SymbolChange::Added, std::cmp::Reverse(edited_lines(it)))
    });

    let is_fix =
        file.is(BUGFIX) || file.is(CHANGED_BEHAVIOR) && file.parsed_messages().any(|message| message.states_a_fix());
    let added = present.iter().filter(|it| it.change == SymbolChange::Added && it.exported && is_callable(it));
    let added: Vec<Gap> =
        added.take(MAX_NEW_SYMBOLS_PER_FILE).map(|it| Gap { need: Need::Added, file, symbols: vec![it] }).collect();
    let only_moves = !file.class.symbols.is_empty()
        && present.iter().all(|it| it.change == SymbolChange::Renamed || it.kind == "export");
    let has_new_route = file.symbols(SymbolChange::Added).any(|symbol| symbol.kind == ROUTE);
    if is_fix {
        return vec![Gap { need: Need::Fixed, file, symbols: present }];
    }
    // In a range, one commit may fix what is there and another add to it.
    present.retain(|it| it.change != SymbolChange::Added);
    let also_fixed =
        file.messages.len() > 1 && !present.is_empty() && file.parsed_messages().any(|message| message.states_a_fix());
    match () {
        () if also_fixed => added.into_iter().chain([Gap { need: Need::Fixed, file, symbols: present }]).collect(),
        () if !added.is_empty() || only_moves || has_new_route => added,
        () => vec![Gap {
            need: Need::Changed,
            file,
            symbols: if present.is_empty() { file.present_symbols().collect() } else { present },
        }],
    }
}

impl Gap<'_> {
    fn targets(&self) -> Vec<Target> {
        let code =
            self.symbols.iter().filter(|symbol| words::words(&symbol.name).eq([symbol.name.as_str()])).take(MAX_TRACED);
        code.map(|it| Target::new(self.file.path(), &it.name, &it.kind, it.parent.as_ref())).collect()
    }

    fn finding(&self, test: &str) -> Finding {
        let (file, main) = (self.file, self.symbols.first().copied());
        let names: Vec<String> = self.symbols.iter().map(|symbol| full_name(symbol)).collect();
        let what = if names.is_empty() { "this file".into() } else { words::listed(&names) };
        let runs = main.is_none_or(|symbol| !matches!(symbol.kind.as_str(), "type" | "field" | "export"))
            && !file.path().contains(".d.");
        let firm =
            runs && file.class.not_analysed.is_none() && file.parsed_messages().any(|message| message.states_a_fix());
        let (kind, priority, message, advice) = match self.need {
            Need::Fixed => (
                REGRESSION_GAP,
                if firm { Priority::High } else { Priority::Medium },
                format!("The fix to {what} came with no test that would catch the bug coming back."),
                format!("Add a case to {test} that fails without the fix."),
            ),
            Need::Added => (
                UNIT_GAP,
                Priority::Medium,
                format!("{what} is new, and no test uses it."),
                format!("Test it in {test}."),
            ),
            Need::Changed => (
                UNIT_GAP,
                if runs { Priority::Medium } else { Priority::Low },
                format!("The behaviour of {what} changed, and no test changed with it."),
                format!("Cover the new behaviour in {test}."),
            ),
        };
        let line =
            main.filter(|_| self.need == Need::Added).map_or_else(|| file.first_line(main), |symbol| symbol.line);
        let finding = Finding::new(kind, priority, file.path(), message).line(line).suggest(test).advice(advice);
        let confidence = file.class.confidence - if runs { 0 } else { file.class.confidence / 3 };
        Finding { symbol: main.map(full_name), ..finding.confidence(confidence) }
    }
}
