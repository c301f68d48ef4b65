//! The rules of a Makefile, and the recipes of a justfile.

use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

pub const FILES: [(&str, [&str; 3]); 2] =
    [("make", ["GNUmakefile", "makefile", "Makefile"]), ("just", ["justfile", "Justfile", ".justfile"])];

/// With the files that it includes by name or by a glob.
pub fn text(tree: Tree, file: &str) -> Option<String> {
    let mut text = repo::text(tree, file)?;
    let mut globs = Vec::new();
    for line in text.lines() {
        let mut words = line.split_whitespace();
        if words.next().is_some_and(|word| ["include", "-include", "sinclude", "import", "import?"].contains(&word)) {
            let names = words
                .map(|word| word.trim_matches(['\'', '"']))
                .filter(|name| !name.contains(['$', '(', ')', '[', '{']));
            globs.extend(names.filter_map(|name| paths::resolve(&paths::as_glob(paths::folder(file)), name)));
        }
    }
    if !globs.is_empty() {
        for included in repo::read(tree, &repo::files(tree, &globs)).into_iter().flatten() {
            text += &format!("\n{included}");
        }
    }
    Some(text)
}

/// The line that names a target, and the indented ones under it.
pub fn rule<'a>(text: &'a str, target: &str) -> Vec<&'a str> {
    let is_indented = |line: &&str| line.starts_with(char::is_whitespace);
    let mut lines = text.lines().filter(|line| !line.trim().is_empty()).skip_while(|line| !names(line, target));
    lines.next().into_iter().chain(lines.take_while(is_indented)).collect()
}

fn names(line: &str, target: &str) -> bool {
    let Some((head, rest)) = line.split_once(':') else { return false };
    let words: Vec<&str> = head.split_whitespace().map(|word| word.trim_start_matches('@')).collect();
    if line.starts_with(char::is_whitespace) || rest.starts_with('=') || head.contains('#') {
        return false;
    }
    match words[..] {
        [_, "=" | "?=" | "+=" | "!=", ..] => false,
        // What follows a recipe's name are its parameters, which may have defaults.
        [name, ..] if head.contains('=') => name == target,
        _ => words.contains(&target),
    }
}

#[cfg(test)]
mod tests {
    use super::names;

    #[test]
    fn a_rule_is_told_from_a_variable() {
        for line in ["test:", "check test: build", "@test *args=\"\":", "test target='a:b':"] {
            assert!(names(line, "test"), "{line}");
        }
        for line in ["test := a", "test = a:b", "test=a:b", ".PHONY: test", "# test: old", "\ttest: a"] {
            assert!(!names(line, "test"), "{line}");
        }
    }
}
