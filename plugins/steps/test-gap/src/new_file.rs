//! The path for a new test file, in the project's own style.

use std::collections::BTreeMap;

use tidegate_analysis::roles::{self, among};
use tidegate_text::{paths, words};

use crate::suite::Suite;

/// One test's path for each way that tests are named and placed, most used first.
pub fn styles(tests: &[String]) -> Vec<String> {
    let mut counts: BTreeMap<_, (usize, &String)> = BTreeMap::new();
    for test in tests {
        counts.entry((test_root(test).unwrap_or_default(), affixes(test))).or_insert((0, test)).0 += 1;
    }
    let mut styles: Vec<_> = counts.into_values().collect();
    styles.sort_by_key(|style| std::cmp::Reverse(style.0));
    styles.into_iter().map(|style| style.1.clone()).collect()
}

pub fn path_for(source: &str, suite: &Suite) -> String {
    let (folder, family) = (paths::folder(source), roles::family(source));
    let name = paths::module_name(source);
    let extension = match paths::extension(source) {
        "vue" | "svelte" => "ts",
        extension => extension,
    };
    match family {
        "go" => return paths::join(folder, &format!("{}_test.go", paths::stem(source))),
        "rs" => return source.into(),
        _ => {}
    }
    // A test folder serves the package that it is in.
    let serves = |test: &&String| {
        test_root(test)
            .is_none_or(|root| paths::name(root) == "__tests__" || paths::is_under(source, paths::folder(root)))
    };
    let nearest = suite
        .styles()
        .iter()
        .filter(serves)
        .rev()
        .max_by_key(|test| test_root(test).map_or(0, |root| paths::shared_depth(source, root)));
    let Some(model) = nearest else {
        return match family {
            "js" => format!("test/{name}.test.{extension}"),
            _ => format!("tests/test_{name}.{extension}"),
        };
    };
    let (prefix, suffix) = affixes(model);
    let file = format!(
        "{prefix}{name}{suffix}.{}",
        if extension.ends_with('x') { extension } else { paths::extension(model) }
    );
    let Some(root) = test_root(model) else {
        return paths::join(folder, &format!("{prefix}{}{suffix}.{extension}", paths::stem(source)));
    };
    if paths::name(root) == "__tests__" && !paths::is_under(source, paths::folder(root)) {
        return paths::join(folder, &format!("__tests__/{file}"));
    }
    // The deepest folder under the root that mirrors the end of the source's.
    let parts: Vec<&str> = paths::folders(source).collect();
    let mut mirrors = (0..parts.len()).map(|from| paths::join(root, &parts[from..].join("/")));
    let has_tests = |folder: &String| {
        suite
            .paths
            .get(suite.paths.partition_point(|it| *it < format!("{folder}/")))
            .is_some_and(|it| paths::is_under(it, folder))
    };
    paths::join(&mirrors.find(has_tests).unwrap_or_else(|| root.into()), &file)
}

/// The path up to its first folder of tests. None for a test that lies beside its source.
fn test_root(test: &str) -> Option<&str> {
    let is_root =
        |folder: &&str| words::parts(paths::name(folder)).iter().any(|part| among("test tests spec specs", part));
    paths::ancestors(test).filter(is_root).last()
}

/// What stands before and after the subject in a test's name, the extension aside.
fn affixes(test: &str) -> (&str, &str) {
    let name = paths::name(test).rsplit_once('.').map_or("", |parts| parts.0);
    let suffix =
        [".test", ".spec", "_test", "_spec", "-test", "Test"].into_iter().find(|suffix| name.ends_with(suffix));
    (if name.starts_with("test_") { "test_" } else { "" }, suffix.unwrap_or_default())
}
