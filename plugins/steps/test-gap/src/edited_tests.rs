//! Whether the tests that came with a change can reach its code.

use std::collections::{BTreeSet, HashMap};

use tidegate_analysis::batches;
use tidegate_analysis::change::{Change, File};
use tidegate_analysis::kinds::CHORE;
use tidegate_analysis::languages::{self, vocabulary};
use tidegate_analysis::modules::Modules;
use tidegate_analysis::roles::{self, Role};
use tidegate_analysis::usage::{self, Target};
use tidegate_sdk::repo::{Status, Tree};
use tidegate_sdk::syntax::{self, FileOutline, Literal, Part};
use tidegate_text::words;

use crate::naming::subject;

/// With more edited tests than this, each changed file is not tried against all of them.
const MAX_TRIED: usize = 20;

pub struct EditedTests {
    tests: Vec<EditedTest>,
    ties: Option<Ties>,
    /// Fixtures or snapshots changed, or tests that cannot be read or that drive the product from outside.
    may_check_anything: bool,
}

struct EditedTest {
    path: String,
    /// The names in the edited cases, and in the helpers that those use.
    names: BTreeSet<String>,
    /// The files that it uses directly.
    direct: Vec<String>,
    /// It sends requests or starts a program, so it runs code that it does not import.
    acts_as_a_user: bool,
    /// All that it reaches through those, worked out when first needed.
    reached: Option<BTreeSet<String>>,
}

/// Leads from changed code to all the edited tests that may reach it, by their index.
#[derive(Default)]
struct Ties {
    by_path: HashMap<String, Vec<usize>>,
    by_name: HashMap<String, Vec<usize>>,
    by_subject: HashMap<String, Vec<usize>>,
    /// Those that may reach code which nothing ties them to.
    untied: Vec<usize>,
}

impl Ties {
    fn of(tests: &[EditedTest], modules: &mut Modules) -> Self {
        let mut ties = Self::default();
        for (index, test) in tests.iter().enumerate() {
            let implied = languages::test_layout(&test.path).implicit_imports(&test.path);
            let mut paths = modules.reached_from(&[test.direct.clone(), implied].concat());
            paths.extend(test.direct.iter().chain([&test.path]).cloned());
            for path in paths {
                ties.by_path.entry(path).or_default().push(index);
            }
            for name in test.names.iter().filter(|name| words::is_compound(name)) {
                ties.by_name.entry(name.clone()).or_default().push(index);
            }
            ties.by_subject.entry(subject(&test.path)).or_default().push(index);
            if test.acts_as_a_user || roles::is_type_test(&test.path) {
                ties.untied.push(index);
            }
        }
        ties
    }

    fn tests_for(&self, code: &ChangedCode) -> Vec<usize> {
        let mut lists = vec![self.by_path.get(code.path), self.by_subject.get(&subject(code.path)), Some(&self.untied)];
        lists.extend(code.leading.iter().map(|name| self.by_name.get(name)));
        words::distinct(lists.into_iter().flatten().flatten().copied())
    }
}

/// The changed code of one file.
struct ChangedCode<'a> {
    path: &'a str,
    /// The names of the changed symbols, and of those in the file that lead to them.
    leading: BTreeSet<String>,
    /// The file's top-level functions that never run the changed code.
    unrelated: Vec<&'a String>,
}

impl EditedTests {
    pub fn of(change: &Change, modules: &mut Modules) -> Self {
        let mut files: Vec<&File> = change.files.iter().filter(|file| is_written(file)).collect();
        let mut may_check_anything = files.iter().any(|file| file.role == Role::TestSupport);
        files.retain(|file| {
            file.role == Role::Test || (file.role == Role::Source && roles::has_inline_tests(file.path()))
        });
        let paths: Vec<String> = files.iter().map(|file| file.path().into()).collect();
        modules.load(&paths);
        let outlines =
            batches::outlines(Tree::Head, &paths, &[Part::Symbols, Part::Tests, Part::Mentions, Part::Literals]);

        let mut tests = Vec::new();
        for (file, outline) in files.into_iter().zip(outlines) {
            let Ok(outline) = outline else {
                may_check_anything |= file.role == Role::Test;
                continue;
            };
            let Some(names) = edited_names(file, &outline) else { continue };
            let direct = files_used_by(file.path(), &outline, modules);
            may_check_anything |= drives_from_outside(&names, &direct);
            let writes_a_url = |literal: &Literal| literal.value.starts_with('/') && file.diff.adds_line(literal.line);
            let acts_as_a_user = (roles::is_end_to_end(file.path()) && outline.literals.iter().any(writes_a_url))
                || vocabulary(|words| words.black_box_names).any(|name| names.contains(name));
            tests.push(EditedTest { path: file.path().into(), names, direct, acts_as_a_user, reached: None });
        }
        Self { tests, ties: None, may_check_anything }
    }

    pub fn paths(&self) -> Vec<&str> {
        self.tests.iter().map(|test| test.path.as_str()).collect()
    }

    /// Whether an edited test may run these symbols of a file, or with none given, any of it.
    pub fn reach(&mut self, path: &str, targets: &[Target], modules: &mut Modules) -> bool {
        if self.may_check_anything {
            return true;
        }
        if self.tests.is_empty() {
            return false;
        }
        let Some(outline) = syntax::outline_of(Tree::Head, path, &[Part::Symbols, Part::Mentions]) else {
            return self.tests.iter().any(|test| roles::family(&test.path) == roles::family(path));
        };
        let code = ChangedCode::new(path, &outline, targets);
        if self.tests.len() <= MAX_TRIED {
            return self.tests.iter_mut().any(|test| test.reaches(&code, modules));
        }
        let tied = self.ties.get_or_insert_with(|| Ties::of(&self.tests, modules)).tests_for(&code);
        tied.into_iter().any(|index| self.tests[index].reaches(&code, modules))
    }
}

impl<'a> ChangedCode<'a> {
    fn new(path: &'a str, outline: &'a FileOutline, targets: &[Target]) -> Self {
        let mut leading = BTreeSet::new();
        for caller in targets.iter().flat_map(|target| usage::callers_within(outline, target)) {
            leading.extend(caller.target.owner);
            leading.insert(caller.target.name);
        }
        let mut unrelated = Vec::new();
        if !targets.is_empty() {
            let functions =
                outline.symbols.iter().filter(|symbol| symbol.kind == "function" && symbol.parent.is_none());
            unrelated.extend(functions.map(|function| &function.name).filter(|name| !leading.contains(*name)));
        }
        Self { path, leading, unrelated }
    }
}

impl EditedTest {
    fn reaches(&mut self, code: &ChangedCode, modules: &mut Modules) -> bool {
        if self.path == code.path || self.direct.iter().any(|direct| direct == code.path) {
            let uses_only_unrelated =
                code.unrelated.iter().any(|name| self.names.contains(*name)) && self.names.is_disjoint(&code.leading);
            if !uses_only_unrelated {
                return true;
            }
            let others: Vec<String> = self.direct.iter().filter(|direct| *direct != code.path).cloned().collect();
            return modules.reached_from(&others).contains(code.path);
        }
        if self.is_tied_by_name(code) || (self.acts_as_a_user && roles::family(&self.path) == roles::family(code.path))
        {
            return true;
        }
        let reached = self.reached.get_or_insert_with(|| {
            let mut start = self.direct.clone();
            if roles::family(&self.path) == roles::family(code.path) {
                start.extend(languages::test_layout(&self.path).implicit_imports(&self.path));
            }
            modules.reached_from(&start)
        });
        reached.contains(code.path)
    }

    /// Code that is loaded by name, or only by the type checker, is imported by no test.
    fn is_tied_by_name(&self, code: &ChangedCode) -> bool {
        if code.leading.iter().any(|name| words::is_compound(name) && self.names.contains(name)) {
            return true;
        }
        if roles::is_declaration_file(code.path) && roles::is_type_test(&self.path) {
            return true;
        }
        let code_subject = subject(code.path);
        subject(&self.path) == code_subject
            && roles::family(&self.path) == roles::family(code.path)
            && self.direct.iter().all(|direct| subject(direct) != code_subject)
    }
}

/// Whether a test imports only helpers, and it or they start the product as a program or a server.
fn drives_from_outside(names: &BTreeSet<String>, direct: &[String]) -> bool {
    if !direct.iter().all(|path| roles::is_test_side(path)) {
        return false;
    }
    let black_box_names: Vec<String> = vocabulary(|words| words.black_box_names).map(String::from).collect();
    black_box_names.iter().any(|name| names.contains(name))
        || syntax::find_mentions(Tree::Head, direct, &black_box_names).iter().any(|mentions| !mentions.is_empty())
}

/// Someone wrote in it, as against deleting, moving or formatting it.
fn is_written(file: &File) -> bool {
    let only_moved = file.diff.status == Status::Renamed && file.diff.hunks.is_empty();
    !file.is_deleted() && !file.is(CHORE) && !only_moved
}

/// A shared suite runs on whatever the tests that import it give it, so their files count too.
fn files_used_by(test: &str, outline: &FileOutline, modules: &mut Modules) -> Vec<String> {
    let mut suites = Vec::new();
    if languages::test_layout(test).has_shared_suites() {
        for symbol in outline.symbols.iter().filter(|symbol| symbol.exported && symbol.kind == "function") {
            if outline.tests.iter().any(|case| symbol.holds(case.line)) {
                suites.push(Target::top_level(test, &symbol.name));
            }
        }
    }
    let mut files = Vec::new();
    for user in usage::direct_uses(modules, &suites).concat() {
        files.extend(modules.direct(&user.path));
    }
    files.extend(modules.direct(test));
    files
}

/// The first and last line of a piece of code.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    first: u32,
    last: u32,
}

/// The names that the edited test code uses. None where the edit wrote none: only comments, say, or product code.
fn edited_names(file: &File, outline: &FileOutline) -> Option<BTreeSet<String>> {
    let is_test_line = |line: u32| file.role == Role::Test || outline.in_test_section(line);
    let name_lines = outline.mentions.iter().flat_map(|mention| &mention.lines).copied();
    let code_lines = name_lines.chain(outline.literals.iter().map(|literal| literal.line));
    let edited: BTreeSet<u32> = code_lines.filter(|line| file.diff.adds_line(*line) && is_test_line(*line)).collect();

    if edited.is_empty() {
        // Where behaviour is taken away, so are tests.
        let removes_tests =
            file.role == Role::Test && file.diff.hunks.iter().any(|hunk| hunk.old_lines > hunk.new_lines);
        if !removes_tests || !file.is_stated_breaking() {
            return None;
        }
    } else if edited.iter().all(|line| outline.test_at(*line).is_some_and(|case| case.skipped)) {
        return None;
    }

    let mut spans: BTreeSet<Span> = edited.iter().map(|line| span_around(outline, *line)).collect();
    // Edited data or set-up serves every case in the file.
    if edited.iter().all(|line| outline.test_at(*line).is_none()) {
        spans.extend(outline.tests.iter().map(|case| Span { first: case.line, last: case.end_line }));
    }
    let names = names_in(outline, &spans);
    for helper in outline.symbols.iter().filter(|symbol| names.contains(&symbol.name) && is_test_line(symbol.line)) {
        spans.insert(Span { first: helper.line, last: helper.end_line });
    }
    Some(names_in(outline, &spans))
}

/// The case around a line, or else the symbol, or else the line alone.
fn span_around(outline: &FileOutline, line: u32) -> Span {
    if let Some(case) = outline.test_at(line) {
        return Span { first: case.line, last: case.end_line };
    }
    match outline.symbol_at(line) {
        Some(symbol) => Span { first: symbol.line, last: symbol.end_line },
        None => Span { first: line, last: line },
    }
}

fn names_in(outline: &FileOutline, spans: &BTreeSet<Span>) -> BTreeSet<String> {
    let is_within = |line: &u32| spans.iter().any(|span| (span.first..=span.last).contains(line));
    let mentions = outline.mentions.iter().filter(|mention| mention.lines.iter().any(is_within));
    mentions.map(|mention| mention.name.clone()).collect()
}
