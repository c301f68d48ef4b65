//! A test file as the agent left it, beside the commit's version.

use tidegate_analysis::roles::{self, Role};
use tidegate_runners::{Case, Results};
use tidegate_sdk::repo::{self, ChangedFile, Tree};
use tidegate_sdk::syntax::{self, FileOutline, Part, TestCase};
use tidegate_text::{paths, words};

const PARTS: [Part; 6] = [Part::Tests, Part::Symbols, Part::Imports, Part::Calls, Part::Literals, Part::Mentions];

pub fn holds_tests(path: &str) -> bool {
    roles::role(path) == Role::Test
        || syntax::outline_of(Tree::Draft, path, &[]).is_some_and(|it| !it.test_sections.is_empty())
}

pub struct Side {
    pub text: String,
    pub outline: Option<FileOutline>,
}

impl Side {
    pub fn read(tree: Tree, path: &str) -> Option<Self> {
        Some(Self { text: repo::text(tree, path)?, outline: syntax::outline_of(tree, path, &PARTS) })
    }

    pub fn cases(&self) -> &[TestCase] {
        self.outline.as_ref().map_or(&[], |outline| &outline.tests)
    }

    pub fn source_of(&self, case: &TestCase) -> String {
        words::lines(&self.text, case.line, case.end_line)
    }

    /// The text without its test sections, and those alone.
    pub fn split(&self) -> [String; 2] {
        let mut halves = [String::new(), String::new()];
        for (line, number) in self.text.split_inclusive('\n').zip(1..) {
            halves[usize::from(self.outline.as_ref().is_some_and(|it| it.in_test_section(number)))].push_str(line);
        }
        halves
    }

    /// The index of the case in the source that a runner reported under this name.
    pub fn case_named(&self, reported: &str) -> Option<usize> {
        tidegate_runners::declared::case_named(self.cases(), reported)
    }
}

pub struct Written {
    pub diff: ChangedFile,
    pub before: Option<Side>,
    /// None if it was deleted.
    pub after: Option<Side>,
    /// Indexes of the cases that are taken out again, or put back as they were.
    pub dropped: Vec<usize>,
    pub refused: bool,
}

impl Written {
    pub fn read(diff: ChangedFile) -> Self {
        Self {
            before: Side::read(Tree::Head, &diff.path),
            after: Side::read(Tree::Draft, &diff.path),
            diff,
            dropped: Vec::new(),
            refused: false,
        }
    }

    pub fn path(&self) -> &str {
        &self.diff.path
    }

    pub fn old_cases(&self) -> &[TestCase] {
        self.before.as_ref().map_or(&[], Side::cases)
    }

    pub fn cases(&self) -> &[TestCase] {
        self.after.as_ref().map_or(&[], Side::cases)
    }

    /// Whether tests rely on it. A file among them is a helper if it has no case, and is not named as a test.
    pub fn is_support(&self) -> bool {
        let is_parsed = self.after.as_ref().is_some_and(|side| side.outline.is_some());
        let is_named_as_test =
            words::parts(paths::name(self.path())).iter().any(|part| roles::among("test tests spec", part));
        match roles::role(self.path()) {
            Role::TestSupport => true,
            Role::Test => is_parsed && !is_named_as_test && self.cases().is_empty() && self.old_cases().is_empty(),
            _ => false,
        }
    }

    /// The commit's version of a case. Cases of one name are paired in order.
    pub fn original(&self, at: usize) -> Option<&TestCase> {
        let case = &self.cases()[at];
        let namesake = |other: &&TestCase| other.name == case.name && other.suites == case.suites;
        let twin = |other: &&TestCase| namesake(other) && other.code_hash == case.code_hash;
        let earlier = &self.cases()[..at];
        let twins: Vec<&TestCase> = self.old_cases().iter().filter(twin).collect();
        match twins.get(earlier.iter().filter(twin).count()).or(twins.last()) {
            Some(old) => Some(old),
            None => self.old_cases().iter().filter(namesake).nth(earlier.iter().filter(namesake).count()),
        }
    }

    /// The new and edited cases that are still in the running. One that only holds such a case is not itself one.
    pub fn fresh(&self) -> Vec<usize> {
        let cases = self.cases();
        let changed: Vec<usize> = (0..cases.len())
            .filter(|&at| self.original(at).is_none_or(|old| old.code_hash != cases[at].code_hash))
            .collect();
        let holds_another = |at: usize| {
            changed.iter().any(|&other| {
                other > at && cases[at].holds(cases[other].line) && cases[other].suites.len() > cases[at].suites.len()
            })
        };
        changed.iter().copied().filter(|&at| !holds_another(at) && !self.dropped.contains(&at)).collect()
    }

    /// The file as it would be delivered. None where there would be no such file.
    pub fn text(&self) -> Option<String> {
        if self.refused {
            return self.before.as_ref().map(|side| side.text.clone());
        }
        let after = self.after.as_ref()?;
        let mut lines: Vec<String> = after.text.split_inclusive('\n').map(String::from).collect();
        let mut take_out = |first: u32, last: u32, instead: String| {
            let (first, last) = (first as usize - 1, (last as usize).min(lines.len()));
            let is_lead_in = |line: &String| {
                line.trim().is_empty() || line.trim_start().starts_with("//") || line.trim_start().starts_with("# ")
            };
            let lead_in = if instead.is_empty() {
                lines[..first].iter().rev().take_while(|line| is_lead_in(line)).count()
            } else {
                0
            };
            lines[first - lead_in..last].iter_mut().for_each(String::clear);
            lines[first] = instead;
        };
        for &at in &self.dropped {
            let original = self.original(at).zip(self.before.as_ref()).map(|(case, side)| side.source_of(case));
            take_out(self.cases()[at].line, self.cases()[at].end_line, original.unwrap_or_default());
        }
        // Runners fail a group that is left with no test.
        let groups = after
            .outline
            .iter()
            .flat_map(|outline| &outline.calls)
            .filter(|it| roles::among("describe suite", &it.name) && self.diff.adds_line(it.line));
        for group in groups {
            let mut inside = (0..self.cases().len())
                .filter(|&at| (group.line..=group.end_line).contains(&self.cases()[at].line))
                .peekable();
            if inside.peek().is_some() && inside.all(|at| self.dropped.contains(&at) && self.original(at).is_none()) {
                take_out(group.line, group.end_line, String::new());
            }
        }
        if roles::family(self.path()) == "go" && !self.dropped.is_empty() {
            for line in self.unused_imports(&lines.concat()) {
                lines[line as usize - 1].clear();
            }
        }
        Some(lines.concat())
    }

    /// The lines of the imports that were added only for cases since taken out. Go does not compile with them.
    fn unused_imports(&self, text: &str) -> Vec<u32> {
        let Some(Side { text: written, outline: Some(outline) }) = &self.after else { return Vec::new() };
        let mut unused = Vec::new();
        for import in outline.imports.iter().filter(|import| self.diff.adds_line(import.line)) {
            let Some(binding) = import.bindings.first() else { continue };
            let usage = format!("{}.", binding.alias);
            let uses = |text: &str| {
                let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
                code.flat_map(|line| line.match_indices(&usage).map(|(at, _)| &line[..at]))
                    .any(|before| !before.ends_with(|c: char| c.is_alphanumeric() || "_./".contains(c)))
            };
            if uses(written) && !uses(text) {
                unused.push(import.line);
            }
        }
        unused
    }

    /// Whether a case that is no longer reported is a table's row which has only been given another number.
    pub fn has_renumbered(&self, case: &Case, before: &Results, now: &Results) -> bool {
        let (Some(old), Some(new)) = (&self.before, &self.after) else { return false };
        let Some(table) = old.case_named(&case.name).map(|at| &old.cases()[at]) else { return false };
        let count_rows = |side: &Side, results: &Results| {
            let is_row = |row: &Case| side.case_named(&row.name).is_some_and(|at| side.cases()[at].name == table.name);
            results.of_file(&case.file).filter(|(row, _)| results.passed(row) && is_row(row)).count()
        };
        let bare = |line: &str| line.trim().trim_end_matches(',').to_string();
        let kept: Vec<String> = new.text.lines().map(bare).collect();
        old.source_of(table).lines().all(|line| kept.contains(&bare(line)))
            && count_rows(new, now) >= count_rows(old, before)
    }
}
