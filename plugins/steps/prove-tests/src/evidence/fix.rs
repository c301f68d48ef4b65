//! A fix's tests must fail with the fix taken back.

use tidegate_analysis::change::{Change, Effect, File, full_name};
use tidegate_analysis::kinds::{BUGFIX, ONLY_A_HINT, REFACTOR, REGRESSION_GAP};
use tidegate_analysis::message::{Intent, Message};
use tidegate_analysis::roles::{self, Role};
use tidegate_checkers::edits;
use tidegate_language::checking::Purpose;
use tidegate_runners::baseline::Baseline;
use tidegate_runners::{Case, Results, Revision, restore};
use tidegate_sdk::repo::{self, Hunk, Tree};
use tidegate_sdk::report::{self, Finding, Priority, RecordedFinding, State};
use tidegate_sdk::syntax::{self, Part};
use tidegate_sdk::workspace::Edit;
use tidegate_text::words;

use super::coverage::Coverage;
use super::own_tests::{are_only_swept, has_unrun_test};
use super::{Experiments, Reaction, changes_types, subjects};
use crate::missing_names;

enum Verdict {
    /// With how.
    Noticed(String),
    Unnoticed,
    /// Its tests pass without it here, and it is about another operating system, or one version of a toolchain.
    ForAnotherSystem,
    Unknown,
}

struct Fix<'a> {
    files: Vec<&'a File>,
    taken_back: Vec<Edit>,
    own_tests: Vec<String>,
}

/// Reports a fix whose tests pass without it, and closes the gap of one that a test does notice. Gives the files of a
/// fix that is left with a gap.
pub fn judge<'a>(experiments: &mut Experiments<'a>, measured: &[Coverage], own_tests: &[&str]) -> Vec<&'a str> {
    let Some(fix) = Fix::of(experiments.change, own_tests) else { return Vec::new() };
    let paths: Vec<&str> = fix.files.iter().map(|file| file.path()).collect();
    let mut gaps = report::earlier_findings();
    gaps.retain(|gap| gap.finding.kind == REGRESSION_GAP && paths.contains(&gap.finding.path.as_str()));
    // A person has waived it, or a later commit has brought the test.
    if gaps.first().is_some_and(|gap| gap.state != State::Open) {
        return paths;
    }
    if gaps.is_empty() && fix.own_tests.is_empty() {
        return Vec::new();
    }

    match fix.verdict(experiments, measured) {
        Verdict::Noticed(how) => {
            for gap in &gaps {
                report::settle(&gap.id, State::Fixed, std::slice::from_ref(&how));
            }
            Vec::new()
        }
        Verdict::Unnoticed if !fix.own_tests.is_empty() => {
            let mut finding = fix.finding(gaps.first());
            if let Some(doubt) = fix.why_it_may_be_none(experiments.change) {
                finding.priority = Priority::Low;
                finding.evidence.push(format!("{doubt}, so it may be a tidy-up."));
                // A hint must not stand in for what else the change lacks.
                finding.report();
                return Vec::new();
            }
            finding.report();
            paths
        }
        Verdict::Unnoticed => {
            let RecordedFinding { id, finding, .. } = &gaps[0];
            let coverage = measured.iter().find(|one| one.file.path() == finding.path);
            // Tests load the file, so one can be written. That is worth an agent's try, and seldom a person's time.
            let has_agent = report::param("agent").is_some();
            let mut corrected = finding.clone();
            if finding.priority == Priority::Low && coverage.is_some() && fix.is_firm() && has_agent {
                corrected.priority = Priority::Medium;
                corrected.evidence.retain(|line| !line.starts_with(ONLY_A_HINT));
            }
            if let Some(suggested) = &finding.suggested_path
                && let Some(running) = coverage.and_then(|coverage| coverage.test_in_place_of(suggested))
            {
                corrected.advice = finding.advice.replace(suggested, &running);
                corrected.suggested_path = Some(running);
            }
            if corrected != *finding {
                corrected.report();
            }
            let is_unrun = coverage.is_none_or(|coverage| coverage.tests().is_empty());
            let seen = if is_unrun {
                "No test was seen to run the fix."
            } else {
                "Existing tests run the fix, and pass with it taken back."
            };
            report::settle(id, State::Open, &[seen.into()]);
            paths
        }
        Verdict::ForAnotherSystem if gaps.is_empty() => {
            let message = "The fix is about another system or version, so its tests could not be judged here.".into();
            let advice = "Run `tidegate prove` there, or see by hand that they fail without the fix.".into();
            Finding { priority: Priority::Low, message, advice, ..fix.finding(None) }.report();
            Vec::new()
        }
        Verdict::Unknown if gaps.is_empty() => Vec::new(),
        Verdict::ForAnotherSystem | Verdict::Unknown => paths,
    }
}

impl<'a> Fix<'a> {
    fn of(change: &'a Change, own_tests: &[&str]) -> Option<Self> {
        let mut files = subjects(change);
        let guessed = report::open_findings(&[REGRESSION_GAP]);
        files.retain(|file| is_meant_as_a_fix(file) || guessed.iter().any(|gap| gap.finding.path == file.path()));
        files.retain(|file| !only_swaps_imports(file));
        // All that the same commits did is taken back, since one part may not build without another.
        let mut together = repo::changed_files();
        together.retain(|diff| {
            change.file(&diff.path).is_some_and(|other| files.iter().any(|file| file.messages == other.messages))
        });
        let taken_back = restore::older_source(&together);
        let own_tests = own_tests.iter().map(|test| test.to_string()).collect();
        if taken_back.is_empty() { None } else { Some(Self { files, taken_back, own_tests }) }
    }

    fn has_effect(&self, effect: Effect) -> bool {
        self.files.iter().any(|file| !file.is_added() && file.effect() == effect)
    }

    /// A new file stays. And in a range, the base may be from before the commit that brought the bug.
    fn is_wholly_taken_back(&self) -> bool {
        let is_all_in_new_files = self.files.iter().any(|file| file.is_added()) && !self.has_effect(Effect::Logic);
        let has_other_commits =
            |file: &&File| file.messages.len() > 1 && !file.parsed_messages().all(|message| message.states_a_fix());
        !is_all_in_new_files && !self.files.iter().any(has_other_commits)
    }

    fn is_firm(&self) -> bool {
        self.has_effect(Effect::Logic) && self.files.iter().any(|file| file.is_stated_fix())
    }

    /// A tidy-up's tests rightly pass without it.
    fn why_it_may_be_none(&self, change: &Change) -> Option<&'static str> {
        let is_called_one =
            |file: &&File| is_meant_as_a_fix(file) || file.parsed_messages().any(|message| message.body_names_a_bug());
        if !self.files.iter().any(is_called_one) {
            return Some("Its message names no fault");
        }
        if self
            .files
            .iter()
            .all(|file| file.all_messages(|message| message.is_beyond_tests() && message.reads_as_no_fix()))
        {
            return Some("Its message reads as a speed-up or the like");
        }
        if self.files.iter().all(|file| file.is(REFACTOR)) {
            return Some("It only moves code or changes local names");
        }
        if are_only_swept(change, &self.own_tests) {
            return Some("It edits many test files and adds no case");
        }
        None
    }

    fn verdict(&self, experiments: &mut Experiments, measured: &[Coverage]) -> Verdict {
        report::log("taking the fix back");
        let by_tests = self.verdict_of_tests(experiments, measured);
        if !matches!(by_tests, Verdict::Unnoticed) || self.own_tests.is_empty() {
            return by_tests;
        }
        // The change to such a file may be only to its types, which no run would check.
        let is_unparsed = |file: &&File| file.class.not_analysed.is_some() && roles::has_erased_types(file.path());
        if self.files.iter().any(is_unparsed) {
            return Verdict::Unknown;
        }
        let system = report::param("os").unwrap_or_default();
        if self.files.iter().any(|file| {
            file.parsed_messages()
                .any(|message| message.is_for_elsewhere(&system) || message.may_be_for_another_platform())
        }) {
            return Verdict::ForAnotherSystem;
        }
        if !self.is_wholly_taken_back() || has_unrun_test(experiments.change, &experiments.baseline.results) {
            return Verdict::Unknown;
        }
        let is_of_types = self.has_effect(Effect::Types) && !self.has_effect(Effect::Logic);
        if !self.files.iter().any(|file| changes_types(file)) {
            return by_tests;
        }
        let revision = Revision::edited(Tree::Head, self.taken_back.clone());
        let checked = edits::check(experiments.tester, &[Purpose::Typecheck], &self.own_tests, revision);
        match checked.errors.first() {
            // A new parameter is enough for that, whatever the code does with it.
            Some(_) if !is_of_types => Verdict::Unknown,
            Some(error) => {
                Verdict::Noticed(format!("{} rejects {} with the fix taken back.", error.tool, error.problem.path))
            }
            None if is_of_types && checked.passed.is_empty() => Verdict::Unknown,
            None => Verdict::Unnoticed,
        }
    }

    fn verdict_of_tests(&self, experiments: &mut Experiments, measured: &[Coverage]) -> Verdict {
        let mut tests = self.tests_that_may_notice(experiments.baseline, measured);
        if self.gives_the_parent(experiments.change) {
            let on_parent = &experiments.tester.seen_on_parent;
            tests.retain(|file| !passes_alike(file, &experiments.baseline.results, on_parent));
        }
        if tests.is_empty() && self.own_tests.is_empty() {
            return Verdict::Unnoticed;
        }
        let (reaction, results) = experiments.run_in_turn(&self.own_tests, &tests, &self.taken_back);
        let Reaction::Failed(mut failed) = reaction else {
            return if reaction == Reaction::AllPassed { Verdict::Unnoticed } else { Verdict::Unknown };
        };
        let new_names: Vec<&str> = self.files.iter().flat_map(|file| missing_names::new_in(file)).collect();
        failed.retain(|case| !missing_names::explain(results.failure(case).unwrap_or_default(), &new_names));
        let Some(first) = failed.first() else { return Verdict::Unknown };

        let again = experiments.run(std::slice::from_ref(&first.file), &self.taken_back);
        match failed.iter().find(|case| again.failure(case).is_some()) {
            Some(case) => Verdict::Noticed(format!("{} fails twice with the fix taken back.", named(case))),
            None => Verdict::Unknown,
        }
    }

    /// Whether taking the fix back leaves the code and the tests that the parent has.
    fn gives_the_parent(&self, change: &Change) -> bool {
        let is_taken_back = |file: &File| self.taken_back.iter().any(|edit| edit.path == file.path());
        self.own_tests.is_empty() && change.files.iter().all(|file| file.role == Role::Doc || is_taken_back(file))
    }

    /// Those that run a changed function. Any test may depend on a change outside the functions, so all are run before
    /// the fix's own tests are called hollow, or where none runs a changed function.
    fn tests_that_may_notice(&self, baseline: &Baseline, measured: &[Coverage]) -> Vec<String> {
        let mut tests = Vec::new();
        let mut is_all_in_functions = true;
        for edit in &self.taken_back {
            let Some(coverage) = measured.iter().find(|coverage| coverage.file.path() == edit.path) else {
                return baseline.files.clone();
            };
            tests.extend(coverage.tests());
            is_all_in_functions &= !coverage.file.changes_outside_functions();
        }
        if !is_all_in_functions && (tests.is_empty() || !self.own_tests.is_empty()) {
            return baseline.files.clone();
        }
        words::distinct(tests)
    }

    /// It takes the place of the gap that reading the change gave, if there is one.
    fn finding(&self, guessed: Option<&RecordedFinding>) -> Finding {
        let weight = |file: &&&File| (file.effect() == Effect::Logic, !file.is_added(), file.line_counts()[0]);
        let file = self.files.iter().max_by_key(weight).expect("something was taken back");
        let (path, line, symbol) = match guessed {
            Some(gap) => (gap.finding.path.as_str(), gap.finding.line, gap.finding.symbol.clone()),
            None => {
                let first_symbol = file.present_symbols().next();
                let line = file.first_line(first_symbol);
                (file.path(), Some(line), file.code_symbol_at(line).or(first_symbol).map(full_name))
            }
        };
        let is_only_called_a_fix = file.parsed_messages().any(|message| message.reads_as_no_fix());
        let priority = if self.is_firm() && !is_only_called_a_fix { Priority::High } else { Priority::Medium };
        let what = symbol.as_ref().map_or("this file".into(), |symbol| format!("`{symbol}`"));
        let message = format!("The tests that came with the fix to {what} pass without it.");
        let test = &self.own_tests[0];
        let finding = Finding::new(REGRESSION_GAP, priority, path, message)
            .evidence([format!(
                "With the fix taken back, no case in {} fails, and no other test does.",
                self.own_tests.join(", ")
            )])
            .advice(format!("Add a case to {test} that fails without the fix."))
            .suggest(test);
        Finding { line, symbol, ..finding }
    }
}

/// Whether each case of a file that passes on the commit passed on the parent too.
fn passes_alike(file: &str, commit: &Results, parent: &Results) -> bool {
    parent.has_cases_in(file) && commit.cases_in(file).all(|case| !commit.passed(case) || parent.passed(case))
}

/// A tidy-up can have the shape of a fix, and its tests rightly pass without it. Uncommitted work has only its shape.
fn is_meant_as_a_fix(file: &File) -> bool {
    let leans_so = |message: Message| {
        // A squashed commit's body may speak of fixes that its subject is not about.
        let subject = Message::parse(message.subject);
        let leans_to_a_fix = subject.leaning(Intent::Fix) > subject.leaning(Intent::Tidy);
        leans_to_a_fix && !subject.is_a_tidy_up() && !message.denies_a_change()
    };
    file.is_stated_fix() || (file.is(BUGFIX) && (file.messages.is_empty() || file.parsed_messages().any(leans_so)))
}

/// Another source for the same names is meant to do the same.
fn only_swaps_imports(file: &File) -> bool {
    let import_lines = |tree, path| -> Vec<u32> {
        let imports = syntax::outline_of(tree, path, &[Part::Imports]).map(|outline| outline.imports);
        imports.unwrap_or_default().iter().map(|import| import.line).collect()
    };
    let [before, after] = [import_lines(Tree::Base, file.diff.base_path()), import_lines(Tree::Head, file.path())];
    let is_of_imports = |hunk: &Hunk| {
        hunk.old_range().all(|line| before.contains(&line)) && hunk.new_range().all(|line| after.contains(&line))
    };
    file.class.symbols.is_empty() && file.diff.hunks.iter().all(is_of_imports)
}

fn named(case: &Case) -> String {
    if case.is_whole_run() { "The test command".into() } else { format!("\"{}\" in {}", case.name, case.file) }
}
