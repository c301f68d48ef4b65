//! A file as the agent left it, beside the commit's version.

mod leftovers;
mod pruning;
mod version;

use tidegate_analysis::roles::{self, Role};
use tidegate_runners::{Case, Results, Runner, Suites, declared};
use tidegate_sdk::repo::{ChangedFile, Tree};
use tidegate_sdk::syntax::{self, TestCase};
use tidegate_text::{paths, words};

pub use pruning::with_only;
pub use version::Version;

pub fn holds_tests(path: &str) -> bool {
    if roles::role(path) == Role::Test {
        return true;
    }
    syntax::outline_of(Tree::Draft, path, &[]).is_some_and(|outline| !outline.test_sections.is_empty())
}

/// The runner of a test file, if it drives a browser.
pub fn browser_runner(path: &str) -> Option<Runner> {
    Suites::new(Tree::Head).runner_of(path).filter(|runner| runner.drives_browser)
}

/// Whether some command runs a test file, and starts any server that it needs.
pub fn can_run(path: &str) -> bool {
    let suites = Suites::new(Tree::Head).of(path);
    suites.first().is_some_and(|suite| !suite.runner.drives_browser || tidegate_runners::starts_its_server(suite))
}

pub struct Written {
    pub diff: ChangedFile,
    /// As the commit has it. None if the agent made it.
    pub before: Option<Version>,
    /// As the agent left it. None if it was deleted.
    pub after: Option<Version>,
    /// Indexes of the cases that are taken out again, or put back as they were.
    pub dropped: Vec<usize>,
    /// None of the agent's edit to it is kept.
    pub refused: bool,
    /// A case whose name is computed, with the names that the runner gave it.
    computed: Option<(usize, Vec<String>)>,
}

impl Written {
    pub fn read(diff: ChangedFile) -> Self {
        Self {
            before: Version::read(Tree::Head, &diff.path),
            after: Version::read(Tree::Draft, &diff.path),
            diff,
            dropped: Vec::new(),
            refused: false,
            computed: None,
        }
    }

    pub fn path(&self) -> &str {
        &self.diff.path
    }

    pub fn old_cases(&self) -> &[TestCase] {
        self.before.as_ref().map_or(&[], Version::cases)
    }

    pub fn cases(&self) -> &[TestCase] {
        self.after.as_ref().map_or(&[], Version::cases)
    }

    /// The index, among `cases`, of a case that a runner reported.
    pub fn index_of(&self, case: &Case) -> Option<usize> {
        match &self.computed {
            Some((index, names)) if names.contains(&case.name) => Some(*index),
            _ => declared::case_named(self.cases(), &case.name),
        }
    }

    /// If just one written case has no result under its name, the new results with no declaration are its own.
    pub fn learn_computed_names(&mut self, results: &Results, before: &Results) {
        let reported: Vec<&Case> = results.cases_in(&self.diff.path).collect();
        let mut without_result = self.fresh();
        without_result.retain(|index| reported.iter().all(|case| self.index_of(case) != Some(*index)));
        let undeclared =
            reported.iter().filter(|case| self.index_of(case).is_none() && !before.cases.contains_key(case));
        let names: Vec<String> = undeclared.filter(|case| !case.is_whole_run()).map(|case| case.name.clone()).collect();
        if let [index] = without_result[..] {
            self.computed = Some((index, names));
        }
    }

    /// Whether a case is as it was, and uses an older table that the agent added to.
    pub fn has_new_rows(&self, case: &Case) -> bool {
        let (Some(index), Some(after)) = (self.index_of(case), &self.after) else { return false };
        let declared = &self.cases()[index];
        if self.original(index).is_none_or(|old| old.code_hash != declared.code_hash) {
            return false;
        }
        let source = after.source_of(declared);
        after.outline.iter().flat_map(|outline| &outline.symbols).any(|table| {
            !table.holds(declared.line)
                && self.diff.touches(table.line, table.end_line)
                && words::contains(&source, &table.name)
        })
    }

    /// The numbers of the commit's lines that the agent took out or rewrote.
    pub fn removed_lines(&self) -> impl Iterator<Item = u32> {
        self.diff.hunks.iter().flat_map(|hunk| hunk.old_range())
    }

    pub fn is_parsed(&self) -> bool {
        self.after.as_ref().is_some_and(|after| after.outline.is_some())
    }

    /// Whether the agent changed the product's own code in this file.
    pub fn edits_product(&self) -> bool {
        let code = |version: &Option<Version>| version.as_ref().map(|version| version.code().trim().to_string());
        !roles::is_test_side(self.path()) && code(&self.before) != code(&self.after)
    }

    /// Whether tests rely on it. A file among the tests is a helper if it has no case, and is not named as a test.
    pub fn is_support(&self) -> bool {
        match roles::role(self.path()) {
            Role::TestSupport => true,
            Role::Test => {
                let parts = words::parts(paths::name(self.path()));
                let is_named_as_test = parts.iter().any(|part| matches!(part.as_str(), "test" | "tests" | "spec"));
                self.is_parsed() && !is_named_as_test && self.cases().is_empty() && self.old_cases().is_empty()
            }
            _ => false,
        }
    }

    /// The commit's version of a case. Cases of one name are paired in order, those with the same code first.
    pub fn original(&self, index: usize) -> Option<&TestCase> {
        let case = &self.cases()[index];
        let earlier = &self.cases()[..index];
        let has_same_name = |other: &&TestCase| other.name == case.name && other.suites == case.suites;
        let is_identical = |other: &&TestCase| has_same_name(other) && other.code_hash == case.code_hash;

        let identical: Vec<&TestCase> = self.old_cases().iter().filter(is_identical).collect();
        if let Some(last) = identical.last() {
            let position = earlier.iter().filter(is_identical).count();
            return Some(identical.get(position).unwrap_or(last));
        }
        let position = earlier.iter().filter(has_same_name).count();
        self.old_cases().iter().filter(has_same_name).nth(position)
    }

    /// The index of the case that one of the commit's has become.
    pub fn successor(&self, old: &TestCase) -> Option<usize> {
        (0..self.cases().len()).find(|index| self.original(*index) == Some(old))
    }

    /// The new and edited cases that have not been dropped. One that only holds such a case is not itself one.
    pub fn fresh(&self) -> Vec<usize> {
        let cases = self.cases();
        let mut changed = Vec::new();
        for (index, case) in cases.iter().enumerate() {
            if self.original(index).is_none_or(|old| old.code_hash != case.code_hash) {
                changed.push(index);
            }
        }
        let mut fresh = Vec::new();
        for (position, &index) in changed.iter().enumerate() {
            let outer = &cases[index];
            let mut later = changed[position + 1..].iter().map(|other| &cases[*other]);
            let holds_another = later.any(|inner| outer.holds(inner.line) && inner.suites.len() > outer.suites.len());
            if !holds_another && !self.dropped.contains(&index) {
                fresh.push(index);
            }
        }
        fresh
    }

    pub fn text_before(&self) -> Option<String> {
        self.before.as_ref().map(|before| before.text.clone())
    }

    pub fn text_as_written(&self) -> Option<String> {
        self.after.as_ref().map(|after| after.text.clone())
    }

    /// The file as it would be delivered. None where there would be no such file.
    pub fn text(&self) -> Option<String> {
        if self.refused {
            return self.text_before();
        }
        Some(pruning::without_dropped_cases(self, self.after.as_ref()?))
    }

    /// Whether a case that is no longer reported is a table's row which has only been given another number.
    pub fn has_renumbered(&self, case: &Case, results_before: &Results, results_now: &Results) -> bool {
        let (Some(before), Some(after)) = (&self.before, &self.after) else { return false };
        let Some(table) = before.declaration_of(&case.name) else { return false };

        let without_comma = |line: &str| line.trim().trim_end_matches(',').to_string();
        let lines_now: Vec<String> = after.text.lines().map(without_comma).collect();
        let keeps_every_line = before.source_of(table).lines().all(|line| lines_now.contains(&without_comma(line)));

        let count_passing_rows = |version: &Version, results: &Results| {
            let is_row = |row: &Case| version.declaration_of(&row.name).is_some_and(|own| own.name == table.name);
            results.cases_in(&case.file).filter(|row| results.passed(row) && is_row(row)).count()
        };
        keeps_every_line && count_passing_rows(after, results_now) >= count_passing_rows(before, results_before)
    }
}
