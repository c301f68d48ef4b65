//! The rules of a Makefile, and the recipes of a justfile.

use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

pub struct Tool {
    pub program: &'static str,
    /// In the order that it looks for them.
    pub files: &'static [&'static str],
}

pub const TOOLS: &[Tool] = &[
    Tool { program: "make", files: &["GNUmakefile", "makefile", "Makefile"] },
    Tool { program: "just", files: &["justfile", "Justfile", ".justfile"] },
];
const INCLUDE_WORDS: &[&str] = &["include", "-include", "sinclude", "import", "import?"];

/// With the files that it includes by name or by a glob.
pub fn text(tree: Tree, file: &str) -> Option<String> {
    let mut text = repo::text(tree, file)?;
    let globs = included_globs(&text, paths::folder(file));
    if !globs.is_empty() {
        for included in repo::read(tree, &repo::files(tree, &globs)).into_iter().flatten() {
            text += &format!("\n{included}");
        }
    }
    Some(text)
}

fn included_globs(text: &str, dir: &str) -> Vec<String> {
    let mut globs = Vec::new();
    for line in text.lines() {
        let mut words = line.split_whitespace();
        if !words.next().is_some_and(|first| INCLUDE_WORDS.contains(&first)) {
            continue;
        }
        for word in words {
            let name = word.trim_matches(['\'', '"']);
            let is_computed = name.contains(['$', '(', ')', '[', '{']);
            if !is_computed {
                globs.extend(paths::resolve(&paths::as_glob(dir), name));
            }
        }
    }
    globs
}

/// The line that names a target, and the indented ones under it. Empty if there is no such rule.
pub fn rule<'a>(text: &'a str, target: &str) -> Vec<&'a str> {
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    let Some(head) = lines.find(|line| names(line, target)) else { return Vec::new() };
    let mut rule = vec![head];
    rule.extend(lines.take_while(|line| line.starts_with(char::is_whitespace)));
    rule
}

fn names(line: &str, target: &str) -> bool {
    let Some((head, rest)) = line.split_once(':') else { return false };
    if line.starts_with(char::is_whitespace) || rest.starts_with('=') || head.contains('#') {
        return false;
    }
    let words: Vec<&str> = head.split_whitespace().map(|word| word.trim_start_matches('@')).collect();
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
