//! The files that hold test cases.

use tidegate_analysis::roles::{self, Role};
use tidegate_languages::{AFFECTING, LANGUAGES, for_family, for_path};
use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_sdk::syntax::{self, FileOutline, Part};
use tidegate_text::{paths, words};

use crate::declared;

/// Those of a family, or of any, in order.
pub fn all(tree: Tree, family: Option<&str>) -> Vec<String> {
    let globs = match family.and_then(|family| for_family(LANGUAGES, family)) {
        Some(language) => language.files().globs(),
        None => roles::code_globs(),
    };
    let mut files = repo::files(tree, &globs);
    files.retain(|path| roles::is_test(path));
    files.extend(not_named_as_tests(tree, &globs));
    files.sort();
    files
}

/// A runner may well be set to include a file that is not named like a test.
fn not_named_as_tests(tree: Tree, globs: &[String]) -> Vec<String> {
    let case_words = AFFECTING.iter().flat_map(|language| language.reach().case_words);
    let case_words = words::distinct(case_words.map(|word| word.to_string()));
    let mut candidates = Vec::new();
    for matched in repo::search(tree, &case_words, Matching::Exact, globs) {
        if may_hold_cases(&matched.path) {
            candidates.push(matched.path);
        }
    }
    let mut found = Vec::new();
    for (path, outline) in candidates.iter().zip(syntax::outline(tree, &candidates, &[Part::Tests])) {
        if outline.is_ok_and(|outline| has_real_case(&outline)) {
            found.push(path.clone());
        }
    }
    found
}

fn may_hold_cases(path: &str) -> bool {
    for_path(AFFECTING, path).is_some_and(|language| !language.reach().case_words.is_empty())
        && !matches!(roles::role(path), Role::Test | Role::Foreign | Role::Example)
        && !paths::folders(path).any(|folder| folder.contains("fixture") || folder == "testdata")
}

fn has_real_case(outline: &FileOutline) -> bool {
    outline.tests.iter().any(|case| !case.assertions.is_empty() || !outline.test_sections.is_empty())
}

/// Those that need no browser, quickest first, to go by their number of cases. One with none comes last.
pub fn quickest_first() -> Vec<String> {
    let mut files = all(Tree::Head, None);
    files.retain(|file| !roles::is_end_to_end(file) && !roles::is_type_test(file));
    files.sort_by_cached_key(|file| match declared::cases(Tree::Head, file).len() {
        0 => usize::MAX,
        count => count,
    });
    files
}
