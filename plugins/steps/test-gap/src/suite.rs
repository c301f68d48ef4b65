//! The unit test files of one language.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use tidegate_analysis::roles;
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

use crate::naming::subject;
use crate::new_file;

/// With more name endings than this among the tests, a search by ending saves nothing.
const MAX_ENDINGS: usize = 16;

pub struct Suite {
    /// Sorted.
    pub paths: Vec<String>,
    /// What each path is named for.
    pub subjects: Vec<String>,
    /// They match every test, and as few other files as name endings can tell apart.
    pub globs: Vec<String>,
    /// By the subject's hash, so that thousands of them need not be copied.
    by_subject: Vec<(u64, usize)>,
    models: OnceCell<Vec<String>>,
}

impl Suite {
    pub fn for_source(source: &str) -> Self {
        let family_globs = roles::family_globs(source);
        let mut paths = repo::files(Tree::Head, &family_globs);
        paths.retain(|path| roles::is_unit_test(path));
        let globs = globs_by_ending(&paths).unwrap_or(family_globs);
        Self::new(paths, globs)
    }

    pub fn new(paths: Vec<String>, globs: Vec<String>) -> Self {
        let subjects: Vec<String> = paths.iter().map(|path| subject(path)).collect();
        let mut by_subject: Vec<_> = subjects.iter().map(|subject| FxBuildHasher.hash_one(subject)).zip(0..).collect();
        by_subject.sort_unstable();
        Self { paths, subjects, globs, by_subject, models: OnceCell::new() }
    }

    pub fn position(&self, path: &str) -> Option<usize> {
        self.paths.binary_search_by_key(&path, String::as_str).ok()
    }

    pub fn named_after(&self, source: &str) -> impl Iterator<Item = &str> {
        let wanted = subject(source);
        let hash = FxBuildHasher.hash_one(&wanted);
        let first = self.by_subject.partition_point(|(other, _)| *other < hash);
        let alike = self.by_subject[first..].iter().take_while(move |(other, _)| *other == hash);
        alike.filter(move |(_, at)| self.subjects[*at] == wanted).map(|(_, at)| self.paths[*at].as_str())
    }

    pub fn has_tests_under(&self, folder: &str) -> bool {
        let prefix = format!("{folder}/");
        let first = self.paths.partition_point(|path| *path < prefix);
        self.paths.get(first).is_some_and(|path| path.starts_with(&prefix))
    }

    /// One test's path for each way that tests are named and placed, most used first.
    pub fn models(&self) -> &[String] {
        self.models.get_or_init(|| new_file::models(&self.paths))
    }
}

/// A glob for each ending, such as `.test.js`, unless those would not narrow a search.
fn globs_by_ending(tests: &[String]) -> Option<Vec<String>> {
    let mut endings = BTreeSet::new();
    for test in tests {
        endings.insert(&paths::name(test)[paths::stem(test).len()..]);
    }
    if endings.is_empty() || endings.len() > MAX_ENDINGS || endings.contains("") {
        return None;
    }
    Some(endings.iter().map(|ending| format!("**/*{}", paths::as_glob(ending))).collect())
}
