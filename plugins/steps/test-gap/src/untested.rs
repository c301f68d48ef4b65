//! REGRESSION_GAP and UNIT_GAP: changed behaviour that came with no test.

use std::cmp::Reverse;
use std::collections::HashSet;

use tidegate_analysis::change::{Change, Effect, File, full_name, is_callable};
use tidegate_analysis::history::Habit;
use tidegate_analysis::kinds::{BUGFIX, CHANGED_BEHAVIOR, REGRESSION_GAP, ROUTE, UNIT_GAP};
use tidegate_analysis::languages::vocabulary;
use tidegate_analysis::message::{Intent, Message};
use tidegate_analysis::modules::Modules;
use tidegate_analysis::usage::{self, Target, Use};
use tidegate_analysis::wrappers::wrapped_by;
use tidegate_analysis::{roles, settings};
use tidegate_languages::TEST_LAYOUTS;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{ChangedSymbol, Finding, Priority, SymbolChange};
use tidegate_sdk::syntax::{self, Part, Symbol};
use tidegate_text::words;

use crate::edited_tests::EditedTests;
use crate::habits::Habits;
use crate::one_per_cause::{self, Candidate};
use crate::placement::{Place, Placer};
use crate::slight_fixes;
use crate::weighing::{self, Facts, Need, Tested};

const MAX_NEW_SYMBOLS_PER_FILE: usize = 10;
/// How many of a file's changed symbols are traced to tests.
const MAX_TRACED: usize = 4;
/// Beyond this many gaps, only a test that names the symbol itself is looked for.
const MAX_DEEP_GAPS: usize = 40;

/// With no word of a fix in its message, a longer edit may as well be a refactoring.
const MAX_LIKELY_FIX_LINES: u32 = 30;
/// With no word of a feature in its message, an edit that adds fewer lines than this mostly restates what was there.
const MIN_LIKELY_FEATURE_LINES: u32 = 3;
/// A test that is more calls away than this passes through the code, and is not about it.
const MAX_HOPS: usize = 3;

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
    let are_hints: Vec<bool> = gaps.iter().map(|gap| gap.only_wraps_what_is_tested(&mut edited, modules)).collect();
    let edited_paths = edited.paths();
    let is_edited: HashSet<&str> = edited_paths.iter().copied().collect();

    let targets: Vec<Vec<Target>> = gaps.iter().map(Gap::targets).collect();
    let is_deep = gaps.len() <= MAX_DEEP_GAPS;
    let max_files = if is_deep { 2 } else { 0 };
    let mut uses_by_target = usage::tests_using(modules, &targets.concat(), max_files).into_iter();
    let mut candidates = Vec::with_capacity(gaps.len());
    for ((gap, targets), is_a_hint) in gaps.iter().zip(&targets).zip(are_hints) {
        let uses: Vec<Use> = uses_by_target.by_ref().take(targets.len()).flatten().collect();
        // A test written ahead of its function, or edited for its caller.
        let is_used = uses.iter().any(|found| found.hops == 0 || is_edited.contains(found.path.as_str()));
        // New code that older tests reach through its callers was split out of those, unless it is a feature.
        if gap.need == Need::Added && (is_used || (!uses.is_empty() && !gap.is_a_feature())) {
            continue;
        }
        let place = placer.place(gap.file, &gap.symbols, &uses, modules);
        // Tests that reach code through a request or a registry cannot be traced, and its usual test was edited.
        if uses.is_empty() && is_edited.contains(place.path.as_str()) && gap.need != Need::Added {
            continue;
        }
        let habits = if is_deep { Habits::of(gap.file) } else { Habits::UNKNOWN };
        let facts = gap.facts(&uses, &place, habits, placer);
        let mut finding = gap.finding(weighing::priority(facts), &place.path).evidence(place.evidence);
        if is_a_hint {
            finding.priority = Priority::Low;
        }
        if finding.priority == Priority::Medium {
            finding.evidence.extend(
                weighing::why_a_fix_does_not_block(facts).map(|why| format!("It does not block, since {why}.")),
            );
        }
        if !edited_paths.is_empty() {
            finding.evidence.push(format!("The edits to {} do not reach it.", words::listed(&edited_paths)));
        }
        if let Some(why) = &gap.file.class.not_analysed {
            finding.evidence.push(format!("Judged by its path alone: {why}."));
        }
        let is_worth_a_test = !is_a_hint
            && weighing::priority(Facts { tested: Tested::Itself, habit: Habit::Unknown, ..facts }) != Priority::Low;
        let weight = gap.weight(place.score);
        let why_only_a_hint = if is_a_hint {
            Some("it only wraps a function that the change's tests reach")
        } else {
            weighing::why_only_a_hint(facts)
        };
        candidates.push(Candidate {
            finding,
            file: gap.file,
            weight,
            is_worth_a_test,
            why_only_a_hint,
            only_removes: gap.only_removes(),
        });
    }
    one_per_cause::findings(candidates)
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
        let shares_a_commit = |file: &&File| file.path() != gap.file.path() && file.messages == gap.file.messages;
        gap.need == Need::Added || !tested.iter().any(shares_a_commit)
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
    for symbol in new_code_for_others(file, &symbols).into_iter().take(MAX_NEW_SYMBOLS_PER_FILE) {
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

/// The new functions and classes that other files can use, but for those that were there already and are only exported.
fn new_code_for_others<'a>(file: &File, symbols: &[&'a ChangedSymbol]) -> Vec<&'a ChangedSymbol> {
    let mut new = symbols.to_vec();
    new.retain(|symbol| symbol.change == SymbolChange::Added && symbol.exported && is_callable(symbol));
    if !new.is_empty()
        && let Some(before) = syntax::outline_of(Tree::Base, file.diff.base_path(), &[Part::Symbols])
    {
        let is_same = |old: &Symbol, symbol: &ChangedSymbol| old.name == symbol.name && old.parent == symbol.parent;
        new.retain(|symbol| !before.symbols.iter().any(|old| !old.exported && is_same(old, symbol)));
    }
    new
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

fn checks_types(test: &str) -> bool {
    let Some(text) = repo::text(Tree::Head, test) else { return false };
    roles::is_type_test(test) || vocabulary(|words| words.type_assertions).any(|mark| text.contains(mark))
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

    /// A comment above a symbol is not among its lines.
    fn only_removes(&self) -> bool {
        let has_new_line =
            |symbol: &&ChangedSymbol| (symbol.line..=symbol.end_line).any(|line| self.file.diff.adds_line(line));
        !self.symbols.is_empty() && !self.symbols.iter().any(has_new_line)
    }

    fn only_wraps_what_is_tested(&self, edited: &mut EditedTests, modules: &mut Modules) -> bool {
        let (Need::Added, [symbol]) = (self.need, &self.symbols[..]) else { return false };
        let path = self.file.path();
        let text = repo::text(Tree::Head, path).unwrap_or_default();
        let Some(wrapped) = wrapped_by(self.file, &text, symbol) else { return false };
        edited.reach(path, &[Target::changed(path, wrapped)], modules)
    }

    fn is_a_feature(&self) -> bool {
        let leans = |to: Intent, from: Intent| {
            self.file.parsed_messages().any(|message| message.leaning(to) > message.leaning(from))
        };
        // A tidy-up adds files too, for the code that it shares or replaces.
        let is_new_module = self.file.is_added() && !leans(Intent::Tidy, Intent::Feature);
        self.file.is_stated_feature() || is_new_module || leans(Intent::Feature, Intent::Tidy)
    }

    fn is_likely_a_fix(&self) -> bool {
        let [added, removed] = self.file.line_counts();
        let leans_so = |message: Message| {
            let leans_to_a_fix = message.leaning(Intent::Fix) > message.leaning(Intent::Tidy);
            leans_to_a_fix && message.body_names_a_bug() && !message.is_a_tidy_up() && !message.reads_as_no_fix()
        };
        let edits_a_function = self.symbols.iter().any(|symbol| is_callable(symbol) && symbol.kind != "class");
        edits_a_function && added + removed <= MAX_LIKELY_FIX_LINES && self.file.parsed_messages().any(leans_so)
    }

    /// "Add" also starts the message of a refactoring that adds a private helper.
    fn is_likely_a_feature(&self) -> bool {
        let is_new = |symbol: &&ChangedSymbol| symbol.change == SymbolChange::Added;
        let offers_more =
            |symbol: &ChangedSymbol| symbol.exported && (is_new(&symbol) || symbol.change == SymbolChange::Signature);
        let symbols = &self.file.class.symbols;
        let adds_only_helpers = symbols.iter().any(|symbol| is_new(&symbol)) && !symbols.iter().any(offers_more);
        let [added, removed] = self.file.line_counts();
        let only_restates = self.need == Need::Changed && added < removed + MIN_LIKELY_FEATURE_LINES;
        let only_warns = self.file.parsed_messages().any(|message| message.deprecates());
        let is_short = |symbol: &&ChangedSymbol| symbol.end_line - symbol.line < MIN_LIKELY_FEATURE_LINES;
        let adds_a_stub = self.need == Need::Added && !self.file.is_added() && self.symbols.iter().all(is_short);
        self.is_a_feature() && !adds_a_stub && !adds_only_helpers && !only_restates && !only_warns
    }

    fn how_tested(&self, uses: &[Use], place: &Place, habits: Habits, placer: &mut Placer) -> Tested {
        let path = self.file.path();
        let is_named = uses.iter().any(|found| found.hops == 0);
        let is_reached = uses.iter().any(|found| found.hops <= MAX_HOPS);
        if is_named || (is_reached && place.tests_the_file) {
            return Tested::Itself;
        }
        // What a change to a page does is mostly judged by eye, and the tests that come with one are for the code behind it.
        let is_view = TEST_LAYOUTS.iter().any(|language| language.view(path).is_some());
        if is_view && !is_reached && habits.nearby != Habit::Unknown {
            return Tested::Nothing;
        }
        let is_usually_tested = habits.of_file.is_the_rule();
        if place.tests_the_file || is_usually_tested || (is_reached && habits.nearby == Habit::Unknown) {
            return Tested::ItsFile;
        }
        let is_like_others = self.need == Need::Added || habits.nearby == Habit::Unknown;
        if roles::is_type_test(&place.path) || (is_like_others && placer.tests_its_like(path)) {
            return Tested::ItsLike;
        }
        if habits.of_file == Habit::Unknown && habits.nearby.is_the_rule() && is_reached {
            return Tested::ItsLike;
        }
        Tested::Nothing
    }

    fn facts(&self, uses: &[Use], place: &Place, habits: Habits, placer: &mut Placer) -> Facts {
        let file = self.file;
        let only_declares =
            self.need == Need::Changed && !self.runs() && !self.symbols.iter().any(|any| is_callable(any));
        let only_sets_values = self.need == Need::Changed
            && !self.symbols.is_empty()
            && self.symbols.iter().all(|symbol| matches!(symbol.kind.as_str(), "constant" | settings::VARIABLE))
            && !uses.iter().any(|found| found.hops == 0);
        let effect = if only_declares {
            Effect::Types
        } else if only_sets_values {
            Effect::Surface
        } else {
            file.effect()
        };
        let is_fix = self.need == Need::Fixed;
        let is_upkeep = !is_fix && file.all_messages(|message| message.reads_as_upkeep());
        Facts {
            need: self.need,
            effect,
            tested: self.how_tested(uses, place, habits, placer),
            habit: habits.nearby,
            has_type_tests: effect == Effect::Types && checks_types(&place.path),
            is_stated: if is_fix { file.is_stated_fix() } else { file.is_stated_feature() && !is_upkeep },
            is_likely: if is_fix { self.is_likely_a_fix() } else { self.is_likely_a_feature() && !is_upkeep },
            is_beyond_tests: is_fix && slight_fixes::is_slight(file),
            is_in_doubt: file.class.not_analysed.is_some()
                || file
                    .parsed_messages()
                    .all(|message| message.reads_as_no_fix() || message.may_be_for_another_platform()),
        }
    }

    /// The cause is likeliest in a function, where parameters changed, where much was written, and where a test fits.
    fn weight(&self, place_score: f32) -> f32 {
        let [added, _] = self.file.line_counts();
        let changes_callers = self.symbols.iter().any(|symbol| symbol.change == SymbolChange::Signature);
        let mut weight = place_score + (added as f32).ln_1p();
        if self.symbols.first().is_some_and(|main| is_callable(main)) {
            weight += 2.0;
        }
        if changes_callers {
            weight += 1.0;
        }
        if self.need == Need::Added {
            weight += 1.0;
        }
        weight
    }

    fn finding(&self, priority: Priority, test: &str) -> Finding {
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
        let finding = Finding::new(kind, priority, self.file.path(), message);
        Finding {
            symbol: main.map(full_name),
            ..finding.line(line).suggest(test).advice(advice).confidence(confidence)
        }
    }
}
