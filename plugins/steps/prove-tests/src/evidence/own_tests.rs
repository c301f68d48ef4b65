//! The tests that came with the commit.

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::roles::{self, Role};
use tidegate_runners::{Case, Results, declared, restore};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::syntax::TestCase;
use tidegate_text::words;

const FEWEST_SWEPT_FILES: usize = 4;
const SKIPPING_WORDS: &[&str] = &["skip", "skipif", "todo", "disabled"];

/// The test files that the commit wrote in, or whose tests it edited. To take a test out is not to bring one.
pub fn files<'a>(change: &'a Change, results: &Results) -> Vec<&'a str> {
    let older_tests = restore::older_tests(&repo::changed_files());
    let gains_lines = |file: &&File| file.diff.hunks.iter().any(|hunk| hunk.new_lines > 0);
    let mut paths: Vec<&str> = change.files.iter().filter(gains_lines).map(File::path).collect();
    paths.retain(|path| older_tests.iter().any(|edit| edit.path == *path) && results.has_cases_in(path));
    paths
}

/// Whether the commit touched many test files and gave none a new case, as a tidy-up of the whole project does.
pub fn are_only_swept(change: &Change, own_tests: &[String]) -> bool {
    let gains_a_case = |path: &String| {
        let Some(file) = change.file(path) else { return false };
        let before = declared::cases(Tree::Base, file.diff.base_path());
        declared::cases(Tree::Head, path).iter().any(|case| before.iter().all(|old| old.name != case.name))
    };
    own_tests.len() >= FEWEST_SWEPT_FILES && !own_tests.iter().any(gains_a_case)
}

/// Whether the commit wrote a test that was not run here, and may be the one that seems to be missing.
pub fn has_unrun_test(change: &Change, results: &Results) -> bool {
    let may_hold_tests = |file: &&File| file.role == Role::Test || roles::has_inline_tests(file.path());
    change.files.iter().filter(may_hold_tests).any(|file| !file.is_deleted() && has_unrun_case(file, results))
}

/// Whether the runner skipped a case that the commit wrote, as it does one for another platform or version.
pub fn has_skipped_case(change: &Change, results: &Results) -> bool {
    for file in change.files.iter().filter(|file| results.has_cases_in(file.path())) {
        let declared = declared::cases(Tree::Head, file.path());
        for case in results.cases_in(file.path()).filter(|case| !results.ran(case)) {
            let written = declared::declaration_of(&declared, &case.name);
            let is_written = |written: &TestCase| file.diff.touches(written.line, written.end_line);
            if written.is_some_and(|written| is_written(written) && may_check_something(file, written)) {
                return true;
            }
        }
    }
    false
}

/// A case may leave its assertions to a helper. One that calls nothing only holds a place.
fn may_check_something(file: &File, case: &TestCase) -> bool {
    let text = repo::text(Tree::Head, file.path()).unwrap_or_default();
    let is_a_call = |line: &str| {
        let skips = words::parts(line).iter().any(|part| SKIPPING_WORDS.contains(&part.as_str()));
        line.contains('(') && !line.contains(&case.name) && !skips
    };
    !case.assertions.is_empty() || words::lines(&text, case.line, case.end_line).lines().any(is_a_call)
}

fn has_unrun_case(file: &File, results: &Results) -> bool {
    let declared = declared::cases(Tree::Head, file.path());
    let passed: Vec<&Case> = results.cases_in(file.path()).filter(|case| results.passed(case)).collect();
    if passed.is_empty() && roles::is_type_test(file.path()) {
        return true;
    }
    let has_passed = |written: &TestCase| {
        passed.iter().any(|case| {
            let inner = declared::declaration_of(&declared, &case.name);
            case.is_whole_run() || inner.is_some_and(|inner| written.holds(inner.line))
        })
    };
    declared.iter().any(|written| file.diff.touches(written.line, written.end_line) && !has_passed(written))
}
