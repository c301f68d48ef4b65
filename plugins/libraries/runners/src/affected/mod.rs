//! The tests that a change can affect. Where imports cannot say, it is more tests, never none.

mod opaque;
pub mod projects;

use std::collections::{BTreeMap, BTreeSet};

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::kinds::CHORE;
use tidegate_analysis::modules::{Importers, Modules};
use tidegate_analysis::roles::{self, Role};
use tidegate_languages::{AFFECTING, for_path};
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::{paths, words};

use crate::test_files;

/// How the names of settings start that no test run reads. Each language adds its own.
const UNREAD_SETTINGS: &[&str] =
    &["tidegate.toml", ".tidegate", ".git", ".editorconfig", ".dockerignore", ".pre-commit", ".readthedocs"];

#[derive(Default)]
pub struct Selection {
    pub tests: Vec<String>,
    /// For each changed source file, the tests that import it, directly or not.
    pub importers: BTreeMap<String, Vec<String>>,
    /// The tests that can reach code without importing it.
    pub opaque: BTreeSet<String>,
    /// The changed files that any test could depend on.
    pub relevant: Vec<String>,
}

pub fn select(change: &Change) -> Selection {
    let relevant: Vec<&File> = change.files.iter().filter(|file| is_relevant(file)).collect();
    if relevant.is_empty() {
        return Selection::default();
    }
    let mut tracer = Tracer::new();
    let mut tests = BTreeSet::new();
    let mut importers_by_source = BTreeMap::new();
    for file in &relevant {
        let path = file.path();
        if !is_traced_code(file) {
            tests.extend(projects::tests_of_untraced_file(path, &tracer.all_tests));
            continue;
        }
        let importers = tracer.importers_of(file);
        if file.role != Role::Test {
            tests.extend(tracer.tests_that_need_no_import(file, &importers));
        }
        tests.extend(importers.iter().cloned());
        if file.role == Role::Source && !file.is_deleted() {
            importers_by_source.insert(path.into(), importers);
        }
    }
    Selection {
        tests: tests.into_iter().collect(),
        importers: importers_by_source,
        opaque: tracer.opaque_tests.into_iter().collect(),
        relevant: relevant.iter().map(|file| file.path().into()).collect(),
    }
}

fn is_relevant(file: &File) -> bool {
    let path = file.path();
    let mut unread = AFFECTING.iter().flat_map(|language| language.reach().unread_settings).chain(UNREAD_SETTINGS);
    if unread.any(|start| path.starts_with(start) || paths::name(path).starts_with(start)) {
        return false;
    }
    match file.role {
        Role::Doc => false,
        Role::Source | Role::Test => !file.is(CHORE) || left_its_path(file),
        Role::Tooling => !path.starts_with('.'),
        Role::Example => is_traced_code(file),
        _ => true,
    }
}

fn left_its_path(file: &File) -> bool {
    file.is_deleted() || file.diff.old_path.is_some()
}

fn has_traced_imports(path: &str) -> bool {
    for_path(AFFECTING, path).is_some_and(|language| language.reach().packages.is_none())
}

/// A runner's configuration is code too, but no import leads to it.
fn is_traced_code(file: &File) -> bool {
    has_traced_imports(file.path()) && file.role != Role::Config
}

/// Follows imports from the tests. Each graph is made only once it is needed.
struct Tracer {
    modules: Modules,
    all_tests: Vec<String>,
    /// The tests whose imports are traced.
    traced_tests: Vec<String>,
    opaque_tests: Vec<String>,
    graph: Importers,
    older_graph: Option<Importers>,
    set_up: Option<SetUp>,
}

/// The files that runners load for every test, though no test imports them.
struct SetUp {
    files: Vec<String>,
    graph: Importers,
}

impl Tracer {
    fn new() -> Self {
        let all_tests = test_files::all(Tree::Head, None);
        let traced_tests: Vec<String> = all_tests.iter().filter(|test| has_traced_imports(test)).cloned().collect();
        let mut modules = Modules::new(Tree::Head);
        let graph = modules.importers(&traced_tests);
        let opaque_tests = graph.dependents(&opaque::files(&mut modules, &graph), &traced_tests);
        Self { modules, all_tests, traced_tests, opaque_tests, graph, older_graph: None, set_up: None }
    }

    /// The tests that import a file, or did so before it was moved or deleted.
    fn importers_of(&mut self, file: &File) -> Vec<String> {
        let tests = &self.traced_tests;
        let mut importers = self.graph.dependents(&[file.path().into()], tests);
        if left_its_path(file) {
            let older = self.older_graph.get_or_insert_with(|| Modules::new(Tree::Base).importers(tests));
            importers.extend(older.dependents(&[file.diff.base_path().into()], tests));
        }
        importers
    }

    fn tests_that_need_no_import(&mut self, file: &File, importers: &[String]) -> Vec<String> {
        let path = file.path();
        let family = Some(roles::family(path));
        let mut tests = projects::tests_around(path, &self.opaque_tests, family);
        // Something must use it, and we do not see what.
        if importers.is_empty() && !matches!(file.role, Role::Example | Role::Tooling) {
            tests.extend(projects::tests_around(path, &self.all_tests, family));
        }
        let set_up = self.set_up.get_or_insert_with(|| {
            let files = set_up_files();
            SetUp { graph: self.modules.importers(&files), files }
        });
        for set_up_file in set_up.graph.dependents(&[path.into()], &set_up.files) {
            tests.extend(self.tests_set_up_by(set_up_file));
        }
        tests
    }

    fn tests_set_up_by(&self, file: String) -> Vec<String> {
        let family = roles::family(&file);
        if for_path(AFFECTING, &file).is_some_and(|language| language.reach().set_up_covers_its_folder) {
            return projects::tests_under(paths::folder(&file), &self.all_tests, Some(family));
        }
        // One that tests import is an ordinary helper, and its importers are already counted.
        if !self.graph.dependents(std::slice::from_ref(&file), &self.traced_tests).is_empty() {
            return Vec::new();
        }
        projects::tests_around(&file, &self.all_tests, Some(family))
    }
}

fn set_up_files() -> Vec<String> {
    let globs: Vec<String> = AFFECTING.iter().flat_map(|language| language.set_up_globs()).collect();
    let mut files = repo::files(Tree::Head, &globs);
    files.retain(|path| match roles::role(path) {
        Role::TestSupport => !paths::folders(path).any(|folder| folder.contains("fixture")),
        Role::Config => {
            let mut marks = AFFECTING.iter().flat_map(|language| language.reach().runner_config_marks);
            path.contains("test") || marks.any(|mark| path.contains(mark))
        }
        Role::Source => words::parts(paths::name(path)).iter().any(|part| part == "setup"),
        _ => false,
    });
    files
}
