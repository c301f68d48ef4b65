//! The cases that a test file's source declares, and which of them a runner's report means.

use tidegate_sdk::repo::Tree;
use tidegate_sdk::syntax::{self, Part, TestCase};

pub fn cases(tree: Tree, file: &str) -> Vec<TestCase> {
    if crate::suites::stands_for_all(file) {
        return Vec::new();
    }
    syntax::outline_of(tree, file, &[Part::Tests]).map(|outline| outline.tests).unwrap_or_default()
}

/// A reported name without the number that tells two of one name apart.
pub fn unnumbered(reported: &str) -> &str {
    match reported.rsplit_once(" #") {
        Some((name, number)) if number.parse::<u32>().is_ok() => name,
        _ => reported,
    }
}

/// Whether a runner's name for a case is just what the source calls it, so that it is no row of a table.
pub fn is_named_as_written(case: &TestCase, reported: &str) -> bool {
    [reported, unnumbered(reported)]
        .iter()
        .any(|name| *name == case.name || name.ends_with(&format!(" > {}", case.name)))
}

/// The index of the case that a runner reported under this name.
pub fn case_named(cases: &[TestCase], reported: &str) -> Option<usize> {
    let parts: Vec<&str> = unnumbered(reported).split(" > ").collect();
    let mut best = None;
    for (at, case) in cases.iter().enumerate() {
        // A table's rows fill in `%s`, `$name` or `{}`.
        let is_placeholder = |text: &str| text.contains(['%', '$', '{']);
        let fixed: Vec<&str> = case.name.split(' ').filter(|word| !is_placeholder(word)).collect();
        let closeness = if is_named_as_written(case, reported) {
            3
        } else if parts.iter().any(|part| part.split('[').next() == Some(&case.name)) {
            2
        } else if is_placeholder(&case.name)
            && parts.last().is_some_and(|leaf| fixed.iter().all(|word| leaf.contains(word)))
        {
            1
        } else {
            continue;
        };
        let in_suites = case.suites.iter().filter(|suite| parts.contains(&suite.as_str())).count();
        best = best.max(Some((closeness, in_suites, fixed.len(), at)));
    }
    best.map(|(.., at)| at)
}
