//! Whether the tests that came with a change can reach its code.

use std::collections::BTreeSet;

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::kinds::CHORE;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::roles::{self, Role, among};
use tidegate_analysis::usage::{self, Target};
use tidegate_sdk::repo::{Status, Tree};
use tidegate_sdk::syntax::{self, FileOutline, Part};

use crate::naming;

/// Names that show a test to drive the product from outside, where imports say nothing.
const BLACK_BOX: &str = "spawn spawnSync exec execSync execFile execFileSync execa fork subprocess Popen CliRunner Command \
    cargo_bin fetch goto visit inject request client httptest";

pub struct EditedTests {
    tests: Vec<EditedTest>,
    /// Fixtures or snapshots changed, or tests that cannot be read. They may check anything.
    opaque: bool,
}

struct EditedTest {
    path: String,
    /// The names in the edited cases, and in the helpers that those use.
    names: BTreeSet<String>,
    direct: Vec<String>,
    /// What it reaches through each of `direct`, worked out when first needed.
    reach: Option<BTreeSet<String>>,
}

impl EditedTests {
    pub fn of(change: &Change, modules: &mut Modules) -> Self {
        let written = |file: &&File| {
            !file.is_deleted()
                && !file.is(CHORE)
                && (file.diff.status != Status::Renamed || !file.diff.hunks.is_empty())
        };
        let holds_tests =
            |file: &&File| file.role == Role::Test || file.role == Role::Source && roles::family(file.path()) == "rs";
        let files: Vec<&File> = change.files.iter().filter(written).filter(holds_tests).collect();
        let paths: Vec<String> = files.iter().map(|file| file.path().into()).collect();
        modules.load(&paths);
        let mut found = Self {
            tests: Vec::new(),
            opaque: change.files.iter().filter(written).any(|it| it.role == Role::TestSupport),
        };
        for (file, outline) in files.iter().zip(syntax::outline(
            Tree::Head,
            &paths,
            &[Part::Symbols, Part::Tests, Part::Mentions, Part::Literals],
        )) {
            let Ok(outline) = outline else {
                found.opaque |= file.role == Role::Test;
                continue;
            };
            let Some(names) = edited_names(file, &outline) else { continue };
            // A shared suite runs on whatever the tests that import it give it.
            let suite = outline.symbols.iter().filter(|it| {
                it.exported && it.kind == "function" && outline.tests.iter().any(|test| it.holds(test.line))
            });
            let suite: Vec<Target> = suite
                .map(|it| Target::new(file.path(), &it.name, &it.kind, None))
                .filter(|_| roles::family(file.path()) == "js")
                .collect();
            let users = usage::direct_uses(modules, &suite).concat().into_iter().map(|found| found.path);
            let direct: Vec<String> =
                users.chain([file.path().into()]).flat_map(|path| modules.direct(&path)).collect();
            found.opaque |=
                names.iter().any(|name| among(BLACK_BOX, name)) && direct.iter().all(|it| roles::is_test_side(it));
            found.tests.push(EditedTest { path: file.path().into(), names, direct, reach: None });
        }
        found
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.tests.iter().map(|test| test.path.as_str())
    }

    /// Whether an edited test may run these symbols of a file, or with none given, any of it.
    pub fn reach(&mut self, path: &str, targets: &[Target], modules: &mut Modules) -> bool {
        if self.opaque || self.tests.is_empty() {
            return self.opaque;
        }
        let outline = syntax::outline_of(Tree::Head, path, &[Part::Symbols, Part::Mentions]);
        let Some(outline) = outline else {
            return self.tests.iter().any(|test| roles::family(&test.path) == roles::family(path));
        };
        let callers = targets.iter().flat_map(|target| usage::callers_within(&outline, target)).map(|caller| caller.0);
        let leading: BTreeSet<String> =
            callers.flat_map(|caller| caller.owner.into_iter().chain([caller.name])).collect();
        let others = || {
            outline
                .symbols
                .iter()
                .filter(|it| it.kind == "function" && it.parent.is_none() && !leading.contains(&it.name))
        };
        self.tests.iter_mut().any(|test| {
            let imports_it = test.path == path || test.direct.iter().any(|direct| direct == path);
            // It uses this very file, but only functions that never call the changed code.
            let elsewhere = !targets.is_empty()
                && others().any(|it| test.names.contains(&it.name))
                && test.names.is_disjoint(&leading);
            if imports_it && !elsewhere {
                return true;
            }
            if imports_it {
                let rest: Vec<String> = test.direct.iter().filter(|direct| *direct != path).cloned().collect();
                return modules.reached_from(&rest).contains(path);
            }
            let named = leading.iter().any(|name| tidegate_text::words::is_compound(name) && test.names.contains(name));
            // Code that is loaded by name, or only by the type checker, is imported by no test.
            let is_its_namesake = naming::subject(&test.path) == naming::subject(path)
                && roles::family(&test.path) == roles::family(path);
            let named =
                named || is_its_namesake && !test.direct.iter().any(|it| naming::subject(it) == naming::subject(path));
            let named = named || path.contains(".d.") && roles::is_type_test(&test.path);
            let fixtures_hide_imports = roles::family(path) == "py" && roles::family(&test.path) == "py";
            let start = || {
                test.direct
                    .iter()
                    .cloned()
                    .chain(conftests(&test.path).filter(|_| fixtures_hide_imports))
                    .collect::<Vec<_>>()
            };
            named || test.reach.get_or_insert_with(|| modules.reached_from(&start())).contains(path)
        })
    }
}

fn conftests(test: &str) -> impl Iterator<Item = String> {
    tidegate_text::paths::ancestors(test).map(|folder| tidegate_text::paths::join(folder, "conftest.py"))
}

/// None where the edit wrote no test code: only comments, say, or only product code.
fn edited_names(file: &File, outline: &FileOutline) -> Option<BTreeSet<String>> {
    let is_test_line = |line: u32| file.role == Role::Test || outline.in_test_section(line);
    let code_lines = outline
        .mentions
        .iter()
        .flat_map(|it| it.lines.iter().copied())
        .chain(outline.literals.iter().map(|it| it.line));
    let edited: BTreeSet<u32> = code_lines.filter(|line| file.diff.adds_line(*line) && is_test_line(*line)).collect();
    let around = |line: &u32| {
        let case = outline.test_at(*line).map(|test| (test.line, test.end_line));
        case.or_else(|| outline.symbol_at(*line).map(|it| (it.line, it.end_line))).unwrap_or((*line, *line))
    };
    let mut spans: BTreeSet<(u32, u32)> = edited.iter().map(around).collect();
    // Edited data or set-up serves every case in the file.
    let skipped = |line: &u32| outline.test_at(*line).is_some_and(|test| test.skipped);
    // Where behaviour is taken away, so are tests.
    let only_removes = file.role == Role::Test
        && edited.is_empty()
        && file.diff.hunks.iter().any(|hunk| hunk.old_lines > hunk.new_lines);
    if edited.iter().all(skipped) && !(only_removes && file.parsed_messages().any(|message| message.breaking)) {
        return None;
    }
    if edited.iter().all(|line| outline.test_at(*line).is_none()) {
        spans.extend(outline.tests.iter().map(|test| (test.line, test.end_line)));
    }
    let names_in = |spans: &BTreeSet<(u32, u32)>| -> BTreeSet<String> {
        let within = |line: &u32| spans.iter().any(|span| (span.0..=span.1).contains(line));
        outline
            .mentions
            .iter()
            .filter(|mention| mention.lines.iter().any(within))
            .map(|mention| mention.name.clone())
            .collect()
    };
    let names = names_in(&spans);
    spans.extend(
        outline
            .symbols
            .iter()
            .filter(|it| names.contains(&it.name) && is_test_line(it.line))
            .map(|it| (it.line, it.end_line)),
    );
    Some(names_in(&spans))
}
