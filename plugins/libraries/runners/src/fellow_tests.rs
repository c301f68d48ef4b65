//! The tests that an edit to other test files could break.

use std::collections::BTreeMap;

use tidegate_analysis::modules::Modules;
use tidegate_language::runners::Sharing;
use tidegate_sdk::repo::Tree;
use tidegate_text::paths;

use crate::suites::stands_for_all;
use crate::{Suite, Tester, launch};

/// Those of `tests` that import an edited file, or run in one process with it.
pub fn among(tester: &mut Tester, tests: &[String], edited: &[String]) -> Vec<String> {
    let importing = Modules::new(Tree::Draft).importers(tests).dependents(edited, tests);
    let mut sharing_by_suite: BTreeMap<Suite, Sharing> = BTreeMap::new();
    let mut fellows = Vec::new();
    for test in tests {
        let mut is_fellow = stands_for_all(test) || importing.contains(test);
        for suite in tester.suites.of(test) {
            is_fellow |= match sharing_by_suite.entry(suite).or_insert_with_key(launch::sharing) {
                Sharing::AllFiles => true,
                Sharing::FilesOfAFolder => edited.iter().any(|file| paths::folder(file) == paths::folder(test)),
                Sharing::NoFiles => false,
            };
        }
        if is_fellow {
            fellows.push(test.clone());
        }
    }
    fellows
}
