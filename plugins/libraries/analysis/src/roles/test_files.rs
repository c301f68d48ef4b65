//! Which files are tests, and of what sort.

use std::sync::LazyLock;

use tidegate_languages::{LANGUAGES, file_patterns, for_path};
use tidegate_text::{paths, words};

use super::folders::Folders;
use super::{PathParts, Role, is_listed, role};

/// Words in the name of a file that is in a test folder and holds no tests.
const HELPER_WORDS: &[&str] =
    &["helper", "helpers", "util", "utils", "setup", "fixture", "fixtures", "common", "mod", "config", "mock"];

/// `Test` or `TestSupport`, if the file is either.
pub(super) fn test_role(file: &PathParts) -> Option<Role> {
    if file.folders.test_data || is_listed(file.name, |files| files.tests.support_files) {
        return Some(Role::TestSupport);
    }
    // Deeper down, a file of this name may be a command or a module for users' tests.
    let is_the_root_test = file.path.strip_prefix("test.") == Some(file.extension);
    if file.is_code && (has_test_name(file) || is_the_root_test) {
        return Some(Role::Test);
    }
    if file.folders.tests {
        return Some(role_among_tests(file));
    }
    if matches!(file.extension, "snap" | "bru") {
        return Some(Role::TestSupport);
    }
    None
}

/// For a file in a folder of tests.
pub(super) fn role_among_tests(file: &PathParts) -> Role {
    let is_test = (file.is_code && has_test_name(file)) || runs_without_test_name(file);
    if is_test { Role::Test } else { Role::TestSupport }
}

fn has_test_name(file: &PathParts) -> bool {
    for infix in paths::split(file.name, '.').skip(1) {
        if matches!(infix, "test" | "tests" | "spec" | "e2e") || is_listed(infix, |files| files.tests.infixes) {
            return true;
        }
    }
    if file.stem.starts_with("test_") || ["_test", "_tests", "_spec"].iter().any(|end| file.stem.ends_with(end)) {
        return true;
    }
    if file.stem.ends_with("Test") || file.stem.ends_with("Tests") {
        return is_listed(file.extension, |files| files.tests.class_extensions);
    }
    file.name.strip_prefix("tests.").is_some_and(|rest| is_listed(rest, |files| files.tests.module_extensions))
}

/// Whether a runner would take it for a test only because it is in a test folder.
fn runs_without_test_name(file: &PathParts) -> bool {
    file.is_code
        && !file.folders.test_support
        && (!is_listed(file.extension, |files| files.tests.named_only_extensions) || has_its_languages_stem(file))
        && !words::parts(file.stem).iter().any(|word| HELPER_WORDS.contains(&word.as_str()))
}

fn has_its_languages_stem(file: &PathParts) -> bool {
    let Some(language) = for_path(LANGUAGES, file.name) else { return false };
    let mut patterns = language.files().tests.stems.iter().filter_map(|pattern| pattern.split_once('*'));
    patterns.any(|(start, end)| file.stem.starts_with(start) && file.stem.ends_with(end))
}

/// The same as asking for its role, and quicker for the many files that are no tests.
pub fn is_test(path: &str) -> bool {
    if super::stated::role(path).is_some() {
        return role(path) == Role::Test;
    }
    let file = PathParts::of(path);
    test_role(&file) == Some(Role::Test) && !file.is_foreign()
}

/// Other code in a folder of tests may be a sample that tests read.
pub fn is_named_as_a_test(path: &str) -> bool {
    has_test_name(&PathParts::of(path))
}

/// A test that needs no browser.
pub fn is_unit_test(path: &str) -> bool {
    is_test(path) && !is_end_to_end(path)
}

/// A test, or a file that only tests use.
pub fn is_test_side(path: &str) -> bool {
    matches!(role(path), Role::Test | Role::TestSupport)
}

/// Whether its language allows tests inside a source file.
pub fn has_inline_tests(path: &str) -> bool {
    for_path(LANGUAGES, path).is_some_and(|language| language.files().tests.inline)
}

/// A test, or a file that may have tests inside it.
pub fn may_hold_tests(path: &str) -> bool {
    role(path) == Role::Test || has_inline_tests(path)
}

/// A test that only the type checker runs.
pub fn is_type_test(path: &str) -> bool {
    let mut parts = paths::split(paths::name(path), '.');
    let is_marked = parts.any(|part| is_listed(part, |files| files.tests.type_test_infixes));
    is_marked || (Folders::of(path).type_tests && is_test_side(path))
}

/// A test that drives a browser.
pub fn is_end_to_end(path: &str) -> bool {
    // Joined once, since each part of every path is compared with them.
    static MARKS: LazyLock<Vec<&str>> =
        LazyLock::new(|| file_patterns().flat_map(|files| files.tests.browser_marks).copied().collect());
    let marks = MARKS.as_slice();
    let is_marked = path.split(['/', '.']).any(|part| part == "e2e" || marks.contains(&part));
    is_marked && is_test_side(path)
}

/// Where tests and their data may be written.
pub fn test_globs() -> Vec<String> {
    let module_extensions: Vec<&str> =
        file_patterns().flat_map(|files| files.tests.module_extensions).copied().collect();
    vec![
        "**/{test,tests,spec,specs,e2e,__tests__,__snapshots__,__mocks__,testdata,*-tests}/**".into(),
        "**/*.{test,spec,e2e,e2e-spec,test-d}.*".into(),
        "**/*_{test,spec}.*".into(),
        "**/test_*.*".into(),
        format!("**/tests.{{{}}}", module_extensions.join(",")),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_told_apart_by_what_runs_them() {
        // Path, drives a browser, checks only types.
        for (path, browser, types) in [
            ("test/cart.test.ts", false, false),
            ("e2e/cart.spec.ts", true, false),
            ("src/cart.cy.ts", true, false),
            ("src/playwright.ts", false, false),
            ("src/cart.test-d.ts", false, true),
            ("test/types/cart.ts", false, true),
            ("src/types/cart.ts", false, false),
        ] {
            assert_eq!(is_end_to_end(path), browser, "{path}");
            assert_eq!(is_type_test(path), types, "{path}");
        }
    }
}
