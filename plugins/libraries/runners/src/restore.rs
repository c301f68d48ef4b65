//! Edits that put one side of a change back as `base` has it: its tests, its settings or its source.
//!
//! Running the older tests and settings on the new source shows whether a change passes only by altering them.

use tidegate_analysis::roles::{self, Role};
use tidegate_languages::{GUARDING, file_patterns};
use tidegate_sdk::repo::{self, ChangedFile, Tree};
use tidegate_sdk::syntax;
use tidegate_sdk::workspace::Edit;
use tidegate_text::paths;

use crate::affected::projects::nearest_manifest;
use crate::inline_tests::{self, Split};

/// Whether a file says how code is tested or checked, as against being data that the product reads.
pub fn is_settings(path: &str) -> bool {
    let name = paths::name(path);
    let is_at_a_root = || paths::folder(path) == paths::folder(&nearest_manifest(path).unwrap_or_default());
    match roles::role(path) {
        Role::Config => {
            !name.starts_with(".git") && (name.starts_with('.') || name.contains("config") || is_at_a_root())
        }
        Role::Tooling => {
            let builds_the_product = file_patterns().any(|files| files.build_files.contains(&name));
            !path.starts_with(".github/") && !builds_the_product && (path.starts_with('.') || is_at_a_root())
        }
        _ => false,
    }
}

pub fn older_settings(files: &[ChangedFile]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for file in files {
        if !is_settings(&file.path) && !is_settings(file.base_path()) {
            continue;
        }
        let name = paths::name(&file.path);
        let mut mixed = GUARDING.iter().filter_map(|language| language.mixed_manifest());
        let mut build_settings = GUARDING.iter().flat_map(|language| language.build_settings());
        if let Some(manifest) = mixed.find(|manifest| manifest.name == name) {
            edits.extend((manifest.with_older_settings)(&file.path));
        } else if !build_settings.any(|start| name.starts_with(start)) {
            edits.extend(as_in_base(file));
        }
    }
    edits
}

/// Those inside source files too.
pub fn older_tests(files: &[ChangedFile]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for file in files {
        if roles::is_test_side(&file.path) || roles::is_test_side(file.base_path()) {
            edits.extend(as_in_base(file));
        } else if let Some(text) = with_other_tests(file, Tree::Head, Tree::Base) {
            edits.push(Edit { path: file.path.clone(), text: Some(text) });
        }
    }
    edits
}

/// The older source, under today's tests.
pub fn older_source(files: &[ChangedFile]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for file in files {
        if !matches!(roles::role(&file.path), Role::Source | Role::Asset) {
            continue;
        }
        let text = with_other_tests(file, Tree::Base, Tree::Head);
        if text.is_none() {
            // A new file stays: a new test may well import it, and would fail for that alone.
            edits.extend(as_in_base(file).into_iter().filter(|edit| edit.text.is_some()));
        } else if text != repo::text(Tree::Head, &file.path) {
            edits.push(Edit { path: file.path.clone(), text });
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

/// One tree's code with another's inline tests. None unless those tests differ.
fn with_other_tests(file: &ChangedFile, code_from: Tree, tests_from: Tree) -> Option<String> {
    let own = split_in(code_from, file)?;
    let other = split_in(tests_from, file)?;
    if own.tests == other.tests { None } else { Some(own.code + &other.tests) }
}

fn split_in(tree: Tree, file: &ChangedFile) -> Option<Split> {
    let path = if tree == Tree::Base { file.base_path() } else { &file.path };
    Some(inline_tests::split(&repo::text(tree, path)?, &syntax::outline_of(tree, path, &[])?))
}
