//! The files that judge a change: tests, what they rely on, and the settings of runners and checkers.

use serde_json::Value;
use tidegate_analysis::roles::{self, Role};
use tidegate_sdk::repo::{self, ChangedFile, Tree};
use tidegate_sdk::syntax;
use tidegate_sdk::workspace::Edit;
use tidegate_text::paths;

use crate::affected;
use crate::packages::MANIFEST;

/// The keys of a `package.json` that say how it is checked. The others are part of the product.
const MANIFEST_SETTINGS: [&str; 9] =
    ["scripts", "jest", "mocha", "ava", "tap", "c8", "eslintConfig", "eslintIgnore", "prettier"];
/// The product is built from these, so the older ones would not fit the new source.
const BUILD_MANIFESTS: [&str; 4] = ["Cargo.toml", "go.mod", "go.work", "requirements"];

/// Whether a file says how code is tested or checked, as against being data that the product reads.
pub fn is_settings(path: &str) -> bool {
    let name = paths::name(path);
    let is_at_a_root = || paths::folder(path) == paths::folder(&affected::nearest_manifest(path).unwrap_or_default());
    match roles::role(path) {
        Role::Config => {
            !name.starts_with(".git") && (name.starts_with('.') || name.contains("config") || is_at_a_root())
        }
        Role::Tooling => {
            !path.starts_with(".github/") && name != "build.rs" && (path.starts_with('.') || is_at_a_root())
        }
        _ => false,
    }
}

/// Edits that put the changed settings back as `base` has them.
pub fn older_settings(files: &[ChangedFile]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for file in files.iter().filter(|file| is_settings(&file.path) || is_settings(file.base_path())) {
        if paths::name(&file.path) == MANIFEST {
            edits.extend(with_older_manifest_settings(&file.path));
        } else if !BUILD_MANIFESTS.iter().any(|name| paths::name(&file.path).starts_with(name)) {
            edits.extend(as_in_base(file));
        }
    }
    edits
}

/// Edits that put the changed tests back as `base` has them, those inside source files too.
pub fn older_tests(files: &[ChangedFile]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for file in files {
        if roles::is_test_side(&file.path) || roles::is_test_side(file.base_path()) {
            edits.extend(as_in_base(file));
        } else {
            edits.extend(spliced(file, Tree::Head, Tree::Base));
        }
    }
    edits
}

/// Edits that put the changed source back as `base` has it, under today's tests.
pub fn older_source(files: &[ChangedFile]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for file in files.iter().filter(|file| matches!(roles::role(&file.path), Role::Source | Role::Asset)) {
        match spliced(file, Tree::Base, Tree::Head) {
            Some(edit) if Some(&edit.text) == Some(&repo::text(Tree::Head, &file.path)) => {}
            Some(edit) => edits.push(edit),
            // A new test may well import a new file, and would fail for that alone.
            None => edits.extend(as_in_base(file).into_iter().filter(|edit| edit.text.is_some())),
        }
    }
    edits
}

fn as_in_base(file: &ChangedFile) -> Vec<Edit> {
    if file.unreadable.is_some() {
        return Vec::new();
    }
    let paths = file.old_path.iter().chain([&file.path]);
    paths.map(|path| Edit { path: path.clone(), text: repo::text(Tree::Base, path) }).collect()
}

fn with_older_manifest_settings(path: &str) -> Option<Edit> {
    let [old, new] = [Tree::Base, Tree::Head].map(|tree| crate::packages::manifest(tree, paths::folder(path)));
    let (old, Value::Object(mut new)) = (old?, new?) else { return None };
    if MANIFEST_SETTINGS.iter().all(|key| old.get(key) == new.get(*key)) {
        return None;
    }
    for key in MANIFEST_SETTINGS {
        match old.get(key) {
            Some(value) => new.insert(key.into(), value.clone()),
            None => new.remove(key),
        };
    }
    Some(Edit { path: path.into(), text: Some(format!("{:#}\n", Value::Object(new))) })
}

/// One tree's code with another's inline tests. None unless those tests differ.
fn spliced(file: &ChangedFile, code_from: Tree, tests_from: Tree) -> Option<Edit> {
    let halves = |tree: Tree| {
        let path = if tree == Tree::Base { file.base_path() } else { &file.path };
        let (text, outline) = (repo::text(tree, path)?, syntax::outline_of(tree, path, &[])?);
        let mut halves = [String::new(), String::new()];
        for (line, number) in text.split_inclusive('\n').zip(1..) {
            halves[usize::from(outline.in_test_section(number))].push_str(line);
        }
        Some(halves)
    };
    let ([code, own_tests], [_, tests]) = (halves(code_from)?, halves(tests_from)?);
    (own_tests != tests).then(|| Edit { path: file.path.clone(), text: Some(code + &tests) })
}
