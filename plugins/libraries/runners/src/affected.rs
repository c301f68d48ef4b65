//! The tests that a change can affect. Where imports cannot say, it is more tests, never none.

use std::collections::{BTreeMap, BTreeSet};

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::kinds::CHORE;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::roles::{self, Role};
use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_sdk::syntax::{self, ArgumentKind, Part};
use tidegate_text::{paths, words};

use crate::packages::MANIFEST;
use crate::{nearest, python};

/// The families whose imports are traced.
const TRACED: [&str; 3] = ["js", "py", "go"];
/// A test that imports one of these may start the product as a program.
const PROGRAM_STARTERS: [&str; 8] =
    ["child_process", "execa", "cross-spawn", "tinyexec", "subprocess", "pexpect", "runpy", "os/exec"];
/// Code that imports one of these loads other code by name.
const LOADERS: [&str; 4] = ["importlib", "pkgutil", "django", "proxyquire"];
/// Settings that no test run reads.
const UNREAD_SETTINGS: [&str; 10] = [
    "tidegate.toml",
    ".tidegate",
    ".git",
    ".editorconfig",
    ".prettier",
    ".eslint",
    ".npmignore",
    ".dockerignore",
    ".pre-commit",
    ".readthedocs",
];

#[derive(Default)]
pub struct Selection {
    pub tests: Vec<String>,
    /// For each changed source file, the tests that import it, directly or not.
    pub importers: BTreeMap<String, Vec<String>>,
    /// The tests that can reach code without importing it.
    pub opaque: BTreeSet<String>,
    /// The changed files that any test could rest on.
    pub relevant: Vec<String>,
}

/// The files of a family, or of any, that hold test cases.
pub fn test_files(tree: Tree, family: Option<&str>) -> Vec<String> {
    let globs = family.map_or_else(roles::code_globs, |family| roles::family_globs(&format!("x.{family}")));
    let mut files = repo::files(tree, &globs);
    files.retain(|path| roles::is_test(path));
    // A runner may well be set to include a file that is not named like a test.
    let mut others: Vec<String> = Vec::new();
    for matched in
        repo::search(tree, &["test", "it", "describe", "TestCase"].map(String::from), Matching::Exact, &globs)
    {
        let is_parsed = ["js", "py", "rs"].contains(&roles::family(&matched.path));
        let is_own = !matches!(roles::role(&matched.path), Role::Test | Role::Foreign | Role::Example);
        if is_parsed
            && is_own
            && !paths::folders(&matched.path).any(|folder| folder.contains("fixture") || folder == "testdata")
        {
            others.push(matched.path);
        }
    }
    for (path, outline) in others.iter().zip(syntax::outline(tree, &others, &[Part::Tests])) {
        if outline.is_ok_and(|outline| {
            outline.tests.iter().any(|case| !case.assertions.is_empty() || !outline.test_sections.is_empty())
        }) {
            files.push(path.clone());
        }
    }
    files.sort();
    files
}

/// The test files that need no browser, quickest first, to go by their number of cases. One with none comes last.
pub fn quickest_first() -> Vec<String> {
    let mut files = test_files(Tree::Head, None);
    files.retain(|file| !roles::is_end_to_end(file) && !roles::is_type_test(file));
    files.sort_by_cached_key(|file| {
        let cases = crate::declared::cases(Tree::Head, file).len();
        (cases == 0, cases)
    });
    files
}

pub fn select(change: &Change) -> Selection {
    let relevant: Vec<&File> = change.files.iter().filter(|file| is_relevant(file)).collect();
    if relevant.is_empty() {
        return Selection::default();
    }
    let all = test_files(Tree::Head, None);
    let traceable: Vec<String> = all.iter().filter(|test| TRACED.contains(&roles::family(test))).cloned().collect();
    let mut modules = Modules::new(Tree::Head);
    let mut selection =
        Selection { relevant: relevant.iter().map(|file| file.path().into()).collect(), ..Selection::default() };
    let mut tests = BTreeSet::new();

    let graph = modules.importers(&traceable);
    selection.opaque = opaque_tests(&mut modules, &graph, &traceable);
    let (mut older_graph, mut shared_files) = (None, None);
    for file in relevant {
        let (path, family) = (file.path(), roles::family(file.path()));
        if family == "rs"
            || nearest_manifest(path).is_some_and(|manifest| paths::name(&manifest) == "Cargo.toml")
                && !is_traced_code(file)
        {
            let crates = crates_that_use(path);
            tests.extend(
                all.iter()
                    .filter(|test| {
                        roles::family(test) == "rs"
                            && crates.iter().any(|it| Some(it.as_str()) == nearest(Tree::Head, test, &["Cargo.toml"]))
                    })
                    .cloned(),
            );
        }
        if family == "rs" {
            continue;
        }
        if !is_traced_code(file) {
            tests.extend(tests_around(path, &all, None));
            continue;
        }
        let mut importers = graph.dependents(&[path.into()], &traceable);
        if file.is_deleted() || file.diff.old_path.is_some() {
            let older = older_graph.get_or_insert_with(|| Modules::new(Tree::Base).importers(&traceable));
            importers.extend(older.dependents(&[file.diff.base_path().into()], &traceable));
        }
        if file.role != Role::Test {
            tests.extend(tests_around(path, &selection.opaque.iter().cloned().collect::<Vec<_>>(), Some(family)));
            if importers.is_empty() && !matches!(file.role, Role::Example | Role::Tooling) {
                tests.extend(tests_around(path, &all, Some(family)));
            }
            // Runners load these for every test, though no test imports them.
            let (shared, shared_graph) = shared_files.get_or_insert_with(|| {
                let shared = set_up_files();
                let graph = modules.importers(&shared);
                (shared, graph)
            });
            for set_up in shared_graph.dependents(&[path.into()], shared) {
                if roles::family(&set_up) == "py" {
                    tests.extend(
                        all.iter()
                            .filter(|test| paths::is_under(test, paths::folder(&set_up)) && roles::family(test) == "py")
                            .cloned(),
                    );
                } else if graph.dependents(std::slice::from_ref(&set_up), &traceable).is_empty() {
                    tests.extend(tests_around(&set_up, &all, Some("js")));
                }
            }
        }
        tests.extend(importers.iter().cloned());
        if file.role == Role::Source && !file.is_deleted() {
            selection.importers.insert(path.into(), importers);
        }
    }
    selection.tests = tests.into_iter().collect();
    selection
}

fn is_relevant(file: &File) -> bool {
    let path = file.path();
    let is_unread = UNREAD_SETTINGS.iter().any(|start| path.starts_with(start) || paths::name(path).starts_with(start));
    match file.role {
        Role::Doc => false,
        _ if is_unread => false,
        Role::Source | Role::Test => !file.is(CHORE) || file.is_deleted() || file.diff.old_path.is_some(),
        Role::Tooling => !path.starts_with('.'),
        Role::Example => is_traced_code(file),
        _ => true,
    }
}

/// A runner's configuration is code too, and no import leads to it.
fn is_traced_code(file: &File) -> bool {
    TRACED.contains(&roles::family(file.path())) && file.role != Role::Config
}

/// The manifest of the project that a file is in.
pub fn nearest_manifest(path: &str) -> Option<String> {
    let names = [&[MANIFEST, "go.mod", "Cargo.toml"][..], &python::PROJECT_FILES[..7]].concat();
    let dir = nearest(Tree::Head, path, &names)?;
    names.iter().map(|name| paths::join(dir, name)).find(|manifest| repo::exists(Tree::Head, manifest))
}

/// Those of `tests` that are in a file's project, or else in the nearest project above that has any.
fn tests_around(path: &str, tests: &[String], family: Option<&str>) -> Vec<String> {
    let mut inside = path.to_string();
    loop {
        let manifest = nearest_manifest(&inside).unwrap_or_default();
        let dir = paths::folder(&manifest);
        let is_near =
            |test: &&String| paths::is_under(test, dir) && family.is_none_or(|family| roles::family(test) == family);
        let found: Vec<String> = tests.iter().filter(is_near).cloned().collect();
        if !found.is_empty() || dir.is_empty() {
            return found;
        }
        inside = dir.into();
    }
}

fn set_up_files() -> Vec<String> {
    let mut files = repo::files(
        Tree::Head,
        &[roles::family_globs("x.js"), vec!["**/conftest.py".into(), "**/{test,tests}/**/__init__.py".into()]].concat(),
    );
    files.retain(|path| match roles::role(path) {
        Role::TestSupport => !paths::folders(path).any(|folder| folder.contains("fixture")),
        Role::Config => path.contains("test") || path.contains("jest") || path.contains("mocha"),
        Role::Source => words::parts(paths::name(path)).iter().any(|part| part == "setup"),
        _ => false,
    });
    files
}

fn opaque_tests(
    modules: &mut Modules,
    graph: &tidegate_analysis::modules::Importers,
    tests: &[String],
) -> BTreeSet<String> {
    let own_packages: Vec<String> = repo::files(Tree::Head, &[format!("**/{MANIFEST}")])
        .iter()
        .filter_map(|manifest| {
            Some(crate::packages::manifest(Tree::Head, paths::folder(manifest))?["name"].as_str()?.into())
        })
        .collect();
    let is_in = |specifier: &str, package: &str| {
        specifier.strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '.']))
    };
    let (mut opaque, mut scripts) = (Vec::new(), Vec::new());
    for file in graph.files() {
        let is_script = roles::family(file) == "js";
        let hides_something = modules.get(file).imports.iter().any(|import| {
            let specifier = import.dependency.specifier.trim_start_matches("node:");
            let is_ours = is_script
                && (["./", "../", "@/", "~", "#"].iter().any(|start| specifier.starts_with(start))
                    || own_packages.iter().any(|name| is_in(specifier, name)));
            is_ours && import.targets.is_empty()
                || import
                    .targets
                    .iter()
                    .any(|target| roles::role(target) == Role::Foreign && paths::folders(target).any(|it| it == "dist"))
                || LOADERS.iter().any(|name| is_in(specifier, name)) && !specifier.starts_with("importlib.")
                || roles::is_test_side(file) && PROGRAM_STARTERS.iter().any(|name| is_in(specifier, name))
        });
        if hides_something {
            opaque.push(file.clone());
        } else if is_script {
            scripts.push(file.clone());
        }
    }
    for (file, outline) in scripts.iter().zip(syntax::outline(Tree::Head, &scripts, &[Part::Calls])) {
        let imports = &modules.get(file).imports;
        let loads_by_name = |call: &syntax::Call| {
            let is_traced = |name: &str| imports.iter().any(|import| import.dependency.specifier == name);
            let is_computed =
                call.arguments.first().is_some_and(|it| it.kind != ArgumentKind::Text || !is_traced(&it.value));
            call.receiver.is_empty() && ["require", "import"].contains(&call.name.as_str()) && is_computed
                || call.receiver == "import.meta" && call.name == "glob"
        };
        if outline.is_ok_and(|outline| outline.calls.iter().any(loads_by_name)) {
            opaque.push(file.clone());
        }
    }
    graph.dependents(&opaque, tests).into_iter().collect()
}

/// The folder of a file's crate, and of each crate that depends on it. A workspace's own files concern all in it.
pub fn crates_that_use(path: &str) -> Vec<String> {
    let Some(own) = nearest(Tree::Head, path, &["Cargo.toml"]) else { return Vec::new() };
    let mut manifests = repo::files(Tree::Head, &["**/Cargo.toml".into()]);
    manifests.retain(|manifest| {
        paths::folder(manifest) == own
            || !matches!(roles::role(manifest), Role::Foreign | Role::TestSupport | Role::Example)
    });
    let mut crates = Vec::new();
    for (manifest, text) in manifests.iter().zip(repo::read(Tree::Head, &manifests)) {
        let table: toml::Table = text.unwrap_or_default().parse().unwrap_or_default();
        let Some(name) = table.get("package").and_then(|package| package.get("name")?.as_str()) else { continue };
        let lists = ["dependencies", "dev-dependencies", "build-dependencies"]
            .iter()
            .filter_map(|list| table.get(*list)?.as_table());
        let uses: Vec<String> = lists
            .flatten()
            .map(|(key, it)| it.get("package").and_then(|it| it.as_str()).unwrap_or(key).into())
            .collect();
        // Such a crate, for fuzzing or benchmarks, is kept out of the project's own test runs.
        let stands_apart =
            table.contains_key("workspace") && paths::folder(manifest) != own && paths::is_under(manifest, own);
        if !stands_apart {
            crates.push(Crate { dir: paths::folder(manifest).into(), name: name.into(), uses });
        }
    }
    let is_shared = paths::folder(path) == own && roles::family(path) != "rs";
    let mut affected: Vec<Crate> =
        crates.extract_if(.., |it| it.dir == own || is_shared && paths::is_under(&it.dir, own)).collect();
    loop {
        let users: Vec<Crate> =
            crates.extract_if(.., |it| affected.iter().any(|used| it.uses.contains(&used.name))).collect();
        if users.is_empty() {
            return affected.into_iter().map(|it| it.dir).collect();
        }
        affected.extend(users);
    }
}

struct Crate {
    dir: String,
    name: String,
    uses: Vec<String>,
}
