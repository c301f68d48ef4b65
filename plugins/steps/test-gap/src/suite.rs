//! The test files of one language.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

use tidegate_analysis::roles;
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

use crate::naming::subject;
use crate::new_file;

/// With more name endings than this among the tests, a search by ending saves nothing.
const MAX_ENDINGS: usize = 16;

pub struct Suite {
    pub paths: Vec<String>,
    /// What each path is named for.
    pub subjects: Vec<String>,
    /// They match every test, and as few other files as name endings can tell apart.
    pub globs: Vec<String>,
    by_subject: HashMap<String, Vec<usize>>,
    styles: OnceCell<Vec<String>>,
}

impl Suite {
    pub fn for_source(source: &str) -> Self {
        let family = roles::family_globs(source);
        let mut paths = repo::files(Tree::Head, &family);
        paths.retain(|path| is_unit_test(path));
        let mut by_subject: HashMap<String, Vec<usize>> = HashMap::with_capacity(paths.len());
        let subjects: Vec<String> = paths.iter().map(|path| subject(path)).collect();
        subjects.iter().enumerate().for_each(|(at, subject)| by_subject.entry(subject.clone()).or_default().push(at));
        let mut endings = BTreeSet::new();
        endings.extend(paths.iter().map(|path| &paths::name(path)[paths::stem(path).len()..]));
        let globs = match endings.len() {
            1..=MAX_ENDINGS if !endings.contains("") => {
                endings.iter().map(|ending| format!("**/*{}", paths::as_glob(ending))).collect()
            }
            _ => family,
        };
        Self { paths, subjects, globs, by_subject, styles: OnceCell::new() }
    }

    pub fn position(&self, path: &str) -> Option<usize> {
        self.paths.binary_search_by_key(&path, String::as_str).ok()
    }

    pub fn named_after(&self, source: &str) -> impl Iterator<Item = &str> {
        self.by_subject.get(&subject(source)).into_iter().flatten().map(|at| self.paths[*at].as_str())
    }

    /// One test's path for each way that tests are named and placed, most used first.
    pub fn styles(&self) -> &[String] {
        self.styles.get_or_init(|| new_file::styles(&self.paths))
    }
}

pub fn is_unit_test(path: &str) -> bool {
    roles::is_test(path) && !roles::is_end_to_end(path)
}
